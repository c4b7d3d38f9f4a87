"""Calling a system: sync or async, timed, and with what it returns checked."""

import asyncio
import inspect
import threading
from collections import Counter
from collections.abc import AsyncIterable, Awaitable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from time import perf_counter

from pydantic import ValidationError

from personajudge.core.errors import InputError, PersonaJudgeError
from personajudge.core.masking import masked
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import as_id
from personajudge.core.running import prints_to_stderr, stop_if_cancelled
from personajudge.suites.systems.baselines import Baseline
from personajudge.suites.systems.oracles import OracleEvidence, OracleState
from personajudge.suites.systems.protocol import Memory, Query, Session
from personajudge.suites.systems.results import Effort
from personajudge.suites.systems.schedule import Probe

_ARGUMENTS = {
    "reset": ("person",),
    "ingest": ("session",),
    "memories": (),
    "search": ("query", "k"),
    "answer": ("query",),
}
_TOKENS = ("prompt_tokens", "completion_tokens")
_LONGEST_REASON = 300


class SystemFault(Exception):
    """The system raised an error, or returned something that the protocol does not allow."""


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
        self._loop: asyncio.AbstractEventLoop | None = None

    def has(self, method: str) -> bool:
        return callable(getattr(self._system, method, None))

    def require(self, *methods: str) -> None:
        for method in methods:
            arguments = _ARGUMENTS[method]
            fix = f"give it a method {method}({', '.join(('self', *arguments))})"
            if not self.has(method):
                raise InputError(f"{self.name} has no {method}(), which this run needs", fix=fix)
            try:
                with suppress(ValueError):  # Compiled methods may have no signature.
                    inspect.signature(getattr(self._system, method)).bind(*arguments)
            except TypeError as error:
                raise InputError(
                    f"cannot call {method}() of {self.name}: {error}", fix=fix
                ) from None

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
        """The one door for gold: exactly the two oracles, and no subclass, get the probe."""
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
        try:
            if self.has("close"):
                self._call("close")
        finally:
            if self._loop is not None:
                self._loop.call_soon_threadsafe(self._loop.stop)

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
            # Stdout is for results, and a system's prints would break the JSON there.
            with prints_to_stderr():
                value = getattr(self._system, method)(*arguments)
                if inspect.isawaitable(value) or inspect.isasyncgen(value):
                    value = self._wait_for(value)
                return list(value) if isinstance(value, Iterator) else value
        except PersonaJudgeError:
            raise
        except (Exception, SystemExit) as error:
            raise self._fault(f"{method}() raised {type(error).__name__}: {error}") from None

    def _fault(self, reason: str) -> SystemFault:
        return SystemFault(masked(reason[: 10 * _LONGEST_REASON], self._secrets)[:_LONGEST_REASON])

    def _memories(self, method: str, returned: object) -> list[Memory]:
        try:
            found = _memories(method, returned)
        except SystemFault as fault:
            raise self._fault(str(fault)) from None
        if isinstance(self._system, Baseline):
            return found
        said = masked([(one.text, one.sources) for one in found], self._secrets, is_data=True)
        return [
            one.model_copy(update={"text": text, "sources": sources})
            for one, (text, sources) in zip(found, said, strict=True)
        ]

    def _wait_for(self, work: Awaitable[object] | AsyncIterable[object]) -> object:
        """One loop serves the whole run, since async clients bind to the first that they meet."""
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=(self._loop,), daemon=True).start()

        async def finish() -> object:
            if isinstance(work, Awaitable):
                try:
                    return await work
                except SystemExit as error:  # It would stop the loop, and leave us waiting.
                    raise RuntimeError(f"exit({error.code})") from error
            return [one async for one in work]

        future = asyncio.run_coroutine_threadsafe(finish(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


def _memories(method: str, returned: object) -> list[Memory]:
    if isinstance(returned, str | bytes | Mapping | Memory) or not isinstance(returned, Iterable):
        raise SystemFault(f"{method}() returned {shown(returned)}, not a list of memories")
    return [_memory(method, one) for one in returned]


def _memory(method: str, one: object) -> Memory:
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
        raise SystemFault(
            f"{method}() returned {shown(one)}; a memory is a string, "
            "or has `text` and optionally `sources` and `time`"
        ) from None
