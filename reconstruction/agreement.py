"""Runs set against each other: how far they agree, and what a system gets wrong every time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from personajudge.core.records import Claim
from personajudge.core.stats.intervals import Floats, pooled_estimate
from personajudge.reconstruction.figures import grouped
from personajudge.reconstruction.inputs import Run
from personajudge.reconstruction.results import (
    NEEDS_RUNS,
    SOME_FAILED,
    Agreement,
    GoldTally,
    RecurringError,
    Row,
    RunScore,
    ScoredClaim,
    Stability,
)
from personajudge.reconstruction.scorer import Scorer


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
    scorer: Scorer, person: str | None, first: Sequence[Claim], second: Sequence[Claim]
) -> tuple[Shared, list[tuple[int, int]]]:
    """With the positions, in the first run and the second, of claims that match either way."""
    runs = first, second
    kept = [[at for at, one in enumerate(run) if not one.is_superseded(scorer.now)] for run in runs]
    sides = [[run[at] for at in own] for run, own in zip(runs, kept, strict=True)]
    both = [await scorer.pair(person, *way, only_same=True) for way in (sides, sides[::-1])]
    pairs = {*both[0].matched, *(pair[::-1] for pair in both[1].matched)}
    outcomes = [decision.outcome for one in both for decision in one.pairing.decisions]
    failures = [failure for one in both for failure in one.failures]
    placed = [(kept[0][one], kept[1][other]) for one, other in sorted(pairs)]
    return Shared(outcomes.count("correct"), len(outcomes), failures), placed


def mean_agreement(pairs: Sequence[Overlap]) -> Agreement:
    if not pairs:
        return Agreement(value=None, reason=NEEDS_RUNS)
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
    return Agreement.of(pooled_estimate(counts, _mean_f1, sizes=counts.max(axis=1)))


def _mean_f1(sums: Floats) -> Floats:
    return np.asarray((sums[..., 0::2] / sums[..., 1::2]).mean(axis=-1))


class Recurring(NamedTuple):
    """One person's errors that every run makes, and the judgments that failed on the way."""

    errors: list[ScoredClaim]
    failures: list[str]


def stability(runs: Sequence[RunScore], people: Sequence[Recurring]) -> Stability:
    """`runs` are those of one system."""
    recovered = Counter(one.id for run in runs for one in run.gold if one.outcome == "recovered")
    tallies = [
        GoldTally(
            **{key: getattr(one, key) for key in Row.model_fields}, recovered_in=recovered[one.id]
        )
        for one in runs[0].gold
    ]
    groups = grouped(tallies, "group")

    def tally(rows: Sequence[GoldTally]) -> tuple[int, ...]:
        counts = Counter(one.recovered_in for one in rows)
        return tuple(counts[times] for times in range(len(runs) + 1))

    unknown = any(one.failures for one in people) or any(
        one.failure and one.needs_truth and not one.truth for run in runs for one in run.claims
    )
    recurring = tuple(
        RecurringError(
            **{key: getattr(one, key) for key in ("person", "field", "value", "part", "quote")},
            outcome=one.error or one.outcome,
        )
        for errors, _ in people
        for one in errors
    )
    return Stability(
        system=runs[0].system,
        runs=len(runs),
        tally=tally(tallies),
        by_group={name: tally(groups[name]) for name in sorted(groups)},
        gold=tuple(tallies),
        recurring_errors=None if unknown else recurring,
        recurring_errors_reason=SOME_FAILED if unknown else None,
    )


async def recurring_errors(
    scorer: Scorer, person: str | None, runs: Sequence[tuple[Sequence[Claim], list[ScoredClaim]]]
) -> Recurring:
    """The first run's errors that every other run repeats, in whatever words.

    Each run is its claims as given and as scored.
    """
    remaining, *others = (_errors(*run) for run in runs)
    failures = []
    for errors in others:
        own, theirs = ([claim for claim, _ in side] for side in (remaining, errors))
        forward = await scorer.pair(person, own, theirs, only_same=True)
        backward = await scorer.pair(person, theirs, own, only_same=True)
        # Here every link counts, and not only the one that pairs a claim.
        failures += [*forward.failures, *forward.spared, *backward.failures, *backward.spared]
        repeated = {forward.gold.positions[at] for at in forward.pairing.stating("correct")}
        for found in backward.pairing.stating("correct").values():
            repeated |= {backward.predicted.positions[at] for at in found}
        remaining = [one for at, one in enumerate(remaining) if at in repeated]
    return Recurring([row for _, row in remaining], failures)


def _errors(given: Sequence[Claim], scored: list[ScoredClaim]) -> list[tuple[Claim, ScoredClaim]]:
    """Each false claim as it is compared: by its false words alone, whatever its time or scope.

    Two claims with the same true part and different false ones are not the same error.
    """
    claims = {(one.field, repr(one.value)): one for one in given}
    errors = []
    for row in filter(lambda row: row.error, scored):
        changes: dict[str, object] = dict.fromkeys(("valid_to", "scope", "endorsed"))
        if row.part:
            changes |= {"field": None, "value": row.part}
        errors.append((claims[row.field, repr(row.value)].model_copy(update=changes), row))
    return errors
