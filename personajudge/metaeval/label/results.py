"""What `label` returns. `model_dump(mode="json")` is the command's `--json` output."""

from typing import Literal

from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result, Table


class StratumCount(Record):
    """`verdicts` is by criterion, and `tags` by column."""

    verdicts: dict[str, str]
    tags: dict[str, str]
    items: int
    drawn: int
    inclusion_probability: float


class LabelResult(Result):
    """`inclusion_probabilities` has the ids on the page, in its order.

    `nothing_to_label` has those that were drawn, but to which no criterion applies.
    """

    kind: Literal["label"] = "label"
    format_version: int = FORMAT_VERSION
    sample: str
    rubric: str
    seed: int
    items: int
    drawn: int
    questions: int
    strata: tuple[StratumCount, ...]
    inclusion_probabilities: dict[str, float]
    nothing_to_label: tuple[str, ...]
    page: str
    sheet: str | None
    warnings: tuple[str, ...]

    _HEADLINES = {"strata": "items drawn inclusion_probability"}

    def _tables(self) -> dict[str, Table]:
        drawn = self.inclusion_probabilities.items()
        return {
            "sample": Table(None, ({"id": id, "inclusion_probability": p} for id, p in drawn)),
            "strata": Table(StratumCount, self.strata),
        }
