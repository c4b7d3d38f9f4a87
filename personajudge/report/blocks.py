"""What a result is shown as, whatever the medium: text, tables and plots.

Blocks hold plain text. Each renderer escapes it, so a view may put users' words anywhere.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from personajudge.report.formatting import INTERVAL, with_interval

if TYPE_CHECKING:
    from personajudge.core.stats.intervals import Estimate

Style = Literal["plain", "heading", "strong", "warning", "note", "verbatim"]


class Text(NamedTuple):
    """A line. One that starts with two spaces tells more of the line before it.

    A `verbatim` line is never wrapped, so that it can be pasted or clicked.
    """

    text: str
    style: Style = "plain"


# Sets lines apart in the terminal. Tables and headings get their space without it.
GAP = Text("")


class Table:
    """The first `text_columns` are words, set left. The rest are figures, set right.

    A `breakdown` splits a pooled figure by person or stratum. The page never folds one away.
    Rows beyond `most` are left out, and the title says so.
    """

    def __init__(
        self,
        title: str,
        header: Sequence[str],
        rows: Iterable[Iterable[object]],
        *,
        text_columns: int = 1,
        breakdown: bool = False,
        most: int | None = None,
    ) -> None:
        self.title = title
        self.header = list(header)
        self.rows = [[str(cell) for cell in row] for row in rows]
        self.text_columns = text_columns
        self.breakdown = breakdown
        if most is not None and len(self.rows) > most:
            self.title += f" ({most} of {len(self.rows):,}; --json has all)"
            del self.rows[most:]

    @classmethod
    def of(cls, title: str, rows: Sequence[Mapping[str, object]], text_columns: int = 1) -> "Table":
        """From rows that name their cells. A column that is empty throughout is left out."""
        names = list(rows[0]) if rows else []
        header = [name for name in names if any(row[name] != "" for row in rows)]
        cells = ([row[name] for name in header] for row in rows)
        return cls(title, header, cells, text_columns=len({*names[:text_columns]} & {*header}))


class Point(NamedTuple):
    """A row of a plot. `cells` fill its `columns`; `basis` says what was counted, if not n."""

    label: str
    estimate: "Estimate"
    cells: Sequence[object] = ()
    basis: str = ""
    lower_is_better: bool = False


@dataclass(frozen=True)
class Plot:
    """Figures of at most 1, with their intervals: a chart on the page, and elsewhere a table.

    Attributes:
        columns: The headings of the labels and of the values, and then those of any `cells`.
        meaning: Stands under the chart's title, as `notes` stand under the chart.
    """

    title: str
    points: Sequence[Point]
    columns: Sequence[str] = ("", "value")
    meaning: str = ""
    notes: Sequence[str] = ()

    @property
    def table(self) -> Table:
        label, value, *others = self.columns
        rows = [(one.label, *with_interval(one.estimate), *one.cells) for one in self.points]
        return Table(self.title, (label, value, INTERVAL, *others), rows)


Block = Text | Table | Plot
Blocks = Iterator[Block]


def without_plots(blocks: Iterable[Block]) -> list[Text | Table]:
    """Each plot gives way to its table."""
    return [one.table if isinstance(one, Plot) else one for one in blocks]
