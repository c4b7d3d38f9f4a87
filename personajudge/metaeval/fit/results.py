"""What `fit` returns. `model_dump(mode="json")` is the command's `--json` output."""

from typing import Literal

from personajudge.core.flat_tables import Table
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result
from personajudge.core.stats.intervals import Interval

Finding = Literal["helped", "unclear", "did_not_help"]


class CriterionFit(Record):
    """Kappa with people on `n` items. `kappa_after` judges each by a layer that never saw it.

    The layer decides `fitted_on` of them, of which people `accepted` some; rules decide the rest.
    `strength` is how far the saved layer may leave the shipped one, and 0 if it is that one.
    """

    layer: str
    n: int
    fitted_on: int
    accepted: int
    cluster: str
    clusters: int
    folds: int
    kappa_before: float | None
    kappa_before_interval: Interval | None
    kappa_after: float | None
    kappa_after_interval: Interval | None
    difference: float | None
    interval: Interval | None
    reason: str | None
    strength: float
    fold_strengths: tuple[float, ...]
    finding: Finding
    conclusion: str
    left_out: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


class FitResult(Result):
    """`layer` maps each layer to the hash by which a signature names it."""

    kind: Literal["fit"] = "fit"
    format_version: int = FORMAT_VERSION
    criteria: dict[str, CriterionFit]
    layer: dict[str, str]
    notes: tuple[str, ...] = ()

    _HEADLINES = {
        "criteria": "criterion n kappa_before kappa_after difference interval_low interval_high "
        "finding"
    }

    def _tables(self) -> dict[str, Table]:
        return {"criteria": Table(CriterionFit, self.criteria.items(), ("criterion",))}
