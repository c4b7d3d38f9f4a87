"""What an audit's figures mean: in plain words, for the gate, and as labels still needed."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from personajudge.core.stats.agreement import Kappa
from personajudge.core.stats.intervals import Estimate, Interval, clusters_needed
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    CriterionAudit,
    Gate,
    HumanCeiling,
    LabelsNeeded,
)
from personajudge.metaeval.grouping import sampling_weights
from personajudge.metaeval.pairing import Pairing

# The customary words of Landis and Koch, each with the kappa above which it applies.
_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"))
_MANY_UNJUDGED = 0.1
_MANY_TIES = 0.1


def conclude(audit: CriterionAudit, name: str, whom: str) -> str:
    """A few sentences on the kappa called `name`. A bias is told only if its interval shows it."""
    if not audit.n:
        return "No item has both a verdict and a label, so nothing can be said of the judge."
    sentences = [
        _strength(audit, name, whom),
        *(_beside_raters(audit.ceiling) if audit.ceiling else ()),
        *_biases(audit),
        *_cautions(audit),
    ]
    return " ".join(sentences)


def _strength(audit: CriterionAudit, name: str, whom: str) -> str:
    kappa = audit.estimate(name)
    if kappa.value is None:
        return (
            f"The judge and {whom} gave one and the same label to all {audit.n:,} items, which "
            "cannot show that it tells labels apart. Label some items of another kind."
        )
    if kappa.interval is None:
        return f"Agreement with {whom} looks {_band(kappa.value)}, but there is no interval."
    low, high = kappa.interval
    if _band(low) == _band(high):
        return f"Agreement with {whom} is {_band(low)}."
    opening = f"Agreement with {whom} looks {_band(kappa.value)}"
    if low <= 0 < kappa.value:
        return f"{opening}, but these labels cannot rule out chance."
    return f"{opening}; the interval runs from {_band(low)} to {_band(high)}."


def _band(kappa: float) -> str:
    if kappa <= 0:
        return "no better than chance"
    return next((word for above, word in _BANDS if kappa > above), "slight")


def _beside_raters(ceiling: HumanCeiling) -> Iterator[str]:
    if ceiling.gap_interval:
        both = f"({ceiling.judge_kappa:.2f} against {ceiling.rater_kappa:.2f})"
        yield {
            -1: f"The judge agrees with the raters less than they do with each other {both}.",
            0: f"The judge is not shown to be better or worse than a rater {both}.",
            1: f"The judge agrees with the raters more than they do with each other {both}.",
        }[_sign(ceiling.gap_interval)]
    test = ceiling.alt_test
    if test.passed is not None:
        outcome = "passes" if test.passed else "does not pass"
        yield f"Given a head start of {test.epsilon:g}, it {outcome} the alt-test to replace one."


def _biases(audit: CriterionAudit) -> Iterator[str]:
    if side := _sign(audit.leniency_interval):
        word, best = "lenient" if side > 0 else "harsh", audit.scale[-1]
        if len(audit.scale) == 2:
            yield (
                f"It is too {word}: it says '{best}' to {audit.judge_prevalence[best]:.1%} of "
                f"items, and the labels to {audit.prevalence[best]:.1%}."
            )
        else:
            steps = abs(audit.leniency or 0) * (len(audit.scale) - 1)
            yield f"It is too {word}, by {steps:.2f} of a step on average."
    if side := _sign(audit.length_bias_interval):
        favoured = "longer" if side > 0 else "shorter"
        yield f"Among replies with the same label, it favours the {favoured} ones."


def _cautions(audit: CriterionAudit) -> Iterator[str]:
    if audit.ties > _MANY_TIES * (audit.n + audit.ties):
        share = audit.ties / (audit.n + audit.ties)
        yield f"The raters tied on {share:.0%} of items; leaving those out flatters the judge."
    unjudged = audit.missing_verdicts + audit.not_applicable
    if unjudged > _MANY_UNJUDGED * (audit.n + audit.ties + unjudged):
        yield "Many labelled items have no verdict; if those are the hard ones, the judge is worse."


def _sign(interval: Interval | None) -> int:
    """Which side of 0 the whole interval lies on; 0 for neither."""
    return 0 if interval is None else (interval[0] > 0) - (interval[1] < 0)


def check_gate(audit: CriterionAudit, name: str, min_kappa: float) -> Gate:
    """The lower end counts, less all that the absent verdicts could take from the figure."""
    kappa, title = audit.estimate(name), name.replace("_", " ")
    if kappa.value is None or kappa.interval is None:
        reason = f"{title} cannot be shown to reach {min_kappa:g} ({kappa.note})"
        return Gate(min_kappa=min_kappa, passed=False, reason=reason)
    low, assuming = kappa.interval[0], ""
    if name in audit.worst_case:
        low = max(-1, low - max(0, kappa.value - audit.worst_case[name]))
        absent = audit.missing_verdicts + audit.not_applicable
        assuming = f"if the {absent:,} labelled item(s) without a verdict were judged wrongly, "
    relation = "reaches" if low >= min_kappa else "is below"
    reason = f"{assuming}the lower end of {title}, {low:.3f}, {relation} {min_kappa:g}"
    return Gate(min_kappa=min_kappa, passed=low >= min_kappa, reason=reason)


def worst_kappas(pairing: Pairing) -> dict[str, float]:
    """Each kappa, had every labelled item without a verdict got the one that lowers it most."""
    scale = pairing.scale
    levels, place = len(scale.labels), scale.labels.index
    if not pairing.unjudged or levels < 2:
        return {}
    weights = sampling_weights(pairing.human, [*pairing.pairs, *pairing.unjudged])
    judged, unjudged = np.zeros((levels, levels)), np.zeros(levels)
    for pair in pairing.pairs.values():
        judged[place(pair.human), place(pair.judge)] += weights.get(pair.id, 1.0)
    for item, label in pairing.unjudged.items():
        unjudged[place(label)] += weights.get(item, 1.0)
    people = (judged.sum(axis=1) + unjudged) / (judged.sum() + unjudged.sum())

    def lowest(kappa: Kappa) -> float:
        # 1 - kappa is a ratio of two sums over items, which Dinkelbach's method maximises.
        by_chance, ratio = people @ kappa.costs, 0.0
        while True:
            worst = (kappa.costs - ratio * by_chance).argmax(axis=1)
            table = judged + np.eye(levels)[worst] * unjudged[:, np.newaxis]
            expected = table.sum(axis=0) @ by_chance
            if not expected or (found := (table * kappa.costs).sum() / expected) <= ratio + 1e-12:
                return float(1 - ratio)
            ratio = found

    return {
        name: lowest(Kappa(levels, weighting))
        for weighting, name in KAPPA_NAMES.items()
        if weighting == "plain" or scale.has_distances
    }


def labels_needed(kappa: Estimate, items: int, clusters: int, margin: float) -> LabelsNeeded | None:
    needed = clusters_needed(kappa, clusters, margin)
    if needed is None:
        return None
    total = ceil(items * needed / clusters)
    return LabelsNeeded(margin=margin, items=total, clusters=needed, more_items=total - items)
