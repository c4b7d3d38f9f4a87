"""Hit@k, recall@k and MRR of ranked ids against gold ids."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from personajudge.core.records import Record
from personajudge.suites.systems.means import Figure


class RankScores(NamedTuple):
    hit: float
    recall: float
    reciprocal_rank: float


class Ranking(Record):
    """Means over `n` probes, keyed by k. Those with no gold, or a failed search, are apart."""

    n: int
    no_gold: int
    failed: int
    hit: dict[int, Figure]
    recall: dict[int, Figure]
    mrr: Figure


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
    people = [person for _, _, person in kept]
    scores = {k: [rank_scores(ranked, gold, k) for ranked, gold, _ in kept] for k in (*ks, None)}
    return Ranking(
        n=len(kept),
        no_gold=len(given) - len(due),
        failed=len(due) - len(kept),
        hit={k: Figure.of([one.hit for one in scores[k]], people) for k in ks},
        recall={k: Figure.of([one.recall for one in scores[k]], people) for k in ks},
        mrr=Figure.of([one.reciprocal_rank for one in scores[None]], people),
    )
