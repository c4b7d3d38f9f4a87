"""The LoCoMo data file: conversations, and questions with their evidence."""

import re
from dataclasses import replace
from typing import NamedTuple

from personajudge.core.readers import TableSource
from personajudge.core.readers.locomo import LAYOUT, conversation_messages, locomo_rows
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.published import Published, checked
from personajudge.core.records import Message
from personajudge.suites.locomo.questions import category_name, make_question, question_id
from personajudge.suites.qa.questions import Question

_CITATION = re.compile(r"D:?(?>0*([0-9]+)):0*([0-9]+)")


class _Asked(Published):
    """`adversarial_answer` is the trap and not gold, so it is never read."""

    question: str
    category: str
    answer: str | None = None
    evidence: list[str] = []


class Dataset(NamedTuple):
    """`people` lists the conversations in the file's order, by which runs number them."""

    history: list[Message]
    questions: list[Question]
    people: list[str]


def read_dataset(source: TableSource, *, warn_of_evidence: bool = False) -> Dataset:
    found = Dataset([], [], [])
    lost: list[str] = []
    rows = locomo_rows(source)
    for number, row in enumerate(rows):
        messages = conversation_messages(row)
        person = row.required_name("sample_id")
        sessions = {one.id: one.session or "" for one in messages}
        for place, asked in enumerate(checked(list[_Asked], row.get("qa"), row, "qa", LAYOUT)):
            category = category_name(asked.category, row, f"qa[{place}].category")
            name = question_id(number, place)
            try:
                question = make_question(name, person, asked.question, category, asked.answer)
            except ValueError as error:
                raise row.error(f"qa[{place}].answer", str(error), "fill it in") from None
            cited = [one for entry in asked.evidence for one in _ids(entry, sessions)]
            lost += [one for one in cited if one not in sessions]
            evidence = tuple(dict.fromkeys(one for one in cited if one in sessions))
            within = tuple(dict.fromkeys(sessions[one] for one in evidence))
            found.questions.append(replace(question, evidence=evidence, evidence_sessions=within))
        found.history.extend(messages)
        found.people.append(person)
    if not found.questions:
        raise rows[0].error("qa", "no conversation has a question", "name the LoCoMo data file")
    if lost and warn_of_evidence:
        notice = f"{len(lost)} evidence id(s) name no message, and are left out: {listed(lost)}"
        warn(rows[0].origin.file, notice)
    return found


def _ids(entry: str, known: dict[str, str]) -> list[str]:
    """Mends the file's slips: `D8:6; D9:17`, `D:11:26` and `D30:05`."""
    mended = [f"D{session}:{turn}" for session, turn in _CITATION.findall(entry)]
    return [entry] if entry in known or not mended else mended
