"""What grading returns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from personajudge.core.models.questions import Forecast, Usage
from personajudge.core.records import FORMAT_VERSION, Record, Status, Verdict
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Figure, Interval

# In brackets, which no criterion's id has.
OVERALL = "(overall)"
# The `decided_by` of a row that only an LLM could judge, in a run that has none.
LEFT_TO_LLM = "left_to_llm"
HOW_TO_JUDGE_ALL = "pass --model PROVIDER/NAME or --escalate PROVIDER/NAME"


class Summary(Figure):
    """The mean of `n` scores. `bounds` is the mean if every failed row were the worst, or best.

    `reason` says why the mean is None; `interval_note`, why the interval is, or how rough it is.
    """

    mean: float | None
    interval: Interval | None
    n: int
    failed: int
    not_applicable: int
    bounds: Interval | None
    coverage: float | None
    reason: str | None = None
    interval_note: str | None = None
    labels: dict[str, int] = {}


class Disagreement(Record):
    """Of `n` rows with two or more votes, `split` were not unanimous."""

    n: int
    split: int
    failed_votes: int
    mean_by_judge: dict[str, float | None]


class Escalation(Record):
    escalated: int
    calls_saved: int


class LeftToLLM(Record):
    """A criterion that was not judged, and how many `items` it may have applied to."""

    items: int
    reason: str
    blocks_gate: bool


class ItemScore(Record):
    """One item's overall score. It has none unless its `status` is scored."""

    id: str
    person: str | None
    conversation: str | None
    status: Status
    score: float | None


class Group(Record):
    items: int
    overall: Summary
    criteria: dict[str, Summary]


class GradeResult(Result):
    """`verdicts` and `item_scores` read rows as they are asked for, and are left out of the JSON.

    `verdicts_hash` ties a saved result to its verdict file. A dry run has only `forecast`.
    """

    kind: Literal["grade"] = "grade"
    format_version: int = FORMAT_VERSION
    rubric: str
    items: int
    criteria: dict[str, Summary] = {}
    overall: Summary | None = None
    overall_rests_on: tuple[str, ...] = ()
    left_to_llm: dict[str, LeftToLLM] = {}
    by_person: dict[str, Group] = {}
    by_conversation: dict[str, Group] = {}
    by_tag: dict[str, dict[str, Group]] = {}
    failed: int = 0
    failures: dict[str, int] = {}
    disagreement: dict[str, Disagreement] = {}
    escalation: Escalation | None = None
    forecast: Forecast | None = None
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    signature: Signature
    verdicts_hash: str | None = None
    verdicts: Annotated[Sequence[Verdict], AfterValidator(tuple)] = Field(
        default=(), exclude=True, repr=False
    )
    item_scores: Annotated[Sequence[ItemScore], AfterValidator(tuple)] = Field(
        default=(), exclude=True, repr=False
    )

    @property
    def is_complete(self) -> bool:
        """No row failed, and no vote on one."""
        return not self.failed and not any(one.failed_votes for one in self.disagreement.values())

    @property
    def judged_nothing(self) -> bool:
        all_failed = self.failed > 0 and not any(one.n for one in self.criteria.values())
        return all_failed or self.forecast is not None

    @property
    def overall_lacks(self) -> str | None:
        """Why no gate may pass on the overall mean, however high it is."""
        absent = ", ".join(name for name, one in self.left_to_llm.items() if one.blocks_gate)
        return f"the overall mean lacks {absent}: {HOW_TO_JUDGE_ALL}" if absent else None

    def missed_gate(self, min_score: float) -> str | None:
        """Why the overall mean does not reach `min_score`, or None if it does."""
        if self.overall_lacks:
            return self.overall_lacks
        bounds = self.overall.bounds if self.overall else None
        if bounds and round(bounds[0], 12) >= min_score:
            return None
        failed = ", with failed rows as 0," * bool(self.failed)
        return f"the overall mean{failed} is not at least {min_score}"

    _HEADLINES = {
        "criteria": "criterion mean interval_low interval_high n failed not_applicable",
        "forecast": "calls cached prompt_tokens completion_tokens cost",
    }

    def _tables(self) -> dict[str, Table]:
        if self.forecast is not None:
            return {"forecast": Table(Forecast, [self.forecast])}
        tags = ((tag, *row) for tag, groups in self.by_tag.items() for row in _rows(groups))
        conversations = Table(Summary, _rows(self.by_conversation), ("conversation", "criterion"))
        return {
            "verdicts": Table(Verdict, self.verdicts),
            "criteria": Table(Summary, _summaries(self), ("criterion",)),
            "people": Table(Summary, _rows(self.by_person), ("person", "criterion")),
            "tags": Table(Summary, tags, ("tag", "value", "criterion")),
            "items": Table(ItemScore, self.item_scores),
        } | ({"conversations": conversations} if self.by_conversation else {})


def _rows(groups: Mapping[str, Group]) -> Iterator[tuple[str, str, Summary]]:
    return ((name, *row) for name, group in groups.items() for row in _summaries(group))


def _summaries(group: Group | GradeResult) -> list[tuple[str, Summary]]:
    return [*group.criteria.items(), *([(OVERALL, group.overall)] if group.overall else [])]
