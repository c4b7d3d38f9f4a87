"""Items with their clusters and weights: the way from per-item counts to an estimate."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personajudge.core.stats.intervals import Estimate, Interval, Statistic, pooled_estimate
from personajudge.core.stats.resampling import DRAWS, Floats, Integers, number_clusters

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    """Each item's cluster, as a number, and how many items of the whole it stands for."""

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

        return pooled_estimate(
            totals[:, 1:],
            statistic,
            lowest=lowest,
            if_unseen=None if extremes is None else if_unseen,
            sizes=sizes,
            draws=draws,
        )

    def mean(self, scores: ArrayLike, *, lowest: float = 0.0) -> Estimate:
        """The weighted mean of scores from `lowest` to 1."""
        counts = np.column_stack([np.asarray(scores, dtype=np.float64), np.ones(len(self))])
        return self.estimate(counts, lambda sums: sums[..., 0] / sums[..., 1], lowest=lowest)


def midranks(frequencies: Floats) -> Floats:
    """The middle of each level's stretch of 0..1, when the levels lie in order by frequency."""
    return np.asarray((frequencies.cumsum() - frequencies / 2) / frequencies.sum())
