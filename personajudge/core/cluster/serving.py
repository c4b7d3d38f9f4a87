"""The task that a worker runs: it does the client's jobs until it is told to stop."""

import asyncio
import logging
import pickle
import traceback
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from contextvars import Context
from typing import Any
from uuid import uuid4

from personajudge.core.cluster.connecting import connect, dask_library
from personajudge.core.cluster.link import Link, current_link
from personajudge.core.cluster.mail import Inbox, Message, Outbox
from personajudge.core.cluster.stand_ins import WorkerEngines
from personajudge.core.errors import PersonaJudgeError
from personajudge.core.models.engine import Engines
from personajudge.core.running import run_in_worker, run_sync

# Called once on each worker, for the function that does one job. It must pickle.
Opener = Callable[[Engines], Callable[[Any], Awaitable[Any]]]

_SECONDS_BETWEEN_LOOKS = 0.25

log = logging.getLogger("personajudge")


def serve(client_queue: str) -> None:
    """Settings and text come by queue, so no task holds them."""
    worker = dask_library().get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        # Dask cannot interrupt a task. It only marks it, as when the client has died.
        task = worker.state.tasks.get(key)
        is_closing = worker.status.name in ("closing", "closed", "failed")
        return not is_closing and task is not None and task.state != "cancelled"

    with connect(worker.scheduler.address, worker.security) as client:
        Context().run(asyncio.run, _attend(client, client_queue, worker.address, is_wanted))


async def _attend(
    client: Any, client_queue: str, address: str, is_wanted: Callable[[], bool]
) -> None:
    """Watches for the end from outside the work's thread, which an embedded model can block."""
    outbox = Outbox(client, client_queue)
    link = Link(f"personajudge-{uuid4().hex}", outbox)
    current_link.set(link)
    loop, ended = asyncio.get_running_loop(), asyncio.Event()

    def receive(message: Message) -> None:
        if message[0] == "answer":
            link.answer(*message[1:])
        else:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(ended.set)

    inbox = Inbox(client, link.name, receive)
    relay = _Relay(link)
    log.addHandler(relay)
    link.tell("hello", address)
    work = asyncio.create_task(run_in_worker(lambda: run_sync(_work(link))))
    while not ended.is_set() and is_wanted():
        with suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), _SECONDS_BETWEEN_LOOKS)
    work.cancel()
    await asyncio.sleep(0)
    link.cut()
    await asyncio.wait([work])
    log.removeHandler(relay)
    link.tell("gone")
    if not ended.is_set():
        own = Outbox(client, link.name)
        own.send("closed")
        own.close()
        own.join()
    outbox.close()
    outbox.join()
    inbox.join()


async def _work(link: Link) -> None:
    try:
        settings, opener = link.ask("setup")
        async with aclosing(WorkerEngines(settings)) as engines, asyncio.TaskGroup() as group:
            do = opener(engines)

            async def finish(number: int, job: object) -> None:
                link.tell("done", number, await do(job))

            while True:
                for number, job in await link.wait_for("jobs"):
                    group.create_task(finish(number, job))
    except Exception as error:
        link.tell("failed", _fit_to_send(error))


def _fit_to_send(error: Exception) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, PersonaJudgeError):
        return error
    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(repr(error))
    copy.add_note(f"On a worker:\n{trace}")
    return copy


class _Relay(logging.Handler):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        if current_link.get(None) is self._link:
            self._link.tell("log", record.levelno, record.getMessage())
