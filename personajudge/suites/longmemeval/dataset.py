"""The LongMemEval data file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from personajudge.core.readers import Row
from personajudge.core.readers.longmemeval import TIME_PATTERN, haystack
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.published import published_time
from personajudge.core.records import Message
from personajudge.suites.qa.questions import Exam, Question
from personajudge.suites.qa.token_f1 import token_f1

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


def exam_of(rows: Sequence[Row]) -> Exam:
    questions = [_question(row, place) for place, row in enumerate(rows, 1)]
    return Exam("longmemeval", CATEGORIES, _token_f1, questions)


def with_histories(exam: Exam, rows: Sequence[Row]) -> tuple[Exam, list[Message]]:
    """The exam's questions with their evidence, and their histories alone."""
    places = {row.name("question_id"): (row, place) for place, row in enumerate(rows, 1)}
    questions, history, late = [], [], 0
    for question in exam.questions:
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
    return replace(exam, questions=questions), history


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
        time=published_time(row.get("question_date"), TIME_PATTERN, row, "question_date"),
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
