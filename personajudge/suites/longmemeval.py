"""LongMemEval: one question for each long history of chats with an assistant."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from personajudge.core.files import PathArg
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import output_folder, rows_of
from personajudge.core.readers import Row, TableSource
from personajudge.core.readers.chats.datasets import LONGMEMEVAL_TIME, haystack, longmemeval_rows
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.times import published_time
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.judge.factory import JudgeChoice
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.qa import (
    RUN_FILES,
    SCORE_FILES,
    QAResult,
    Question,
    QuestionSet,
    read_answer_table,
    run_questions,
    save_scores,
    score_answers,
    token_f1,
)
from personajudge.suites.systems import RunOptions, SystemSource

__all__ = ["CATEGORIES", "QAResult", "run", "score"]

_PREFERENCE = "single-session-preference"
CATEGORIES = (
    "single-session-user",
    "single-session-assistant",
    _PREFERENCE,
    "multi-session",
    "temporal-reasoning",
    "knowledge-update",
)

_PREFERENCE_RUBRIC = Path(__file__).with_name("preference.yaml")
_TWO_COUNTS = re.compile(r"(?>(.+?)\. )(.+?) \(including the last day\) is also acceptable\.?")
_FILES = {**RUN_FILES, "hypotheses.jsonl": rows_of("a file of hypotheses", "hypothesis")}


def score(
    answers: TableSource,
    *,
    data: TableSource,
    exclude: Iterable[str] = (),
    limit: int | None = None,
    out: PathArg | None = None,
    judge: JudgeChoice | None = None,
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
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **engine: The judge: `model`, `base_url` and the other engine options.
    """
    asked = _question_set(longmemeval_rows(data))
    given = read_answer_table(answers, asked)
    grader = SuiteGrader(engine, judge)
    asked = asked.first(limit).without_categories(exclude).without_unjudgeable(grader)
    files = output_folder(out, SCORE_FILES, answers, data, force=force)
    asked = asked.without_unattempted_categories(given)
    return save_scores(score_answers(asked, given, grader), files)


def run(
    data: TableSource,
    system: SystemSource,
    *,
    out: PathArg,
    exclude: Iterable[str] = (),
    limit: int | None = None,
    search_only: bool = False,
    judge: JudgeChoice | None = None,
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
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **options: `k`, `answerer` and the other run options, and the judge's.
    """
    rows = longmemeval_rows(data)
    asked = _question_set(rows).first(limit).without_categories(exclude)
    asked, history = _with_histories(asked, rows)
    files = output_folder(out, _FILES, data, force=force)
    result = run_questions(asked, history, system, files, judge, options, search_only=search_only)
    assert result.run is not None
    files.spare_if(result.run.judged_nothing)
    files["hypotheses.jsonl"].write_rows(
        {"format_version": FORMAT_VERSION, "question_id": one.id, "hypothesis": one.reply}
        for one in result.run.responses
        if one.reply is not None
    )
    return result


def _question_set(rows: Sequence[Row]) -> QuestionSet:
    questions = [_question(row, place) for place, row in enumerate(rows, 1)]
    return QuestionSet("longmemeval", CATEGORIES, _token_f1, questions)


def _with_histories(asked: QuestionSet, rows: Sequence[Row]) -> tuple[QuestionSet, list[Message]]:
    """The questions with their evidence, and their histories alone."""
    places = {row.name("question_id"): (row, place) for place, row in enumerate(rows, 1)}
    questions, history, late = [], [], 0
    for question in asked.questions:
        row, place = places[question.id]
        found = haystack(row, place)
        named = row.texts("answer_session_ids")
        if unknown := [name for name in named if name not in found.sessions]:
            problem = f"{shown(unknown[0])} is not in the haystack"
            raise row.error("answer_session_ids", problem, "use ids from haystack_session_ids")
        sessions = tuple(ours for name in named for ours in found.sessions[name])
        questions.append(
            replace(question, evidence=tuple(found.answering), evidence_sessions=sessions)
        )
        history += found.messages
        end = found.messages[-1].time
        late += bool(end and question.time and end > question.time)
    if late:
        notice = f"{late} question(s) are dated before their last session, and are asked after it"
        warn(rows[0].origin.file, notice)
    return replace(asked, questions=questions), history


def _question(row: Row, place: int) -> Question:
    name, category = row.required_name("question_id"), row.required_name("question_type")
    if category not in CATEGORIES:
        problem = f"{shown(category)} is not a question type"
        raise row.error("question_type", problem, f"use one of {', '.join(CATEGORIES)}")
    answer = row.required_text("answer").strip()
    if not answer:
        raise row.missing("answer")
    question = Question(
        id=name,
        person=f"history-{place}",
        text=row.required_text("question"),
        category=category,
        reference=(answer,),
        time=published_time(row.get("question_date"), LONGMEMEVAL_TIME, row, "question_date"),
    )
    if name.endswith("_abs"):
        return replace(question, reference=(f"Not mentioned. {answer}",), is_abstention=True)
    if category == _PREFERENCE:
        return replace(question, rubric=_PREFERENCE_RUBRIC)
    counts = _TWO_COUNTS.fullmatch(answer)
    return replace(question, answer=answer, reference=counts.groups() if counts else (answer,))


def _token_f1(question: Question, reply: str) -> float | None:
    """None where the file describes a good reply instead of giving one."""
    if question.answer is None:
        return None
    return max(token_f1(reply, one) for one in question.reference)
