"""`simulate`: lives are made one at a time, and written to a folder of files."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, aclosing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TextIO, Unpack

from pydantic import Field, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, json_line
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings, engine_settings, refuse_scheduler
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import Kind, Output, document_of, json_text, output_folder
from personajudge.core.progress import progress
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result, Table
from personajudge.core.running import map_bounded, run_sync
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.simulate.dialogue import tokens_in, with_filler
from personajudge.simulate.exports import (
    habit_lifelines,
    habit_probes_and_keys,
    halumem_user,
    history_rows,
    make_items,
)
from personajudge.simulate.questions import make_habit_probes, make_questions
from personajudge.simulate.rewording import PROMPTS, KeptSession, reword
from personajudge.simulate.templates import FILES, data
from personajudge.simulate.truth import TRUTH_FILE, Story, make_story, random_stream

log = logging.getLogger("personajudge")

_RATE_TOLERANCE = 0.01

SUMMARY = "simulation.json"
TABLES = {
    "history": "history.jsonl",
    "items": "items.jsonl",
    "truth": TRUTH_FILE,
    "halumem": "halumem.jsonl",
    "lifelines": "habitbench/public/lifelines.jsonl",
    "probes": "habitbench/public/probes.jsonl",
    "key": "habitbench/private/probe_key.jsonl",
}
_DIGITS = 16
_PERSON = re.compile(r"p\d{3,}")
_OUR_SUMMARY = document_of("a simulation", lambda found: found["signature"]["job"] == "simulate")


class SimulateResult(Result):
    """`trap_rate` is traps for each user message, filler aside. `tokens` is an estimate."""

    kind: Literal["simulate"] = "simulate"
    format_version: int = FORMAT_VERSION
    out: str
    people: int
    sessions: int
    messages: int
    tokens: int
    facts: int
    items: dict[str, int]
    habit_probes: int
    traps: dict[str, int]
    trap_rate: float
    reworded: int
    kept: tuple[KeptSession, ...]
    usage: Usage
    signature: Signature

    def _tables(self) -> dict[str, Table]:
        counts = (
            {"of": name, "kind": kind, "count": count}
            for name, tally in (("items", self.items), ("traps", self.traps))
            for kind, count in tally.items()
        )
        return {"counts": Table(None, counts), "kept": Table(KeptSession, self.kept)}


class _Parameters(Record):
    people: int = Field(ge=1, description="a whole number, 1 or more")
    seed: int = Field(description="a whole number")
    days: int = Field(ge=30, le=1095, description="a whole number from 30 to 1095")
    trap_rate: float = Field(ge=0, le=0.12, description="a fraction from 0 to 0.12, such as 0.065")
    tokens: int = Field(ge=0, le=2_000_000, description="a whole number from 0 to 2000000")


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
    given = {"people": people, "seed": seed, "days": days, "trap_rate": trap_rate, "tokens": tokens}
    try:
        options = _Parameters.model_validate(given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        problem = f"--{name.replace('_', '-')} cannot be {given[name]!r}"
        raise InputError(
            problem, fix=f"give {_Parameters.model_fields[name].description}"
        ) from None
    refuse_scheduler(engine, "simulating")
    settings = engine_settings(**engine)
    with _open_folder(out, force=force) as folder:
        result = run_sync(_simulate(str(out), folder, options, settings))
        # The path and the bill differ between runs that are otherwise the same.
        folder.summary = result.model_dump(mode="json", exclude={"out", "usage"})
    if result.trap_rate < options.trap_rate - _RATE_TOLERANCE:
        log.warning("The lives have room for a trap rate of only %.3f.", result.trap_rate)
    if result.kept:
        log.warning("%d session(s) keep their template wording.", len(result.kept))
    return result


@dataclass
class _Tally:
    """Running totals for the result, so that no life is kept once it is written."""

    sizes: Counter[str] = field(default_factory=Counter)
    items: Counter[str] = field(default_factory=Counter)
    traps: Counter[str] = field(default_factory=Counter)
    kept: list[KeptSession] = field(default_factory=list)


async def _simulate(
    out: str, folder: "_Folder", options: _Parameters, settings: EngineSettings
) -> SimulateResult:
    tally, model = _Tally(), None
    async with AsyncExitStack() as stack:
        if settings.is_llm:
            # Imported late: templates need neither the cache nor the embedded models' libraries.
            from personajudge.core.models.engine import open_cache

            cache = stack.enter_context(open_cache(settings))
            model = await stack.enter_async_context(aclosing(LanguageModel(settings, cache)))
        advance = stack.enter_context(progress("Simulating", options.people))
        for number in range(1, options.people + 1):
            story = make_story(f"p{number:03}", options.seed, options.days, options.trap_rate)
            if model:
                rewrite = partial(reword, model, story)
                outcomes = await map_bounded(rewrite, story.sessions, settings.concurrency)
                tally.kept += filter(None, outcomes)
                tally.sizes["reworded"] += outcomes.count(None)
            _write_life(story, options, folder, tally)
            advance(1)
        engine: Signature = {"model": "templates"}
        if model:
            engine = {**model.describe(), "prompts": short_hash(PROMPTS)}
    templates = short_hash([data(name) for name in FILES])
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
        signature=sign({"job": "simulate", **engine, **dict(options), "templates": templates}),
    )


def _write_life(story: Story, options: _Parameters, folder: "_Folder", tally: _Tally) -> None:
    person = story.life.person
    rng = partial(random_stream, options.seed, person)
    sessions = with_filler(story.life, story.sessions, options.tokens, rng("filler"))
    questions = make_questions(story, rng("questions"))
    probes = list(make_habit_probes(story, rng("habit probes")))
    items = make_items(story, questions, probes, rng("items"))
    version = {"format_version": FORMAT_VERSION}
    claims = [one.model_dump(mode="json", exclude_defaults=True) for one in story.gold()]
    folder.gold[person] = {**version, "person": person, "claims": claims}
    folder.add("history", history_rows(person, sessions))
    folder.add("items", (version | one.model_dump(mode="json", exclude_none=True) for one in items))
    folder.add("truth", [story.truth().model_dump(mode="json")])
    folder.add("halumem", [halumem_user(story, sessions, questions)])
    folder.add("lifelines", habit_lifelines(story, sessions))
    for public, key in habit_probes_and_keys(story, sessions, probes):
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


@dataclass
class _Folder:
    """The open tables, and what is written once they are complete."""

    streams: Mapping[str, TextIO]
    gold: dict[str, object] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    hashes: dict[str, Any] = field(
        default_factory=lambda: {table: hashlib.sha256() for table in TABLES}
    )

    def add(self, table: str, rows: Iterable[object]) -> None:
        for line in map(json_line, rows):
            self.streams[table].write(line)
            self.hashes[table].update(_as_written(line))


@contextmanager
def _open_folder(out: PathArg, *, force: bool) -> Iterator[_Folder]:
    """The files appear together when the block ends, or not at all.

    An earlier simulation is replaced as long as its files have the checksums that it noted.
    """
    path, noted = Path(out), set()
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        noted = set(json.loads((path / SUMMARY).read_bytes())["checksums"])
    unedited = Kind("a file of a simulation", lambda file: _checksum(file.read_bytes()) in noted)
    earlier_gold = [
        f"gold/{one.name}" for one in path.glob("gold/p*.json") if _PERSON.fullmatch(one.stem)
    ]
    names = [*TABLES.values(), "gold/p001.json", *earlier_gold]
    files = output_folder(
        out, {SUMMARY: _OUR_SUMMARY} | dict.fromkeys(names, unedited), force=force
    )
    with ExitStack() as stack:
        folder = _Folder(
            {table: stack.enter_context(files[name].open()) for table, name in TABLES.items()}
        )
        yield folder
        for one in files.values():
            one.check()
        gold = {f"gold/{person}.json": json_text(one) for person, one in folder.gold.items()}
        checksums = [one.hexdigest()[:_DIGITS] for one in folder.hashes.values()]
        checksums += [_checksum(_as_written(text)) for text in gold.values()]
        # If the run is killed from here on, the next knows both the old files and the new.
        files[SUMMARY].write_json(folder.summary | {"checksums": [*checksums, *noted]})
        for name, text in gold.items():
            Output(path / name, unedited, force).write(text)
        for name in set(earlier_gold) - gold.keys():
            (path / name).unlink()
    files[SUMMARY].write_json(folder.summary | {"checksums": checksums})


def _as_written(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]
