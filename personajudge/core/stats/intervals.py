"""95% intervals from resampling clusters.

Percentiles of the draws are too narrow with few clusters, and collapse when all scores are equal.
So the draws give only the variance. The interval is Wilson's for the sample size that has this
variance, with Student's t for the normal quantile, and is never narrower than the room left by
a few items unlike any that were seen.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import ceil, isnan, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from personajudge.core.stats.resampling import (
    DRAWS,
    Floats,
    in_fixed_order,
    number_clusters,
    resampled,
)

Interval = tuple[float, float]
Statistic = Callable[[Floats], Floats]

_ENOUGH_CLUSTERS = 30
_ENOUGH_EQUAL_CLUSTERS = 10

# A sample with hardly any errors cannot show that errors come in clusters, so assume that they do.
_ASSUMED_CORRELATION = 0.1


@dataclass(frozen=True)
class Estimate:
    """A figure and its interval. `note` says why either is None, or how far to trust them.

    `undefined_draws` counts the resamples in which the figure did not exist; they are left out.
    """

    value: float | None
    interval: Interval | None = None
    note: str | None = None
    undefined_draws: int = 0
    standard_error: float | None = None


def pooled_estimate(
    totals: ArrayLike,
    statistic: Statistic,
    *,
    lowest: float = 0.0,
    if_unseen: Callable[[float], Interval] | None = None,
    sizes: ArrayLike | None = None,
    draws: int = DRAWS,
) -> Estimate:
    """`statistic` of the summed counts, where each row of `totals` holds one cluster's counts.

    `statistic` maps sums [..., k] to figures [...] from `lowest` to 1, with NaN where there is
    none. A cluster's size is in `sizes`, or else is the largest of its counts that are read.
    `if_unseen(share)` gives the figure if that share of the items were the worst, or the best,
    that can be. The default is right for means and proportions.
    """
    counts = np.asarray(totals, dtype=np.float64)
    if not counts.any():
        return Estimate(None, note="undefined: nothing was counted")
    with np.errstate(divide="ignore", invalid="ignore"):
        if sizes is None:
            counts = in_fixed_order(counts)
            sizes = _cluster_sizes(counts, statistic)
        else:
            sized = in_fixed_order(np.column_stack([np.asarray(sizes), counts]))
            sizes, counts = sized[:, 0], sized[:, 1:]
        value = float(statistic(counts.sum(axis=0)))
        if isnan(value):
            return Estimate(None, note="undefined: its denominator is zero")
        counts, sizes = counts[sizes > 0], sizes[sizes > 0]
        clusters = len(sizes)
        if clusters < 2:
            return Estimate(value, note="no interval: it takes two or more clusters")
        figures = resampled(counts, statistic, draws)
    defined = figures[~np.isnan(figures)]
    variance = float(defined.var()) * clusters / (clusters - 1)
    t, unseen = small_sample_allowance(sizes)
    low, high = wilson(value, variance, t, lowest)
    if if_unseen is None:
        worst, best = value - (value - lowest) * unseen, value + (1 - value) * unseen
    else:
        worst, best = if_unseen(unseen)
    interval = max(lowest, min(low, worst)), min(1.0, max(high, best))
    return Estimate(value, interval, caution(sizes), draws - len(defined), sqrt(variance))


def mean_estimate(scores: Sequence[float], clusters: Sequence[Hashable] | None = None) -> Estimate:
    """The mean of scores in 0..1. `clusters` names each score's; None makes each its own."""
    values = np.asarray(scores, dtype=np.float64)
    # Summing in a fixed order keeps even the rounding independent of the rows' order.
    order = np.argsort(values)
    numbers = number_clusters(clusters, len(values))[order]
    totals = np.column_stack([np.bincount(numbers, values[order]), np.bincount(numbers)])
    return pooled_estimate(totals, lambda sums: sums[..., 0] / sums[..., 1])


def clusters_needed(estimate: Estimate, clusters: int, margin: float) -> int | None:
    """How many clusters like the present ones would give an interval of ± `margin`."""
    if estimate.interval is None or estimate.standard_error is None:
        return None
    low, high = estimate.interval
    if (high - low) / 2 <= margin:
        return clusters
    spread = estimate.standard_error * sqrt(clusters)
    # The room left for unseen items shrinks with n, and sampling noise only with its root.
    needed = ceil(max(clusters * (high - low) / 2 / margin, (ndtri(0.975) * spread / margin) ** 2))
    while stdtrit(needed - 1, 0.975) * spread / sqrt(needed) > margin:
        needed += 1
    return int(needed)


def _cluster_sizes(counts: Floats, statistic: Statistic) -> Floats:
    """Only counts that move the figure: 100 gold claims say nothing of a precision of 2 in 2."""
    columns = counts.shape[1]
    nudged = statistic(counts.sum(axis=0) + 1 + np.eye(columns + 1, columns))
    return np.asarray(counts[:, nudged[:-1] != nudged[-1]].max(axis=1, initial=0))


def equal_clusters(sizes: Floats) -> float:
    """Kish's count: a few large clusters among small ones are worth fewer equal clusters."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def small_sample_allowance(sizes: Floats) -> tuple[float, float]:
    """Student's t, and the largest share of items that such a sample could well have missed."""
    items, clusters = float(sizes.sum()), equal_clusters(sizes)
    t = float(stdtrit(max(clusters - 1, 1), 0.975))
    independent_items = items / (1 + _ASSUMED_CORRELATION * (items / clusters - 1))
    return t, t**2 / (independent_items + t**2)


def caution(sizes: Floats) -> str | None:
    if len(sizes) < _ENOUGH_CLUSTERS:
        return f"only {len(sizes)} clusters: the interval is rough"
    if equal_clusters(sizes) < _ENOUGH_EQUAL_CLUSTERS:
        return "a few clusters hold most of the items: the interval is rough"
    return None


def wilson(value: float, variance: float, t: float, lowest: float) -> Interval:
    if not lowest < value < 1:
        return value, value
    pull = t**2 * variance / ((value - lowest) * (1 - value))
    centre = value + pull * (1 + lowest) / 2
    reach = sqrt(t**2 * variance + (pull * (1 - lowest) / 2) ** 2)
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
