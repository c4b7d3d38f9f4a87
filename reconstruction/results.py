"""What `score` returns. `model_dump(mode="json")` is the command's `--json` output."""

from typing import Literal

from pydantic import Field, JsonValue, field_serializer, model_validator

from personajudge.core.models.questions import Usage
from personajudge.core.readers.claims import as_one_text
from personajudge.core.records import FORMAT_VERSION, ClaimValue, Quote, Record
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Figure, Interval
from personajudge.core.support import Truth
from personajudge.reconstruction.outcomes import ERRORS, GoldOutcome, Outcome

Citation = Literal["valid", "unknown_message", "bad_quote", "not_backed", "failed"]

SOME_FAILED = "some judgments failed; run again to retry them"
NEEDS_GOLD = "it needs gold"
NEEDS_HISTORY = "it needs the history"
NEEDS_RUNS = "it takes two or more runs"


class Row(Record):
    """`layer` and `group` are those under which the claim is counted.

    A list or object is matched as one text, and dumped as it was `written`.
    """

    id: str
    person: str | None
    field: str | None
    value: ClaimValue
    layer: str | None
    group: str | None
    written: JsonValue = Field(default=None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _join_value(cls, cells: object) -> object:
        if isinstance(cells, dict) and isinstance(written := cells.get("value"), list | dict):
            return {**cells, "value": as_one_text(written), "written": written}
        return cells

    @field_serializer("value")
    def _as_written(self, value: ClaimValue) -> JsonValue:
        return value if self.written is None else self.written


class ScoredClaim(Row):
    """A prediction. `gold_id` and `gold_value` name the gold claim that its outcome rests on.

    `truth` needs the history, and is that of the least true `part`. True claims that share a
    `fact` state the same one, in this run or another.
    """

    outcome: Outcome
    truth: Truth | None = None
    part: str | None = None
    fact: str | None = None
    gold_id: str | None = None
    gold_value: ClaimValue | None = None
    quote: Quote | None = None
    citation: Citation | None = None
    failure: str | None = None

    @property
    def undecided(self) -> bool:
        """An extra that a failure kept from being told apart is no verdict either."""
        return self.outcome == "failed" or (self.outcome == "extra" and self.failure is not None)

    @property
    def error(self) -> Outcome | None:
        """How it is false, if it is. A claim can match gold and still have a false part."""
        return next((one for one in (self.outcome, self.truth) if one in ERRORS), None)

    @property
    def needs_truth(self) -> bool:
        return self.outcome not in ("duplicate", "past")


class ScoredGold(Row):
    outcome: GoldOutcome
    coverage: int | None
    claim_id: str | None = None
    claim_value: ClaimValue | None = None
    failure: str | None = None


class Figures(Record):
    """`reasons` says why a figure is null. `coverage` is the mean of 0, 1 or 2, halved.

    `truths` counts the claims by their truth, less the duplicates. Of the `pooled_facts` that all
    runs found between them, this one has `pooled_found`.
    """

    precision: float | None
    recall: float | None
    f1: float | None
    supported_precision: float | None
    pooled_recall: float | None = None
    invented_rate: float | None = None
    misattributed_rate: float | None = None
    wrong_rate: float | None = None
    stale_rate: float | None = None
    coverage: float | None
    correct: int
    predicted: int
    current_gold: int
    truths: dict[str, int] = {}
    pooled_found: int = 0
    pooled_facts: int = 0
    reasons: dict[str, str]

    def has(self, key: str) -> bool:
        """Whether the inputs allow the figure, which may be null all the same."""
        lacking = (None, NEEDS_GOLD, NEEDS_HISTORY, NEEDS_RUNS)
        return getattr(self, key) is not None or self.reasons.get(key) not in lacking

    @property
    def with_gold(self) -> bool:
        return self.has("f1")

    @property
    def with_truths(self) -> bool:
        """Older results have a supported precision, but no truth for each claim."""
        return self.has("invented_rate")


class Citations(Record):
    """`validity` is the share of citing claims whose messages exist and back them."""

    validity: float | None
    reason: str | None
    uncited: int
    counts: dict[str, int]


class RunScore(Figures):
    """`past` holds predictions rightly marked as past; `gold` holds current gold claims only."""

    name: str
    system: str | None
    intervals: dict[str, Interval | None]
    interval_note: str | None
    failed: int
    bounds: dict[str, Interval]
    outcomes: dict[str, int]
    gold_outcomes: dict[str, int]
    citations: Citations | None
    by_person: dict[str, Figures]
    by_layer: dict[str, Figures]
    by_group: dict[str, Figures]
    claims: tuple[ScoredClaim, ...] = Field(repr=False)
    past: tuple[ScoredClaim, ...] = Field(repr=False)
    gold: tuple[ScoredGold, ...] = Field(repr=False)

    @property
    def failures(self) -> list[str]:
        rows: list[ScoredClaim | ScoredGold] = [*self.claims, *self.past, *self.gold]
        return [one.failure for one in rows if one.failure]


class Agreement(Figure):
    """Mean symmetric F1 over pairs of runs, with an interval over people.

    `bounds` are the worst and the best case for judgments that failed.
    """

    value: float | None
    interval: Interval | None = None
    bounds: Interval | None = None
    reason: str | None = None


class RunPair(Agreement):
    runs: tuple[str, str]


class GoldTally(Row):
    recovered_in: int


class RecurringError(Record):
    """The claim as the first run has it. `outcome` is how it is false."""

    person: str | None
    field: str | None
    value: ClaimValue
    outcome: Outcome
    part: str | None = None
    quote: Quote | None = None


class Stability(Record):
    """`tally[k]` counts the gold claims that exactly k of a system's runs recovered."""

    system: str | None
    runs: int
    tally: tuple[int, ...]
    by_group: dict[str, tuple[int, ...]]
    gold: tuple[GoldTally, ...]
    recurring_errors: tuple[RecurringError, ...] | None
    recurring_errors_reason: str | None


class ScoreResult(Result):
    """With neither gold nor a history, `runs` and `stability` are empty."""

    kind: Literal["score"] = "score"
    format_version: int = FORMAT_VERSION
    runs: tuple[RunScore, ...]
    agreement: float | None
    agreement_interval: Interval | None
    agreement_bounds: Interval | None
    agreement_reason: str | None
    agreement_pairs: tuple[RunPair, ...]
    agreement_within: dict[str, Agreement]
    agreement_between: Agreement | None
    stability: tuple[Stability, ...]
    failed: int
    first_failure: str | None
    warnings: tuple[str, ...]
    usage: Usage
    signature: Signature

    @property
    def judged_nothing(self) -> bool:
        claims = [one for run in self.runs for one in (*run.claims, *run.past)]
        return bool(claims) and all(one.failure or one.undecided for one in claims)

    @property
    def _HEADLINES(self) -> dict[str, str]:  # type: ignore[override]
        columns = "supported_precision supported_precision_interval_low "
        columns += "supported_precision_interval_high pooled_recall invented_rate"
        if any(run.with_gold for run in self.runs):
            columns = "precision recall f1 f1_interval_low f1_interval_high coverage"
            columns += " supported_precision" * self.runs[0].has("supported_precision")
        return {
            "runs": f"run {columns} failed",
            "agreement": "run other_run value interval_low interval_high",
        }

    def _tables(self) -> dict[str, Table]:
        pairs = ((*pair.runs, pair) for pair in self.agreement_pairs)
        agreement = Table(Agreement, pairs, ("run", "other_run"))
        if not self.runs:
            return {"agreement": agreement}
        keys = ("run", "system")
        claims = (
            (run.name, run.system, one) for run in self.runs for one in (*run.claims, *run.past)
        )
        gold = ((run.name, run.system, one) for run in self.runs for one in run.gold)
        tallies = ((one.system, one.runs, gold) for one in self.stability for gold in one.gold)

        def figures_by(key: str) -> Table:
            rows = (
                (run.name, run.system, *part)
                for run in self.runs
                for part in getattr(run, f"by_{key}").items()
            )
            return Table(Figures, rows, (*keys, key))

        runs = ((run.name, run.system, run) for run in self.runs)
        tables = {
            "claims": Table(ScoredClaim, claims, keys),
            "gold": Table(ScoredGold, gold, keys),
            "runs": Table(RunScore, runs, keys, omit=("name", "system")),
            "people": figures_by("person"),
            "layers": figures_by("layer"),
            "groups": figures_by("group"),
            "agreement": agreement,
            "stability": Table(GoldTally, tallies, ("system", "runs")),
        }
        if not self.runs[0].with_gold:
            del tables["gold"], tables["stability"]
        return tables
