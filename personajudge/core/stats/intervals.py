"""A figure with its 95% interval, which comes from resampling clusters.

Percentiles of the draws are too narrow with few clusters, and collapse when all scores are equal.
So the draws give only the variance. The interval is Wilson's for the sample size that has this
variance, with Student's t for the normal quantile, and is never narrower than the room left by
a few items unlike any that were seen.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from math import ceil, isnan, sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from personajudge.core.records import Record
from personajudge.core.stats.resampling import (
    DRAWS,
    Floats,
    in_fixed_order,
    number_clusters,
    resampled,
)

Interval = tuple[float, float]
Statistic = Callable[[Floats], Floats]

_PARTS = ("interval", "n", "failed", "bounds", "joint_interval")

_ENOUGH_CLUSTERS = 30
_ENOUGH_EQUAL_CLUSTERS = 10

# A sample with hardly any errors cannot show that errors come in clusters, so assume that they do.
_ASSUMED_CORRELATION = 0.1


@dataclass(frozen=True)
class Estimate:
    """A figure and its interval, as every statistic returns it. What is not known is None.

    Attributes:
        note: Why the value or the interval is None, or how far to trust them.
        n: How many judgments the value rests on.
        failed: How many more were due, and failed.
        bounds: The value if all that failed were the worst, and the best, that can be.
        joint_interval: The interval of a difference, widened by Bonferroni's rule so that those
            of all the comparisons hold together 95% of the time.
        undefined_draws: The resamples that are left out because the figure did not exist in them.
    """

    value: float | None
    interval: Interval | None = None
    note: str | None = None
    n: int | None = None
    failed: int | None = None
    bounds: Interval | None = None
    joint_interval: Interval | None = None
    standard_error: float | None = None
    undefined_draws: int = 0

    @property
    def coverage(self) -> float | None:
        """The share of the judgments due that were made."""
        if self.n is None or self.failed is None or not self.n + self.failed:
            return None
        return self.n / (self.n + self.failed)


class Figure(Record):
    """An `Estimate` under the keys by which a result publishes it. A subclass only lists them.

    The first field holds the value. `interval`, `n`, `failed`, `bounds`, `coverage` and
    `joint_interval` are the estimate's. Its note goes to `note` or `reason`; if the subclass has
    `interval_note`, the note goes there unless the value is None.
    """

    @classmethod
    def of(cls, estimate: Estimate, **own: object) -> Self:
        """`own` has the subclass's other fields, and overrides what the estimate would give."""
        keys = cls.model_fields
        is_about_interval = "interval_note" in keys and estimate.value is not None
        parts = {name: getattr(estimate, name) for name in (*_PARTS, "coverage")} | {
            next(iter(keys)): estimate.value,
            "note": estimate.note,
            "reason": None if is_about_interval else estimate.note,
            "interval_note": estimate.note if is_about_interval else None,
        }
        # A field with a default keeps it where the estimate knows nothing.
        given = {
            key: part
            for key, part in parts.items()
            if key in keys and (part is not None or keys[key].is_required())
        }
        return cls.model_validate(given | own)

    @property
    def estimate(self) -> Estimate:
        """The figure in the one form that any code can read, whatever its keys."""
        fields = dict(self)
        return Estimate(
            value=fields[next(iter(type(self).model_fields))],
            note=fields.get("reason") or fields.get("note") or fields.get("interval_note"),
            **{name: fields.get(name) for name in _PARTS},
        )


def mean_estimate(
    scores: Sequence[float],
    clusters: Sequence[Hashable] | None = None,
    *,
    failed: int = 0,
    if_empty: str = "undefined: there is no score",
    if_one_cluster: str | None = None,
) -> Estimate:
    """The mean of scores from 0 to 1, with its interval, counts and bounds.

    Args:
        scores: Those of the judgments that did not fail.
        clusters: Each score's cluster. None makes each its own.
        failed: How many more judgments were due.
        if_empty: The note for when there is no score.
        if_one_cluster: One cluster gives no interval. With this note, its scores are resampled
            one by one instead, and the note is there to say so.
    """
    if not len(scores):
        found = Estimate(None, note=if_empty)
    elif if_one_cluster and clusters is not None and len(scores) > 1 and len(set(clusters)) == 1:
        found = replace(_resampled_mean(scores, None), note=if_one_cluster)
    else:
        found = _resampled_mean(scores, clusters)
    return replace(found, n=len(scores), failed=failed, bounds=mean_bounds(scores, failed))


def mean_bounds(scores: Sequence[float], failed: int) -> Interval | None:
    """The mean if each failed judgment had scored 0, and if each had scored 1."""
    due, total = len(scores) + failed, sum(scores)
    return (total / due, (total + failed) / due) if due else None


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
    return Estimate(
        value,
        interval,
        caution(sizes),
        standard_error=sqrt(variance),
        undefined_draws=draws - len(defined),
    )


def _resampled_mean(scores: Sequence[float], clusters: Sequence[Hashable] | None) -> Estimate:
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
