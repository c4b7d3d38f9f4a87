"""What the figures mean: in plain words, as a gate, and as a number of labels still needed."""

from collections.abc import Iterator
from math import ceil

from personajudge.core.stats.intervals import Estimate, Interval, clusters_needed
from personajudge.judge.audit.results import CriterionAudit, Gate, HumanCeiling, LabelsNeeded

# The customary words of Landis and Koch, each with the kappa above which it applies.
_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"))
_MOST_UNJUDGED = 0.1
_MANY_TIES = 0.1


def labels_needed(kappa: Estimate, items: int, clusters: int, margin: float) -> LabelsNeeded | None:
    needed = clusters_needed(kappa, clusters, margin)
    if needed is None:
        return None
    total = ceil(items * needed / clusters)
    return LabelsNeeded(margin=margin, items=total, clusters=needed, more_items=total - items)


def gate(audit: CriterionAudit, name: str, min_kappa: float) -> Gate:
    """Only the lower end counts, and a judge cannot pass by failing on the hard items."""
    kappa, title = audit.estimate(name), name.replace("_", " ")
    unjudged = audit.failed + audit.blank
    if kappa.interval is None:
        passed, reason = False, f"{title} cannot be shown to reach {min_kappa:g} ({kappa.note})"
    elif _too_many_unjudged(audit):
        passed, reason = (
            False,
            f"over {_MOST_UNJUDGED:.0%} of verdicts ({unjudged:,}) have no label",
        )
    else:
        passed = kappa.interval[0] >= min_kappa
        relation = "reaches" if passed else "is below"
        reason = f"the lower end of {title}, {kappa.interval[0]:.3f}, {relation} {min_kappa:g}"
    return Gate(min_kappa=min_kappa, passed=passed, reason=reason)


def conclude(audit: CriterionAudit, name: str, whom: str) -> str:
    """A few sentences on the kappa called `name`. A lean is told only if its interval shows it."""
    if not audit.n:
        return "No item has both a verdict and a label, so nothing can be said of the judge."
    sentences = [
        _strength(audit, name, whom),
        *(_beside_raters(audit.ceiling) if audit.ceiling else ()),
        *_leanings(audit),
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
        }[_side(ceiling.gap_interval)]
    test = ceiling.alt_test
    if test.passed is not None:
        outcome = "passes" if test.passed else "does not pass"
        yield f"Given a head start of {test.epsilon:g}, it {outcome} the alt-test to replace one."


def _leanings(audit: CriterionAudit) -> Iterator[str]:
    if side := _side(audit.leniency_interval):
        word, best = "lenient" if side > 0 else "harsh", audit.scale[-1]
        if len(audit.scale) == 2:
            yield (
                f"It is too {word}: it says '{best}' to {audit.judge_prevalence[best]:.1%} of "
                f"items, and the labels to {audit.prevalence[best]:.1%}."
            )
        else:
            steps = abs(audit.leniency or 0) * (len(audit.scale) - 1)
            yield f"It is too {word}, by {steps:.2f} of a step on average."
    if side := _side(audit.length_bias_interval):
        favoured = "longer" if side > 0 else "shorter"
        yield f"Among replies with the same label, it favours the {favoured} ones."


def _cautions(audit: CriterionAudit) -> Iterator[str]:
    if audit.ties > _MANY_TIES * (audit.n + audit.ties):
        share = audit.ties / (audit.n + audit.ties)
        yield f"The raters tied on {share:.0%} of items; leaving those out flatters the judge."
    if _too_many_unjudged(audit):
        yield "Many verdicts failed or are blank; if those were the hard items, the judge is worse."


def _too_many_unjudged(audit: CriterionAudit) -> bool:
    unjudged = audit.failed + audit.blank
    return unjudged > _MOST_UNJUDGED * (audit.n + audit.ties + unjudged)


def _side(interval: Interval | None) -> int:
    """Which side of 0 the whole interval lies on; 0 for neither."""
    return 0 if interval is None else (interval[0] > 0) - (interval[1] < 0)
