"""What the templates draw. A section's body holds bands, and a band holds panels side by side.

A panel is a view's blocks, or one of the tables and lists here, which only a page can show.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import floor
from typing import Any, Literal, NamedTuple

from personajudge.core.records import ClaimValue
from personajudge.report.blocks import GAP, Block, Plot, Table, Text, without_plots

# Each tone has a sign as well as a colour.
Tone = Literal["good", "part", "bad", "extra", "none", "failed", "other"]

_BESIDE_POOLED = "A pooled figure mostly reports what the data is made of. These split it up."


class Badge(NamedTuple):
    text: str
    tone: Tone


class Axis:
    """A plot's scale, from 0 to 1. A kappa may need some of the way down to -1."""

    def __init__(self, plot: Plot) -> None:
        estimates = [point.estimate for point in plot.points]
        ends = (end for one in estimates for end in (one.value or 0, *(one.interval or ())))
        lowest = max(-1.0, min([0.0, *ends]))
        step = 0.25 if lowest >= -0.25 else 0.5
        self.ticks = [at * step for at in range(floor(lowest / step), round(1 / step) + 1)]

    def at(self, value: float) -> str:
        low = self.ticks[0]
        return f"{min(1, max(0, (value - low) / (1 - low))):.2%}"


class Count(NamedTuple):
    """`n` out of `of`. Choosing it sets the `filters` of the section's list."""

    n: int
    of: int
    filters: Mapping[str, str] = {}

    @property
    def share(self) -> float:
        return self.n / self.of if self.of else 0


class TallyRow(NamedTuple):
    badge: Badge
    meaning: str
    counts: Sequence[Count]


@dataclass(frozen=True)
class Tally:
    """How often each outcome came about, with a bar for each count."""

    title: str
    meaning: str
    columns: Sequence[str]
    rows: Sequence[TallyRow]


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix, with the labels of the `raters` in rows."""

    title: str
    raters: str
    labels: Sequence[str]
    rows: Sequence[Sequence[Count]]


class StabilityRow(NamedTuple):
    """`recovered` has a count for each run; `split` counts those found always, at times, never."""

    group: str
    recovered: Sequence[Count]
    split: Sequence[Count]


@dataclass(frozen=True)
class Stability:
    """Gold claims recovered, by field group and run."""

    title: str
    runs: Sequence[str]
    rows: Sequence[StabilityRow]
    note: str = ""


@dataclass
class Listing:
    """Rows that `report.js` filters, and draws a page at a time by the function `layout`."""

    layout: Literal["claims", "truths", "runs", "replies"]
    columns: Sequence[str] = ()
    worst_first: bool = False
    rows: list[dict[str, object]] = field(default_factory=list)
    choices: dict[tuple[str, str], int] = field(default_factory=dict)

    def add(self, row: Mapping[str, Any], facets: Sequence[tuple[str, str | None]]) -> None:
        """`facets` are the pairs of a filter and its value that find this row, as its tags do."""
        # Named apart, since a tag may be called `Person` too.
        tags = [(f"Tag: {name}", value) for name, value in row.get("tags", ())]
        pairs = dict.fromkeys((name, value) for name, value in (*facets, *tags) if value)
        numbers = [self.choices.setdefault(pair, len(self.choices)) for pair in pairs]
        given = {key: value for key, value in row.items() if value not in (None, [], ())}
        self.rows.append({**given, "facets": numbers})

    @property
    def data(self) -> dict[str, object]:
        """What the script reads."""
        return {
            "layout": self.layout,
            "columns": self.columns,
            "worstFirst": self.worst_first,
            "choices": list(self.choices),
            "rows": self.rows,
        }


@dataclass(frozen=True)
class BlockPanel:
    blocks: Sequence[Block]


Panel = BlockPanel | Plot | Tally | Confusion | Stability | Listing


@dataclass(frozen=True)
class Band:
    title: str
    panels: Sequence[Panel]
    meaning: str = ""
    folded: bool = False

    @property
    def plots(self) -> list[Plot]:
        shown = (one.blocks[0] if isinstance(one, BlockPanel) else one for one in self.panels)
        return [one for one in shown if isinstance(one, Plot)]


@dataclass(frozen=True)
class Body:
    """What one kind of result makes of its section. `lead` also goes in the overview."""

    bands: Sequence[Band]
    question: str = ""
    facts: Sequence[str] = ()
    warnings: Sequence[str] = ()
    lead: Plot | None = None


def block_panels(blocks: Iterable[Block]) -> list[BlockPanel]:
    """A panel for each table, plot or heading, with the lines that follow it."""
    groups: list[list[Block]] = []
    for block in blocks:
        if block == GAP:
            continue
        if not groups or not isinstance(block, Text) or block.style == "heading":
            groups.append([])
        groups[-1].append(block)
    return [BlockPanel(group) for group in groups]


def plain_body(blocks: Sequence[Block]) -> Body:
    """For a result that has only its view's blocks to show."""
    tables = block_panels(one.table for one in blocks if isinstance(one, Plot))
    return Body([Band("", block_panels(blocks)), Band("The charts as tables", tables, folded=True)])


def closing_bands(blocks: Sequence[Block]) -> list[Band]:
    """A view's blocks, under a section's own charts: the breakdowns, and the rest folded away."""
    breakdowns = [one for one in blocks if isinstance(one, Table) and one.breakdown]
    rest = without_plots(one for one in blocks if one not in breakdowns)
    return [
        Band("Breakdowns", block_panels(breakdowns), _BESIDE_POOLED if breakdowns else ""),
        Band("All figures as tables", block_panels(rest), folded=True),
    ]


def value_text(value: ClaimValue) -> str:
    """A claim's or a tag's value, with booleans spelt as in JSON."""
    return str(value).lower() if isinstance(value, bool) else str(value)
