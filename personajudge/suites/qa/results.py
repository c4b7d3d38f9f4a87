"""What LoCoMo and LongMemEval return."""

from typing import Literal

from pydantic import Field

from personajudge.core.flat_tables import Table, parts
from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record, Verdict
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.judge.results import Summary
from personajudge.suites.systems import Figure, Ranking, SystemRun
from personajudge.suites.systems.results import ranking_rows


class Scores(Record):
    """`accuracy` is our judge's; `recorded`, that of the verdicts that came with the file."""

    questions: int
    accuracy: Summary
    token_f1: Figure
    recorded: Figure


class Retrieval(Record):
    """Abstention questions have nothing to find, and are among `no_gold`."""

    overall: Ranking
    by_category: dict[str, Ranking]


class QAResult(Result):
    """`questions` counts those that every figure is over; `exclusions` has the rest, by reason.

    `category_mean` weighs each category the same. A run that only searches has no scores.
    `retrieval` is keyed by `messages` and `sessions`. `verdicts` is left out of the JSON.
    """

    kind: Literal["qa"] = "qa"
    format_version: int = FORMAT_VERSION
    suite: str
    questions: int
    exclusions: dict[str, int]
    failed: int = 0
    failures: dict[str, int] = {}
    overall: Scores | None = None
    answerable: Scores | None = None
    abstention: Scores | None = None
    category_mean: float | None = None
    category_mean_reason: str | None = None
    by_category: dict[str, Scores] = {}
    by_person: dict[str, Scores] = {}
    retrieval: dict[str, Retrieval] = {}
    run: SystemRun | None = None
    usage: Usage = Usage()
    signature: Signature
    verdicts: tuple[Verdict, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return 0 < self.questions <= self.failed

    _HEADLINES = {
        "scores": "part questions accuracy_mean accuracy_interval_low accuracy_interval_high "
        "accuracy_failed",
        "retrieval": "unit category figure k mean interval_low interval_high n",
    }

    def _tables(self) -> dict[str, Table]:
        rankings = (
            (unit, category, *row)
            for unit, one in self.retrieval.items()
            for category, ranking in [(None, one.overall), *one.by_category.items()]
            for row in ranking_rows(ranking)
        )
        retrieval = Table(Figure, rankings, ("unit", "category", "figure", "k"))
        if self.overall is None:
            return {"retrieval": retrieval}
        return {
            "verdicts": Table(Verdict, self.verdicts),
            "scores": Table(Scores, parts(self, Scores), ("part",)),
            "categories": Table(Scores, self.by_category.items(), ("category",)),
            "people": Table(Scores, self.by_person.items(), ("person",)),
            "retrieval": retrieval,
        }
