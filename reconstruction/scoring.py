"""`score`: reconstructions against gold, against the history, and against each other."""

import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Unpack

from personajudge.cache import Cache
from personajudge.core.cluster import open_cluster
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.settings import (
    EMBEDDED,
    EngineOptions,
    EngineSettings,
    engine_settings,
)
from personajudge.core.output_kinds import DECISIONS
from personajudge.core.outputs import output_file, refuse_input_folder
from personajudge.core.readers import Histories, HistorySource, PersonaSource, read_histories
from personajudge.core.records import naive_utc, utc_now
from personajudge.core.running import run_sync
from personajudge.core.signature import sign
from personajudge.reconstruction.embedded.judge import EmbeddedClaimJudge
from personajudge.reconstruction.embedded.remembering import Remembering
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.inputs import (
    Claims,
    Run,
    Runs,
    histories_of,
    line_up,
    listed,
    read_claims,
    read_runs,
)
from personajudge.reconstruction.llm.judge import LLMClaimJudge
from personajudge.reconstruction.matcher import Matcher
from personajudge.reconstruction.pacing import for_each
from personajudge.reconstruction.person import Person, PersonScores, score_person
from personajudge.reconstruction.pooling import Pooled
from personajudge.reconstruction.results import ScoreResult

log = logging.getLogger("personajudge")


def score(
    gold: PersonaSource | None,
    runs: Runs | PathArg,
    *,
    history: HistorySource | None = None,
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
        as_of: Claims whose `valid_to` is no later than this are superseded. Default: now.
        out: A JSONL file for the matcher's decisions, as verdicts that `audit` can read.
        allow_incomplete: Score runs that `reconstruct` did not finish, and sign them as such.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `cache_dir` and the other engine options.
    """
    settings = engine_settings(**engine)
    truth = None if gold is None else read_claims(gold)
    found = read_runs(runs)
    if not allow_incomplete and (run := next((one for one in found if one.unfinished), None)):
        raise InputError(
            f"the reconstruction of {listed(run.unfinished)} is incomplete, and would be scored "
            "as if it had finished",
            file=run.path or run.name,
            fix="run the same `reconstruct` command again to finish it, or add --allow-incomplete",
        )
    if truth is None and history is None and len(found) < 2:
        raise InputError(
            "there is nothing to compare with", fix="give gold, the history, or two or more runs"
        )
    if truth is None and history is None and out is not None:
        raise InputError(
            "with neither gold nor a history, no claim gets an outcome to write",
            fix="add --gold or --history, or leave out --out",
        )
    if truth is not None and not any(truth.values()):
        raise InputError(
            "gold holds no claim", file=file_of(gold), fix="add the person's true claims"
        )
    if truth is not None and list(truth) == [None]:
        truth = _named_after(truth, found)
    known = truth or next((run.claims for run in found if run.claims), {})
    found = [line_up(run, known, "gold" if truth else "the first run") for run in found]
    people = _people(truth, found)
    histories = None
    if history is not None:
        histories = histories_of(people, read_histories(history, people=people), file_of(history))
    warnings = tuple(_warnings(truth, found))
    for warning in warnings:
        log.warning("%s", warning)
    inputs = (gold, history, *(run.path for run in found))
    refuse_input_folder(out and Path(out).resolve().parent, *inputs)
    output = output_file(out, DECISIONS, *inputs, force=force)
    with open_cache(settings) as cache:
        result = run_sync(_score(truth, found, histories, as_of, settings, cache, warnings))
    output.judged_nothing = result.judged_nothing
    output.write_rows(as_verdicts(result))
    if result.failed:
        log.warning("%d judgment(s) failed. The first: %s", result.failed, result.first_failure)
    return result


def _matcher(now: datetime, engines: Engines) -> Matcher:
    settings = engines.settings
    if settings.model == EMBEDDED:
        return Matcher(Remembering(EmbeddedClaimJudge(engines.embedded), engines.cache), now)
    judge = LLMClaimJudge(engines.llm(settings.model), engines.embedded, settings)
    return Matcher(judge, now, settings.concurrency)


def _on_a_worker(now: datetime, engines: Engines) -> Callable[[Person], Awaitable[PersonScores]]:
    return partial(score_person, _matcher(now, engines))


async def _score(
    gold: Claims | None,
    runs: Sequence[Run],
    histories: Histories | None,
    as_of: datetime | None,
    settings: EngineSettings,
    cache: Cache,
    warnings: tuple[str, ...],
) -> ScoreResult:
    now = naive_utc(as_of) if as_of else utc_now()
    names = _people(gold, runs)
    person = partial(_person, gold, runs, histories)
    async with aclosing(Engines(settings, cache, EmbeddedModels(settings, cache))) as engines:
        matcher = _matcher(now, engines)
        if settings.scheduler is None:
            found = await for_each(
                "Scoring", lambda name: score_person(matcher, person(name)), names, matcher.workers
            )
            usage = engines.usage
        else:
            opener = partial(_on_a_worker, now)
            at_once = min(matcher.workers, len(names))
            async with open_cluster(settings, cache, opener, at_once) as cluster:
                found = await for_each(
                    "Scoring",
                    lambda name: cluster.make_and_do(partial(person, name)),
                    names,
                    len(names),
                )
            # A new matcher reads from the cache what the workers learnt of the server.
            matcher, usage = _matcher(now, engines), cluster.usage
        settings_that_count = {
            "task": "score",
            **matcher.judge.describe(),
            "as_of": now.isoformat() if as_of else None,
            "with_history": histories is not None,
            "with_gold": gold is not None,
            **({"incomplete_runs": True} if any(run.unfinished for run in runs) else {}),
        }
        pooled = Pooled(gold, runs, dict(zip(names, found, strict=True)))
        return pooled.result(now, histories is not None, warnings, usage, sign(settings_that_count))


def _people(gold: Claims | None, runs: Sequence[Run]) -> list[str | None]:
    return list(dict.fromkeys(chain(gold or (), *(run.claims for run in runs))))


def _person(
    gold: Claims | None, runs: Sequence[Run], histories: Histories | None, name: str | None
) -> Person:
    """Made only when their turn comes, so that few histories are in memory at once."""
    return Person(
        name,
        gold.get(name, ()) if gold else None,
        [run.claims.get(name, ()) for run in runs],
        [run.system for run in runs],
        None if histories is None else histories[name],
    )


def _named_after(gold: Claims, runs: Sequence[Run]) -> Claims:
    """Gold that names nobody takes the name of the one person whom the runs name."""
    named = {person for run in runs for person in run.claims if person}
    return {named.pop(): gold[None]} if len(named) == 1 else gold


def _warnings(gold: Claims | None, runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        if run.unfinished:
            yield f"{run.name} is incomplete for {listed(run.unfinished)}: so are its figures."
    for run in runs if gold else ():
        if absent := [person for person in gold or () if person not in run.claims]:
            yield f"{run.name} lacks {listed(absent)}: those gold claims count as missed."
        if unknown := [person for person in run.claims if person not in (gold or ())]:
            yield f"Gold lacks {listed(unknown)} of {run.name}: those claims count as extra."
