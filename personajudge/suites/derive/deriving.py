"""`derive`: test items from chat logs."""

import logging
import os
from collections.abc import Sequence
from contextlib import aclosing
from typing import Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.settings import (
    EMBEDDED,
    EngineOptions,
    engine_settings,
    refuse_scheduler,
)
from personajudge.core.outputs import output_file
from personajudge.core.readers import HistorySource, read_history
from personajudge.core.running import run_sync
from personajudge.core.signature import short_hash, sign
from personajudge.reconstruction.agents.people import chosen_histories
from personajudge.suites.derive.filling import Filler
from personajudge.suites.derive.results import DeriveResult
from personajudge.suites.derive.rows import DERIVED_ITEMS, as_row
from personajudge.suites.derive.rules import RULES_VERSION, belongs
from personajudge.suites.derive.sampling import draw
from personajudge.suites.derive.scene import room_for
from personajudge.suites.derive.stages import Stages
from personajudge.suites.derive.tally import tally
from personajudge.suites.realcompanion.screen import WINDOW

log = logging.getLogger("personajudge")


def derive(
    history: HistorySource,
    out: PathArg | None = None,
    *,
    proportional: int = 100,
    enriched: int = 25,
    abstention: int = 25,
    seed: int = 0,
    window: int = WINDOW,
    tries: int = 4,
    person: Sequence[str] | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> DeriveResult:
    """Sample real user messages, and have an LLM label what each needs from the past.

    Args:
        history: The chats.
        out: A JSONL file for the items. It is written whole or not at all.
        proportional: How many messages to draw at random, from all people together.
        enriched: How many more items that need memory to look for.
        abstention: How many controls, which need nothing earlier, to look for.
        seed: Decides the draw.
        window: How many messages before a probe, in its session, are on screen and not memory.
        tries: The most messages examined for each enriched or abstention item wanted.
        person: Only these people.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, which must be an LLM, and the other engine options.
    """
    refuse_scheduler(engine, "deriving")
    settings = engine_settings(**engine)
    if settings.model == EMBEDDED:
        raise InputError(
            "derive needs an LLM: the embedded engine cannot read references or write replies",
            fix="add --model PROVIDER/NAME, and --base-url URL for a local server",
        )
    wanted = {"proportional": proportional, "enriched": enriched, "abstention": abstention}
    _check_sizes(wanted, window, tries)
    file = file_of(history)
    people = [person] if isinstance(person, str) else person or ()
    chats = chosen_histories(read_history(history, people=people), people, file)
    drawn = draw(chats, proportional, seed, window)
    if not drawn.frame:
        raise InputError(
            "there is no user message to sample", file=file, field="role", fix="export both sides"
        )
    output = output_file(out, DERIVED_ITEMS, history, force=force)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)

        async def work() -> DeriveResult:
            async with aclosing(LanguageModel(settings, cache)) as model:
                room = room_for(model.context_window(), settings.max_tokens, window)
                stages = Stages(model, settings.concurrency)
                filler = Filler(chats, stages, models, room, settings.concurrency)
                examined = await filler.fill(drawn, wanted, tries)
            sampling = {**wanted, "seed": seed, "window": window, "tries": tries}
            reading = {"room": room, "rules": RULES_VERSION}
            search = {"retrieval": short_hash(models.describe())}
            signature = sign(
                {"task": "derive", **stages.describe(), **sampling, **reading, **search}
            )
            kept = [one for one in examined if belongs(one.stratum, one.trace)]
            kept.sort(key=lambda one: (one.candidate.person, one.candidate.position))
            return tally(
                examined,
                [as_row(one, chats[one.candidate.person], signature) for one in kept],
                wanted,
                out=None if out is None else os.fspath(out),
                people=len(chats),
                user_messages=drawn.frame,
                usage=model.usage,
                signature=signature,
            )

        result = run_sync(work())
    output.judged_nothing = result.judged_nothing
    output.write_rows(result.rows)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def _check_sizes(wanted: dict[str, int], window: int, tries: int) -> None:
    for name, value in {**wanted, "window": window, "tries": tries}.items():
        least = 1 if name == "tries" else 0
        if value < least:
            raise InputError(f"--{name} cannot be {value}", fix=f"give {least} or more")
    if not any(wanted.values()):
        raise InputError("every stratum has size 0", fix="raise --proportional")
