"""What the templates draw. A section holds bands, and a band holds panels side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import floor
from typing import Literal, NamedTuple

from personajudge.core.signature import Signature
from personajudge.report.terminal import Grid, Line

Span = tuple[float, float]
# Each tone has a sign as well as a colour.
Tone = Literal["good", "part", "bad", "extra", "none", "failed", "other"]


class Badge(NamedTuple):
    text: str
    tone: Tone


@dataclass(frozen=True)
class Figure:
    """`basis` says what was counted. `bounds` are the worst and best case for undecided rows."""

    label: str
    value: float | None
    interval: Span | None
    basis: str = ""
    failed: int = 0
    bounds: Span | None = None
    reason: str | None = None

    @property
    def is_bounded(self) -> bool:
        return self.bounds is not None and self.bounds[0] < self.bounds[1]


@dataclass(frozen=True)
class Plot:
    title: str
    meaning: str
    figures: Sequence[Figure]
    notes: Sequence[str] = ()
    lower_is_better: bool = False

    @property
    def ticks(self) -> list[float]:
        """From 0 to 1; a kappa may need some of the way down to -1."""
        ends = (end for one in self.figures for end in (one.value or 0, *(one.interval or ())))
        lowest = max(-1.0, min([0.0, *ends]))
        step = 0.25 if lowest >= -0.25 else 0.5
        return [at * step for at in range(floor(lowest / step), round(1 / step) + 1)]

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
    title: str
    meaning: str
    columns: Sequence[str]
    rows: Sequence[TallyRow]


@dataclass(frozen=True)
class Confusion:
    title: str
    raters: str
    labels: Sequence[str]
    rows: Sequence[Sequence[Count]]


class SteadinessRow(NamedTuple):
    """`recovered` has a count for each run; `split` counts those found always, at times, never."""

    group: str
    recovered: Sequence[Count]
    split: Sequence[Count]


@dataclass(frozen=True)
class Steadiness:
    title: str
    runs: Sequence[str]
    rows: Sequence[SteadinessRow]
    note: str = ""


@dataclass(frozen=True)
class Printed:
    """Lines and tables as the terminal has them."""

    blocks: Sequence[Line | Grid]


@dataclass
class Listing:
    """Rows that the page's script filters and shows a page at a time, by its function `view`."""

    view: Literal["claims", "truths", "runs", "replies"]
    columns: Sequence[str] = ()
    worst_first: bool = False
    rows: list[dict[str, object]] = field(default_factory=list)
    choices: dict[tuple[str, str], int] = field(default_factory=dict)

    def add(self, row: Mapping[str, object], facets: Sequence[tuple[str, str | None]]) -> None:
        """`facets` are the pairs of a filter and its value that find this row."""
        pairs = dict.fromkeys((name, value) for name, value in facets if value)
        numbers = [self.choices.setdefault(pair, len(self.choices)) for pair in pairs]
        given = {key: value for key, value in row.items() if value not in (None, [], ())}
        self.rows.append({**given, "facets": numbers})


Panel = Plot | Tally | Confusion | Steadiness | Printed | Listing


@dataclass(frozen=True)
class Band:
    title: str
    panels: Sequence[Panel]
    meaning: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Body:
    """What one kind of result makes of its section. `lead` also goes in the overview."""

    bands: Sequence[Band]
    question: str = ""
    facts: Sequence[str] = ()
    warnings: Sequence[str] = ()
    lead: Plot | None = None


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    file: str | None
    body: Body
    warnings: Sequence[str]
    notes: Sequence[str]
    cost: str | None
    signature: Signature | None
