"""Cohen's kappa, plain and weighted. Labels are positions on the declared scale, from 0."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from personajudge.core.stats.intervals import Estimate
from personajudge.core.stats.resampling import DRAWS, Floats, Integers
from personajudge.core.stats.samples import Sample

Weighting = Literal["plain", "linear", "quadratic"]

NO_ITEMS = Estimate(None, note="undefined: no item has both labels")
ONE_LABEL = Estimate(None, note="undefined: one label only")

_POWERS = {"linear": 1, "quadratic": 2}


def confusion_counts(first: ArrayLike, second: ArrayLike, levels: int) -> Integers:
    """Counts [levels, levels]: a row for each of `first`'s labels, a column for `second`'s."""
    cells = np.ravel_multi_index((_positions(first), _positions(second)), (levels, levels))
    return np.bincount(cells, minlength=levels**2).reshape(levels, levels)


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


def _positions(labels: ArrayLike) -> Integers:
    return np.asarray(labels, dtype=np.intp)
