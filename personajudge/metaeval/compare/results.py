"""What `compare` returns. `model_dump(mode="json")` is the command's `--json` output."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Estimate, Figure, Figures, Interval

Finding = Literal["better", "worse", "unclear"]
GateOn = Literal["difference", "interval"]


class Difference(Figure):
    """`finding` is unclear unless `joint_interval`, which allows for all comparisons, excludes 0.

    `reason` says why the difference or its interval is None, or why the interval is rough.
    """

    difference: float | None
    interval: Interval | None
    joint_interval: Interval | None
    finding: Finding
    reason: str | None

    @classmethod
    def of(cls, estimate: Estimate, **own: object) -> Self:
        low, high = estimate.joint_interval or (0, 0)
        low, high = (-high, -low) if own.get("lower_is_better") else (low, high)
        finding = "better" if low > 0 else "worse" if high < 0 else "unclear"
        return super().of(estimate, **{"finding": finding, **own})


class Change(Difference):
    """One figure, on the `n` items (for reconstructions, people) that both sides have in full.

    `bounds` is the difference if all that failed, is absent or stopped being applicable were the
    worst, or the best, for the system. `left_out` has the ids of what is not in `n`, by cause.
    `unverified` is the share of claims that count neither way, on the side that has more.
    """

    baseline: float | None
    value: float | None
    n: int
    cluster: str
    clusters: int
    bounds: Interval | None
    left_out: dict[str, tuple[str, ...]]
    lower_is_better: bool = False
    unverified: float = 0

    @property
    def undecided(self) -> str:
        states = ["failed", *["is unverified"] * bool(self.unverified)]
        if self.left_out.keys() & {"not_applicable_in_system", "not_applicable_in_baseline"}:
            states.append("applies on one side only")
        return f"what {', '.join(states)} or is absent"


def left_out_as(**causes: Sequence[object]) -> str | None:
    """The first cause that holds for the baseline or the system, as a key of `left_out`."""
    for cause, (first, second) in causes.items():
        if first or second:
            return f"{cause}_in_{'both' if first and second else 'baseline' if first else 'system'}"
    return None


class Changed(Record):
    """An item or claim whose score differs. Scores are means over a system's runs."""

    id: str
    criterion: str
    person: str | None
    difference: float
    before: str
    after: str
    detail: str


def tallied(labels: Sequence[str]) -> str:
    """What several runs said, such as `correct x2, omission x1`."""
    counts = Counter(labels)
    if len(counts) == 1:
        return labels[0]
    return ", ".join(f"{label} x{count}" for label, count in counts.most_common())


class Comparison(Record):
    """One system against the baseline. `changed` runs from the worst change to the best."""

    system: str
    criteria: dict[str, Change]
    changed: tuple[Changed, ...]

    @classmethod
    def of(cls, system: str, criteria: dict[str, Change], items: Sequence[Changed]) -> Self:
        changed = sorted((one for one in items if one.difference), key=lambda one: one.difference)
        return cls(system=system, criteria=criteria, changed=tuple(changed))


class JudgeRank(Figures):
    """`agreement_bounds` covers every labelled item, also those that this judge left out."""

    judge: str
    rank: int | None
    kappa: float | None
    kappa_interval: Interval | None
    kappa_reason: str | None
    agreement: float | None
    agreement_bounds: Interval | None
    left_out: dict[str, tuple[str, ...]]


class JudgePair(Difference):
    """The kappa of `judge` less that of `against`, which ranks higher."""

    judge: str
    against: str


class Ranking(Record):
    """On the `n` of `labelled` items that every judge labelled too. The best judge is first."""

    n: int
    labelled: int
    weighting: str
    weighted: bool = False
    cluster: str
    clusters: int
    judges: tuple[JudgeRank, ...]
    pairs: tuple[JudgePair, ...]


class Gate(Record):
    max_drop: float
    on: GateOn
    rule: str
    passed: bool
    misses: tuple[str, ...]


class SystemRuns(Record):
    name: str
    runs: tuple[str, ...]
    signature: Signature


class CompareResult(Result):
    """`comparisons` is filled for grades and reconstructions, and `rankings` for judges."""

    format_version: int = FORMAT_VERSION
    kind: Literal["grades", "reconstructions", "judges"]
    baseline: str | None
    systems: tuple[SystemRuns, ...]
    comparisons: tuple[Comparison, ...] = ()
    rankings: dict[str, Ranking] = {}
    multiplicity: str
    gate: Gate | None = None
    signature_differences: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    _HEADLINES = {
        "differences": "system criterion baseline value difference interval_low interval_high "
        "finding",
        "judges": "criterion judge rank kappa kappa_interval_low kappa_interval_high n",
    }

    def _tables(self) -> dict[str, Table]:
        if self.kind == "judges":
            rankings = self.rankings.items()
            judges = ((name, one.n, judge) for name, one in rankings for judge in one.judges)
            pairs = ((name, pair) for name, one in rankings for pair in one.pairs)
            return {
                "judges": Table(JudgeRank, judges, ("criterion", "n")),
                "pairs": Table(JudgePair, pairs, ("criterion",)),
            }
        changes = ((one.system, *row) for one in self.comparisons for row in one.criteria.items())
        changed = ((one.system, row) for one in self.comparisons for row in one.changed)
        return {
            "differences": Table(Change, changes, ("system", "criterion")),
            "changed": Table(Changed, changed, ("system",)),
        }
