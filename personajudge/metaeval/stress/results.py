"""What a stress test returns."""

from typing import Literal

from pydantic import Field

from personajudge.core.models.questions import Forecast, Usage
from personajudge.core.records import FORMAT_VERSION, Item, Record
from personajudge.core.results import Result, Table, parts
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Figure, Interval
from personajudge.judge.results import Escalation

Expected = Literal["accept", "reject"]


class Rate(Figure):
    """`count` of `n` judged probes. `bounds` is the rate if no failed probe counted, or all did."""

    rate: float | None
    interval: Interval | None
    count: int
    n: int
    failed: int
    not_applicable: int
    bounds: Interval | None
    reason: str | None = None
    interval_note: str | None = None


class KindResult(Record):
    """`probes` counts those in the sample; `skipped`, the items that gave none, by reason."""

    expected: Expected
    probes: int
    skipped: dict[str, int]
    acceptance: Rate | None = None


class Miss(Record):
    id: str
    kind: str
    expected: Expected
    prompt: str | None
    reference: tuple[str, ...]
    reply: str
    label: str | None
    reason: str


class StressResult(Result):
    """Leniency is the share of wrong probes accepted; harshness, of right ones rejected.

    Both are None when nothing was judged. `probe_items` is left out of the JSON.
    """

    kind: Literal["stress"] = "stress"
    format_version: int = FORMAT_VERSION
    rubric: str
    criterion: str
    items: int
    probes: int
    kinds: dict[str, KindResult]
    left_out: dict[str, str] = {}
    leniency: Rate | None = None
    harshness: Rate | None = None
    failed: int = 0
    failures: dict[str, int] = {}
    misses: tuple[Miss, ...] = ()
    escalation: Escalation | None = None
    forecast: Forecast | None = None
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    signature: Signature
    probe_items: tuple[Item, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return 0 < self.failed == self.probes or self.forecast is not None

    def missed_gate(self, max_leniency: float) -> str | None:
        """Why the gate is missed, or None. A probe without a verdict counts as accepted."""
        if (found := self.leniency) is None:
            return None
        unjudged = found.failed + found.not_applicable
        if found.n and (found.count + unjudged) / (found.n + unjudged) <= max_leniency:
            return None
        assuming = f", with {unjudged} unjudged probe(s) as accepted," if unjudged else ""
        return f"the leniency{assuming} is not at most {max_leniency}"

    _HEADLINES = {"kinds": "kind expected probes acceptance_rate acceptance_failed"}

    def _tables(self) -> dict[str, Table]:
        return {
            "kinds": Table(KindResult, self.kinds.items(), ("kind",)),
            "rates": Table(Rate, parts(self, Rate), ("figure",)),
            "misses": Table(Miss, self.misses),
            "probes": Table(Item, self.probe_items),
        }
