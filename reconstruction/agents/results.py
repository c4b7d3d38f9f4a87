"""What `reconstruct` returns, and records in each persona file."""

from typing import Literal

from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, ClaimValue, Record
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature

AgentKind = Literal["baseline", "llm", "command", "function"]


class Dropped(Record):
    """A claim that was found and then left out."""

    value: ClaimValue
    field: str | None = None
    evidence: tuple[str, ...] = ()
    reason: str


class RunFailure(Record):
    """A step that gave no result. `messages` are the ids that went unread because of it."""

    step: Literal["read", "merge", "review", "command", "function", "run"]
    kind: str
    reason: str
    messages: tuple[str, ...] = ()


class PersonRun(Record):
    """One run on one person.

    An `incomplete` run has a file and failures; a `failed` run has no file. A `kept` run was
    finished by an earlier call, whose `usage` it shows. `setup` and `history` are the hashes by
    which a later call knows it.
    """

    run: int
    person: str
    agent: AgentKind
    status: Literal["complete", "incomplete", "failed"]
    file: str | None
    kept: bool = False
    claims: int
    superseded: int
    messages: int
    share_read: float | None
    share_read_reason: str | None = None
    bad_citations: int = 0
    dropped: tuple[Dropped, ...] = ()
    failures: tuple[RunFailure, ...] = ()
    usage: Usage
    setup: str
    history: str
    signature: Signature


class ReconstructResult(Result):
    """`failed` counts the runs that are not complete. `usage` is what this call spent."""

    kind: Literal["reconstruct"] = "reconstruct"
    format_version: int = FORMAT_VERSION
    agent: AgentKind
    out: str
    runs: tuple[PersonRun, ...]
    failed: int
    warnings: tuple[str, ...] = ()
    usage: Usage
    signature: Signature

    @property
    def judged_nothing(self) -> bool:
        return all(one.status == "failed" for one in self.runs)

    _HEADLINES = {"runs": "run person status claims superseded share_read"}

    def _tables(self) -> dict[str, Table]:
        keys = ("run", "person")
        dropped = ((one.run, one.person, row) for one in self.runs for row in one.dropped)
        failures = ((one.run, one.person, row) for one in self.runs for row in one.failures)
        return {
            "runs": Table(PersonRun, self.runs, omit=("signature",)),
            "dropped": Table(Dropped, dropped, keys),
            "failures": Table(RunFailure, failures, keys),
        }
