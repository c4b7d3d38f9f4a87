"""What running a system returns."""

from typing import Literal

from pydantic import Field

from personajudge.core.flat_tables import Table, parts
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.suites.systems.means import Figure
from personajudge.suites.systems.protocol import Memory
from personajudge.suites.systems.ranking import Ranking


class Effort(Record):
    """One phase's work. `text_tokens` is an upper estimate of the text ingested, or found.

    `prompt_tokens` and `completion_tokens` are the system's own count; None if it keeps none.
    """

    calls: int = 0
    seconds: float = 0.0
    text_tokens: int = 0
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Response(Record):
    """What came of one probe. A failed row has no reply or choice.

    `retrieved` is None if no search was made, or it failed. `sources` and `sessions` are the
    distinct ids that it cites, best first. `dropped` memories did not fit the answerer's window.
    """

    format_version: int = FORMAT_VERSION
    id: str
    person: str | None = None
    status: Literal["done", "failed"] = "done"
    failure: str | None = None
    reply: str | None = None
    choice: str | None = None
    retrieved: tuple[Memory, ...] | None = Field(default=None, exclude=True, repr=False)
    sources: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    dropped: int = 0
    search_seconds: float = 0.0
    answer_seconds: float = 0.0

    @property
    def shown(self) -> tuple[Memory, ...]:
        """The retrieved memories that the answerer read."""
        found = self.retrieved or ()
        return found[: len(found) - self.dropped]


class SystemRun(Result):
    """`responses` are in the probes' order, and are left out of the JSON.

    `signature` holds the conditions and not the system, so that two systems can share one.
    `broken` says, by person, why ingesting stopped. `is_ranked` is false where ranking metrics
    mean nothing: no memory cites a source, or no search was made. `is_uncut` marks a baseline
    that ignores `k`. `truncated` counts the probes that lost context to the answerer's window.
    """

    kind: Literal["system_run"] = "system_run"
    format_version: int = FORMAT_VERSION
    system: str
    answerer: str | None
    probes: int
    failed: int
    truncated: int
    broken: dict[str, str]
    is_ranked: bool
    is_uncut: bool
    ingest: Effort
    query: Effort
    answerer_usage: Usage
    answerer_seconds: float
    signature: Signature
    responses: tuple[Response, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return 0 < self.probes == self.failed

    _HEADLINES = {"effort": "phase calls seconds text_tokens"}

    def _tables(self) -> dict[str, Table]:
        return {
            "responses": Table(Response, self.responses),
            "effort": Table(Effort, parts(self, Effort), ("phase",)),
        }


def ranking_rows(ranking: Ranking) -> list[tuple[str, int | None, Figure]]:
    """Each figure with its name and its k."""
    return [
        *(("hit", k, figure) for k, figure in ranking.hit.items()),
        *(("recall", k, figure) for k, figure in ranking.recall.items()),
        ("mrr", None, ranking.mrr),
    ]
