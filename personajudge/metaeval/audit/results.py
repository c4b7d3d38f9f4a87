"""What an audit returns. `model_dump(mode="json")` is the command's `--json` output.

A figure comes with its `_interval`, and a `_reason` that says why either is None, or why the
interval is rough.
"""

from typing import Literal

from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature
from personajudge.core.stats.agreement import Weighting
from personajudge.core.stats.intervals import Figures, Interval
from personajudge.metaeval.pairing import LeftOut
from personajudge.metaeval.scales import ScaleSource

CONSENSUS_RULE = "the label that most raters gave; an item with a tie for first place is left out"
KAPPA_NAMES: dict[Weighting, str] = {
    "plain": "kappa",
    "linear": "linear_kappa",
    "quadratic": "quadratic_kappa",
}


class Reliability(Figures):
    """Agreement among any number of raters, over `n` items."""

    n: int
    agreement: float | None
    agreement_interval: Interval | None
    agreement_reason: str | None
    fleiss_kappa: float | None
    fleiss_kappa_interval: Interval | None
    fleiss_kappa_reason: str | None
    gwet_ac1: float | None
    gwet_ac1_interval: Interval | None
    gwet_ac1_reason: str | None
    alpha_nominal: float | None
    alpha_nominal_interval: Interval | None
    alpha_nominal_reason: str | None
    alpha_ordinal: float | None
    alpha_ordinal_interval: Interval | None
    alpha_ordinal_reason: str | None
    alpha_interval: float | None
    alpha_interval_interval: Interval | None
    alpha_interval_reason: str | None
    alpha_ratio: float | None
    alpha_ratio_interval: Interval | None
    alpha_ratio_reason: str | None


class JudgeFigures(Reliability):
    """The judge against the consensus, over the `n` items that have both.

    `confusion[i][j]` counts the items that raters put at `scale[i]` and the judge at `scale[j]`.
    """

    kappa: float | None
    kappa_interval: Interval | None
    kappa_reason: str | None
    linear_kappa: float | None
    linear_kappa_interval: Interval | None
    linear_kappa_reason: str | None
    quadratic_kappa: float | None
    quadratic_kappa_interval: Interval | None
    quadratic_kappa_reason: str | None
    spearman: float | None
    spearman_interval: Interval | None
    spearman_reason: str | None
    sensitivity: float | None
    sensitivity_interval: Interval | None
    sensitivity_reason: str | None
    specificity: float | None
    specificity_interval: Interval | None
    specificity_reason: str | None
    leniency: float | None
    leniency_interval: Interval | None
    leniency_reason: str | None
    length_bias: float | None
    length_bias_interval: Interval | None
    length_bias_reason: str | None
    undefined_draws: int
    confusion: tuple[tuple[int, ...], ...]
    prevalence: dict[str, float]
    judge_prevalence: dict[str, float]
    clusters: int


class RaterAudit(Record):
    """One rater and the judge against the other raters, on that rater's `n` shared items.

    A kappa is None where one label is used throughout, and the rest with too few items to test.
    """

    n: int
    rater_kappa: float | None
    judge_kappa: float | None
    advantage_probability: float | None = None
    p_value: float | None = None
    judge_wins: bool | None = None


class AltTest(Record):
    """Whether the judge can stand in for a rater: it must win against half of those tested."""

    passed: bool | None
    winning_rate: float | None
    advantage_probability: float | None
    raters_tested: int
    epsilon: float
    scoring: Literal["accuracy", "neg_rmse"]
    reason: str | None


class HumanCeiling(Figures):
    """The raters and the judge, each against the other raters. `gap` is judge less raters."""

    n: int
    rater_kappa: float | None
    rater_kappa_interval: Interval | None
    rater_kappa_reason: str | None
    judge_kappa: float | None
    judge_kappa_interval: Interval | None
    judge_kappa_reason: str | None
    gap: float | None
    gap_interval: Interval | None
    gap_reason: str | None
    among_raters: Reliability
    raters: dict[str, RaterAudit]
    tie_breakers: tuple[str, ...]
    alt_test: AltTest


class Citation(Record):
    """A quote as the judge's file gives it."""

    text: str
    message: str | None = None
    speaker: str | None = None


class Disagreement(Record):
    """An item on which the judge differs from the consensus. `votes` counts the raters' labels."""

    id: str
    human: str
    judge: str
    votes: dict[str, int]
    reason: str | None
    quotes: tuple[Citation, ...]
    prompt: str | None
    reply: str | None
    reference: tuple[str, ...]
    item_hash: str | None = None


class LabelsNeeded(Record):
    """About how many labelled items and clusters, in all, would give kappa within ± `margin`."""

    margin: float
    items: int
    clusters: int
    more_items: int


class Gate(Record):
    min_kappa: float
    passed: bool
    reason: str


class CriterionAudit(JudgeFigures):
    """All that is known of the judge on one criterion.

    An item outside `n` is counted once, and its id is in `left_out` under the name of its count.
    `missing_verdicts` is `missing_from_judge + failed + blank`. `worst_case` has each kappa as it
    would be if those, and the verdicts that are not applicable, were all wrong.
    """

    conclusion: str = ""
    gate: Gate | None = None
    scale: tuple[str, ...]
    scale_source: ScaleSource
    cluster: str
    weighted: bool
    most_raters: int
    missing_verdicts: int
    missing_from_human: int
    missing_from_judge: int
    failed: int
    not_applicable: int
    blank: int
    ties: int
    left_out: dict[LeftOut, tuple[str, ...]]
    worst_case: dict[str, float] = {}
    ceiling: HumanCeiling | None
    ceiling_reason: str | None
    labels_needed: LabelsNeeded | None
    strata: dict[str, dict[str, JudgeFigures]]
    disagreements: tuple[Disagreement, ...]
    notes: tuple[str, ...]


class AuditResult(Result):
    """One audit for each criterion that both sides label. `notes` names those that only one has.

    `passed` is None without a gate. `signature` is the judge's, if its verdicts all carry the same.
    `unjudged_criteria` are labelled, were to be judged, and have no verdict: they miss the gate.
    """

    kind: Literal["audit"] = "audit"
    format_version: int = FORMAT_VERSION
    criteria: dict[str, CriterionAudit]
    consensus: str = CONSENSUS_RULE
    labelled_by: Literal["people", "model"] = "people"
    weighting: Weighting = "plain"
    by: tuple[str, ...] = ()
    passed: bool | None = None
    unjudged_criteria: tuple[str, ...] = ()
    signature: Signature | None = None
    signatures: tuple[Signature, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def gate_misses(self) -> dict[str, str]:
        """Why, for each criterion that missed the gate."""
        gates = {name: one.gate for name, one in self.criteria.items() if one.gate}
        misses = {name: one.reason for name, one in gates.items() if not one.passed}
        absent = "it is labelled, but has no verdict; name those to gate with --criterion"
        return misses | dict.fromkeys(self.unjudged_criteria if gates else (), absent)

    _HEADLINES = {
        "criteria": "criterion n agreement kappa kappa_interval_low kappa_interval_high "
        "missing_verdicts"
    }

    def _tables(self) -> dict[str, Table]:
        audits = self.criteria.items()
        disagreements = ((name, row) for name, one in audits for row in one.disagreements)
        confusion = (
            {"criterion": name, "human": human, "judge": judge, "count": count}
            for name, one in audits
            for human, counts in zip(one.scale, one.confusion, strict=False)
            for judge, count in zip(one.scale, counts, strict=True)
        )
        strata = (
            (name, column, *stratum)
            for name, one in audits
            for column, values in one.strata.items()
            for stratum in values.items()
        )
        ceilings = [(name, one.ceiling) for name, one in audits if one.ceiling]
        raters = ((name, *rater) for name, one in ceilings for rater in one.raters.items())
        apart = ("confusion", "left_out", "ceiling")
        return {
            "criteria": Table(CriterionAudit, audits, ("criterion",), omit=apart),
            "disagreements": Table(Disagreement, disagreements, ("criterion",)),
            "confusion": Table(None, confusion),
            "strata": Table(JudgeFigures, strata, ("criterion", "tag", "value"), omit=apart),
            "ceiling": Table(HumanCeiling, ceilings, ("criterion",)),
            "raters": Table(RaterAudit, raters, ("criterion", "rater")),
        }
