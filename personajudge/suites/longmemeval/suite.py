"""`suite longmemeval score` and `suite longmemeval run`."""

from collections.abc import Iterable
from typing import Unpack

from personajudge.core.files import PathArg
from personajudge.core.models.settings import EngineOptions
from personajudge.core.output_kinds import rows_of
from personajudge.core.outputs import output_folder
from personajudge.core.readers import TableSource
from personajudge.core.readers.longmemeval import longmemeval_rows
from personajudge.core.records import FORMAT_VERSION
from personajudge.suites.longmemeval.dataset import exam_of, with_histories
from personajudge.suites.qa.answer_table import read_answer_table
from personajudge.suites.qa.results import QAResult
from personajudge.suites.qa.running import RUN_FILES, run_exam
from personajudge.suites.qa.scoring import SCORE_FILES, judgeable, save, score_answers
from personajudge.suites.systems import RunOptions, SystemSource

_FILES = {**RUN_FILES, "hypotheses.jsonl": rows_of("a file of hypotheses", "hypothesis")}


def score(
    answers: TableSource,
    *,
    data: TableSource,
    exclude: Iterable[str] = (),
    limit: int | None = None,
    out: PathArg | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> QAResult:
    """Judge a system's answers to LongMemEval.

    Args:
        answers: Rows of `question_id` and `hypothesis`, or the answers.jsonl of a run.
        data: Any of the data files; the histories are not needed.
        exclude: Question types to leave out, or `abstention`.
        limit: Only the first so many questions.
        out: A folder for result.json and verdicts.jsonl.
        force: Replace a file that is no earlier output of this kind.
        **engine: The judge: `model`, `base_url` and the other engine options.
    """
    exam = exam_of(longmemeval_rows(data))
    attempts = read_answer_table(answers, dict.fromkeys(one.id for one in exam.questions))
    exam = judgeable(exam.first(limit).without_categories(exclude), engine)
    files = output_folder(out, SCORE_FILES, answers, data, force=force)
    exam = exam.without_unattempted_categories(attempts)
    return save(score_answers(exam, attempts, engine), files)


def run(
    data: TableSource,
    system: SystemSource,
    *,
    out: PathArg,
    exclude: Iterable[str] = (),
    limit: int | None = None,
    search_only: bool = False,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> QAResult:
    """Run a system on LongMemEval, and judge it.

    Args:
        data: The data file.
        system: A baseline's name, `module:object`, or the system itself.
        out: A folder for answers.jsonl, result.json, verdicts.jsonl and, in the layout that the
            official scorer reads, hypotheses.jsonl.
        exclude: Question types to leave out, or `abstention`.
        limit: Only the first so many questions.
        search_only: Score the retrieval, and ask for no answers.
        force: Replace a file that is no earlier output of this kind.
        **options: `k`, `answerer` and the other run options, and the judge's.
    """
    rows = longmemeval_rows(data)
    exam, history = with_histories(exam_of(rows).first(limit).without_categories(exclude), rows)
    files = output_folder(out, _FILES, data, force=force)
    result = run_exam(exam, history, system, files=files, search_only=search_only, options=options)
    assert result.run is not None
    files.spare_if(result.run.judged_nothing)
    files["hypotheses.jsonl"].write_rows(
        {"format_version": FORMAT_VERSION, "question_id": one.id, "hypothesis": one.reply}
        for one in result.run.responses
        if one.reply is not None
    )
    return result
