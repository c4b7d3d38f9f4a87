"""Refusing any item that cannot be graded, before one is judged."""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.people import listed_people
from personajudge.core.readers.columns import field_called
from personajudge.core.readers.notices import shown
from personajudge.core.records import Claim, Item
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.cases import (
    Case,
    Fact,
    as_messages,
    columns_of,
    needs_memory,
    why_not_applicable,
)
from personajudge.judge.summary import ALONE
from personajudge.rubrics import Rubric
from personajudge.rubrics.schema import INPUTS

_LOOKS_LIKE_AN_ID = re.compile(r"(?=.*\d)[\w:./#-]+")
_FOUND = as_messages("found", ["found"])
_FOUND_FACTS = (Fact(Claim(value="found"), False, _FOUND[0]),)
_HOW_TO_GIVE = {
    "evidence": "fill in its evidence, or pass --history to have evidence found",
    "history": "pass --history",
    "persona": "pass --persona",
    "character": "give it a `character` column with the card",
}


@contextmanager
def placing_errors_in(file: PathArg | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.file = None if file is None else str(file)
        raise


def check_items(items: Sequence[Item], rubric: Rubric, casework: CaseBuilder) -> tuple[str, ...]:
    """Raises InputError, or returns warnings."""
    too_late = _place_all(items, casework) if casework.has_history or casework.has_persona else []
    # A function that does not name the evidence, such as a check of length, may never read it.
    read = (one.named_inputs if one.function else one.inputs for one in rubric.criteria)
    if not casework.has_history and any("evidence" in inputs for inputs in read):
        _refuse_bare_ids(items)
    _refuse_unknown_columns(items, rubric)
    for item in items:
        _check_needs(_outline(item, casework), rubric)
    return tuple(_warnings(too_late, rubric, casework))


def cluster_of(item: Item, tag: str | None) -> Hashable:
    if tag is None:
        return ALONE if item.person is None else item.person
    named = {"person": item.person, "prompt": item.prompt, "id": item.id, **item.tags}
    if named.get(tag) is None:
        given = ", ".join(name for name, value in named.items() if value is not None)
        raise _error(
            item,
            tag,
            f"item '{item.id}' has no value to cluster by",
            f"fill it in, or cluster by one of {given}",
        )
    return str(named[tag])


def _place_all(items: Sequence[Item], casework: CaseBuilder) -> list[str]:
    """The ids of the items that cite evidence from after their probe.

    The items are visited person by person, but the error is that of the first in the file.
    """
    too_late: dict[int, str] = {}
    fault, faulty_at = None, len(items)
    for at in casework.order_of(items):
        if at > faulty_at:
            continue
        item = items[at]
        try:
            _check_places(item, casework)
        except InputError as error:
            fault, faulty_at = error, at
            continue
        timeline = casework.timeline_of(item)
        if timeline and any(
            timeline.position[one] >= timeline.end_for(item) for one in item.evidence
        ):
            too_late[at] = item.id
    if fault:
        raise fault
    return [too_late[at] for at in sorted(too_late)]


def _check_places(item: Item, casework: CaseBuilder) -> None:
    casework.gold_of(item)
    timeline = casework.timeline_of(item)
    if timeline is None:
        return
    named = {"evidence": item.evidence, "probe": filter(None, [item.probe])}
    for field, ids in named.items():
        if unknown := [one for one in ids if one not in timeline.position]:
            whose = f" of '{item.person}'" if item.person else ""
            raise _error(
                item,
                field,
                f"the history{whose} has no message with the id {unknown[0][:60]!r}",
                'use ids from the history, several as ["m1", "m2"]; '
                "evidence may be text only without a history",
            )
    probe = timeline.probe_of(item) if timeline.unplaced else None
    if probe is not None and (name := timeline.messages[probe].id) in timeline.unplaced:
        raise _error(
            item,
            "probe",
            f"message '{name}' has no time, and the history's rows are in no order, "
            "so later messages cannot be kept from the judge",
            "give that message its time, or sort the history",
        )
    if item.time and item.probe is None and not timeline.has_times:
        raise _error(
            item,
            "time",
            "the history has no times, so later messages cannot be kept from the judge",
            "give the history a `time` column, or the item a `probe` id in place of its time",
        )


def _refuse_unknown_columns(items: Sequence[Item], rubric: Rubric) -> None:
    """A misspelt name would otherwise be a cell that is always blank."""
    wanted = {name: one.id for one in rubric.criteria for name in one.columns}
    if not (wanted and items):
        return
    known = dict.fromkeys(
        name for item in items for name, value in columns_of(item).items() if value is not None
    )
    for name, criterion in wanted.items():
        if field_called(name, known) is None:
            raise InputError(
                f"the criterion '{criterion}' reads the column {shown(name)}, which no item has",
                fix=f"name one of the columns {', '.join(known)}, or one of the inputs "
                f"{', '.join(INPUTS)}; for braces that are plain text, write \\{{{{",
            )


def _refuse_bare_ids(items: Sequence[Item]) -> None:
    first = next((item for item in items if item.evidence), None)
    if first and all(_LOOKS_LIKE_AN_ID.fullmatch(one) for item in items for one in item.evidence):
        raise _error(
            first,
            "evidence",
            f"'{first.evidence[0]}' looks like a message id, but there is no history",
            "pass --history, or give the evidence as text",
        )


def _outline(item: Item, casework: CaseBuilder) -> Case:
    """The case with stand-ins for what a search will find, so that checking needs no model."""
    case = Case(
        item,
        item.reply,
        item.prompt,
        evidence=as_messages("evidence", item.evidence),
        facts=_FOUND_FACTS if casework.has_persona else (),
        needs_memory=needs_memory(item),
    )
    if not casework.has_history:
        return case
    return replace(
        case, prompt=item.prompt or item.probe, evidence=_FOUND, history=_FOUND, recent=_FOUND
    )


def _check_needs(outline: Case, rubric: Rubric) -> None:
    for criterion in rubric.criteria:
        absent = [name for name in criterion.required if not outline.has(name)]
        if absent and not why_not_applicable(criterion, outline):
            raise _error(
                outline.item,
                absent[0],
                f"item '{outline.item.id}' has no {absent[0]}, which '{criterion.id}' needs",
                _HOW_TO_GIVE.get(absent[0], _how_to_fill(absent[0], criterion.columns)),
            )


def _how_to_fill(name: str, columns: Sequence[str]) -> str:
    skipping = f"give the criterion `applies_when: {{has: [{name}]}}`"
    return f"fill in its {name}, or {skipping if name in columns else 'use another rubric'}"


def _warnings(too_late: Sequence[str], rubric: Rubric, casework: CaseBuilder) -> Iterator[str]:
    if too_late:
        yield f"Evidence from after the probe is left out of item(s) {listed_people(too_late)}."
    if casework.has_persona and "persona" not in rubric.inputs:
        yield f"No criterion of '{rubric.name}' uses the persona."


def _error(item: Item, field: str, problem: str, fix: str) -> InputError:
    return InputError(problem, row=item.row, field=field, fix=fix)
