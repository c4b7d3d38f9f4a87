"""Which items are resampled together."""

from dataclasses import dataclass

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import PERSON_NAMES, folded
from personajudge.core.readers.notices import listed
from personajudge.core.readers.rows import scalar_text
from personajudge.core.records import Label
from personajudge.metaeval.audit.sides import Side

_ITEMS = "id"
_PERSON = "person"
_PERSON_COLUMNS = {folded(name) for name in (_PERSON, *PERSON_NAMES)}


@dataclass(frozen=True)
class Clusters:
    """Each item's cluster, as a column and its value there."""

    column: str
    of_items: list[tuple[str, str]]
    notes: list[str]


def find_clusters(human: Side, judge: Side, items: list[str], asked: str | None) -> Clusters:
    """Group by the column asked for, else by person where there is one, else not at all."""
    column = _PERSON if asked is None else asked
    values = [group_of(human, judge, item, column) for item in items]
    without = [item for item, value in zip(items, values, strict=True) if value is None]
    if asked is not None and without:
        raise _no_cluster(human, judge, without[0], column)
    of_items = [
        (_ITEMS, item) if value is None else (column, value)
        for item, value in zip(items, values, strict=True)
    ]
    if len(without) == len(items):
        return Clusters(asked or _ITEMS, of_items, [])
    notes = []
    if without:
        notes.append(f"Items that name no person are clusters of their own: {len(without):,}.")
    if len(items) > 1 and len(set(of_items)) == 1:
        notes.append(
            f"All items have the same {column}. For an interval that holds for this one only, "
            f"use --cluster {_ITEMS}."
        )
    return Clusters(column, of_items, notes)


def group_of(human: Side, judge: Side, item: str, column: str) -> str | None:
    """The item's value in a column or tag of either side."""
    return _value(human, item, column) or _value(judge, item, column)


def _value(side: Side, item: str, column: str) -> str | None:
    found = None
    for row in side.by_id[item]:
        value = cell(row, column)
        if found and value and value != found:
            raise side.error(
                row,
                column,
                f"'{item}' is in two clusters or strata, '{found}' and '{value}'",
                f"give each item an id of its own, and all its rows the same {column}",
            )
        found = found or value
    return found


def cell(row: Label, column: str) -> str | None:
    """A row's value in a column or tag, as text; None if it is blank."""
    if column == _ITEMS:
        return row.id
    wanted = folded(column)
    for name, value in row.tags.items():
        if value is not None and folded(name) == wanted:
            return scalar_text(value).strip() or None
    # The reader has already taken a column such as `user_id` for the person.
    return row.person if wanted in _PERSON_COLUMNS else None


def _no_cluster(human: Side, judge: Side, item: str, column: str) -> InputError:
    for side in (human, judge):
        if any(cell(row, column) for row in side.rows):
            return side.error(
                side.by_id[item][0],
                column,
                f"'{item}' has no {column} to be clustered by",
                "fill it in, or choose another column with --cluster",
            )
    return unknown_column(human, judge, column, "--cluster")


def unknown_column(human: Side, judge: Side, column: str, option: str) -> InputError:
    rows = [*human.rows, *judge.rows]
    tags = sorted({name for row in rows for name in row.tags})
    columns = [_ITEMS, *([_PERSON] if any(row.person for row in rows) else []), *tags]
    return InputError(
        f"there is no column '{column}' to group by in {human.source} or {judge.source}",
        fix=f"give {option} one of {listed(columns)}",
    )
