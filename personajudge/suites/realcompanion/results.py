"""What the suite's commands return."""

from typing import Literal

from pydantic import Field

from personajudge.core.models.questions import Usage
from personajudge.core.records import FORMAT_VERSION, Record, Verdict
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Figure, Interval
from personajudge.suites.figures import BoundedMean, Mean, Ranking, nested_table
from personajudge.suites.systems import SystemRun


class SuiteRecord(Result):
    """`excluded` counts the items that are marked as not scoreable."""

    format_version: int = FORMAT_VERSION
    suite: Literal["realcompanion"] = "realcompanion"
    items: int
    excluded: int
    model_labelled: bool
    warnings: tuple[str, ...] = ()
    signature: Signature


class Spread(Record):
    n: int
    median: float
    p90: float
    most: float


class Covered(Record):
    """What the last `window` messages hold.

    `proportional` and `memory` are the shares of such items with all their gold in there;
    `needed` is the mean share of a memory-dependent item's distant messages.
    """

    window: int
    proportional: BoundedMean
    memory: BoundedMean
    needed: BoundedMean


class TrackDemands(Record):
    """`distance` is by the `nearest` or `farthest` needed message of an item, and then by unit."""

    strata: dict[str, int]
    memory_dependent: int
    memory_need: BoundedMean
    memory_need_by_person: dict[str, BoundedMean]
    distance: dict[str, dict[str, Spread]]
    covered: tuple[Covered, ...]
    kinds: dict[str, dict[str, int]]


class DemandsResult(SuiteRecord):
    kind: Literal["realcompanion_demands"] = "realcompanion_demands"
    tracks: dict[str, TrackDemands]

    _HEADLINES = {
        "tracks": "track memory_dependent memory_need_mean memory_need_interval_low "
        "memory_need_interval_high"
    }

    def _tables(self) -> dict[str, Table]:
        tracks = self.tracks.items()
        people = {name: one.memory_need_by_person for name, one in tracks}
        distances = {name: one.distance for name, one in tracks}
        windows = ((name, row) for name, one in tracks for row in one.covered)
        return {
            "tracks": Table(TrackDemands, tracks, ("track",)),
            "people": nested_table(BoundedMean, people, "track", "person"),
            "distances": nested_table(Spread, distances, "track", "message", "unit"),
            "windows": Table(Covered, windows, ("track",)),
        }


class Gate(Figure):
    """`source` is `gate`, the submission's scores, or `abstained`, its yes-or-no decisions."""

    auroc: float | None
    interval: Interval | None = None
    positives: int
    negatives: int
    source: Literal["gate", "abstained"]
    note: str | None = None


class Scores(Record):
    """`retrieval` has `pooled`, `memory` and `distant`, or nothing if no row has a ranked list."""

    items: int
    submitted: int
    content_match: BoundedMean
    content_match_memory: BoundedMean
    accuracy: BoundedMean
    misfire: BoundedMean
    abstention: BoundedMean
    false_abstention: BoundedMean
    gate: Gate
    retrieval: dict[str, Ranking]


class TrackScores(Record):
    pooled: Scores
    by_stratum: dict[str, Scores]
    by_person: dict[str, Scores]
    by_tag: dict[str, dict[str, Scores]]


class Coverage(Record):
    """How much of the corpus the submission speaks to. It is part of no score."""

    share: float
    submitted: int
    with_reply: int
    with_retrieved: int
    system_failures: int
    missing: tuple[str, ...]
    unknown_rows: tuple[str, ...]
    unknown_ids: int
    late_ids: int


class SuiteResult(SuiteRecord):
    """`failed` counts judgments. `verdicts` are left out of the JSON."""

    kind: Literal["realcompanion"] = "realcompanion"
    tracks: dict[str, TrackScores]
    coverage: Coverage
    failed: int
    failures: dict[str, int]
    run: SystemRun | None = None
    usage: Usage
    verdicts: tuple[Verdict, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        statuses = {one.status for one in self.verdicts} - {"not_applicable"}
        return statuses == {"failed"} or bool(self.run and self.run.judged_nothing)

    _HEADLINES = {
        "tracks": "track items content_match_mean content_match_interval_low "
        "content_match_interval_high accuracy_mean misfire_mean"
    }

    def _tables(self) -> dict[str, Table]:
        def scores(part: str, *keys: str) -> Table:
            parts = {name: getattr(one, part) for name, one in self.tracks.items()}
            return nested_table(Scores, parts, "track", *keys)

        retrieval = {
            name: {part: ranking.figures() for part, ranking in one.pooled.retrieval.items()}
            for name, one in self.tracks.items()
        }
        return {
            "verdicts": Table(Verdict, self.verdicts),
            "tracks": scores("pooled"),
            "strata": scores("by_stratum", "stratum"),
            "people": scores("by_person", "person"),
            "tags": scores("by_tag", "tag", "value"),
            "retrieval": nested_table(Mean, retrieval, "track", "part", "figure", "k"),
        }


class Change(Figure):
    """A paired difference over the `n` items that were scored on both sides."""

    value: float | None
    interval: Interval | None = None
    n: int
    note: str | None = None


class Gain(Record):
    """`pooled` = `memory_part` + `other_part` = rate * `on_memory` + (1 - rate) * `on_others`.

    `unpaired` items were lost to a failure on either side.
    """

    pooled: Change
    memory_part: Change
    other_part: Change
    on_memory: Change
    on_others: Change
    misfire: Change
    unpaired: int


class ConditionScores(Record):
    context: str
    heading: str | None
    content_match: dict[str, BoundedMean]
    content_match_by_person: dict[str, BoundedMean]
    misfire: BoundedMean
    truncated: int


class ConditionsResult(SuiteRecord):
    """`gains` are over the condition `against`, and `heading_effect` is over "Earlier turns"."""

    kind: Literal["realcompanion_conditions"] = "realcompanion_conditions"
    track: str
    answerer: str
    memory_need: BoundedMean
    conditions: dict[str, ConditionScores]
    against: str
    gains: dict[str, Gain]
    gains_by_person: dict[str, dict[str, Gain]]
    heading_effect: dict[str, Gain]
    failed: int
    failures: dict[str, int]
    answerer_usage: Usage
    usage: Usage

    @property
    def judged_nothing(self) -> bool:
        figures = (one for arm in self.conditions.values() for one in arm.content_match.values())
        return self.failed > 0 and not any(one.n for one in figures)

    _HEADLINES = {"conditions": "condition part mean interval_low interval_high n failed"}

    def _tables(self) -> dict[str, Table]:
        def means(part: str, *keys: str) -> Table:
            parts = {name: getattr(one, part) for name, one in self.conditions.items()}
            return nested_table(BoundedMean, parts, "condition", *keys)

        return {
            "conditions": means("content_match", "part"),
            "people": means("content_match_by_person", "person"),
            "misfires": means("misfire"),
            "gains": Table(Gain, self.gains.items(), ("condition",)),
            "heading_effect": Table(Gain, self.heading_effect.items(), ("condition",)),
        }
