"""What `correct` returns. `model_dump(mode="json")` is the command's `--json` output."""

from typing import Literal

from personajudge.core.flat_tables import Table
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Figure, Interval

Gap = Literal[
    "failed",
    "blank",
    "not_applicable",
    "missing_from_judge",
    "human_blank",
    "human_not_applicable",
    "ties",
]


class Mean(Figure):
    """`reason` says why the mean or its interval is None, or why the interval is rough."""

    mean: float | None
    interval: Interval | None
    n: int
    reason: str | None


class CriterionCorrection(Record):
    """`corrected` is the figure to publish; `judge` and `labels_only` are its two ingredients.

    `power` is how far the judge was relied on, from 0 to 1. `judge_bounds` is the judge's mean if
    its failed and blank verdicts were all 0, or all 1. `clusters` counts those with a label.
    Each count from `failed` on has its ids in `ids`.
    """

    corrected: Mean
    judge: Mean
    labels_only: Mean
    judge_bounds: Interval | None
    power: float | None
    label_scores: dict[str, float]
    weighted: bool
    cluster: str
    clusters: int
    failed: int
    blank: int
    not_applicable: int
    missing_from_judge: int
    human_blank: int
    human_not_applicable: int
    ties: int
    ids: dict[Gap, tuple[str, ...]]
    notes: tuple[str, ...]


class CorrectResult(Result):
    """`signature` holds the method, and the ids of the verdicts' own signatures."""

    kind: Literal["correct"] = "correct"
    format_version: int = FORMAT_VERSION
    criteria: dict[str, CriterionCorrection]
    notes: tuple[str, ...]
    signature: Signature

    _HEADLINES = {
        "criteria": "criterion corrected_mean corrected_interval_low corrected_interval_high "
        "judge_mean labels_only_mean failed"
    }

    def _tables(self) -> dict[str, Table]:
        rows = self.criteria.items()
        return {"criteria": Table(CriterionCorrection, rows, ("criterion",), omit=("ids",))}
