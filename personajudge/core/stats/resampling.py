"""The cluster bootstrap, on counts: a draw is a weighted sum of rows, so no item is read twice."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

DRAWS = 2000
_SEED = 0
_MOST_ROWS = 1000
_MOST_SUMS = 500_000


def number_clusters(clusters: Sequence[Hashable] | None, items: int) -> Integers:
    """A number from 0 for each item's cluster. With None, each item is a cluster of its own."""
    if clusters is None:
        return np.arange(items)
    if len(clusters) != items:
        raise ValueError(f"{items} items need {items} clusters, not {len(clusters)}")
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in clusters], dtype=np.intp)


def in_fixed_order(totals: Floats) -> Floats:
    """Rows sorted by content, so that neither draws nor rounding depend on the order given."""
    return totals[np.lexsort(totals.T)]


def resampled(totals: Floats, statistic: Callable[[Floats], Floats], draws: int = DRAWS) -> Floats:
    """`statistic` of the column sums of `totals` [clusters, k], rows drawn with replacement."""
    rows, copies = _distinct_rows(totals)
    if len(rows) <= _MOST_ROWS:
        times = _seeded_draws(tuple(copies.tolist()), draws)
    else:
        # Random groups of independent clusters are independent too, and bound time and memory.
        random = np.random.default_rng(_SEED)
        groups = np.array_split(random.permutation(in_fixed_order(totals)), _MOST_ROWS)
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
