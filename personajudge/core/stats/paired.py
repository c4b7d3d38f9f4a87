"""The second of two figures on the same clusters less the first, with its interval.

Each cluster is left out in turn, from both sides at once. That variance errs on the wide side
with few clusters, where the bootstrap's errs on the narrow. The interval uses Student's t, reaches
further the way the changes are skewed, as Wilson's does, and leaves room for a few changes unseen.
"""

from collections.abc import Hashable, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from personajudge.core.stats.agreement import Kappa, Weighting
from personajudge.core.stats.intervals import (
    Estimate,
    Floats,
    Interval,
    Sample,
    Statistic,
    caution,
    equal_clusters,
    mean_of_sums,
    number_clusters,
)

_MISSES = 0.05


class Rated(NamedTuple):
    """A judge's labels and people's, as positions on a scale of `levels` labels."""

    human: Sequence[int]
    judge: Sequence[int]
    levels: int


def paired_difference(
    first: ArrayLike,
    second: ArrayLike,
    statistic: Statistic,
    sizes: ArrayLike,
    *,
    comparisons: int = 1,
) -> Estimate:
    """Both sides hold a row of counts for each cluster, and `sizes` its number of items.

    `statistic` maps sums [..., k] to figures [...] from 0 to 1, with NaN where there is none.
    """
    weights = np.asarray(sizes, dtype=np.float64)
    if not weights.any():
        return Estimate(None, note="undefined: nothing was scored on both sides")
    before, after = (
        _jackknifed(np.asarray(side, dtype=np.float64)[weights > 0], statistic)
        for side in (first, second)
    )
    return _difference(after - before, weights[weights > 0], comparisons, widest=1, step=1)


def mean_difference(
    first: Sequence[float],
    second: Sequence[float],
    clusters: Sequence[Hashable] | None = None,
    *,
    comparisons: int = 1,
) -> Estimate:
    """Of two systems' scores, from 0 to 1, for the same items."""
    numbers = number_clusters(clusters, len(first))
    sizes = np.bincount(numbers)
    before, after = (np.column_stack([np.bincount(numbers, one), sizes]) for one in (first, second))
    return paired_difference(before, after, mean_of_sums, sizes, comparisons=comparisons)


def kappa_difference(
    first: Rated,
    second: Rated,
    clusters: Sequence[Hashable],
    *,
    weighting: Weighting = "plain",
    weights: ArrayLike | None = None,
    comparisons: int = 1,
) -> Estimate:
    """Of two judges' kappas with people, on the same items. `weights` are the items' own."""
    if not clusters:
        return Estimate(None, note="undefined: no item has every label")
    sample = Sample.of(len(clusters), clusters, weights)
    (before, by_chance), (after, by_chance_after) = (
        _jackknifed_kappa(one, sample, weighting) for one in (first, second)
    )
    if not by_chance or not by_chance_after:
        return Estimate(None, note="undefined: one label only")
    # Kish's correction: unequal weights leave fewer items' worth of evidence.
    sizes = np.bincount(sample.clusters, sample.weights) * sample.weights.sum()
    sizes /= (sample.weights**2).sum()
    step = 2 / (by_chance + by_chance_after) if weighting == "plain" else 1
    return _difference(after - before, sizes, comparisons, widest=2, step=step)


def _jackknifed(totals: Floats, statistic: Statistic) -> Floats:
    """The figure of all the clusters, and then without each."""
    whole = totals.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return statistic(np.vstack([whole, whole - totals]))


def _jackknifed_kappa(rated: Rated, sample: Sample, weighting: Weighting) -> tuple[Floats, float]:
    """Also the disagreement that chance would give, which is what one changed item divides by."""
    kappa, one_hot = Kappa(rated.levels, weighting), np.eye(rated.levels)
    human, judge = one_hot[np.asarray(rated.human)], one_hot[np.asarray(rated.judge)]
    counts = kappa.counts(human, judge) * sample.weights[:, None]
    totals = np.zeros((sample.cluster_count, counts.shape[1]))
    np.add.at(totals, sample.clusters, counts)
    rows, columns = (np.average(one, axis=0, weights=sample.weights) for one in (human, judge))
    by_chance = rows @ kappa.costs @ columns
    return _jackknifed(totals, kappa.of_sums), float(by_chance)


def _difference(
    figures: Floats, sizes: Floats, comparisons: int, *, widest: float, step: float
) -> Estimate:
    """`step` is how far the figure would move if every item changed."""
    clusters = len(sizes)
    if not np.isfinite(figures[0]):
        return Estimate(None, note="undefined: its denominator is zero")
    value = _rounded(figures[0])
    if clusters < 2:
        return Estimate(value, note="no interval: it takes two or more clusters")
    if not np.isfinite(figures).all():
        return Estimate(value, note="no interval: the figure rests on one cluster")
    pulls = figures[1:].mean() - figures[1:]
    squares = float((pulls**2).sum())
    variance = squares * (clusters - 1) / clusters
    skew = float((pulls**3).sum()) / squares if squares else 0.0

    def interval(misses: float) -> Interval:
        t = float(stdtrit(max(equal_clusters(sizes) - 1, 1), 1 - misses / 2))
        lean = t**2 * skew / 2
        reach = sqrt(t**2 * variance + lean**2)
        unseen = step * t**2 / (float(sizes.sum()) + t**2)
        # A sample's skew is too noisy to narrow the other side by.
        least = max(t * sqrt(variance), unseen)
        low, high = value - max(reach - lean, least), value + max(reach + lean, least)
        return _rounded(max(low, -widest)), _rounded(min(high, widest))

    joint = interval(_MISSES / max(comparisons, 1))
    return Estimate(value, interval(_MISSES), caution(sizes), joint_interval=joint)


def _rounded(value: float) -> float:
    """Sums in another order differ in their last bits, which must not read as a change."""
    return round(float(value), 12) + 0.0
