"""`score`: reconstructions against gold, against the history, and against each other."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from datetime import datetime
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, TypeVar, Unpack

from scipy.cluster.hierarchy import DisjointSet

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings, engine_settings
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import DECISIONS, output_file, refuse_input_folder
from personajudge.core.readers import HistorySource, PersonaSource
from personajudge.core.records import naive_utc, utc_now
from personajudge.core.running import map_counted, run_sync
from personajudge.core.signature import Signature, sign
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
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.figures import Pool, pool_of, run_score
from personajudge.reconstruction.inputs import Inputs, Runs, read_inputs
from personajudge.reconstruction.matchers import open_matcher
from personajudge.reconstruction.matchers.custom import CustomMatcher, MatchFunction, custom_matcher
from personajudge.reconstruction.protocol import Matcher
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

log = logging.getLogger("personajudge")


def score(
    gold: PersonaSource | None,
    runs: Runs | PathArg,
    *,
    history: HistorySource | None = None,
    matcher: Matcher | MatchFunction | str | None = None,
    as_of: datetime | None = None,
    out: PathArg | None = None,
    allow_incomplete: bool = False,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> ScoreResult:
    """Score reconstructed personas.

    Args:
        gold: The true personas. With None, claims are judged by the history alone.
        runs: One source for each run, or a mapping from a system's name to its runs.
        history: The chats. With them, each claim is found true or false, and citations are checked.
        matcher: Your own `Matcher`, or a plain or async function of a gold and a predicted `Claim`
            that returns "same", "partial", "conflict" or "unrelated", or `module:name` of either.
            The engine of `model` then only reads the history.
        as_of: Claims whose `valid_to` is no later than this are superseded. Default: now.
        out: A JSONL file for the matcher's decisions, as verdicts that `audit` can read.
        allow_incomplete: Score runs that `reconstruct` did not finish, and sign them as such.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `cache_dir` and the other engine options.
    """
    settings = engine_settings(**engine)
    custom = None if matcher is None else custom_matcher(matcher, settings.concurrency)
    inputs = read_inputs(gold, runs, history, allow_incomplete=allow_incomplete)
    if gold is None and history is None and out is not None:
        raise InputError(
            "with neither gold nor a history, no claim gets an outcome to write",
            fix="add --gold or --history, or leave out --out",
        )
    for warning in inputs.warnings():
        log.warning("%s", warning)
    sources = (gold, history, *(run.path for run in inputs.runs))
    refuse_input_folder(out and Path(out).resolve().parent, *sources)
    output = output_file(out, DECISIONS, *sources, force=force)
    result = run_sync(_score(inputs, custom, as_of and naive_utc(as_of), settings))
    output.judged_nothing = result.judged_nothing
    output.write_rows(as_verdicts(result))
    if result.failed:
        log.warning("%d judgment(s) failed. The first: %s", result.failed, result.first_failure)
    return result


async def _score(
    inputs: Inputs, custom: CustomMatcher | None, as_of: datetime | None, settings: EngineSettings
) -> ScoreResult:
    with_history, names = inputs.histories is not None, inputs.people
    with open_cache(settings) as cache:
        async with (
            aclosing(Engines(settings, cache)) as engines,
            open_matcher(custom, engines, with_history=with_history) as (matcher, slots),
        ):
            scorer = Scorer(matcher, as_of or utc_now())

            async def scored(name: str | None) -> _PersonScores:
                async with slots:
                    return await _score_person(scorer, inputs, name, settings.concurrency)

            found = await _for_each("Scoring", scored, names, len(names))
            # Only now, since an LLM describes what it has learnt of its server.
            signature = {
                "task": "score",
                **matcher.describe(),
                "as_of": as_of.isoformat() if as_of else None,
                "with_history": with_history,
                "with_gold": inputs.gold is not None,
                **({"incomplete_runs": True} if any(run.unfinished for run in inputs.runs) else {}),
            }
            people = dict(zip(names, found, strict=True))
            return _pooled_result(scorer, inputs, people, engines.usage, sign(signature))


class _PersonScores(NamedTuple):
    """`runs` and `shared` follow the runs and their pairs, and `recurring` is by system."""

    runs: list[tuple[list[ScoredClaim], list[ScoredGold]]]
    shared: list[Shared]
    recurring: dict[str | None, Recurring]


async def _score_person(
    scorer: Scorer, inputs: Inputs, name: str | None, concurrency: int
) -> _PersonScores:
    """People are independent, so one is the unit of work. Only now is their history loaded."""
    history = None if inputs.histories is None else inputs.histories[name]
    runs = [run.claims.get(name, ()) for run in inputs.runs]
    score_run = partial(scorer.score, name, (inputs.gold or {}).get(name, ()), history=history)
    to_score = runs if inputs.gold or history is not None else []
    scored = await _for_each("Scoring", score_run, to_score, concurrency)
    true = [
        {at: one.id for at, one in enumerate(claims) if one.truth in TRUE and one.needs_truth}
        for claims, _ in scored
    ]
    facts = DisjointSet(one for own in true for one in own.values())

    async def compared(two: tuple[int, int]) -> Shared:
        """True claims that the runs' agreement pairs are one fact."""
        first, second = two
        shared, pairs = await overlap_of(scorer, name, runs[first], runs[second])
        for one, other in pairs if true else ():
            if one in true[first] and other in true[second]:
                facts.merge(true[first][one], true[second][other])
        return shared

    every_two = list(combinations(range(len(runs)), 2))
    shared = await _for_each("Comparing runs", compared, every_two, concurrency)
    if shared:
        fact_of = {one: least for fact in facts.subsets() for least in [min(fact)] for one in fact}
        for (claims, _), own in zip(scored, true, strict=True):
            for at, claim_id in own.items():
                claims[at] = claims[at].model_copy(update={"fact": fact_of[claim_id]})
    by_system = defaultdict(list)
    for run, given, (claims, _) in zip(inputs.runs, runs, scored, strict=False):
        by_system[run.system].append((given, claims))
    recurring = {
        system: await recurring_errors(scorer, name, own)
        for system, own in by_system.items()
        if len(own) > 1 and not any(one.outcome == "failed" for _, rows in own for one in rows)
    }
    return _PersonScores(scored, shared, recurring)


async def _for_each(
    description: str, work: Callable[[T], Awaitable[R]], jobs: Sequence[T], at_once: int
) -> list[R]:
    """A lone job leaves the progress bar to its own steps."""
    if len(jobs) < 2:
        return [await work(job) for job in jobs]
    return await map_counted(description, work, jobs, at_once)


def _pooled_result(
    scorer: Scorer,
    inputs: Inputs,
    people: Mapping[str | None, _PersonScores],
    usage: Usage,
    signature: Signature,
) -> ScoreResult:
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
    within = [pair for pair in pairs if pair.first.system == pair.second.system]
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
            system: mean_agreement([one for one in within if one.first.system == system])
            for system in filter(None, systems)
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
    scorer: Scorer, inputs: Inputs, people: Mapping[str | None, _PersonScores], pairing_failed: bool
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
