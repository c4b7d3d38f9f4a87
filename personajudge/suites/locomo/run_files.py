"""The three layouts in which published LoCoMo runs hold their answers, by conversation."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import Row
from personajudge.core.readers.decoding import read_text
from personajudge.core.readers.notices import listed, shown
from personajudge.core.readers.published import Published, checked
from personajudge.core.readers.rows import Origin
from personajudge.core.readers.strict_json import json_values
from personajudge.core.readers.tables import table_format
from personajudge.core.text import fold
from personajudge.suites.locomo.dataset import Dataset
from personajudge.suites.locomo.questions import (
    ADVERSARIAL,
    category_name,
    make_question,
    question_id,
)
from personajudge.suites.qa.questions import Attempt, Question

# The keys of the reply and of the gold. `answer` is either one, depending on its neighbour.
_LAYOUTS = (
    ("generated_answer", "golden_answer"),
    ("response", "golden_answer"),
    ("answer", "golden_answer"),
    ("response", "answer"),
)
_NUMBERED = re.compile(r"(?:.*_)?([0-9]{1,9})")


class _Entry(Published):
    question: str
    category: str
    answer: str | None = None
    golden_answer: str | None = None
    generated_answer: str | None = None
    response: str | None = None
    llm_judgments: dict[str, bool] | None = None
    grade: bool | None = None
    llm_score: bool | None = None

    def recorded(self) -> bool | None:
        if self.llm_judgments:
            return 2 * sum(self.llm_judgments.values()) > len(self.llm_judgments)
        return self.llm_score if self.grade is None else self.grade


class Answered(NamedTuple):
    conversation: int
    field: str
    question: Question
    attempt: Attempt


def read_run_file(path: PathArg) -> list[Answered] | None:
    """None if the file is not grouped by conversation, and so may be a flat table."""
    file = os.fspath(path)
    groups = _groups(path)
    if groups is None:
        return None
    row = Row(Origin(file), None, {}, {})
    entries = {
        key: checked(list[_Entry], value, row, key, "the run") for key, value in groups.items()
    }
    keys = {key for group in entries.values() for one in group for key in one.model_fields_set}
    layout = next((pair for pair in _LAYOUTS if keys.issuperset(pair)), None)
    if layout is None:
        pairs = "; ".join(" and ".join(pair) for pair in _LAYOUTS)
        raise InputError(
            f"cannot tell the reply from the gold; found {listed(sorted(keys)) or 'no answers'}",
            file=file,
            fix=f"give each entry a reply and its gold, as {pairs}",
        )
    return [
        _answered(number, place, f"{key}[{place}]", entry, layout, row)
        for number, key in sorted(_numbered(list(entries), row).items())
        for place, entry in enumerate(entries[key])
    ]


def joined(answered: Sequence[Answered], data: Dataset, file: PathArg) -> dict[str, Attempt]:
    """The attempts under the data's own ids, matched by conversation and wording."""
    numbers = {person: number for number, person in enumerate(data.people)}
    open_ids: dict[tuple[int, str, str], deque[str]] = defaultdict(deque)
    for question in data.questions:
        key = numbers[question.person], question.category, fold(question.text)
        open_ids[key].append(question.id)
    attempts = {}
    for number, field, question, attempt in answered:
        left = open_ids[number, question.category, fold(question.text)]
        if not left:
            raise InputError(
                f"conversation {number} of the data has no {question.category} question "
                f"{shown(question.text)}, or it is answered twice",
                file=file,
                field=field,
                fix="name the data file that the run was made on, or leave out --data",
            )
        attempts[left.popleft()] = attempt
    return attempts


def _groups(path: PathArg) -> dict[str, JsonValue] | None:
    if table_format(path) not in ("json", "jsonl"):
        return None
    file, text = os.fspath(path), read_text(path)
    values = [value for _, value in json_values(text, file)]
    match values:
        case [{"detailed_results": dict(groups)}]:
            return groups
        case [dict(groups)] if any(map(_NUMBERED.fullmatch, groups)):
            return groups
    return None


def _numbered(keys: Sequence[str], row: Row) -> dict[int, str]:
    numbered: dict[int, str] = {}
    for key in keys:
        found = _NUMBERED.fullmatch(key)
        if not found or numbered.setdefault(int(found[1]), key) != key:
            problem = "this key does not end in a conversation's number of its own"
            raise row.error(key, problem, "name the conversations 0, 1... or user_0, user_1...")
    return numbered


def _answered(
    number: int, place: int, field: str, entry: _Entry, layout: tuple[str, str], row: Row
) -> Answered:
    reply, gold = (getattr(entry, key) for key in layout)
    category = category_name(entry.category, row, f"{field}.category")
    if category == ADVERSARIAL:
        gold = None  # Scripts often copy the trap into this key.
    name, person = question_id(number, place), f"conversation-{number}"
    try:
        question = make_question(name, person, entry.question, category, gold)
    except ValueError as error:
        raise row.error(f"{field}.{layout[1]}", str(error), "fill it in") from None
    return Answered(number, field, question, Attempt(reply, recorded=entry.recorded()))
