"""Scoring every person, and pooling their scores into the figures of runs and systems."""

from asyncio import Semaphore
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TypeVar

from scipy.cluster.hierarchy import DisjointSet

from personajudge.core.models.questions import Usage
from personajudge.core.progress import progress
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature
from personajudge.core.support import TRUE
from personajudge.reconstruction.agreement import (
    Overlap,
    Recurring,
    Shared,
    mean_agreement,
    overlap_of,
    recurring_errors,
    stability,
)
from personajudge.reconstruction.figures import Pool, pool_of, run_score
from personajudge.reconstruction.inputs import Inputs, Person
from personajudge.reconstruction.results import (
    SOME_FAILED,
    RunPair,
    RunScore,
    ScoredClaim,
    ScoredGold,
    ScoreResult,
)
from personajudge.reconstruction.scorer import Scorer

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class PersonScores:
    """`runs` and `shared` follow the runs and their pairs, and `recurring` is by system."""

    runs: list[tuple[list[ScoredClaim], list[ScoredGold]]]
    shared: list[Shared]
    recurring: dict[str | None, Recurring]


async def score_people(
    scorer: Scorer, inputs: Inputs, slots: Semaphore, concurrency: int
) -> dict[str | None, PersonScores]:
    """`slots` bounds the people in memory, and `concurrency` the runs of each that are in hand."""
    names, systems = inputs.people, [run.system for run in inputs.runs]

    async def scored(name: str | None) -> PersonScores:
        async with slots:
            return await _score_person(scorer, inputs.person(name), systems, concurrency)

    return dict(zip(names, await _for_each("Scoring", scored, names, len(names)), strict=True))


async def _score_person(
    scorer: Scorer, person: Person, systems: Sequence[str | None], concurrency: int
) -> PersonScores:
    scored = await _for_each(
        "Scoring",
        partial(scorer.score, person.name, person.gold or (), history=person.history),
        () if person.gold is None and person.history is None else person.runs,
        concurrency,
    )
    ids = [_true_ids(claims) for claims, _ in scored]
    facts = DisjointSet(name for own in ids for name in own.values())

    async def compared(runs: tuple[int, int]) -> Shared:
        """True claims that the runs' agreement pairs are one fact."""
        shared, pairs = await overlap_of(scorer, person.name, *(person.runs[at] for at in runs))
        for one, other in pairs if ids else ():
            if one in ids[runs[0]] and other in ids[runs[1]]:
                facts.merge(ids[runs[0]][one], ids[runs[1]][other])
        return shared

    every_two = list(combinations(range(len(person.runs)), 2))
    shared = await _for_each("Comparing runs", compared, every_two, concurrency)
    if person.history is not None and shared:
        fact_of = {name: least for one in facts.subsets() for least in [min(one)] for name in one}
        scored = [(_with_facts(claims, fact_of), gold) for claims, gold in scored]
    recurring = {}
    for system in dict.fromkeys(systems):
        own = [
            (person.runs[at], rows) for at, (rows, _) in enumerate(scored) if systems[at] == system
        ]
        if len(own) > 1 and not any(one.outcome == "failed" for _, rows in own for one in rows):
            recurring[system] = await recurring_errors(scorer, person.name, own)
    return PersonScores(scored, shared, recurring)


def _true_ids(run: Sequence[ScoredClaim]) -> dict[int, str]:
    return {at: one.id for at, one in enumerate(run) if one.truth in TRUE and one.needs_truth}


def _with_facts(run: Sequence[ScoredClaim], fact_of: dict[str, str]) -> list[ScoredClaim]:
    true = _true_ids(run)
    return [
        one.model_copy(update={"fact": fact_of[one.id]}) if at in true else one
        for at, one in enumerate(run)
    ]


async def _for_each(
    description: str, work: Callable[[T], Awaitable[R]], jobs: Sequence[T], at_once: int
) -> list[R]:
    """Results in the order of `jobs`. A lone job leaves the progress bar to its own steps."""
    if len(jobs) < 2:
        return [await work(job) for job in jobs]
    with progress(description, len(jobs)) as advance:

        async def counted(job: T) -> R:
            result = await work(job)
            advance(1)
            return result

        return await map_bounded(counted, jobs, at_once)


def pooled_result(
    scorer: Scorer,
    inputs: Inputs,
    people: Mapping[str | None, PersonScores],
    usage: Usage,
    signature: Signature,
) -> ScoreResult:
    """The result, from what `score_people` found. It asks no model."""
    names = dict.fromkeys(name for run in inputs.runs for name in run.claims)
    pairs = [
        Overlap(*pair, [people[name].shared[at] for name in names])
        for at, pair in enumerate(combinations(inputs.runs, 2))
    ]
    scores = _run_scores(scorer, inputs, people, any(one.failures for one in pairs))
    systems = list(dict.fromkeys(run.system for run in inputs.runs))
    repeated = [
        (group, [one.recurring[system] for one in people.values()])
        for system in systems
        if len(group := [one for one in scores if one.system == system]) > 1
        and not any("failed" in one.outcomes for one in group)
    ]
    failures = [
        *(failure for one in scores for failure in one.failures),
        *(failure for one in pairs for failure in one.failures),
        *(failure for _, recurring in repeated for one in recurring for failure in one.failures),
    ]
    failures += sorted(scorer.spared.difference(failures))
    overall = mean_agreement(pairs)
    across = [pair for pair in pairs if pair.first.system != pair.second.system]
    return ScoreResult(
        runs=tuple(scores),
        agreement=overall.value,
        agreement_interval=overall.interval,
        agreement_bounds=overall.bounds,
        agreement_reason=overall.reason,
        agreement_pairs=tuple(
            RunPair(runs=(pair.first.name, pair.second.name), **dict(mean_agreement([pair])))
            for pair in pairs
        ),
        agreement_within={
            system: mean_agreement(_within(system, pairs)) for system in systems if system
        },
        agreement_between=mean_agreement(across) if across else None,
        stability=tuple(stability(group, recurring) for group, recurring in repeated),
        failed=len(failures),
        first_failure=next(iter(failures), None),
        warnings=tuple(inputs.warnings()),
        usage=usage,
        signature=signature,
    )


def _run_scores(
    scorer: Scorer, inputs: Inputs, people: Mapping[str | None, PersonScores], pairing_failed: bool
) -> list[RunScore]:
    truth, with_history = inputs.gold or {}, inputs.histories is not None
    if not truth and not with_history:
        return []
    superseded = sum(one.is_superseded(scorer.now) for own in truth.values() for one in own)
    rows = [
        [people[name].runs[at] for name in truth | run.claims] for at, run in enumerate(inputs.runs)
    ]
    claims = [[one for own, _ in run for one in own] for run in rows]
    gold = [[one for _, own in run for one in own] for run in rows]
    pool = Pool(reason=SOME_FAILED) if pairing_failed else pool_of(claims)
    return [
        run_score(
            run.name, run.system, *sides, superseded, with_history, pool, with_gold=bool(truth)
        )
        for run, sides in zip(inputs.runs, zip(claims, gold, strict=True), strict=True)
    ]


def _within(system: str, pairs: Sequence[Overlap]) -> list[Overlap]:
    return [pair for pair in pairs if pair.first.system == pair.second.system == system]
