"""One-to-one pairing."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment


def assign(eligible: Mapping[tuple[int, int], float]) -> dict[int, int]:
    """As many (row, column) pairs as there can be; among such pairings, the strongest.

    Only eligible pairs take part: pairing first and filtering afterwards would lose matches.
    """
    pairing: dict[int, int] = {}
    for group in _connected_groups(list(eligible)):
        rows, columns = (sorted(set(side)) for side in zip(*group, strict=True))
        # One more pair must outweigh any gain in strength.
        for_pairing = 1 + len(rows) * max(eligible[pair] for pair in group)
        worth = np.zeros((len(rows), len(columns)))
        for row, column in group:
            place = bisect_left(rows, row), bisect_left(columns, column)
            worth[place] = for_pairing + eligible[row, column]
        chosen = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        pairing |= {rows[row]: columns[column] for row, column in chosen if worth[row, column]}
    return pairing


def _connected_groups(pairs: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    ends = [(("row", row), ("column", column)) for row, column in pairs]
    linked = DisjointSet(end for both in ends for end in both)
    for both in ends:
        linked.merge(*both)
    groups = defaultdict(list)
    for pair in pairs:
        groups[linked["row", pair[0]]].append(pair)
    return list(groups.values())
