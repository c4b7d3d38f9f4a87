"""What `simulate` reports."""

from typing import Literal

from personajudge.core.flat_tables import Table
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature


class KeptSession(Record):
    """A session left in its template wording, since the LLM's wording failed or was refused."""

    session: str
    kind: str
    reason: str


class SimulateResult(Result):
    """`trap_rate` is traps for each user message, filler aside. `tokens` is an estimate."""

    kind: Literal["simulate"] = "simulate"
    format_version: int = FORMAT_VERSION
    out: str
    people: int
    sessions: int
    messages: int
    tokens: int
    facts: int
    items: dict[str, int]
    habit_probes: int
    traps: dict[str, int]
    trap_rate: float
    reworded: int
    kept: tuple[KeptSession, ...]
    usage: Usage
    signature: Signature

    def _tables(self) -> dict[str, Table]:
        counts = (
            {"of": name, "kind": kind, "count": count}
            for name, tally in (("items", self.items), ("traps", self.traps))
            for kind, count in tally.items()
        )
        return {"counts": Table(None, counts), "kept": Table(KeptSession, self.kept)}
