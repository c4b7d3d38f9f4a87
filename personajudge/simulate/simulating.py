"""`simulate`: lives, their chats, and every file that is made from them."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Self, Unpack

from pydantic import Field, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import (
    EMBEDDED,
    EngineOptions,
    EngineSettings,
    engine_settings,
    refuse_scheduler,
)
from personajudge.core.progress import progress
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.running import map_bounded, run_sync
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.simulate import rewording, wording
from personajudge.simulate.chronicle import Chronicle, make_chronicle, stream
from personajudge.simulate.dialogue import Session
from personajudge.simulate.filler import padded, tokens_in
from personajudge.simulate.folder import Folder, open_folder
from personajudge.simulate.habit_probes import make_habit_probes
from personajudge.simulate.habitbench_layout import lifelines, probes_and_keys
from personajudge.simulate.halumem_layout import halumem_user
from personajudge.simulate.items import make_items
from personajudge.simulate.questions import make_questions
from personajudge.simulate.results import KeptSession, SimulateResult

log = logging.getLogger("personajudge")

_RATE_TOLERANCE = 0.01
_ALLOWED = {
    "people": "a whole number, 1 or more",
    "seed": "a whole number",
    "days": "a whole number from 30 to 1095",
    "trap_rate": "a fraction from 0 to 0.12, such as 0.065",
    "tokens": "a whole number from 0 to 2000000",
}


class _Options(Record):
    people: int = Field(ge=1)
    seed: int
    days: int = Field(ge=30, le=1095)
    trap_rate: float = Field(ge=0, le=0.12)
    tokens: int = Field(ge=0, le=2_000_000)

    @classmethod
    def checked(cls, **given: float) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise InputError(
                f"--{name.replace('_', '-')} cannot be {given[name]!r}",
                fix=f"give {_ALLOWED[name]}",
            ) from None


@dataclass
class _Tally:
    sizes: Counter[str] = field(default_factory=Counter)
    items: Counter[str] = field(default_factory=Counter)
    traps: Counter[str] = field(default_factory=Counter)
    kept: list[KeptSession] = field(default_factory=list)


def simulate(
    out: PathArg,
    *,
    people: int = 10,
    seed: int = 0,
    days: int = 180,
    trap_rate: float = 0.065,
    tokens: int = 0,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> SimulateResult:
    """Write synthetic lives, whose truth is known, to a folder.

    Args:
        out: Gets `history.jsonl`, `gold/`, `items.jsonl`, `truth.jsonl` and the suites' layouts.
        people: How many lives. No life depends on this number.
        seed: The same seed and settings give the same bytes.
        days: From the first chat to the last.
        trap_rate: Traps for each user message, filler aside.
        tokens: Pad each history with filler up to this size. The truth stays the same.
        force: Replace a file that is no earlier output of this kind.
        **engine: With `model`, an LLM rewords the chats. Without, no model is used.
    """
    options = _Options.checked(
        people=people, seed=seed, days=days, trap_rate=trap_rate, tokens=tokens
    )
    refuse_scheduler(engine, "simulating")
    settings = engine_settings(**engine)
    with open_folder(out, force=force) as folder:
        result = run_sync(_simulate(str(out), folder, options, settings))
        # The path and the bill differ between runs that are otherwise the same.
        folder.summary = result.model_dump(mode="json", exclude={"out", "usage"})
    if result.trap_rate < options.trap_rate - _RATE_TOLERANCE:
        log.warning("The lives have room for a trap rate of only %.3f.", result.trap_rate)
    if result.kept:
        log.warning("%d session(s) keep their template wording.", len(result.kept))
    return result


async def _simulate(
    out: str, folder: Folder, options: _Options, settings: EngineSettings
) -> SimulateResult:
    tally = _Tally()
    async with AsyncExitStack() as stack:
        model = await _language_model(settings, stack)
        with progress("Simulating", options.people) as advance:
            for number in range(1, options.people + 1):
                story = make_chronicle(
                    f"p{number:03}", options.seed, options.days, options.trap_rate
                )
                if model:
                    reword = partial(rewording.reword, model, story)
                    outcomes = await map_bounded(reword, story.sessions, settings.concurrency)
                    tally.kept += filter(None, outcomes)
                    tally.sizes["reworded"] += outcomes.count(None)
                _write_life(story, options, folder, tally)
                advance(1)
        return SimulateResult(
            out=out,
            people=options.people,
            sessions=tally.sizes["sessions"],
            messages=tally.sizes["messages"],
            tokens=tally.sizes["tokens"],
            facts=tally.sizes["facts"],
            items=dict(sorted(tally.items.items())),
            habit_probes=tally.sizes["habit_probes"],
            traps=dict(sorted(tally.traps.items())),
            trap_rate=tally.traps.total() / tally.sizes["user_messages"],
            reworded=tally.sizes["reworded"],
            kept=tuple(tally.kept),
            usage=model.usage if model else Usage(),
            signature=_signature(options, model),
        )


async def _language_model(settings: EngineSettings, stack: AsyncExitStack) -> LanguageModel | None:
    if settings.model == EMBEDDED:
        return None
    # Imported late: templates need neither the cache nor the embedded models' libraries.
    from personajudge.core.models.engine import open_cache

    cache = stack.enter_context(open_cache(settings))
    return await stack.enter_async_context(aclosing(LanguageModel(settings, cache)))


def _write_life(story: Chronicle, options: _Options, folder: Folder, tally: _Tally) -> None:
    person = story.life.person
    rng = partial(stream, options.seed, person)
    sessions = padded(story.life, story.sessions, options.tokens, rng("filler"))
    quizzes = make_questions(story, rng("questions"))
    probes = list(make_habit_probes(story, rng("habit probes")))
    items = make_items(story, quizzes, probes, rng("items"))
    version = {"format_version": FORMAT_VERSION}
    claims = [one.model_dump(mode="json", exclude_defaults=True) for one in story.gold()]
    folder.gold[person] = {**version, "person": person, "claims": claims}
    folder.add("history", _history(person, sessions))
    folder.add("items", (version | one.model_dump(mode="json", exclude_none=True) for one in items))
    folder.add("truth", [story.truth().model_dump(mode="json")])
    folder.add("halumem", [halumem_user(story, sessions, quizzes)])
    folder.add("lifelines", lifelines(story, sessions))
    for public, key in probes_and_keys(story, sessions, probes):
        folder.add("probes", [public])
        folder.add("key", [key])
    tally.traps.update(one.kind for one in story.plot.traps)
    tally.items.update(f"{one.tags['track']}/{one.tags['stratum']}" for one in items)
    tally.sizes.update(
        sessions=len(sessions),
        messages=sum(len(one.turns) for one in sessions),
        tokens=sum(tokens_in(one.turns) for one in sessions),
        user_messages=story.plot.user_messages,
        facts=len(story.life.facts),
        habit_probes=len(probes),
    )


def _history(person: str, sessions: Sequence[Session]) -> Iterator[dict[str, object]]:
    for session in sessions:
        for turn in session.turns:
            yield {
                "format_version": FORMAT_VERSION,
                "id": turn.id,
                "person": person,
                "session": session.id,
                "time": turn.time.isoformat(),
                "role": turn.role,
                "text": turn.text,
            }


def _signature(options: _Options, model: LanguageModel | None) -> Signature:
    engine: Signature = {"model": "templates"}
    if model:
        engine = {**model.describe(), "prompts": short_hash(rewording.PROMPTS)}
    templates = short_hash([wording.data(name) for name in wording.FILES])
    return sign({"job": "simulate", **engine, **options.model_dump(), "templates": templates})
