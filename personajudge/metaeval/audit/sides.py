"""The two sides of an audit, people and judge, as they are read."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.identity import not_the_judged, other_replies
from personajudge.core.readers import LabelSource, read_labels
from personajudge.core.readers.labels import LABEL_COLUMN, Scales
from personajudge.core.records import Item, Label
from personajudge.core.results import Result
from personajudge.core.spreadsheets import unguarded
from personajudge.metaeval.audit.spelling import normal_form
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.results import ScoreResult
from personajudge.rubrics import Rubric

UNNAMED = "label"

JudgeSource = LabelSource | Result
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
    def criteria(self) -> set[str]:
        """Those that the rows name."""
        return {row.criterion for row in self.rows if row.criterion}

    @cached_property
    def by_id(self) -> dict[str, list[Label]]:
        rows = defaultdict(list)
        for row in self.rows:
            rows[row.id].append(row)
        return dict(rows)

    def require_judged(self, items: Mapping[str, Item], file: str | None) -> None:
        """Raises InputError if an item has another reply than these rows are about."""
        hashes = ((row.id, row.tags.get("item_hash")) for row in self.rows)
        if others := other_replies(items, hashes):
            raise not_the_judged(others, file)

    def error(self, row: Label, field: str, problem: str, fix: str) -> InputError:
        if field == "label":
            field = str(row.tags.get(LABEL_COLUMN, field))
        return InputError(problem, fix=fix, file=self.source, row=row.row, field=field)


def declared_labels(
    scale: Iterable[str] = (),
    label_map: Mapping[str, str] | None = None,
    rubric: Rubric | None = None,
) -> Scales:
    """What the user calls a label is one, even if it is spelt like a gap, as `none` is."""
    mapped = (str(label).strip() for pair in (label_map or {}).items() for label in pair)
    criteria = rubric.criteria if rubric else ()
    return {None: [*scale, *mapped], **{one.id: one.labels for one in criteria}}


def read_side(
    source: JudgeSource,
    role: str,
    *,
    raters: Sequence[str] = (),
    criteria: Sequence[str] = (),
    scales: Scales | None = None,
) -> Side:
    """The keywords are those of `read_labels`."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} labels"
    rows = read_labels(_rows_of(source), raters=raters, criteria=criteria, scales=scales)
    return Side(name, [_as_exported(row) for row in rows])


def read_people(
    source: LabelSource,
    judges: Sequence[Side],
    *,
    raters: Sequence[str] = (),
    scales: Scales | None = None,
) -> Side:
    """People's labels, on the judges' scales. A wide file may have a column for each criterion."""
    criteria = sorted({name for judge in judges for name in judge.criteria})
    known = {name: set(labels) for name, labels in (scales or {}).items()}
    for name, scale in {(row.criterion, row.scale) for judge in judges for row in judge.rows}:
        known.setdefault(name, set()).update(scale)
    return read_side(source, "human", raters=raters, criteria=criteria, scales=known)


def _rows_of(source: JudgeSource) -> LabelSource:
    if not isinstance(source, Result):
        return source
    verdicts = list(
        as_verdicts(source) if isinstance(source, ScoreResult) else getattr(source, "verdicts", ())
    )
    if not verdicts:
        raise InputError(
            f"this {type(source).__name__} holds no verdicts",
            fix="give labels, a `grade` that is no dry run, or a `score` with gold or a history",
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
