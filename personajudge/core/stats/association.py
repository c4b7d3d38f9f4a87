"""How one measure of the items goes with another."""

import numpy as np

from personajudge.core.stats.intervals import Estimate
from personajudge.core.stats.resampling import Floats, Integers
from personajudge.core.stats.samples import Mask, Sample, midranks

# A variance this small is what rounding leaves of none.
_NO_VARIANCE = 1e-12


def ranks(values: Integers, weights: Floats) -> Floats:
    """Each value's rank from 0 to 1. Equal values share the middle of their stretch."""
    _, places = np.unique(values, return_inverse=True)
    return midranks(np.bincount(places, weights).astype(np.float64))[places]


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


def _or_nan(variance: Floats) -> Floats:
    return np.where(variance > _NO_VARIANCE, variance, np.nan)
