"""What HABIT-Bench's functions return. `model_dump(mode="json")` is the `--json` output."""

from typing import Any, Literal

from pydantic import Field

from personajudge.core.flat_tables import Table, parts
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.suites.systems import Figure, SystemRun

# A row of the official metrics, under the official keys.
Group = dict[str, Any]


class Distractor(Record):
    """`rate` is `chosen` over the probes that `offered` a distractor of this kind."""

    offered: int
    chosen: int
    rate: Figure


class HabitResult(Result):
    """`figures` holds the means of `overall` again, with intervals over people.

    `scored` has a row for each probe, and is left out of the JSON.
    """

    kind: Literal["habit"] = "habit"
    format_version: int = FORMAT_VERSION
    method_name: str
    overall: Group
    groups: tuple[Group, ...]
    macro_accuracy: Figure
    false_personalization_cost: Figure
    figures: dict[str, Figure]
    distractors: dict[str, Distractor]
    unexplained_errors: int
    people: int
    n: int
    failed: int
    first_failure: str | None = None
    excluded: dict[str, int]
    warnings: tuple[str, ...] = ()
    run: SystemRun | None = None
    usage: Usage = Usage()
    signature: Signature
    scored: tuple[dict[str, Any], ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return self.failed > 0 and not self.n

    _HEADLINES = {"figures": "figure mean interval_low interval_high n"}

    def _tables(self) -> dict[str, Table]:
        return {
            "probes": Table(None, self.scored),
            "figures": Table(Figure, [*self.figures.items(), *parts(self, Figure)], ("figure",)),
            "groups": Table(None, self.groups),
            "distractors": Table(Distractor, self.distractors.items(), ("kind",)),
        }
