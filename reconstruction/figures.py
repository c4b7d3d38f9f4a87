"""A run's figures from its scored claims. All of them come from counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from personajudge.core.stats.intervals import Interval, Statistic, pooled_estimate
from personajudge.core.support import TRUE, Truth
from personajudge.reconstruction.outcomes import ERRORS, GoldOutcome, Outcome
from personajudge.reconstruction.results import (
    NEEDS_GOLD,
    NEEDS_HISTORY,
    NEEDS_RUNS,
    SOME_FAILED,
    Citations,
    Figures,
    Row,
    RunScore,
    ScoredClaim,
    ScoredGold,
)

R = TypeVar("R", bound=Row)

UNNAMED = "(none)"

# Over the columns correct, predicted, current gold.
STATISTICS: dict[str, Statistic] = {
    "precision": lambda sums: sums[..., 0] / sums[..., 1],
    "recall": lambda sums: sums[..., 0] / sums[..., 2],
    "f1": lambda sums: 2 * sums[..., 0] / (sums[..., 1] + sums[..., 2]),
}
# The truths that each figure counts, as a share of the decided claims. Of a rate, less is better.
RATES = {f"{one}_rate": (one,) for one in reversed(ERRORS)}
SHARES = {"supported_precision": TRUE, **RATES}
TRUTH_FIGURES = ("supported_precision", "pooled_recall", *RATES)
WITH_INTERVALS = (*STATISTICS, *TRUTH_FIGURES)


class Pool(NamedTuple):
    """One claim for each distinct true fact of all the runs, or why there is no pool.

    Each of the runs' `unverified` claims may be one more fact.
    """

    facts: Sequence[ScoredClaim] = ()
    reason: str | None = None
    unverified: int = 0


ONE_RUN = Pool(reason=NEEDS_RUNS)


def grouped(rows: Iterable[R], by: str) -> defaultdict[str, list[R]]:
    """By "person", "layer" or "group"."""
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, by) or UNNAMED].append(row)
    return groups


def pool_of(runs: Sequence[Sequence[ScoredClaim]]) -> Pool:
    if len(runs) < 2:
        return ONE_RUN
    claims = [one for run in runs for one in run if one.needs_truth]
    if any(one.truth is None or (one.truth in TRUE and not one.fact) for one in claims):
        return Pool(reason=SOME_FAILED)
    facts = {one.fact: one for one in claims if one.fact == one.id}
    return Pool(list(facts.values()), unverified=sum(one.truth == "unverified" for one in claims))


def counts_of(figures: Figures, key: str) -> tuple[tuple[int, ...], Statistic]:
    """The counts that a figure is made of, and how, so that people can be resampled."""
    if key in STATISTICS:
        return (figures.correct, figures.predicted, figures.current_gold), STATISTICS[key]
    counts = figures.pooled_found, figures.pooled_facts
    return _share(figures.truths, key) if key in SHARES else counts, STATISTICS["precision"]


def run_score(
    name: str,
    system: str | None,
    scored: Sequence[ScoredClaim],
    gold: Sequence[ScoredGold],
    superseded_gold: int,
    with_history: bool,
    pool: Pool = ONE_RUN,
    *,
    with_gold: bool = True,
) -> RunScore:
    claims = [one for one in scored if one.outcome != "past"]
    own_facts = {one.fact for one in claims}

    def figures(
        claims: Sequence[ScoredClaim], gold: Sequence[ScoredGold], facts: Sequence[ScoredClaim]
    ) -> Figures:
        found = [one.fact in own_facts for one in facts]
        return _figures(claims, gold, found, with_gold, with_history, pool.reason)

    def split(by: str) -> dict[str, Figures]:
        parts = grouped(claims, by), grouped(gold, by), grouped(pool.facts, by)
        names = sorted({name for side in parts for name in side})
        return {name: figures(parts[0][name], parts[1][name], parts[2][name]) for name in names}

    pooled, by_person = figures(claims, gold, pool.facts), split("person")
    estimates = {
        key: pooled_estimate(
            [counts_of(one, key)[0] for one in by_person.values()], counts_of(pooled, key)[1]
        )
        for key in WITH_INTERVALS
        if getattr(pooled, key) is not None
    }
    headline = "f1" if with_gold else "supported_precision"
    rows: list[ScoredClaim | ScoredGold] = [*scored, *gold]
    return RunScore(
        **dict(pooled),
        name=name,
        system=system,
        intervals={
            key: estimates[key].interval if key in estimates else None for key in WITH_INTERVALS
        },
        interval_note=estimates[headline].note
        if headline in estimates
        else pooled.reasons[headline],
        failed=sum(one.failure is not None for one in rows),
        bounds=_bounds(pooled, claims, gold, superseded_gold)
        | (_truth_bounds(pooled, claims) | _pool_bounds(pooled, pool) if with_history else {}),
        outcomes=_in_order(Counter(one.outcome for one in scored), get_args(Outcome)),
        gold_outcomes=_in_order(Counter(one.outcome for one in gold), get_args(GoldOutcome)),
        citations=_citations(scored) if with_history else None,
        by_person=by_person,
        by_layer=split("layer"),
        by_group=split("group"),
        claims=tuple(claims),
        past=tuple(one for one in scored if one.outcome == "past"),
        gold=tuple(gold),
    )


def _figures(
    claims: Sequence[ScoredClaim],
    gold: Sequence[ScoredGold],
    found: Sequence[bool],
    with_gold: bool,
    with_history: bool,
    no_pool: str | None,
) -> Figures:
    """`found` tells, for each fact of the pool, whether the run has it."""
    counts = Counter(one.outcome for one in claims)
    truths = Counter(str(one.truth) for one in claims if one.needs_truth)
    correct = counts["correct"]
    no_claims = None if claims else "nothing was predicted"
    no_gold = None if gold else "there is no current gold claim"
    undecided = counts["failed"] or any(one.outcome == "failed" for one in gold)
    unmatched = (SOME_FAILED if undecided else None) if with_gold else NEEDS_GOLD
    untraced = (SOME_FAILED if truths["None"] else None) if with_history else NEEDS_HISTORY
    no_verdict = None if truths.total() > truths["unverified"] else "no claim could be verified"
    uncovered = SOME_FAILED if any(one.coverage is None for one in gold) else None
    no_pool = no_pool if with_history else NEEDS_HISTORY
    no_facts = None if found else "no run has a true claim"
    ratios = {
        "precision": (correct, len(claims), unmatched or no_claims),
        "recall": (correct, len(gold), unmatched or no_gold),
        "f1": (2 * correct, len(claims) + len(gold), unmatched or (no_claims and no_gold)),
        **{key: (*_share(truths, key), untraced or no_claims or no_verdict) for key in SHARES},
        "pooled_recall": (sum(found), len(found), no_pool or untraced or no_facts),
        "coverage": (
            sum(one.coverage or 0 for one in gold),
            2 * len(gold),
            (no_gold or uncovered) if with_gold else NEEDS_GOLD,
        ),
    }
    values = {key: None if why else part / whole for key, (part, whole, why) in ratios.items()}
    return Figures(
        **values,
        correct=correct,
        predicted=len(claims),
        current_gold=len(gold),
        truths=_in_order(truths, get_args(Truth)),
        pooled_found=sum(found),
        pooled_facts=len(found),
        reasons={key: why for key, (_, _, why) in ratios.items() if why},
    )


def _share(truths: Mapping[str, int], key: str) -> tuple[int, int]:
    decided = sum(truths.get(one, 0) for one in (*TRUE, *ERRORS))
    return sum(truths.get(one, 0) for one in SHARES[key]), decided


def _truth_bounds(pooled: Figures, claims: Sequence[ScoredClaim]) -> dict[str, Interval]:
    """Each share if none, and if all, of the unverified and failed claims counted towards it."""
    total = sum(one.needs_truth for one in claims)
    shares = {key: _share(pooled.truths, key) for key in SHARES}
    return {
        key: (counted / total, (counted + total - decided) / total)
        for key, (counted, decided) in shares.items()
        if decided < total
    }


def _pool_bounds(pooled: Figures, pool: Pool) -> dict[str, Interval]:
    """If the other runs' unverified claims were new facts, and if its own were those it lacks."""
    if pooled.pooled_recall is None or not pool.unverified:
        return {}
    found, facts, own = pooled.pooled_found, pooled.pooled_facts, pooled.truths.get("unverified", 0)
    return {
        "pooled_recall": (found / (facts + pool.unverified - own), min(1, (found + own) / facts))
    }


def _bounds(
    pooled: Figures, claims: Sequence[ScoredClaim], gold: Sequence[ScoredGold], superseded_gold: int
) -> dict[str, Interval]:
    """The figures if every failed claim were wrong, and if as many as can be were right."""
    failed = Counter(one.person for one in claims if one.outcome == "failed")
    if not failed or not gold:
        return {}
    gained = (failed & Counter(one.person for one in gold if one.outcome == "failed")).total()
    # The rest may yet prove to be rightly marked as past, and then cost nothing.
    excused = min(failed.total() - gained, pooled.predicted - 1) if superseded_gold else 0
    worst = pooled.correct, pooled.predicted, len(gold)
    best = pooled.correct + gained, pooled.predicted - excused, len(gold)
    ends = np.array([worst, best], dtype=np.float64)
    return {key: tuple(statistic(ends).tolist()) for key, statistic in STATISTICS.items()}


def _citations(claims: Sequence[ScoredClaim]) -> Citations:
    counts: Counter[str] = Counter(one.citation for one in claims if one.citation)
    reason = SOME_FAILED if counts["failed"] else None if counts else "no claim cites a message"
    return Citations(
        validity=None if reason else counts["valid"] / counts.total(),
        reason=reason,
        uncited=len(claims) - counts.total(),
        counts=dict(sorted(counts.items())),
    )


def _in_order(counts: Counter[str], order: Sequence[str]) -> dict[str, int]:
    return {key: counts[key] for key in order if counts[key]}
