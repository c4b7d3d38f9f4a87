"""The two sides of an audit, people and judge, and which of their criteria go together."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers import LabelSource, read_labels
from personajudge.core.readers.columns import folded
from personajudge.core.readers.labels import LABEL_COLUMN
from personajudge.core.records import Label
from personajudge.core.results import Result
from personajudge.core.spreadsheets import unguarded
from personajudge.judge.audit.spelling import listed, normal_form
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.results import ScoreResult

UNNAMED = "label"

Judged = LabelSource | Result
"""Labels, or a result that holds verdicts."""


@dataclass(frozen=True)
class Side:
    """One source's rows. Rows stay as they were read, so that errors can quote them."""

    source: str
    rows: list[Label]
    renames: tuple[Mapping[str, str], ...] = ()

    def label_of(self, row: Label) -> str | None:
        return None if row.label is None else self.spell(row.label) or None

    def spell(self, label: str) -> str:
        label = normal_form(label)
        for names in self.renames:
            label = names.get(label, label)
        return label

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, renames=(*self.renames, names))

    @cached_property
    def labels(self) -> set[str]:
        """The labels in use."""
        return {label for row in self.rows if (label := self.label_of(row))}

    @cached_property
    def vocabulary(self) -> set[str]:
        """The labels in use, and those that the rows' scales allow."""
        scales = {row.scale for row in self.rows}
        return self.labels | {self.spell(label) for scale in scales for label in scale}

    @cached_property
    def by_id(self) -> dict[str, list[Label]]:
        rows = defaultdict(list)
        for row in self.rows:
            rows[row.id].append(row)
        return dict(rows)

    def error(self, row: Label, field: str, problem: str, fix: str) -> InputError:
        if field == "label":
            field = str(row.tags.get(LABEL_COLUMN, field))
        return InputError(problem, fix=fix, file=self.source, row=row.row, field=field)


def read_side(
    source: Judged, role: str, *, raters: Sequence[str] = (), criteria: Sequence[str] = ()
) -> Side:
    """`raters` and `criteria` name the columns of a wide file, as in `read_labels`."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} labels"
    rows = read_labels(_rows_of(source), raters=raters, criteria=criteria)
    return Side(name, [_as_exported(row) for row in rows])


def _rows_of(source: Judged) -> LabelSource:
    if not isinstance(source, Result):
        return source
    verdicts = list(
        as_verdicts(source) if isinstance(source, ScoreResult) else getattr(source, "verdicts", ())
    )
    if not verdicts:
        raise InputError(
            f"this {type(source).__name__} holds no verdicts",
            fix="give the result of `grade` (not a dry run) or of `score` with gold, or labels",
        )
    return verdicts


def _as_exported(row: Label) -> Label:
    """A row of our own CSV, known by the signature in a cell, as it was before it was text."""
    signed = structured_tag(row, "signature")
    if not (isinstance(signed, dict) and isinstance(row.tags["signature"], str)):
        return row
    tags = {name: unguarded(tag) if isinstance(tag, str) else tag for name, tag in row.tags.items()}
    with suppress(KeyError, ValueError):
        tags["confidence"] = float(str(tags["confidence"]))
    names = {field: getattr(row, field) for field in ("id", "label", "person")}
    update = {field: unguarded(name) for field, name in names.items() if name}
    return row.model_copy(update={**update, "tags": {**tags, "signature": signed}})


def structured_tag(row: Label, name: str) -> JsonValue:
    """A tag, with the list or object that a CSV cell holds as text parsed."""
    value = row.tags.get(name)
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    try:
        parsed: JsonValue = json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return value
    return parsed


def pair_criteria(human: Side, judge: Side) -> tuple[dict[str, tuple[Side, Side]], list[str]]:
    """Both sides' rows for each shared criterion, and notes on the criteria that are not shared."""
    humans, judges = _by_criterion(human, judge), _by_criterion(judge, human)
    humans = _spelt_as(humans, judges)
    shared = {name: (humans[name], judges[name]) for name in judges if name in humans}
    if not shared:
        raise InputError(
            f"no criterion in common: {_criteria_of(human)}; {_criteria_of(judge)}",
            fix="give both a 'criterion' column with the same names",
        )
    notes = [
        f"Not audited, since only in {side.source}: {listed(alone)}."
        for side, criteria in ((human, humans), (judge, judges))
        if (alone := [name for name in criteria if name not in shared])
    ]
    return shared, notes


def _spelt_as(criteria: dict[str, Side], others: Mapping[str, Side]) -> dict[str, Side]:
    """'Content Match' is the other side's content_match, unless either side has both."""
    spelt = {}
    for name, side in criteria.items():
        own, theirs = (
            [one for one in c if folded(one) == folded(name)] for c in (criteria, others)
        )
        spelt[theirs[0] if len(own) == len(theirs) == 1 else name] = side
    return spelt


def _by_criterion(side: Side, other: Side) -> dict[str, Side]:
    """Rows that name no criterion take the other side's, if it has only one."""
    offered = {row.criterion or UNNAMED for row in other.rows}
    default = offered.pop() if len(offered) == 1 else UNNAMED
    rows = defaultdict(list)
    for row in side.rows:
        rows[row.criterion or default].append(row)
    return {name: replace(side, rows=its_rows) for name, its_rows in rows.items()}


def _criteria_of(side: Side) -> str:
    names = sorted({row.criterion for row in side.rows if row.criterion})
    return f"{listed(names) or 'none is named'} in {side.source}"
