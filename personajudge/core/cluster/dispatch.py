"""Handing a run's jobs to workers, and again to others when one is lost."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from math import ceil
from operator import call
from pkgutil import resolve_name
from time import monotonic
from typing import Any, Self
from uuid import uuid4

from personajudge.cache import Cache
from personajudge.core.cluster.connecting import INSTALL, connect, fit_workers
from personajudge.core.cluster.desk import Desk, scheduler_lost
from personajudge.core.cluster.limits import Limits
from personajudge.core.cluster.mail import Message
from personajudge.core.cluster.serving import Opener, serve
from personajudge.core.cluster.session import Session, WorkerLost
from personajudge.core.errors import SetupError
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings

SECONDS_FOR_A_WORKER = 20.0
_SECONDS_BETWEEN_LOOKS = 0.25
_MOST_LOSSES = 3
_RESUME = "and run again: finished judgments are cached"

log = logging.getLogger("personajudge")


class Cluster:
    """`at_once` jobs are shared out among the workers, though each gets at least one."""

    def __init__(
        self, client: Any, settings: EngineSettings, cache: Cache, opener: Opener, at_once: int
    ) -> None:
        self._client = client
        self._settings = settings
        self._cache = cache
        self._at_once = at_once
        self._limits = Limits(settings)
        self._loop = asyncio.get_running_loop()
        self._messages: asyncio.Queue[Message] = asyncio.Queue()
        self._tasks: dict[str, Any] = {}
        self._starting: dict[str, float] = {}
        self._sessions: dict[str, Session] = {}
        self._logged: set[str] = set()
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()
        self._desk = Desk(client, settings, cache, opener, self._post)

    @property
    def usage(self) -> Usage:
        """With what lost workers spent."""
        return self._limits.usage

    @property
    def workers(self) -> int:
        return max(1, len(self._sessions) + len(self._starting))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        try:
            async with asyncio.TaskGroup() as group:
                duties = [group.create_task(self._read(group)), group.create_task(self._watch())]
                yield self
                for duty in duties:
                    duty.cancel()
                for session in self._sessions.values():
                    session.end()
        except ExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        finally:
            self._desk.close()

    async def do(self, job: object) -> Any:
        return await self.make_and_do(lambda: job)

    async def make_and_do(self, make_job: Callable[[], object]) -> Any:
        """The job is made only when a worker is free, so those that wait take no memory."""
        for _ in range(_MOST_LOSSES):
            async with self._turn:
                while (session := self._free_session()) is None:
                    self._changed.clear()
                    await self._changed.wait()
                result = session.give(make_job())
            with suppress(WorkerLost):
                return await result
        raise SetupError(
            f"{_MOST_LOSSES} workers were lost on the same piece of work",
            fix=f"see their logs, as they may need more memory, {_RESUME}",
        )

    def _free_session(self) -> Session | None:
        session = min(self._sessions.values(), key=lambda one: len(one.jobs), default=None)
        share = ceil(self._at_once / self.workers)
        return session if session and len(session.jobs) < share else None

    def _post(self, message: Message) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._messages.put_nowait, message)

    async def _read(self, group: asyncio.TaskGroup) -> None:
        while True:
            match await self._messages.get():
                case "hello", name, address, outbox:
                    self._starting.pop(address, None)
                    # Dask runs the task anew on a worker that comes back at its old address.
                    self._lose(address)
                    self._sessions[name] = Session(
                        address, outbox, self._limits, self._cache, group
                    )
                case "gone", name if name in self._sessions:
                    session = self._sessions.pop(name)
                    log.warning("The worker at %s was lost; others take over.", session.address)
                    session.end()
                case "failed", _, error:
                    raise error
                case "sent", _, model:
                    self._limits.meters[model].add_request()
                case "cached", _, model:
                    self._limits.meters[model].add_cached()
                case "reply", _, model, *spent:
                    self._limits.meters[model].add_reply(*spent)
                case "log", _, level, text if text not in self._logged:
                    self._logged.add(text)
                    log.log(level, "%s", text)
                case subject, name, *contents if name in self._sessions:
                    self._sessions[name].handle((subject, *contents))
            self._changed.set()

    def _lose(self, address: str) -> None:
        for name, session in self._sessions.items():
            if session.address == address:
                self._desk.report_loss(name)

    async def _watch(self) -> None:
        """Takes on the workers that join, and notices those that leave."""
        alone_since = None
        had_workers = False
        while True:
            present = await self._take_stock()
            had_workers = had_workers or bool(present)
            if any(not self._tasks[one].done() for one in present):
                alone_since = None
            elif monotonic() - (alone_since := alone_since or monotonic()) > SECONDS_FOR_A_WORKER:
                raise self._no_workers(had_workers)
            self._changed.set()
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _take_stock(self) -> list[str]:
        try:
            present = await asyncio.to_thread(self._client.nthreads)
            new = present.keys() - self._tasks.keys()
            for address in await asyncio.to_thread(fit_workers, self._client, new) if new else ():
                self._enlist(address)
        except SetupError:
            raise
        except Exception as error:  # A client that has closed raises errors of many kinds.
            raise scheduler_lost(self._settings, error) from None
        for address in self._tasks.keys() - present.keys():
            self._lose(address)
            del self._tasks[address]
        for address, task in self._tasks.items():
            if task.status == "error" or (task.status == "cancelled" and address in self._starting):
                raise SetupError(
                    f"the worker at {address} could not run our task ({_why(task)})",
                    fix=f"on every worker, {INSTALL}, and see their logs",
                )
        # A worker that is busy with others' tasks must not keep its share from the rest.
        recent = monotonic() - SECONDS_FOR_A_WORKER
        self._starting = {k: at for k, at in self._starting.items() if at > recent and k in present}
        return list(self._tasks)

    def _enlist(self, address: str) -> None:
        self._starting[address] = monotonic()
        submit = partial(self._client.submit, workers=[address])
        # By name: a worker that cannot unpickle a task shuts down, and a scheduler may lack ours.
        found = submit(resolve_name, f"{serve.__module__}:{serve.__name__}", pure=False)
        key = f"personajudge-{uuid4().hex}"
        self._tasks[address] = submit(call, found, self._desk.queue, key=key)

    def _no_workers(self, had_workers: bool) -> SetupError:
        address = self._settings.scheduler
        start = f"start some with `dask worker {address}`"
        if had_workers:
            return SetupError(f"all workers of {address} were lost", fix=f"{start}, {_RESUME}")
        return SetupError(f"the scheduler at {address} has no workers", fix=start)


def _why(task: Any) -> str:
    try:
        return repr(task.exception())
    except Exception as error:
        return repr(error)


@asynccontextmanager
async def open_cluster(
    settings: EngineSettings, cache: Cache, opener: Opener, at_once: int
) -> AsyncIterator[Cluster]:
    """An error on a worker ends the block, and is raised from it as itself."""
    assert settings.scheduler is not None
    with connect(settings.scheduler) as client:
        async with Cluster(client, settings, cache, opener, at_once).running() as cluster:
            yield cluster
