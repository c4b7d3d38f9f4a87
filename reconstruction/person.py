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
    ids = [_true_ids(claims) for claims, _ in scored]
    facts = DisjointSet(name for own in ids for name in own.values())

    async def compared(runs: tuple[int, int]) -> Shared:
        """True claims that the runs' agreement pairs are one fact."""
        shared, pairs = await overlap_of(matcher, person.name, *(person.runs[at] for at in runs))
        for one, other in pairs if ids else ():
            if one in ids[runs[0]] and other in ids[runs[1]]:
                facts.merge(ids[runs[0]][one], ids[runs[1]][other])
        return shared

    every_two = list(combinations(range(len(person.runs)), 2))
    shared = await for_each("Comparing runs", compared, every_two, matcher.workers)
    if person.history is not None and shared:
        fact_of = {name: least for one in facts.subsets() for least in [min(one)] for name in one}
        scored = [(_with_facts(claims, fact_of), gold) for claims, gold in scored]
    recurring = {}
    for system in dict.fromkeys(person.systems):
        own = [claims for at, (claims, _) in enumerate(scored) if person.systems[at] == system]
        if len(own) > 1 and not any(one.outcome == "failed" for run in own for one in run):
            recurring[system] = await recurring_errors(matcher, person.name, own)
    return PersonScores(scored, shared, recurring)


def _true_ids(run: Sequence[ScoredClaim]) -> dict[int, str]:
    return {
        at: one.id
        for at, one in enumerate(run)
        if one.truth in TRUE and one.outcome not in ("duplicate", "past")
    }


def _with_facts(run: Sequence[ScoredClaim], fact_of: dict[str, str]) -> list[ScoredClaim]:
    true = _true_ids(run)
    return [
        one.model_copy(update={"fact": fact_of[one.id]}) if at in true else one
        for at, one in enumerate(run)
    ]
