"""Between synchronous and asynchronous code, in both directions, with cancelling kept whole."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import (
    contextmanager,
    nullcontext,
    suppress,
)
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import chain, count
from typing import Any, TypeVar, cast

from personajudge.core.progress import Advance, Listener, listener, progress

T = TypeVar("T")
R = TypeVar("R")

_CALLS_AT_ONCE = 16
_SECONDS_TO_STOP = 5

# Set in a worker thread, and cancelled by the caller that waits for it.
_wanted: ContextVar[Future[None] | None] = ContextVar("wanted", default=None)
_callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop", default=None)
# The loops that wait in `run_sync` for this work, and so can run none of it.
_held_up: ContextVar[tuple[asyncio.AbstractEventLoop, ...]] = ContextVar("held_up", default=())
# What `outside_the_loop` has stopped this thread's loop for.
_waiting_calls: ContextVar[deque[Callable[[], None]]] = ContextVar("waiting_calls")
_starting_a_loop = threading.Lock()


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end, also where a loop is already running, as in a notebook."""
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        context = copy_context()
        context.run(_held_up.set, (*_held_up.get(), loop))
        return context.run(_run_in_a_thread, work)
    return _run_here(work)


async def run_in_worker(function: Callable[[], T]) -> T:
    """Call `function` off the loop. Cancelling stops it at its next request or checkpoint."""
    context = copy_context()
    context.run(_callers_loop.set, asyncio.get_running_loop())
    call, wanted = context.run(_start, _workers(os.getpid()), function)
    outcome = asyncio.wrap_future(call)
    try:
        await asyncio.wait([outcome])
    except asyncio.CancelledError:
        wanted.cancel()
        call.cancel()
        # Long enough to remove a draft file, but a download must not hold up a timeout.
        await asyncio.wait([outcome], timeout=_SECONDS_TO_STOP)
        raise
    else:
        return outcome.result()
    finally:
        # Nobody reads a cancelled call's error, and asyncio would log that.
        if not outcome.cancel() and not outcome.cancelled():
            outcome.exception()


async def outside_the_loop(function: Callable[[], T]) -> T:
    """Call `function` on this thread, with the loop of `run_sync` stopped meanwhile.

    So it may run a loop of its own, use what is bound to the thread, and be stopped by Ctrl-C.
    """
    if (calls := _waiting_calls.get(None)) is None:
        return function()
    outcome, context = asyncio.get_running_loop().create_future(), copy_context()

    def call() -> None:
        if not outcome.cancelled():
            try:
                outcome.set_result(context.run(function))
            except Exception as error:
                outcome.set_exception(error)

    calls.append(call)
    outcome.get_loop().stop()
    return cast(T, await outcome)


def users_loop() -> asyncio.AbstractEventLoop:
    """Where users' coroutines run: the loop that awaits this call, or else one that lasts."""
    loops = chain([_callers_loop.get()], (lasting_loop(f"users-{depth}") for depth in count()))
    return next(one for one in loops if one and one not in _held_up.get())


def lasting_loop(name: str) -> asyncio.AbstractEventLoop:
    """One for the whole process, since async clients bind to the first loop that they meet."""
    with _starting_a_loop:
        return _lasting_loop(name, os.getpid())


@cache
def _lasting_loop(name: str, _process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"personajudge-{name}", daemon=True).start()
    return loop


async def on_loop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on another thread's loop. Cancelling reaches it."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


def stop_if_cancelled() -> None:
    """A checkpoint for work that never awaits, since a thread cannot be interrupted."""
    wanted = _wanted.get()
    if wanted is not None and wanted.cancelled():
        raise asyncio.CancelledError


def _when_cancelled(stop: Callable[[], object]) -> None:
    """Have `stop` called, from another thread, if the caller cancels the work of this one."""
    if (wanted := _wanted.get()) is not None:
        wanted.add_done_callback(lambda _wanted: stop())


def is_in_worker() -> bool:
    """Whether a caller's loop, and perhaps other calls, run beside this one."""
    return _wanted.get() is not None


def _run_here(work: Coroutine[Any, Any, T]) -> T:
    # Unlike asyncio.run, this lets Ctrl-C interrupt the embedded engine's synchronous work.
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        calls: deque[Callable[[], None]] = deque()
        context = copy_context()
        context.run(_waiting_calls.set, calls)
        task = loop.create_task(work, context=context)

        def stop(_task: object) -> None:
            loop.stop()

        def cancel() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(task.cancel)

        _when_cancelled(cancel)
        task.add_done_callback(stop)
        try:
            while not task.done():
                loop.run_forever()
                while calls:
                    calls.popleft()()
        finally:
            task.remove_done_callback(stop)
        result = task.result()
    stop_if_cancelled()
    return result


def _run_in_a_thread(work: Coroutine[Any, Any, T]) -> T:
    with ThreadPoolExecutor(max_workers=1) as pool:
        call, wanted = _start(pool, lambda: _run_here(work))
        try:
            return call.result()
        finally:
            # Ctrl-C reaches this thread only, and the other would go on paying for requests.
            wanted.cancel()


def _start(pool: ThreadPoolExecutor, function: Callable[[], T]) -> tuple[Future[T], Future[None]]:
    wanted: Future[None] = Future()
    _when_cancelled(wanted.cancel)
    context = copy_context()
    context.run(_wanted.set, wanted)
    context.run(listener.set, partial(_checkpoints, listener.get()))
    return pool.submit(context.run, function), wanted


@contextmanager
def _checkpoints(listen: Listener | None, description: str, total: int) -> Iterator[Advance]:
    """Each step of progress is a place to stop, also in a loop over the user's own judge."""
    with listen(description, total) if listen else nullcontext() as advance:

        def step(steps: int) -> None:
            if advance is not None:
                advance(steps)
            stop_if_cancelled()

        yield step


@cache
def _workers(_process: int) -> ThreadPoolExecutor:
    """Not the loop's own pool, which its name look-ups need. A forked process gets a new one."""
    return ThreadPoolExecutor(_CALLS_AT_ONCE, thread_name_prefix="personajudge")


async def map_bounded(
    function: Callable[[T], Awaitable[R]], inputs: Sequence[T], workers: int
) -> list[R]:
    """Results in input order. The first error cancels the rest and is raised as itself."""
    if workers < 1:
        raise ValueError("workers must be at least 1")
    results: dict[int, R] = {}
    queue = enumerate(inputs)

    async def drain() -> None:
        for position, one in queue:
            results[position] = await function(one)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(workers, len(inputs))):
                group.create_task(drain())
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
    # A task group is silent about a worker that was cancelled from within.
    if len(results) < len(inputs):
        raise asyncio.CancelledError
    return [results[position] for position in range(len(inputs))]


async def map_counted(
    description: str, function: Callable[[T], Awaitable[R]], inputs: Sequence[T], workers: int
) -> list[R]:
    """`map_bounded`, with each input as a step of progress."""
    with progress(description, len(inputs)) as advance:

        async def counted(one: T) -> R:
            result = await function(one)
            advance(1)
            return result

        return await map_bounded(counted, inputs, workers)
