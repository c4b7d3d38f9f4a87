"""A worker's line to the client."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from contextvars import ContextVar
from itertools import count
from threading import Lock
from typing import Any

from personajudge.core.cluster.mail import Outbox


class Link:
    """`name` is that of the worker's own queue, and stands in each message that it sends."""

    def __init__(self, name: str, outbox: Outbox) -> None:
        self.name = name
        self._outbox = outbox
        self._numbers = count()
        self._awaited: dict[int, Future[Any]] = {}
        self._is_cut = False
        self._lock = Lock()

    def tell(self, subject: str, *contents: object) -> None:
        self._outbox.send(subject, self.name, *contents)

    def ask(self, subject: str, *contents: object) -> Any:
        """Blocks until the client answers."""
        return self._send(subject, next(self._numbers), *contents).result()

    async def wait_for(self, subject: str) -> Any:
        return await asyncio.wrap_future(self._send(subject, next(self._numbers)))

    @asynccontextmanager
    async def lease(self, subject: str, *contents: object) -> AsyncIterator[Any]:
        """The client's answer, once it grants this. `contents` go back as they are at the end."""
        number = next(self._numbers)
        try:
            yield await asyncio.wrap_future(self._send(subject, number, *contents))
        finally:
            self.tell("release", number, *contents)

    def answer(self, number: int, value: object) -> None:
        with self._lock:
            if awaited := self._awaited.pop(number, None):
                awaited.set_result(value)

    def cut(self) -> None:
        """No answer will come, so whoever waits for one is cancelled."""
        with self._lock:
            self._is_cut = True
            while self._awaited:
                self._awaited.popitem()[1].set_exception(asyncio.CancelledError())

    def _send(self, subject: str, number: int, *contents: object) -> Future[Any]:
        answer: Future[Any] = Future()
        answer.set_running_or_notify_cancel()
        with self._lock:
            if self._is_cut:
                raise asyncio.CancelledError
            self._awaited[number] = answer
        self.tell(subject, number, *contents)
        return answer


# A worker can serve several runs at once, each in a context of its own.
current_link: ContextVar[Link] = ContextVar("current_link")
