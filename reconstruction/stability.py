"""What a system gets wrong every time, as against now and then."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from personajudge.core.records import Claim
from personajudge.reconstruction.figures import UNNAMED
from personajudge.reconstruction.matcher import Matcher
from personajudge.reconstruction.results import (
    SOME_FAILED,
    GoldTally,
    RecurringError,
    Row,
    RunScore,
    ScoredClaim,
    Stability,
)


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
    groups = defaultdict(list)
    for one in tallies:
        groups[one.group or UNNAMED].append(one)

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
    matcher: Matcher, person: str | None, runs: Sequence[Sequence[ScoredClaim]]
) -> Recurring:
    """The first run's errors that every other run repeats, in whatever words."""
    remaining, *others = ([one for one in run if one.error] for run in runs)
    failures = []
    for errors in others:
        own, theirs = ([*map(_false_words, rows)] for rows in (remaining, errors))
        forward = await matcher.pair(person, own, theirs, only_same=True)
        backward = await matcher.pair(person, theirs, own, only_same=True)
        failures += forward.failures + backward.failures
        repeated = {forward.gold.positions[at] for at in forward.matching.stating("correct")}
        for found in backward.matching.stating("correct").values():
            repeated |= {backward.predicted.positions[at] for at in found}
        remaining = [one for at, one in enumerate(remaining) if at in repeated]
    return Recurring(remaining, failures)


def _false_words(claim: ScoredClaim) -> Claim:
    """Two claims with the same true part and different false ones are not the same error."""
    return Claim(value=claim.part) if claim.part else Claim(field=claim.field, value=claim.value)
