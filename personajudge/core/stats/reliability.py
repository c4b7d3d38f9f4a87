"""Agreement among any number of raters, with missing labels.

`votes[i, k]` counts the raters who gave item i the k-th label of the declared scale.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from personajudge.core.stats.intervals import Estimate
from personajudge.core.stats.kappa import ONE_LABEL
from personajudge.core.stats.resampling import Floats
from personajudge.core.stats.samples import Sample, midranks

Level = Literal["nominal", "ordinal", "interval", "ratio"]

_NO_PAIRS = Estimate(None, note="undefined: no item has two labels")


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
        numbers = midranks(frequencies)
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
