"""`suite locomo score` and `suite locomo run`."""

import os
from collections.abc import Iterable
from typing import Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.settings import EngineOptions
from personajudge.core.outputs import output_folder
from personajudge.core.readers import TableSource
from personajudge.core.readers.source import as_source
from personajudge.suites.locomo.dataset import read_dataset
from personajudge.suites.locomo.questions import BY_ID, exam_of
from personajudge.suites.locomo.run_files import joined, read_run_file
from personajudge.suites.qa.answer_table import read_answer_table
from personajudge.suites.qa.questions import Attempt, Exam
from personajudge.suites.qa.results import QAResult
from personajudge.suites.qa.running import RUN_FILES, run_exam
from personajudge.suites.qa.scoring import SCORE_FILES, save, score_answers
from personajudge.suites.systems import RunOptions, SystemSource

Categories = Iterable[str | int] | str | int


def score(
    answers: TableSource,
    *,
    data: TableSource | None = None,
    exclude: Categories = (),
    out: PathArg | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> QAResult:
    """Judge a system's answers to LoCoMo.

    Args:
        answers: A run grouped by conversation, with its gold; or a table of `id` and `reply`.
        data: The data file, which a table needs. With it, unanswered questions are counted.
        exclude: Categories to leave out, by name or id.
        out: A folder for result.json and verdicts.jsonl.
        force: Replace a file that is no earlier output of this kind.
        **engine: The judge: `model`, `base_url` and the other engine options.
    """
    exam, attempts = _read(answers, data)
    exam = exam.without_categories(_names(exclude)).without_unattempted_categories(attempts)
    tried = {one.person for one in exam.questions if one.id in attempts}
    exam = exam.without(
        lambda one: None if one.person in tried else "of conversations that have no answer"
    )
    files = output_folder(out, SCORE_FILES, answers, data, force=force)
    return save(score_answers(exam, attempts, engine), files)


def run(
    data: TableSource,
    system: SystemSource,
    *,
    out: PathArg,
    exclude: Categories = (),
    limit: int | None = None,
    search_only: bool = False,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> QAResult:
    """Run a system on LoCoMo, and judge it.

    Args:
        data: The data file.
        system: A baseline's name, `module:object`, or the system itself.
        out: A folder for answers.jsonl, result.json and verdicts.jsonl.
        exclude: Categories to leave out, by name or id.
        limit: Only the first so many conversations.
        search_only: Score the retrieval, and ask for no answers.
        force: Replace a file that is no earlier output of this kind.
        **options: `k`, `answerer` and the other run options, and the judge's.
    """
    found = read_dataset(data, warn_of_evidence=True)
    exam = exam_of(found.questions).first(limit).without_categories(_names(exclude))
    files = output_folder(out, RUN_FILES, data, force=force)
    return run_exam(
        exam, found.history, system, files=files, search_only=search_only, options=options
    )


def _names(categories: Categories) -> list[str]:
    given = [categories] if isinstance(categories, str | int) else categories
    return [BY_ID.get(str(one), str(one)) for one in given]


def _read(answers: TableSource, data: TableSource | None) -> tuple[Exam, dict[str, Attempt]]:
    file = file_of(answers)
    answered = None
    if isinstance(answers, str | os.PathLike):
        answers = as_source(answers)
        answered = read_run_file(answers)
    if data is not None:
        found = read_dataset(data)
        if file is None or answered is None:
            known = dict.fromkeys(one.id for one in found.questions)
            return exam_of(found.questions), read_answer_table(answers, known)
        return exam_of(found.questions), joined(answered, found, file)
    if answered is None:
        raise InputError(
            "these answers are not grouped by conversation, so their gold is unknown",
            file=file,
            fix="name the LoCoMo data file with --data",
        )
    attempts = {one.question.id: one.attempt for one in answered}
    return exam_of([one.question for one in answered]), attempts
