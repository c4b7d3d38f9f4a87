"""How far runs agree with each other. It needs no gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from personajudge.core.records import Claim
from personajudge.core.stats.intervals import pooled_estimate
from personajudge.core.stats.resampling import Floats
from personajudge.reconstruction.inputs import Run
from personajudge.reconstruction.matcher import Matcher
from personajudge.reconstruction.results import SOME_FAILED, Agreement


class Shared(NamedTuple):
    """One person's claims that are matched in the two directions together, of all in both."""

    matched: int
    claims: int
    failures: list[str]


@dataclass(frozen=True)
class Overlap:
    first: Run
    second: Run
    people: list[Shared]

    @property
    def failures(self) -> list[str]:
        return [failure for one in self.people for failure in one.failures]


async def overlap_of(
    matcher: Matcher, person: str | None, first: Sequence[Claim], second: Sequence[Claim]
) -> tuple[Shared, list[tuple[int, int]]]:
    """With the positions, in the first run and the second, of claims that match either way."""
    runs = first, second
    kept = [
        [at for at, one in enumerate(run) if not one.is_superseded(matcher.now)] for run in runs
    ]
    sides = [[run[at] for at in own] for run, own in zip(runs, kept, strict=True)]
    both = [await matcher.pair(person, *way, only_same=True) for way in (sides, sides[::-1])]
    pairs = {*both[0].matched, *(pair[::-1] for pair in both[1].matched)}
    outcomes = [decision.outcome for one in both for decision in one.matching.decisions]
    failures = [failure for one in both for failure in one.failures]
    placed = [(kept[0][one], kept[1][other]) for one, other in sorted(pairs)]
    return Shared(outcomes.count("correct"), len(outcomes), failures), placed


def mean_agreement(pairs: Sequence[Overlap]) -> Agreement:
    if not pairs:
        return Agreement(value=None, reason="it takes two or more runs")
    for run in (run for pair in pairs for run in (pair.first, pair.second)):
        if not any(run.claims.values()):
            return Agreement(value=None, reason=f"run '{run.name}' is empty")
    counts = np.hstack([[(one.matched, one.claims) for one in pair.people] for pair in pairs])
    sums = counts.sum(axis=0).astype(np.float64)
    if not sums[1::2].all():
        return Agreement(value=None, reason="two of the runs hold no current claim")
    if any(pair.failures for pair in pairs):
        worst = float(_mean_f1(sums))
        sums[0::2] += [len(pair.failures) for pair in pairs]
        return Agreement(value=None, bounds=(worst, float(_mean_f1(sums))), reason=SOME_FAILED)
    estimate = pooled_estimate(counts, _mean_f1, sizes=counts.max(axis=1))
    return Agreement(value=estimate.value, interval=estimate.interval, reason=estimate.note)


def _mean_f1(sums: Floats) -> Floats:
    return np.asarray((sums[..., 0::2] / sums[..., 1::2]).mean(axis=-1))
