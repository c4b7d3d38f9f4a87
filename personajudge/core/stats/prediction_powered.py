"""The mean that people would give, from a few of their labels and many of a judge's scores.

    estimate = the labels' mean + power * (the judge's mean - its mean on the labelled items)

The bracket is zero on average, so a poor judge costs precision and brings no bias. `power` is the
slope of labels on scores, kept within 0 to 1. The variance comes from leaving out one cluster at
a time, verdicts and labels together, so it holds the noise of both and that of the slope.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from personajudge.core.stats.intervals import (
    Estimate,
    Floats,
    Mask,
    caution,
    number_clusters,
    small_sample_allowance,
    wilson,
)

# Sums from which one cluster was subtracted keep rounding errors, which must count as nothing.
_NOTHING = 1e-9
_FAR_IN_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Correction:
    """`clusters` counts those that hold a label, since they decide how sure the estimate is.

    `is_unrepresentative` says that the sample's scores differ from the rest far beyond chance.
    """

    corrected: Estimate
    labels_only: Estimate
    power: float | None
    clusters: int
    is_unrepresentative: bool = False


def prediction_powered_mean(
    judged: ArrayLike,
    labelled: ArrayLike,
    weights: ArrayLike,
    clusters: Sequence[Hashable] | None = None,
) -> Correction:
    """Every argument has an entry for each item, whether labelled or not.

    Args:
        judged: The judge's score from 0 to 1, or NaN if it gave none.
        labelled: People's score from 0 to 1, or NaN if they gave none.
        weights: One over the inclusion probability for items in the sample, and 0 for the rest.
            A sampled item with no label is one that people found outside the question.
        clusters: Each item's cluster. None makes each its own.
    """
    scores, labels, weight = (np.asarray(one, np.float64) for one in (judged, labelled, weights))
    has_label = ~np.isnan(labels) & (weight > 0)
    if not has_label.any():
        nothing = Estimate(None, note="undefined: no item has a human label")
        return Correction(nothing, nothing, None, 0)
    weight = weight / weight[has_label].mean()
    numbers = number_clusters(clusters, len(scores))
    terms = _terms(scores, labels, weight, has_label)
    totals = np.stack([np.bincount(numbers, term) for term in terms])
    whole = totals.sum(axis=1, keepdims=True)
    plain, corrected, power = _means(np.hstack([whole, whole - totals]))

    label_weights = weight[has_label]
    # Unequal weights make the labels worth fewer equal ones (Kish).
    worth = float(label_weights.sum() / (label_weights**2).sum())
    sizes = totals[0][totals[0] > 0] * worth
    unlabelled_share = 1 - float((weight > 0).mean())
    missed = _missed_disagreement(label_weights) * unlabelled_share * float(power[0]) ** 2
    return Correction(
        corrected=_estimate(corrected, sizes, missed),
        labels_only=_estimate(plain, sizes, 0.0),
        power=float(power[0]),
        clusters=len(sizes),
        is_unrepresentative=_is_unrepresentative(scores, weight),
    )


def _is_unrepresentative(scores: Floats, weight: Floats) -> bool:
    has_score = ~np.isnan(scores)
    scores, weight = scores[has_score], weight[has_score]
    if not weight.any():
        return False
    shares = weight / weight.sum()
    by_chance = scores.std() * np.linalg.norm(shares)
    gap = abs(shares @ scores - scores.mean())
    return bool(gap > _FAR_IN_STANDARD_ERRORS * by_chance + _NOTHING)


def _terms(scores: Floats, labels: Floats, weight: Floats, has_label: Mask) -> list[Floats]:
    """What each item adds to the sums that `_means` reads."""
    has_score = (~np.isnan(scores)).astype(np.float64)
    score, label = np.nan_to_num(scores), np.nan_to_num(labels)
    of_label, of_score = weight * has_label, weight * has_score
    of_pair = of_label * has_score
    return [
        *(of_label, of_label * label),
        *(has_score, score),
        *(of_score, of_score * score),
        *(of_pair, of_pair * score, of_pair * label, of_pair * score**2, of_pair * score * label),
    ]


def _means(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The labels' mean, the corrected mean and the power, for each column of sums."""
    labels, label_sum, scores, score_sum, sampled, sampled_sum, pairs, x, y, xx, xy = sums
    slope = _ratio(xy - _ratio(x * y, pairs), xx - _ratio(x * x, pairs))
    power = slope.clip(0, 1)
    gap = _ratio(score_sum, scores) - _ratio(sampled_sum, sampled)
    plain = _ratio(label_sum, labels)
    # The judge tells nothing of the items that it did not score.
    return plain, plain + power * _ratio(pairs, labels) * gap, power


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom > _NOTHING))


def _missed_disagreement(weights: Floats) -> float:
    """The variance of half a disagreement more than was seen, as in Jeffreys' prior.

    With a good judge a small sample holds few or none, and would claim to have no noise at all.
    """
    one_label = (weights**2).sum() / weights.sum() ** 2
    return float((one_label / (1 + one_label)) ** 2 / 2)


def _estimate(means: Floats, sizes: Floats, added_variance: float) -> Estimate:
    """`means` holds the mean of everything, then the mean without each cluster in turn."""
    value = float(means[0].clip(0, 1))
    if len(sizes) < 2:
        return Estimate(value, note="no interval: it takes labels from two or more clusters")
    variance = float(means[1:].var()) * (len(means) - 2) + added_variance
    t, unseen = small_sample_allowance(sizes)
    low, high = wilson(value, variance, t, 0.0)
    if not 0 < value < 1:
        reach = t * variance**0.5
        low, high = value - reach, value + reach
    worst, best = value * (1 - unseen), value + (1 - value) * unseen
    return Estimate(value, (max(0.0, min(low, worst)), min(1.0, max(high, best))), caution(sizes))
