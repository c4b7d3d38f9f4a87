"""What every command's result can do: give its tables, and show itself briefly."""

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar

from personajudge.core.errors import InputError, SetupError
from personajudge.core.flat_tables import FlatTable, Row, Table
from personajudge.core.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_SHOWN = 20
_WIDEST_CELL = 40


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


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    text = "-" if value is None else str(value)
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."
