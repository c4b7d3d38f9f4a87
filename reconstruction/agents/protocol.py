"""What `reconstruct` asks of an agent, and what it gets back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from personajudge.core.models.questions import Usage
from personajudge.core.records import Claim, Message
from personajudge.core.signature import Signature
from personajudge.reconstruction.agents.results import AgentKind, Dropped, PersonRun, RunFailure


@dataclass(frozen=True)
class Task:
    """One run, counted from 1, on one person's messages in time order."""

    person: str
    run: int
    history: Sequence[Message]


@dataclass(frozen=True)
class Draft:
    """What an agent made of a task. `claims` is None if it made no persona at all."""

    claims: Sequence[Claim] | None
    share_read: float | None
    share_read_reason: str | None = None
    dropped: Sequence[Dropped] = ()
    failures: Sequence[RunFailure] = ()
    usage: Usage = field(default_factory=Usage)


class Agent(Protocol):
    """Reads one person's history and drafts a persona. It gets `concurrency` tasks at once."""

    kind: AgentKind
    concurrency: int

    async def reconstruct(self, task: Task) -> Draft:
        """What goes wrong with this task alone is a failure in the draft, not an exception."""

    def describe(self) -> Signature:
        """Its part of a finished run's signature."""

    def setup(self) -> Signature:
        """`describe` less what only a run can tell. Runs share a folder only if this is equal."""
        return self.describe()

    def warnings(self, runs: Sequence[PersonRun]) -> Iterator[str]:
        if failed := sum(one.status != "complete" for one in runs):
            yield f"{failed} of {len(runs)} run(s) did not finish. Run again to retry them."


def dropped(claim: Claim, reason: str) -> Dropped:
    return Dropped(value=claim.value, field=claim.field, evidence=claim.evidence, reason=reason)
