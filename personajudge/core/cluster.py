"""Spreading the embedded engine's work over a Dask cluster, which is imported only if named.

A job is first tried on this machine, from the cache alone. At its first miss it goes to a worker,
which opens no cache and sends the new rows back with the result.
"""

import asyncio
import inspect
import json
import logging
import pickle
import sys
import threading
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast
from uuid import uuid4

from personajudge.cache import Cache
from personajudge.core.errors import SetupError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.settings import EngineSettings
from personajudge.core.running import lasting_loop, on_loop, run_sync
from personajudge.core.version import VERSION

P = ParamSpec("P")
T = TypeVar("T")
Job = Callable[Concatenate[EmbeddedModels, P], Awaitable[T] | T]
CacheRows = dict[str, object]

SECONDS_TO_CONNECT = 10.0
SECONDS_FOR_A_WORKER = 20.0
_SECONDS_BETWEEN_CHECKS = 0.25
# One that runs, and one that is ready when it ends.
_JOBS_A_WORKER = 2
_INSTALL = f"install personajudge[dask] {VERSION} (in its checkout: pip install '.[dask]')"
_RESUME = "and run again: finished work is cached"

log = logging.getLogger("personajudge")


class Workers:
    """This machine as the only worker.

    Hold one of `slots` while making and running a large job, so that few are in memory at once.
    """

    def __init__(self, models: EmbeddedModels) -> None:
        self.count = 1
        self.slots = asyncio.Semaphore(1)
        self._models = models

    async def run(self, function: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`function(models, *args)`. It must pickle, and have no effect but on the cache."""
        return await self.run_sharing({}, function, *args, **kwargs)

    async def run_sharing(
        self, rows: CacheRows, function: Job[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`run`, for jobs on the same texts. A worker starts from `rows`, and adds its own."""
        return await _call(function, self._models, *args, **kwargs)


@asynccontextmanager
async def open_workers(
    settings: EngineSettings, cache: Cache, models: EmbeddedModels
) -> AsyncIterator[Workers]:
    """The workers of `settings.scheduler`, or else this machine with `models`."""
    if settings.scheduler is None:
        yield Workers(models)
        return
    scheduler = await on_loop(_dask_loop(), _Scheduler.connect(settings.scheduler))
    try:
        yield _DaskWorkers(settings, cache, scheduler)
    finally:
        await on_loop(_dask_loop(), scheduler.close())


async def _call(function: Callable[..., Awaitable[T] | T], *args: object, **kwargs: object) -> T:
    value = function(*args, **kwargs)
    return cast(T, await value if inspect.isawaitable(value) else value)


class _DaskWorkers(Workers):
    def __init__(self, settings: EngineSettings, cache: Cache, scheduler: "_Scheduler") -> None:
        super().__init__(EmbeddedModels(settings, _CacheAlone(cache)))
        self.slots = asyncio.Semaphore(_JOBS_A_WORKER)
        self._model_dir = settings.model_dir
        self._cache = cache
        self._scheduler = scheduler
        self._grow()

    async def run_sharing(
        self, rows: CacheRows, function: Job[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with suppress(_CacheMiss):
            return await super().run_sharing(rows, function, *args, **kwargs)
        # Of the settings only this path travels, so no key can.
        job = pickle.dumps(partial(_work, self._model_dir, rows, function, *args, **kwargs))
        packed = await on_loop(_dask_loop(), self._scheduler.compute(job))
        value, new_rows, logged = pickle.loads(packed)
        self._cache.set_many(new_rows)
        rows.update(new_rows)
        for level, text in logged:
            log.log(level, "%s", text)
        self._grow()
        return cast(T, value)

    def _grow(self) -> None:
        """Make room for the workers that have joined."""
        while self.count < len(self._scheduler.workers):
            self.count += 1
            for _ in range(_JOBS_A_WORKER):
                self.slots.release()


class _CacheMiss(Exception):
    """The job needs a worker."""


class _CacheAlone(Cache):
    """Stops a job at its first miss, which comes before any network is loaded."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def get(self, key: str) -> Any:
        if (value := self._cache.get(key)) is None:
            raise _CacheMiss
        return value

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        return {key: self.get(key) for key in keys}

    def set_many(self, values: Mapping[str, object]) -> None:
        self._cache.set_many(values)


class _Scheduler:
    """A Dask client of our own, with a watch on its workers. It lives on `_dask_loop`."""

    def __init__(self, address: str, client: Any) -> None:
        self.workers: set[str] = set()
        self._address = address
        self._client = client
        self._had_workers = False
        self._waiting_jobs = 0
        self._checking = asyncio.Lock()
        self._watch = asyncio.create_task(self._watch_workers())

    @classmethod
    async def connect(cls, address: str) -> Self:
        try:
            client = await _dask().Client(
                address, asynchronous=True, set_as_default=False, timeout=SECONDS_TO_CONNECT
            )
        except (OSError, ValueError, TypeError) as error:
            raise SetupError(
                f"no Dask scheduler answers at {address} ({error})",
                fix="give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786",
            ) from None
        scheduler = cls(address, client)
        try:
            await scheduler._check_workers()
        except BaseException:
            await scheduler.close()
            raise
        return scheduler

    async def close(self) -> None:
        """The scheduler then forgets our jobs, and those that are running stop."""
        self._watch.cancel()
        await asyncio.gather(self._watch, return_exceptions=True)
        # Closed while it tries to reconnect, Dask would log a traceback. It soon gives up.
        while self._client.status == "connecting":
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
        await self._client.close()

    async def compute(self, job: bytes) -> bytes:
        result = asyncio.create_task(self._result_of(job))
        self._waiting_jobs += 1
        try:
            await asyncio.wait([result, self._watch], return_when=asyncio.FIRST_COMPLETED)
            # The result may be from a worker that joined since the last check.
            await (self._watch if self._watch.done() else self._check_workers())
            return await result
        finally:
            self._waiting_jobs -= 1
            result.cancel()
            await asyncio.gather(result, return_exceptions=True)

    async def _result_of(self, job: bytes) -> bytes:
        # The task names nothing of ours: a scheduler may lack personajudge, and a worker that
        # cannot unpickle a task shuts down. Packed, users' text also stays out of Dask's logs.
        future = self._client.submit(
            lambda packed: pickle.loads(zlib.decompress(packed))(),
            zlib.compress(job),
            key=f"personajudge-{uuid4().hex}",
        )
        try:
            return cast(bytes, await future)
        except _dask().KilledWorker as error:
            raise SetupError(
                f"more than {error.allowed_failures} workers were lost on the same piece of work",
                fix=f"see their logs, as they may need more memory, {_RESUME}",
            ) from None
        except ImportError as error:
            raise SetupError(
                f"a worker could not run our task ({error!r})",
                fix=f"on every worker, {_INSTALL}, and see their logs",
            ) from None
        except Exception as error:
            if future.status == "error":  # The job's own, as a local run would raise it.
                raise
            raise self._lost(error) from None
        finally:
            future.release()

    async def _watch_workers(self) -> None:
        """Ends only by raising. Dask itself would wait for a worker for ever."""
        last_served = monotonic()
        while monotonic() - last_served < SECONDS_FOR_A_WORKER:
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
            await self._check_workers()
            if self.workers or not self._waiting_jobs:
                last_served = monotonic()
        start = f"start some with `dask worker {self._address}`"
        if self._had_workers:
            raise SetupError(f"all workers of {self._address} were lost", fix=f"{start}, {_RESUME}")
        raise SetupError(f"the scheduler at {self._address} has no workers", fix=start)

    async def _check_workers(self) -> None:
        async with self._checking:
            try:
                present = set(await self._client.nthreads())
                joined = [*present - self.workers]
                # Asked through the standard library, as the workers may not have ours.
                ask = partial(self._client.run, resolve_name, "personajudge.core.version:VERSION")
                versions = await ask(workers=joined, on_error="return") if joined else {}
            except Exception as error:  # A client that has closed raises errors of many kinds.
                raise self._lost(error) from None
            for address in sorted(self.workers - present):
                log.warning("The worker at %s was lost; others take over.", address)
            new = {address for address, found in versions.items() if _is_ready(address, found)}
            self.workers = (self.workers & present) | new
            self._had_workers |= bool(self.workers)

    def _lost(self, cause: Exception) -> SetupError:
        return SetupError(
            f"the connection to the scheduler at {self._address} was lost ({cause!r})",
            fix="run again once it is back: finished work is cached",
        )


def _is_ready(address: str, version: object) -> bool:
    """False for a worker that did not answer, and an error for one that must not be used."""
    fix = f"on every worker, {_INSTALL}, and restart it"
    if isinstance(version, ImportError):
        raise SetupError(f"the worker at {address} has no personajudge ({version})", fix=fix)
    if isinstance(version, str) and version != VERSION:
        problem = f"the worker at {address} has personajudge {version}, and this is {VERSION}"
        raise SetupError(problem, fix=fix)
    return version == VERSION


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise SetupError("--scheduler needs Dask, which is not installed", fix=_INSTALL) from None
    return distributed


def _dask_loop() -> asyncio.AbstractEventLoop:
    """Dask's connections would time out on the run's own loop, which a model can block."""
    return lasting_loop("dask")


# What follows runs on a worker. The networks use all cores, so one job runs at a time.
_one_at_a_time = threading.Lock()
_loaded_networks: dict[Path | None, dict[str, Any]] = defaultdict(dict)


def _work(model_dir: Path | None, rows: CacheRows, job: Any, /, *args: Any, **kwargs: Any) -> bytes:
    """The job's value, its new cache rows, and what it logged."""
    worker = _dask().get_worker()
    # Not `get_client`: where the worker runs in the user's process, it would become their default.
    client = _dask().Client(
        worker.scheduler.address, security=worker.security, set_as_default=False
    )
    cache, relay = _JobCache(rows, client, worker.get_current_task()), BufferingHandler(sys.maxsize)
    # Only the networks outlive a job: a kept vector would be missing from the client's cache.
    networks = _loaded_networks[model_dir]
    models = EmbeddedModels(EngineSettings(model_dir=model_dir), cache, networks=networks)
    with closing(client), _one_at_a_time:
        log.addHandler(relay)
        try:
            value = run_sync(_call(job, models, *args, **kwargs))
        finally:
            log.removeHandler(relay)
    logged = [(record.levelno, record.getMessage()) for record in relay.buffer]
    return pickle.dumps((value, cache.new, logged))


class _JobCache(Cache):
    """A job's cache, in memory. Dask cannot stop a task, so each write asks if it is wanted."""

    def __init__(self, given: CacheRows, client: Any, task: str) -> None:
        self.new: CacheRows = {}
        self._given = given
        self._client = client
        self._task = task

    def get(self, key: str) -> Any:
        return self.new.get(key, self._given.get(key))

    def set_many(self, values: Mapping[str, object]) -> None:
        if not any(self._task in own for own in self._client.processing().values()):
            raise RuntimeError("the client no longer waits for this job")
        # Through JSON, so that the job reads back what it would from a real cache.
        self.new |= json.loads(json.dumps(values))
