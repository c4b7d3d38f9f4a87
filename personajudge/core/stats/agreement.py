"""Coefficients of agreement and association. Labels are positions on the declared scale, from 0.

Cohen's kappa is for two raters. Fleiss' kappa, Gwet's AC1 and Krippendorff's alpha take any number,
with labels missing: `votes[i, k]` counts the raters who gave item i the k-th label.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from personajudge.core.stats.intervals import DRAWS, Estimate, Floats, Integers, Mask, Sample

Weighting = Literal["plain", "linear", "quadratic"]
Level = Literal["nominal", "ordinal", "interval", "ratio"]

NO_ITEMS = Estimate(None, note="undefined: no item has both labels")
ONE_LABEL = Estimate(None, note="undefined: one label only")
_NO_PAIRS = Estimate(None, note="undefined: no item has two labels")

_POWERS = {"linear": 1, "quadratic": 2}
# A variance this small is what rounding leaves of none.
_NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class Kappa:
    """Kappa from sums: two margins, the cost and the size, far fewer than the table's cells."""

    levels: int
    weighting: Weighting = "plain"

    @property
    def costs(self) -> Floats:
        """What each pair of labels costs, from 0 for agreement to 1."""
        if self.weighting == "plain":
            return 1 - np.eye(self.levels)
        places = np.arange(self.levels)
        steps = np.abs(places[:, None] - places) / max(self.levels - 1, 1)
        return np.asarray(steps ** _POWERS[self.weighting])

    @property
    def extremes(self) -> tuple[Floats, Floats]:
        """The counts of an average disagreement, and of an average agreement."""
        margins = np.full(2 * self.levels, 1 / self.levels)
        cost = self.costs.sum() / (self.levels * (self.levels - 1))
        return np.append(margins, [cost, 1]), np.append(margins, [0, 1])

    def counts(self, first: Floats, second: Floats) -> Floats:
        """A row for each item, from each side's shares of the labels [items, levels]."""
        cost = ((first @ self.costs) * second).sum(axis=1)
        return np.column_stack([first, second, cost, np.ones(len(first))])

    def of_sums(self, sums: Floats) -> Floats:
        rows, columns = sums[..., : self.levels], sums[..., self.levels : -2]
        by_chance = np.einsum("...k,...k", rows @ self.costs, columns)
        return np.asarray(1 - sums[..., -2] * sums[..., -1] / by_chance)

    def estimate(
        self, first: ArrayLike, second: ArrayLike, sample: Sample, draws: int = DRAWS
    ) -> Estimate:
        confusion = confusion_counts(first, second, self.levels)
        if not confusion.any():
            return NO_ITEMS
        if confusion.diagonal().max() == confusion.sum():
            return ONE_LABEL
        one_hot = np.eye(self.levels)
        counts = self.counts(one_hot[_positions(first)], one_hot[_positions(second)])
        return sample.estimate(
            counts, self.of_sums, lowest=-1.0, extremes=self.extremes, draws=draws
        )


def kappa_estimate(
    first: ArrayLike,
    second: ArrayLike,
    levels: int,
    *,
    weighting: Weighting = "plain",
    clusters: Sequence[Hashable] | None = None,
    weights: ArrayLike | None = None,
    draws: int = DRAWS,
) -> Estimate:
    """Kappa between two raters' labels of the same items, with an interval over `clusters`.

    `weighting` follows all `levels` of the scale, so a label that nobody used still keeps its
    neighbours apart, in the sample and in every resample. `weights` are the items' own.
    """
    sample = Sample.of(len(_positions(first)), clusters, weights)
    return Kappa(levels, weighting).estimate(first, second, sample, draws)


def confusion_counts(first: ArrayLike, second: ArrayLike, levels: int) -> Integers:
    """Counts [levels, levels]: a row for each of `first`'s labels, a column for `second`'s."""
    cells = np.ravel_multi_index((_positions(first), _positions(second)), (levels, levels))
    return np.bincount(cells, minlength=levels**2).reshape(levels, levels)


def _positions(labels: ArrayLike) -> Integers:
    return np.asarray(labels, dtype=np.intp)


def pairwise_agreement(votes: Floats, sample: Sample) -> Estimate:
    """The share of an item's pairs of labels that are equal, averaged over items."""
    paired = votes.sum(axis=1) > 1
    return sample[paired].mean(1 - _discord(votes[paired])) if paired.any() else _NO_PAIRS


def fleiss_kappa(votes: Floats, sample: Sample) -> Estimate:
    """Fleiss' kappa, which for two raters is Scott's pi. Lone labels inform only chance."""
    if np.count_nonzero(votes.sum(axis=0)) == 1:
        return ONE_LABEL
    return _beyond_chance(votes, sample, lambda discord: discord)


def gwet_ac1(votes: Floats, sample: Sample) -> Estimate:
    """Gwet's AC1, whose chance term does not grow when one label is far the commonest."""
    levels = votes.shape[1]
    if levels == 1:
        return ONE_LABEL
    return _beyond_chance(votes, sample, lambda discord: 1 - discord / (levels - 1))


def krippendorff_alpha(
    votes: Floats, sample: Sample, level: Level = "nominal", values: ArrayLike | None = None
) -> Estimate:
    """Krippendorff's alpha. `values` are the labels' numbers, by default their positions."""
    paired = votes.sum(axis=1) > 1
    votes, sample = votes[paired], sample[paired]
    if not len(sample):
        return _NO_PAIRS
    if np.count_nonzero(votes.sum(axis=0)) == 1:
        return ONE_LABEL
    levels, raters = votes.shape[1], votes.sum(axis=1)
    numbers = np.asarray(range(levels) if values is None else values, dtype=np.float64)
    costs = _costs(level, numbers, sample.weights @ votes)
    cost = ((votes @ costs) * votes).sum(axis=1) / (raters - 1)

    def statistic(sums: Floats) -> Floats:
        margins = sums[..., :-2]
        by_chance = np.einsum("...k,...k", margins @ costs, margins)
        return np.asarray(1 - (sums[..., -1] - 1) * sums[..., -2] / by_chance)

    even, mean_cost = np.full(levels, 1 / levels), costs.sum() / (levels * (levels - 1))
    worst, best = (raters.mean() * np.append(even, [one, 1]) for one in (mean_cost, 0))
    counts = np.column_stack([votes, cost, raters])
    return sample.estimate(counts, statistic, lowest=-1.0, extremes=(worst, best))


def _costs(level: Level, numbers: Floats, frequencies: Floats) -> Floats:
    if level == "nominal":
        return 1 - np.eye(len(numbers))
    if level == "ordinal":
        numbers = _midranks(frequencies)
    gaps = numbers[:, None] - numbers
    if level == "ratio":
        gaps = np.divide(gaps, numbers[:, None] + numbers, out=gaps, where=gaps != 0)
    return np.asarray(gaps**2)


def _discord(votes: Floats) -> Floats:
    """The share of each item's pairs of labels that differ; 0 where there is no pair."""
    raters = votes.sum(axis=1)
    return np.asarray((raters**2 - (votes**2).sum(axis=1)) / np.maximum(raters * (raters - 1), 1))


def _beyond_chance(votes: Floats, sample: Sample, expected: Callable[[Floats], Floats]) -> Estimate:
    """`expected` turns the chance that two labels of any items differ into the chance term."""
    rated = votes.sum(axis=1) > 0
    votes, sample = votes[rated], sample[rated]
    levels, raters = votes.shape[1], votes.sum(axis=1)
    if not (raters > 1).any():
        return _NO_PAIRS

    def statistic(sums: Floats) -> Floats:
        margins = sums[..., :-3]
        differ = np.einsum("...k,...k", margins @ (1 - np.eye(levels)), margins)
        return np.asarray(1 - sums[..., -3] / sums[..., -2] / expected(differ / sums[..., -1] ** 2))

    even = np.full(levels, 1 / levels)
    shares = votes / raters[:, None]
    counts = np.column_stack([shares, _discord(votes), raters > 1, np.ones(len(votes))])
    extremes = np.append(even, [1, 1, 1]), np.append(even, [0, 1, 1])
    return sample.estimate(counts, statistic, lowest=-1.0, extremes=extremes)


def spearman(first: Integers, second: Integers, sample: Sample) -> Estimate:
    """Spearman's rank correlation. Resamples keep the whole sample's ranks."""
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return Estimate(None, note="undefined: one side has one label only")
    x, y = ranks(first, sample.weights), ranks(second, sample.weights)
    counts = np.column_stack([x, y, x * x, y * y, x * y, np.ones(len(x))])

    def statistic(sums: Floats) -> Floats:
        x, y, xx, yy, xy, _ = np.moveaxis(sums / sums[..., -1:], -1, 0)
        spreads = _or_nan(xx - x * x) * _or_nan(yy - y * y)
        return np.asarray(np.clip((xy - x * y) / np.sqrt(spreads), -1, 1))

    # Evenly spread ranks that run against each other, and with each other.
    worst, best = (np.array([1 / 2, 1 / 2, 1 / 3, 1 / 3, xy, 1]) for xy in (1 / 6, 1 / 3))
    return sample.estimate(counts, statistic, lowest=-1.0, extremes=(worst, best))


def gap_within_groups(scores: Floats, marked: Mask, groups: Integers, sample: Sample) -> Estimate:
    """How much higher marked items score than the others of their group. Scores lie in 0..1.

    This is the mark's coefficient in a least-squares fit with one intercept for each group.
    """
    names, places = np.unique(groups, return_inverse=True)
    member = np.eye(len(names))[places]
    counts = np.column_stack(
        [member, member * marked[:, None], member * scores[:, None], marked * scores]
    )

    def statistic(sums: Floats) -> Floats:
        sizes, marks, totals = np.split(sums[..., :-1], 3, axis=-1)
        shares = marks / np.where(sizes > 0, sizes, 1)
        together = sums[..., -1] - np.einsum("...k,...k", shares, totals)
        spread = _or_nan(np.einsum("...k,...k", marks, 1 - shares))
        return np.asarray(np.clip(together / spread, -1, 1))

    return sample.estimate(counts, statistic, lowest=-1.0)


def ranks(values: Integers, weights: Floats) -> Floats:
    """Each value's rank from 0 to 1. Equal values share the middle of their stretch."""
    _, places = np.unique(values, return_inverse=True)
    return _midranks(np.bincount(places, weights).astype(np.float64))[places]


def _midranks(frequencies: Floats) -> Floats:
    """The middle of each level's stretch of 0..1, when the levels lie in order by frequency."""
    return np.asarray((frequencies.cumsum() - frequencies / 2) / frequencies.sum())


def _or_nan(variance: Floats) -> Floats:
    return np.where(variance > _NO_VARIANCE, variance, np.nan)
