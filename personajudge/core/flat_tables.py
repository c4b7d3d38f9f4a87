"""Records as flat tables. The columns follow from the types, so an empty table has them too."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

from personajudge.core.readers.columns import folded
from personajudge.core.records import Record

Row = dict[str, Any]

_SPAN = tuple[float, float]
# Other collections of records are tables of their own.
_RECORDS_IN_A_CELL = ("quotes", "votes", "failures")
_RESERVED = ("tags", "format_version")


class FlatTable(NamedTuple):
    """Every row has every column. `numbers` are the columns that hold a number or None."""

    columns: list[str]
    rows: list[Row]
    numbers: set[str]


@dataclass(frozen=True)
class Table:
    """`entries` are records of `kind`, or with no `kind` dicts. They are read only by `flat`.

    With `keys`, an entry is a tuple: a value for each key, and then the record.
    """

    kind: type[Record] | None
    entries: Iterable[Any]
    keys: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()

    def flat(self) -> FlatTable:
        fields = {name: hint for name, hint in _fields(self.kind).items() if name not in self.omit}
        hints: dict[str, Any] = dict.fromkeys(self.keys)
        rows, tags = [], []
        for entry in self.entries:
            *keys, record = entry if self.keys else (entry,)
            row = dict(zip(self.keys, keys, strict=True))
            if self.kind is None:
                data = {name: cell for name, cell in record.items() if name not in _RESERVED}
                tags.append(record.get("tags", {}))
                row |= data
                hints |= dict.fromkeys(data)
            else:
                data = record.model_dump(mode="json", include={*fields, "tags"})
                tags.append(data.get("tags", {}))
                for name, cell, hint in _cells(fields, data):
                    row[name], hints[name] = cell, hint
            rows.append(row)
        hints |= {name: hint for name, _, hint in _cells(fields, {})}
        blank = {name: 0 if hint is _Count else None for name, hint in hints.items()}
        names = _tag_columns(tags, hints)
        return FlatTable(
            [*hints, *names.values()],
            [
                blank | row | {column: own.get(tag) for tag, column in names.items()}
                for row, own in zip(rows, tags, strict=True)
            ],
            {name for name, hint in hints.items() if hint in (int, float)},
        )


def parts(record: Record | None, kind: type[Record]) -> list[tuple[str, Any]]:
    """The fields of `record` that hold a `kind`, by name."""
    return [(name, part) for name, part in record or () if isinstance(part, kind)]


class _Count:
    """Marks a member of a tally, which is 0 in the rows that do not have it."""


def _cells(
    fields: Mapping[str, Any], data: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any, Any]]:
    """Each column's name, value and type."""
    for field, hint in fields.items():
        name, value = prefix + field, data.get(field)
        member = _required(get_args(hint)[1]) if get_origin(hint) is dict else None
        if hint == _SPAN:
            yield from _ends(name, value)
        elif _is_record(hint):
            yield from _cells(_fields(hint), value or {}, f"{name}_")
        elif member == _SPAN:
            suffix = "interval" if field == "intervals" else field
            for key, span in (value or {}).items():
                yield from _ends(f"{prefix}{key}_{suffix}", span)
        elif member in (int, float, str):
            for key, cell in (value or {}).items():
                yield f"{name}.{key}", cell, _Count if member is int else member
        else:
            yield name, value, hint


def _ends(name: str, span: list[float] | None) -> list[tuple[str, Any, Any]]:
    low, high = span or (None, None)
    return [(f"{name}_low", low, float), (f"{name}_high", high, float)]


@cache
def _fields(kind: type[Record] | None) -> dict[str, Any]:
    return {
        name: _required(field.annotation)
        for name, field in (kind.model_fields if kind else {}).items()
        if not field.exclude
        and name not in _RESERVED
        and (name in _RECORDS_IN_A_CELL or not _holds_records(_required(field.annotation)))
    }


def _tag_columns(tags: Iterable[Mapping[str, Any]], columns: Iterable[str]) -> dict[str, str]:
    """A tag gives way to any column that a reader would take it for."""
    taken = {folded(name) for name in (*columns, *_RESERVED)}
    ours = set(taken)
    names: dict[str, str] = {}
    found = dict.fromkeys(tag for own in tags for tag in own)
    for tag in sorted(found, key=lambda name: folded(name) in ours):
        column = tag
        while folded(column) in taken or not folded(column):
            column = f"tags.{column}"
        taken.add(folded(column))
        names[tag] = column
    return {tag: names[tag] for tag in found}


def _required(hint: Any) -> Any:
    """`float | None` gives `float`."""
    if get_origin(hint) not in (Union, UnionType):
        return hint
    given = [one for one in get_args(hint) if one is not NoneType]
    return given[0] if len(given) == 1 else hint


def _is_record(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Record)


def _holds_records(hint: Any) -> bool:
    return any(_is_record(one) or _holds_records(one) for one in get_args(hint))
