"""`score`: reconstructions against gold, against the history, and against each other."""

import logging
from contextlib import aclosing
from datetime import datetime
from pathlib import Path
from typing import Unpack

from personajudge.cache import Cache
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.settings import EngineSettings, engine_settings
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import DECISIONS, output_file, refuse_input_folder
from personajudge.core.readers import HistorySource, PersonaSource
from personajudge.core.records import naive_utc, utc_now
from personajudge.core.running import run_sync
from personajudge.core.signature import sign
from personajudge.reconstruction.evaluation import pooled_result, score_people
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.inputs import Inputs, Runs, read_inputs
from personajudge.reconstruction.matchers import open_matcher
from personajudge.reconstruction.matchers.custom import CustomMatcher, MatchFunction, custom_matcher
from personajudge.reconstruction.protocol import Matcher
from personajudge.reconstruction.results import ScoreResult
from personajudge.reconstruction.scorer import Scorer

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
    with open_cache(settings) as cache:
        result = run_sync(_score(inputs, custom, as_of and naive_utc(as_of), settings, cache))
    output.judged_nothing = result.judged_nothing
    output.write_rows(as_verdicts(result))
    if result.failed:
        log.warning("%d judgment(s) failed. The first: %s", result.failed, result.first_failure)
    return result


async def _score(
    inputs: Inputs,
    custom: CustomMatcher | None,
    as_of: datetime | None,
    settings: EngineSettings,
    cache: Cache,
) -> ScoreResult:
    with_history = inputs.histories is not None
    async with (
        aclosing(Engines(settings, cache)) as engines,
        open_matcher(custom, engines, with_history=with_history) as (matcher, slots),
    ):
        scorer = Scorer(matcher, as_of or utc_now())
        people = await score_people(scorer, inputs, slots, settings.concurrency)
        # Only now, since an LLM describes what it has learnt of its server.
        signature = {
            "task": "score",
            **matcher.describe(),
            "as_of": as_of.isoformat() if as_of else None,
            "with_history": with_history,
            "with_gold": inputs.gold is not None,
            **({"incomplete_runs": True} if any(run.unfinished for run in inputs.runs) else {}),
        }
        return pooled_result(scorer, inputs, people, engines.usage, sign(signature))
