"""A figure with its 95% interval, which comes from resampling clusters.

Percentiles of the draws are too narrow with few clusters, and collapse when all scores are equal.
So the draws give only the variance. The interval is Wilson's for the sample size that has this
variance, with Student's t for the normal quantile, and is never narrower than the room left by
a few items unlike any that were seen.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, isnan, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from personajudge.core.records import Record

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Interval = tuple[float, float]
Statistic = Callable[[Floats], Floats]

DRAWS = 2000
_SEED = 0
_MOST_ROWS = 1000
_MOST_SUMS = 500_000
_ENOUGH_CLUSTERS = 30
_ENOUGH_EQUAL_CLUSTERS = 10
# A sample with hardly any errors cannot show that errors come in clusters, so assume that they do.
_ASSUMED_CORRELATION = 0.1
# What an `Estimate` and a `Figure` call by the same name.
_PARTS = ("interval", "n", "failed", "bounds", "joint_interval")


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
        parts: dict[str, Any] = {name: fields.get(name) for name in _PARTS}
        return Estimate(
            value=fields[next(iter(type(self).model_fields))],
            note=fields.get("reason") or fields.get("note") or fields.get("interval_note"),
            **parts,
        )


class Figures(Record):
    """Several estimates, each under the keys NAME, NAME_interval and, if declared, NAME_reason."""

    @classmethod
    def of(cls, **fields: object) -> Self:
        """A field that is given as an `Estimate` fills all the keys of its name."""
        for name, one in [*fields.items()]:
            if isinstance(one, Estimate):
                fields |= {name: one.value, f"{name}_interval": one.interval}
                if f"{name}_reason" in cls.model_fields:
                    fields[f"{name}_reason"] = one.note
        return cls.model_validate(fields)

    def estimate(self, name: str) -> Estimate:
        """The figure of this name, with its interval and reason."""
        reason = getattr(self, f"{name}_reason", None)
        return Estimate(getattr(self, name), getattr(self, f"{name}_interval"), reason)


def mean_of_sums(sums: Floats) -> Floats:
    """The statistic of counts that hold a total, and then how many it is of."""
    return sums[..., 0] / sums[..., 1]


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


def _resampled_mean(scores: Sequence[float], clusters: Sequence[Hashable] | None) -> Estimate:
    values = np.asarray(scores, dtype=np.float64)
    # Summing in a fixed order keeps even the rounding independent of the rows' order.
    order = np.argsort(values)
    numbers = number_clusters(clusters, len(values))[order]
    totals = np.column_stack([np.bincount(numbers, values[order]), np.bincount(numbers)])
    return pooled_estimate(totals, mean_of_sums)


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
            counts = _in_fixed_order(counts)
            sizes = _cluster_sizes(counts, statistic)
        else:
            sized = _in_fixed_order(np.column_stack([np.asarray(sizes), counts]))
            sizes, counts = sized[:, 0], sized[:, 1:]
        value = float(statistic(counts.sum(axis=0)))
        if isnan(value):
            return Estimate(None, note="undefined: its denominator is zero")
        counts, sizes = counts[sizes > 0], sizes[sizes > 0]
        clusters = len(sizes)
        if clusters < 2:
            return Estimate(value, note="no interval: it takes two or more clusters")
        figures = _resampled(counts, statistic, draws)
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


def _cluster_sizes(counts: Floats, statistic: Statistic) -> Floats:
    """Only counts that move the figure: 100 gold claims say nothing of a precision of 2 in 2."""
    columns = counts.shape[1]
    nudged = statistic(counts.sum(axis=0) + 1 + np.eye(columns + 1, columns))
    return np.asarray(counts[:, nudged[:-1] != nudged[-1]].max(axis=1, initial=0))


@dataclass(frozen=True)
class Sample:
    """The way from per-item counts to an estimate.

    It holds each item's cluster, as a number, and how many items of the whole it stands for.
    """

    clusters: Integers
    weights: Floats

    @classmethod
    def of(
        cls,
        items: int,
        clusters: Sequence[Hashable] | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        given = np.ones(items) if weights is None else np.asarray(weights, dtype=np.float64)
        if given.shape != (items,) or not (np.isfinite(given) & (given > 0)).all():
            raise ValueError(f"{items} items need {items} weights, each above 0")
        return cls(number_clusters(clusters, items), given)

    def __len__(self) -> int:
        return len(self.clusters)

    def __getitem__(self, chosen: Mask | Integers) -> Self:
        return type(self)(self.clusters[chosen], self.weights[chosen])

    @property
    def cluster_count(self) -> int:
        return len(np.unique(self.clusters))

    def estimate(
        self,
        counts: Floats,
        statistic: Statistic,
        *,
        lowest: float = 0.0,
        extremes: tuple[Floats, Floats] | None = None,
        draws: int = DRAWS,
    ) -> Estimate:
        """`statistic` of the weighted column sums of `counts` [items, k].

        `extremes` are the counts of the worst and of the best item that the sample may have
        missed. A mean or a proportion needs none.
        """
        if not len(self):
            return Estimate(None, note="undefined: nothing was counted")
        # Summing in a fixed order keeps even the rounding independent of the rows' order.
        ascending = np.sort(self.weights) / self.weights.max()
        weights = self.weights / self.weights.max() / ascending.mean()
        rows = np.column_stack([weights, counts * weights[:, None]])
        order = np.lexsort((*rows.T, self.clusters))
        starts = np.flatnonzero(np.diff(self.clusters[order], prepend=-1))
        totals = np.add.reduceat(rows[order], starts)
        # Kish's correction: unequal weights leave fewer items' worth of evidence.
        sizes = totals[:, 0] * ascending.mean() ** 2 / (ascending**2).mean()
        sums = np.sort(totals[:, 1:], axis=0).sum(axis=0)

        def if_unseen(share: float) -> Interval:
            worst, best = statistic((1 - share) * sums + share * len(self) * np.array(extremes))
            return float(worst), float(best)

        unseen = None if extremes is None else if_unseen
        return pooled_estimate(
            totals[:, 1:], statistic, lowest=lowest, if_unseen=unseen, sizes=sizes, draws=draws
        )

    def mean(self, scores: ArrayLike, *, lowest: float = 0.0) -> Estimate:
        """The weighted mean of scores from `lowest` to 1."""
        counts = np.column_stack([np.asarray(scores, dtype=np.float64), np.ones(len(self))])
        return self.estimate(counts, mean_of_sums, lowest=lowest)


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


def number_clusters(clusters: Sequence[Hashable] | None, items: int) -> Integers:
    """A number from 0 for each item's cluster. With None, each item is a cluster of its own."""
    if clusters is None:
        return np.arange(items)
    if len(clusters) != items:
        raise ValueError(f"{items} items need {items} clusters, not {len(clusters)}")
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in clusters], dtype=np.intp)


def _in_fixed_order(totals: Floats) -> Floats:
    """Rows sorted by content, so that neither draws nor rounding depend on the order given."""
    return totals[np.lexsort(totals.T)]


def _resampled(totals: Floats, statistic: Statistic, draws: int) -> Floats:
    """`statistic` of the column sums of `totals` [clusters, k], rows drawn with replacement.

    A draw is a weighted sum of rows, so no item is read twice.
    """
    rows, copies = _distinct_rows(totals)
    if len(rows) <= _MOST_ROWS:
        times = _seeded_draws(tuple(copies.tolist()), draws)
    else:
        # Random groups of independent clusters are independent too, and bound time and memory.
        random = np.random.default_rng(_SEED)
        groups = np.array_split(random.permutation(_in_fixed_order(totals)), _MOST_ROWS)
        rows = np.array([group.sum(axis=0) for group in groups])
        times = _times_drawn(random, np.ones(_MOST_ROWS, dtype=np.intp), draws)
    step = max(1, _MOST_SUMS // rows.shape[1])
    return np.concatenate([statistic(times[at : at + step] @ rows) for at in range(0, draws, step)])


def _distinct_rows(totals: Floats) -> tuple[Floats, Integers]:
    """As `np.unique` along rows with counts, which is several times slower."""
    rows = totals[np.lexsort(totals.T[::-1])]
    starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
    return rows[starts], np.diff(starts, append=len(rows))


# The figures of one sample mostly need the same draws, and drawing is most of their cost.
@lru_cache(maxsize=4)
def _seeded_draws(copies: tuple[int, ...], draws: int) -> Floats:
    return _times_drawn(np.random.default_rng(_SEED), np.array(copies), draws)


def _times_drawn(random: np.random.Generator, copies: Integers, draws: int) -> Floats:
    return random.multinomial(copies.sum(), copies / copies.sum(), size=draws).astype(np.float64)
