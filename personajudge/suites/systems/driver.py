"""Building a system from its name, and calling it: sync or async, timed, its returns checked."""

import asyncio
import inspect
import os
import re
from collections import Counter
from collections.abc import AsyncIterable, Awaitable, Collection, Iterable, Iterator, Mapping
from time import perf_counter

from pydantic import ValidationError

from personajudge.core import plugins
from personajudge.core.errors import InputError, PersonaJudgeError, SetupError
from personajudge.core.masking import masked, masked_reason, secrets_in
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.readers.documents import load_document
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import as_id
from personajudge.core.records import Record
from personajudge.core.running import stop_if_cancelled, users_loop
from personajudge.suites.options import SystemConfig
from personajudge.suites.systems.baselines import (
    BASELINES,
    Baseline,
    OracleEvidence,
    OracleState,
    baseline_name,
    make_baseline,
)
from personajudge.suites.systems.mem0_adapter import Mem0
from personajudge.suites.systems.protocol import Memory, Query, Session
from personajudge.suites.systems.schedule import Probe

# A baseline's name, `module:object`, or the object itself.
SystemSource = str | object

_ARGUMENTS = {
    "reset": ("person",),
    "ingest": ("session",),
    "memories": (),
    "search": ("query", "k"),
    "answer": ("query",),
}
_TOKENS = ("prompt_tokens", "completion_tokens")


class SystemFault(Exception):
    """The system raised an error, or returned something that the protocol does not allow."""


class Effort(Record):
    """One phase's work. `text_tokens` is an upper estimate of the text ingested, or found.

    `prompt_tokens` and `completion_tokens` are the system's own count; None if it keeps none.
    """

    calls: int = 0
    seconds: float = 0.0
    text_tokens: int = 0
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


def load_system(
    source: SystemSource, models: EmbeddedModels, config: SystemConfig = None
) -> "Driver":
    """A class or function is called, with `config` as its keywords."""
    if not isinstance(source, str):
        return _built(plugins.name_of(source), source, config)
    if source == "mem0":
        return _built(source, Mem0, config)
    if ":" in source:
        return _built(source, plugins.load(source), config)
    if (name := baseline_name(source)) is None:
        raise InputError(
            f"{shown(source)} is not a system",
            fix=f"write module:object, mem0, recency-N, or one of {', '.join(BASELINES)}",
        )
    if config is not None:
        raise InputError(f"{name} takes no configuration", fix="leave out --system-config")
    return Driver(name, make_baseline(name, models))


def _built(name: str, found: object, config: SystemConfig) -> "Driver":
    is_factory = inspect.isclass(found) or not hasattr(found, "ingest")
    if not (is_factory and callable(found)):
        if config is not None:
            raise InputError(
                f"{name} is built already, so it takes no configuration",
                fix="name a class or a function",
            )
        return Driver(name, found)
    keywords = _keywords(config)
    variables = re.findall(r"'api_key_env': '(\w+)'", repr(keywords))
    secrets = secrets_in(repr(keywords)) | {os.environ.get(name, "") for name in variables}
    try:
        return Driver(name, found(**keywords), secrets)
    except PersonaJudgeError:
        raise
    except (Exception, SystemExit) as error:
        raise SetupError(
            masked(f"{name} did not start ({type(error).__name__}: {error})", secrets),
            fix="it is called with the keys of --system-config as keywords, or with none",
        ) from None


def _keywords(config: SystemConfig) -> Mapping[str, object]:
    if config is None or isinstance(config, Mapping):
        return config or {}
    document = load_document(config)
    if not isinstance(document, dict):
        raise InputError("expected an object", file=config, fix="write a key for each setting")
    return document


class Driver:
    """A system behind plain calls, which raise SystemFault. `last_seconds` times the latest.

    What it returns or raises is without the environment's secrets, and without `secrets`.
    """

    def __init__(self, name: str, system: object, secrets: Collection[str] = ()) -> None:
        self.name = name
        self.last_seconds = 0.0
        self.is_uncut = isinstance(system, Baseline) and system.is_uncut
        self._system = system
        self._secrets = secrets
        self._counts: dict[str, Counter[str]] = {"ingest": Counter(), "query": Counter()}
        self._seconds = {"ingest": 0.0, "query": 0.0}

    def has(self, method: str) -> bool:
        return callable(getattr(self._system, method, None))

    def require(self, *methods: str) -> None:
        for method in methods:
            arguments = _ARGUMENTS[method]
            fix = f"give it a method {method}({', '.join(('self', *arguments))})"
            if not self.has(method):
                raise InputError(f"{self.name} has no {method}(), which this run needs", fix=fix)
            if not plugins.takes(getattr(self._system, method), len(arguments)):
                problem = f"cannot call {method}() of {self.name} with {len(arguments)} argument(s)"
                raise InputError(problem, fix=fix)

    def reset(self, person: str) -> None:
        self._call("reset", person)

    def ingest(self, session: Session) -> None:
        self._metered("ingest", "ingest", session)
        self._count_text("ingest", (turn.text for turn in session.messages))

    def memories(self) -> list[Memory]:
        return self._memories("memories", self._call("memories"))

    def search(self, query: str, k: int) -> list[Memory]:
        found = self._memories("search", self._metered("query", "search", query, k))
        found = found if self.is_uncut else found[:k]
        self._count_text("query", (one.text for one in found))
        return found

    def retrieve(self, probe: Probe, k: int) -> list[Memory]:
        """A search for the probe. Only the two oracles, and no subclass, are shown its gold."""
        if type(self._system) not in (OracleEvidence, OracleState):
            return self.search(probe.text, k)
        found = self._memories("reveal", self._metered("query", "reveal", probe))
        self._count_text("query", (one.text for one in found))
        return found

    def answer(self, query: Query) -> str:
        reply = self._metered("query", "answer", query)
        if not isinstance(reply, str):
            raise self._fault(f"answer() returned {shown(reply)}, not text")
        return masked(reply, self._secrets, is_data=True)

    def effort(self, phase: str) -> Effort:
        return Effort(seconds=self._seconds[phase], **self._counts[phase])

    def close(self) -> None:
        if self.has("close"):
            self._call("close")

    def _count_text(self, phase: str, texts: Iterable[str]) -> None:
        self._counts[phase]["text_tokens"] += sum(map(estimate_tokens, texts))

    def _metered(self, phase: str, method: str, *arguments: object) -> object:
        stop_if_cancelled()
        before = self._spent()
        started = perf_counter()
        try:
            return self._call(method, *arguments)
        finally:
            self.last_seconds = perf_counter() - started
            self._seconds[phase] += self.last_seconds
            self._counts[phase]["calls"] += 1
            for name, total in self._spent().items():
                self._counts[phase][name] += total - before.get(name, 0)

    def _spent(self) -> dict[str, int]:
        usage = self._call("usage") if self.has("usage") else {}
        if not isinstance(usage, Mapping):
            raise self._fault(f"usage() returned {shown(usage)}, not a mapping")
        return {name: usage[name] for name in _TOKENS if isinstance(usage.get(name), int)}

    def _call(self, method: str, *arguments: object) -> object:
        try:
            value = getattr(self._system, method)(*arguments)
            if inspect.isawaitable(value) or inspect.isasyncgen(value):
                value = _wait_for(value)
            return list(value) if isinstance(value, Iterator) else value
        except PersonaJudgeError:
            raise
        except (Exception, SystemExit) as error:
            raise self._fault(f"{method}() raised {type(error).__name__}: {error}") from None

    def _fault(self, reason: str) -> SystemFault:
        return SystemFault(masked_reason(reason, self._secrets))

    def _memories(self, method: str, returned: object) -> list[Memory]:
        is_one_thing = isinstance(returned, str | bytes | Mapping | Memory)
        if is_one_thing or not isinstance(returned, Iterable):
            raise self._fault(f"{method}() returned {shown(returned)}, not a list of memories")
        found = [self._memory(method, one) for one in returned]
        if isinstance(self._system, Baseline):
            return found
        said = masked([(one.text, one.sources) for one in found], self._secrets, is_data=True)
        return [
            one.model_copy(update={"text": text, "sources": sources})
            for one, (text, sources) in zip(found, said, strict=True)
        ]

    def _memory(self, method: str, one: object) -> Memory:
        if isinstance(one, Memory):
            return one
        if isinstance(one, str):
            return Memory(text=one)
        given = {
            name: one.get(name) if isinstance(one, Mapping) else getattr(one, name, None)
            for name in Memory.model_fields
        }
        cited = given["sources"]
        sources = [cited] if isinstance(cited, str | int) else cited or ()
        try:
            return Memory.model_validate({**given, "sources": [as_id(each) for each in sources]})
        except (ValidationError, TypeError):
            raise self._fault(
                f"{method}() returned {shown(one)}; a memory is a string, "
                "or has `text` and optionally `sources` and `time`"
            ) from None


def _wait_for(work: Awaitable[object] | AsyncIterable[object]) -> object:
    """The result of a coroutine, or the items of an async generator."""

    async def finish() -> object:
        try:
            return await work if isinstance(work, Awaitable) else [one async for one in work]
        except SystemExit as error:  # It would stop the loop, and leave us waiting.
            raise RuntimeError(f"exit({error.code})") from error

    future = asyncio.run_coroutine_threadsafe(finish(), users_loop())
    try:
        return future.result()
    finally:
        future.cancel()
