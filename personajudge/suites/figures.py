"""What every suite reports: means with intervals over people, and how well a search ranked."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from personajudge.core.readers.notices import warn
from personajudge.core.records import Record
from personajudge.core.results import Table
from personajudge.core.stats.intervals import (
    Estimate,
    Figure,
    Floats,
    Integers,
    Interval,
    mean_estimate,
    number_clusters,
    pooled_estimate,
)

T = TypeVar("T")
R = TypeVar("R")
K = TypeVar("K", bound=Hashable)

ONE_PERSON = "only one person: items are resampled"

# Each score with its person, by whom the intervals are resampled.
PersonScores = Iterable[tuple[Hashable, float]]


def grouped(items: Iterable[T], key: Callable[[T], K | None]) -> dict[K, list[T]]:
    """Groups in the order in which they first appear. An item whose key is None is in none."""
    groups: dict[K, list[T]] = {}
    for item in items:
        if (name := key(item)) is not None:
            groups.setdefault(name, []).append(item)
    return groups


def per_group(
    items: Iterable[T],
    key: Callable[[T], str | None],
    figure: Callable[[list[T]], R],
    first: Sequence[str] = (),
) -> dict[str, R]:
    """The figure of each group: those named in `first`, and then the rest by the alphabet."""
    groups = grouped(items, key)
    names = dict.fromkeys((*first, *sorted(groups)))
    return {name: figure(groups[name]) for name in names if name in groups}


def nested_table(kind: type[Record], groups: Mapping[Any, Any], *keys: str) -> Table:
    """A table of records in nested dicts, with a column for the keys of each level."""
    rows: list[tuple[Any, ...]] = [(groups,)]
    for _ in keys:
        rows = [(*path, *entry) for *path, level in rows for entry in level.items()]
    return Table(kind, rows, keys)


def warned(warnings: Iterable[str]) -> tuple[str, ...]:
    """Log the warnings, and return them for the result."""
    texts = tuple(warnings)
    for text in texts:
        warn(None, text)
    return texts


class Mean(Figure):
    """A mean of `n` scores with its 95% interval. `note` says why either is None, or is rough."""

    mean: float | None
    interval: Interval | None = None
    n: int
    note: str | None = None


class BoundedMean(Mean):
    """`bounds` is the mean if every `failed` or `missing` item had scored 0, or 1."""

    failed: int = 0
    missing: int = 0
    bounds: Interval | None = None


def estimate_of(scored: PersonScores, failed: int = 0) -> Estimate:
    """The mean over people. If there is only one, the items are resampled."""
    pairs = list(scored)
    scores, people = [float(score) for _, score in pairs], [person for person, _ in pairs]
    return mean_estimate(scores, people, failed=failed, if_one_cluster=ONE_PERSON)


def mean_of(scored: PersonScores) -> Mean:
    return Mean.of(estimate_of(scored))


def bounded_mean(scored: PersonScores, *, failed: int = 0, missing: int = 0) -> BoundedMean:
    return BoundedMean.of(estimate_of(scored, failed + missing), failed=failed, missing=missing)


def clusters_of(people: Sequence[Hashable]) -> tuple[Integers, bool]:
    """Each item's cluster, and whether these are the items themselves, for want of two people."""
    is_alone = len(set(people)) == 1
    return number_clusters(None if is_alone else people, len(people)), is_alone


def macro_estimate(strata: Sequence[PersonScores], *, sized_by_all: bool = False) -> Estimate:
    """The plain mean of the strata's means, with each person resampled across all of them.

    For the interval, a person is as large as their largest stratum, or `sized_by_all` of them.
    """
    totals: dict[Hashable, Floats] = defaultdict(lambda: np.zeros((len(strata), 2)))
    for at, scored in enumerate(strata):
        for person, score in scored:
            totals[person][at] += score, 1
    return pooled_estimate(
        [one.ravel() for one in totals.values()],
        lambda sums: np.mean(sums[..., ::2] / sums[..., 1::2], axis=-1),
        sizes=[one[:, 1].sum() for one in totals.values()] if sized_by_all else None,
    )


class RankScores(NamedTuple):
    hit: float
    recall: float
    reciprocal_rank: float


class Ranking(Record):
    """Means over `n` probes, keyed by k. Those with no gold, or a failed search, are apart."""

    n: int
    no_gold: int
    failed: int
    hit: dict[int, Mean]
    recall: dict[int, Mean]
    mrr: Mean

    def figures(self) -> Mapping[str, Mapping[Any, Mean]]:
        """By name, and then by k."""
        return {"hit": self.hit, "recall": self.recall, "mrr": {None: self.mrr}}


def rank_scores(ranked: Iterable[str], gold: Collection[str], k: int | None = None) -> RankScores:
    """Scores of the first `k` distinct ids, or of all. An unknown id uses up a rank."""
    wanted = set(gold)
    if not wanted:
        raise ValueError("ranking is undefined without gold")
    ranks = [at for at, one in enumerate(list(dict.fromkeys(ranked))[:k], 1) if one in wanted]
    return RankScores(float(bool(ranks)), len(ranks) / len(wanted), 1 / ranks[0] if ranks else 0.0)


def ranking(
    rows: Iterable[tuple[Sequence[str] | None, Collection[str], Hashable]],
    ks: Sequence[int] = (1, 5, 10),
) -> Ranking:
    """Summarise rows of (ranked ids or None if the search failed, gold ids, person).

    MRR is over the whole of each list.
    """
    given = list(rows)
    due = [row for row in given if row[1]]
    kept = [(ranked, gold, person) for ranked, gold, person in due if ranked is not None]
    scores = {
        k: [(person, rank_scores(ranked, gold, k)) for ranked, gold, person in kept]
        for k in (*ks, None)
    }
    return Ranking(
        n=len(kept),
        no_gold=len(given) - len(due),
        failed=len(due) - len(kept),
        hit={k: mean_of((person, one.hit) for person, one in scores[k]) for k in ks},
        recall={k: mean_of((person, one.recall) for person, one in scores[k]) for k in ks},
        mrr=mean_of((person, one.reciprocal_rank) for person, one in scores[None]),
    )
