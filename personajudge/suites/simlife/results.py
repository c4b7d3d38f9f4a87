"""What the check-up returns."""

from typing import Literal

from pydantic import Field

from personajudge.core.flat_tables import Table, parts
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.suites.systems import SystemRun

Kind = Literal["recall", "changed", "habit", "look_alike", "said_once", "misremembered", "chat"]


class Outcome(Record):
    """One check in one repeat. `score` is 1 for a right answer; a failed row has none.

    `fault` names the planted wrong answer that was given in its place.
    """

    format_version: int = FORMAT_VERSION
    id: str
    repeat: int
    person: str
    kind: Kind
    delay: str | None
    question: str
    reference: str | None
    reply: str | None
    score: float | None = None
    fault: str | None = None
    failure: str | None = None
    reason: str | None = None


class Measure(Record):
    """The mean of `n` checks, each averaged over its repeats. `failed` counts answers.

    `bounds` is the mean if every failed answer had counted 0, or 1. `spread` is the highest of
    `by_repeat` less the lowest. `reason` says why the mean is None.
    """

    mean: float | None = None
    interval: tuple[float, float] | None = None
    n: int = 0
    failed: int = 0
    bounds: tuple[float, float] | None = None
    by_repeat: tuple[float | None, ...] = ()
    spread: float | None = None
    reason: str | None = None
    interval_note: str | None = None


class SimLifeResult(Result):
    """`right` is the share of right answers by kind of check, and `health` is the mean of those.

    `runs` has the work of each repeat. `usage` is the judge's. `outcomes` is left out of the JSON.
    """

    kind: Literal["simlife"] = "simlife"
    format_version: int = FORMAT_VERSION
    system: str
    people: int
    repeats: int
    checks: int
    failed: int
    failures: dict[str, int]
    health: Measure
    health_formula: str
    recall: Measure
    recall_by_delay: dict[str, Measure]
    staleness: Measure
    over_generalisation: Measure
    identity_confusion: Measure
    said_once_loss: Measure
    false_memories: Measure
    naturalness: Measure
    right: dict[str, Measure]
    habit_errors: dict[str, Measure]
    runs: tuple[SystemRun, ...]
    usage: Usage
    signature: Signature
    outcomes: tuple[Outcome, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return self.failed > 0 and not any(one.n for one in self.right.values())

    _HEADLINES = {"measures": "measure mean interval_low interval_high n failed"}

    def _tables(self) -> dict[str, Table]:
        return {
            "outcomes": Table(Outcome, self.outcomes),
            "measures": Table(Measure, parts(self, Measure), ("measure",)),
            "kinds": Table(Measure, self.right.items(), ("kind",)),
            "delays": Table(Measure, self.recall_by_delay.items(), ("delay",)),
            "habit_errors": Table(Measure, self.habit_errors.items(), ("error",)),
        }
