"""What HaluMem's functions return. `model_dump(mode="json")` is the `--json` output."""

from typing import Any, Literal

from personajudge.core.flat_tables import Table
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.judge.results import Summary
from personajudge.suites.systems.results import SystemRun

Stage = Literal[
    "extraction", "update", "retrieval", "answering", "abstention", "after_storage", "unknown"
]


class Loss(Record):
    """A wrong answer, and the first stage that lost a `fact` which it needed."""

    uuid: str
    session: int
    question: str
    question_type: str
    result_type: str
    stage: Stage
    fact: str | None = None


class HaluMemResult(Result):
    """`overall_score` is the official layout. All else is ours, and leaves failures out.

    `withheld` counts the records, outside `n`, that the engine cannot judge.
    """

    kind: Literal["halumem"] = "halumem"
    format_version: int = FORMAT_VERSION
    overall_score: dict[str, Any]
    figures: dict[str, Summary]
    by_memory_type: dict[str, dict[str, Summary]]
    by_question_type: dict[str, Summary]
    by_difficulty: dict[str, Summary]
    by_person: dict[str, dict[str, Summary]]
    lost_at: dict[Stage, int]
    losses: tuple[Loss, ...]
    quirks: dict[str, int]
    people: int
    n: int
    failed: int
    withheld: int = 0
    first_failure: str | None = None
    excluded: dict[str, int] = {}
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    signature: Signature

    @property
    def judged_nothing(self) -> bool:
        return self.n == self.failed

    _HEADLINES = {"figures": "figure mean interval_low interval_high n failed reason"}

    def _tables(self) -> dict[str, Table]:
        def figures_by(key: str, groups: dict[str, dict[str, Summary]]) -> Table:
            rows = ((group, *row) for group, figures in groups.items() for row in figures.items())
            return Table(Summary, rows, (key, "figure"))

        return {
            "figures": Table(Summary, self.figures.items(), ("figure",)),
            "people": figures_by("person", self.by_person),
            "memory_types": figures_by("memory_type", self.by_memory_type),
            "question_types": Table(Summary, self.by_question_type.items(), ("question_type",)),
            "difficulties": Table(Summary, self.by_difficulty.items(), ("difficulty",)),
            "losses": Table(Loss, self.losses),
        }


class HaluMemRun(Result):
    """`results` is the system file. It holds the `people` whose replay came to its end."""

    kind: Literal["halumem_run"] = "halumem_run"
    format_version: int = FORMAT_VERSION
    results: str
    people: int
    run: SystemRun
    scored: HaluMemResult | None = None

    @property
    def is_complete(self) -> bool:
        return not (
            self.run.failed or self.run.broken or (self.scored and self.scored.first_failure)
        )

    @property
    def judged_nothing(self) -> bool:
        return (self.scored or self.run).judged_nothing

    _HEADLINES = HaluMemResult._HEADLINES

    def _tables(self) -> dict[str, Table]:
        return (self.scored._tables() if self.scored else {}) | self.run._tables()
