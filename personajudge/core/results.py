"""What every result can do: give flat tables, with columns by their types, and a summary."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from html import escape
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, get_args, get_origin

from personajudge.core.errors import InputError, SetupError
from personajudge.core.options import alternatives
from personajudge.core.readers.columns import folded
from personajudge.core.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, Any]

_SPAN = tuple[float, float]
# Other collections of records are tables of their own.
_RECORDS_IN_A_CELL = ("quotes", "votes", "failures")
_RESERVED = ("tags", "format_version")
_ROWS_SHOWN = 20
_WIDEST_CELL = 40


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


class Result(Record):
    """A result with named, tidy tables. The first is the default."""

    # The columns to show of each table that can stand for the result. The first with rows wins.
    _HEADLINES: ClassVar[dict[str, str]] = {}

    def _tables(self) -> dict[str, Table]:
        raise NotImplementedError

    @property
    def judged_nothing(self) -> bool:
        """All failed, or it was a dry run. The files of such a run replace no earlier ones."""
        return False

    @property
    def tables(self) -> tuple[str, ...]:
        """The names that `to_frame` and `to_rows` take."""
        return tuple(self._tables())

    def to_rows(self, table: str | None = None) -> list[Row]:
        """One of `tables` as dicts, all with the same keys. What is missing is None."""
        return flat_table(self, table).rows

    def to_frame(self, table: str | None = None) -> "DataFrame":
        """One of `tables` as a pandas data frame, with the signature under `attrs`.

        An interval is two columns, `_low` and `_high`. Each tag is a column, named `tags.NAME`
        if its own name is taken. A failed judgment or an undefined figure is NaN, and never 0.
        """
        try:
            import pandas
        except ImportError:
            raise SetupError(
                "to_frame needs pandas, which is not installed",
                fix='run pip install ".[pandas]" in the checkout, or use to_rows',
            ) from None
        flat = flat_table(self, table)
        frame = pandas.DataFrame(flat.rows, columns=flat.columns)
        # With no value to go by, pandas would make these columns of objects.
        frame = frame.astype({name: float for name in flat.numbers if frame[name].isna().all()})
        frame.attrs["signature"] = getattr(self, "signature", None)
        return frame

    def __repr__(self) -> str:
        title, grid, footer = self._brief()
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in grid)
        return "\n".join([title, *lines, footer])

    __str__ = __repr__

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """The short fields, which are also all that pretty-printers show."""
        fields = type(self).model_fields
        for name, value in self:
            is_prose = isinstance(value, str) and len(value) > _WIDEST_CELL
            is_fixed = name in ("format_version", "kind") and not fields[name].is_required()
            if isinstance(value, str | int | float) and not (is_prose or is_fixed):
                yield name, value

    def _repr_html_(self) -> str:
        title, grid, footer = self._brief()
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for at, row in enumerate(grid)
            for tag in ["td" if at else "th"]
        )
        # The classes keep Jupyter from typesetting what stands between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><code>{escape(title)}</code></p>'
            f"<table>{rows}</table><p>{escape(footer)}</p></div>"
        )

    def _brief(self) -> tuple[str, list[list[str]], str]:
        facts = ", ".join(f"{name}={_shown(value)}" for name, value in self.__repr_args__())
        title, footer = f"{type(self).__name__}({facts})", f"Tables: {', '.join(self.tables)}"
        for table in (name for name in self._HEADLINES if name in self.tables):
            flat = flat_table(self, table)
            if not flat.rows:
                continue
            columns = [name for name in self._HEADLINES[table].split() if name in flat.columns]
            grid = [[_shown(row[name]) for name in columns] for row in flat.rows[:_ROWS_SHOWN]]
            if len(flat.rows) > len(grid):
                footer = f"... and {len(flat.rows) - len(grid)} more in '{table}'. {footer}"
            return title, [columns, *grid], footer
        return title, [], footer


def flat_table(result: Result, table: str | None = None) -> FlatTable:
    tables = result._tables()
    name = next(iter(tables)) if table is None else table
    if name not in tables:
        raise InputError(f"there is no table {name!r}", fix=f"give one of {', '.join(tables)}")
    return tables[name].flat()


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
    given = [one for one in alternatives(hint) if one is not NoneType]
    return given[0] if len(given) == 1 else hint


def _is_record(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Record)


def _holds_records(hint: Any) -> bool:
    return any(_is_record(one) or _holds_records(one) for one in get_args(hint))


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    text = "-" if value is None else str(value)
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."
