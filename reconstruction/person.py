"""All that is judged of one person. People are independent, so this is the unit of work."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from scipy.cluster.hierarchy import DisjointSet

from personajudge.core.records import Claim, Message
from personajudge.core.support import TRUE
from personajudge.reconstruction.agreement import Shared, overlap_of
from personajudge.reconstruction.matcher import Matcher
from personajudge.reconstruction.pacing import for_each
from personajudge.reconstruction.results import ScoredClaim, ScoredGold
from personajudge.reconstruction.stability import Recurring, recurring_errors


@dataclass(frozen=True)
class Person:
    """`systems` names the system of each run."""

    name: str | None
    gold: Sequence[Claim] | None
    runs: Sequence[Sequence[Claim]]
    systems: Sequence[str | None]
    history: Sequence[Message] | None


@dataclass(frozen=True)
class PersonScores:
    """`runs` is in the order of the runs, and `shared` in that of their pairs."""

    runs: list[tuple[list[ScoredClaim], list[ScoredGold]]]
    shared: list[Shared]
    recurring: dict[str | None, Recurring]


async def score_person(matcher: Matcher, person: Person) -> PersonScores:
    scored = await for_each(
        "Scoring",
        lambda run: matcher.score(person.name, person.gold or (), run, person.history),
        () if person.gold is None and person.history is None else person.runs,
        matcher.workers,
    )
    shared = await for_each(
        "Comparing runs",
        lambda pair: overlap_of(matcher, person.name, *pair),
        list(combinations(person.runs, 2)),
        matcher.workers,
    )
    if person.history is not None and shared:
        runs = _with_facts([claims for claims, _ in scored], shared)
        scored = [(claims, gold) for claims, (_, gold) in zip(runs, scored, strict=True)]
    recurring = {}
    for system in dict.fromkeys(person.systems):
        own = [claims for at, (claims, _) in enumerate(scored) if person.systems[at] == system]
        if len(own) > 1 and not any(one.outcome == "failed" for run in own for one in run):
            recurring[system] = await recurring_errors(matcher, person.name, own)
    return PersonScores(scored, shared, recurring)


def _with_facts(
    runs: Sequence[Sequence[ScoredClaim]], shared: Sequence[Shared]
) -> list[list[ScoredClaim]]:
    """True claims that the runs' agreement pairs are one fact, named by the least of their ids."""
    ids = [
        {
            at: one.id
            for at, one in enumerate(run)
            if one.truth in TRUE and one.outcome not in ("duplicate", "past")
        }
        for run in runs
    ]
    facts = DisjointSet(name for own in ids for name in own.values())
    for (first, second), overlap in zip(combinations(ids, 2), shared, strict=True):
        for one, other in overlap.pairs:
            if one in first and other in second:
                facts.merge(first[one], second[other])
    return [
        [
            one.model_copy(update={"fact": min(facts.subset(own[at]))}) if at in own else one
            for at, one in enumerate(run)
        ]
        for run, own in zip(runs, ids, strict=True)
    ]
