"""What deriving records of each item, and what it returns."""

from typing import Any, Literal

from pydantic import Field

from personajudge.core.flat_tables import Table
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Quote, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.suites.realcompanion.results import Figure

Stage = Literal["A", "B", "D", "E"]


class Reference(Record):
    """Checked words of an earlier message that the probe leans on."""

    quote: Quote
    kind: str
    on_screen: bool


class Proposed(Record):
    """Stage A. `shown` lists the off-screen messages that the LLM could choose from."""

    queries: tuple[str, ...]
    shown: tuple[str, ...]
    refers_to: str
    references: tuple[Reference, ...]
    missing: bool


class Removal(Record):
    message: str
    reason: str


class Verified(Record):
    """Stage B."""

    kept: tuple[Reference, ...]
    removed: tuple[Removal, ...]


class Classified(Record):
    """Stage C. `unresolved`: the probe leans on an earlier chat that was not found."""

    needs_memory: bool
    locus: Literal["none", "thread", "profile", "episode"]
    category: str
    tier: Literal["basic", "hard"]
    referent_on_screen: bool
    unresolved: bool


class Checked(Record):
    """Stage E, on one draft."""

    passed: bool
    reason: str
    quotes: tuple[Quote, ...]


class StageFailure(Record):
    stage: Stage
    kind: str
    reason: str


class Trace(Record):
    """What each stage found. `D` and `E` have an entry for each draft."""

    A: Proposed | None = None
    B: Verified | None = None
    C: Classified | None = None
    D: tuple[str, ...] = ()
    E: tuple[Checked, ...] = ()
    failure: StageFailure | None = None

    @property
    def reference(self) -> str | None:
        return self.D[-1] if self.E and self.E[-1].passed else None


class StratumCount(Record):
    """Of `examined` messages, `written` became items and `unlabelled` failed in stage A or B."""

    wanted: int
    examined: int
    written: int
    unlabelled: int
    needs_memory: int
    with_reference: int


class DeriveResult(Result):
    """`rows` holds the items as written; they are left out of the JSON.

    `failures` counts by stage and then by kind.
    """

    kind: Literal["derive"] = "derive"
    format_version: int = FORMAT_VERSION
    labelled_by: Literal["model"] = "model"
    out: str | None
    people: int
    user_messages: int
    items: int
    strata: dict[str, StratumCount]
    memory_need: Figure
    proposed: int
    removed: int
    unresolved: int
    rejected_references: int
    failed: int
    failures: dict[str, dict[str, int]]
    first_failure: StageFailure | None
    warnings: tuple[str, ...]
    usage: Usage
    signature: Signature
    rows: tuple[dict[str, Any], ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return self.failed > 0 and not self.items

    _HEADLINES = {"strata": "stratum wanted examined written needs_memory with_reference"}

    def _tables(self) -> dict[str, Table]:
        return {
            "items": Table(None, self.rows),
            "strata": Table(StratumCount, self.strata.items(), ("stratum",)),
        }
