"""Where workers' messages reach the client.

It has a thread of its own, so answers are stored even while the run is busy or being cancelled.
"""

from collections.abc import Callable
from threading import Condition
from typing import Any
from uuid import uuid4

from personajudge.cache import Cache
from personajudge.core.cluster.mail import SECONDS_TO_CLOSE, Inbox, Message, Outbox
from personajudge.core.cluster.serving import Opener
from personajudge.core.errors import PersonaJudgeError, SetupError
from personajudge.core.models.llm.target import Target
from personajudge.core.models.settings import EngineSettings


class Desk:
    """Answers what needs no waiting, and hands all else to `pass_on`, in order."""

    def __init__(
        self,
        client: Any,
        settings: EngineSettings,
        cache: Cache,
        opener: Opener,
        pass_on: Callable[[Message], None],
    ) -> None:
        self.queue = f"personajudge-{uuid4().hex}"
        self._client = client
        self._settings = settings
        self._cache = cache
        self._opener = opener
        self._pass_on = pass_on
        self._outboxes: dict[str, Outbox] = {}
        self._is_closing = False
        self._is_broken = False
        self._changed = Condition()
        self._inbox = Inbox(client, self.queue, self._receive)
        self._own = Outbox(client, self.queue)

    def report_loss(self, name: str) -> None:
        """By way of the queue, behind all that the worker sent before it died."""
        self._own.send("lost", name)

    def close(self) -> None:
        """Stop the workers, and store what they still send."""
        with self._changed:
            self._is_closing = True
            for outbox in self._outboxes.values():
                outbox.send("closed")
            self._changed.wait_for(lambda: self._is_broken or not self._outboxes, SECONDS_TO_CLOSE)
            outboxes = [*self._outboxes.values(), self._own]
        self._own.send("closed")
        for outbox in outboxes:
            outbox.close()
        if not self._is_broken:
            self._inbox.join()
            self._own.join()

    def _receive(self, message: Message) -> None:
        try:
            self._handle(message)
        except Exception as error:
            self._pass_on(("failed", None, error))

    def _handle(self, message: Message) -> None:
        match message:
            case "get", name, number, keys:
                self._answer(name, number, self._cache.get_many(keys))
            case "set", _, values:
                self._cache.set_many(values)
            case "setup", name, number:
                self._answer(name, number, (self._settings, self._opener))
            case "endpoint", name, number, model:
                target = Target(self._settings.model_copy(update={"model": model}))
                self._answer(name, number, target.endpoint)
            case "hello", name, address:
                self._greet(name, address)
            case "gone" | "lost" as how, name:
                self._see_off(name, is_dead=how == "lost")
            case ("closed",):
                self._cache.close()  # Only this thread's connection.
            case "broken", error:
                with self._changed:
                    self._is_broken = True
                    self._changed.notify()
                raise scheduler_lost(self._settings, error)
            case _:
                self._pass_on(message)

    def _answer(self, name: str, number: int, value: object) -> None:
        if outbox := self._outboxes.get(name):
            outbox.send("answer", number, value)

    def _greet(self, name: str, address: str) -> None:
        with self._changed:
            outbox = self._outboxes[name] = Outbox(self._client, name)
            if self._is_closing:
                outbox.send("closed")
        self._pass_on(("hello", name, address, outbox))

    def _see_off(self, name: str, *, is_dead: bool) -> None:
        with self._changed:
            if outbox := self._outboxes.pop(name, None):
                if is_dead:
                    outbox.send("closed")
                outbox.close(unread=is_dead)
                outbox.join()
            self._changed.notify()
        self._pass_on(("gone", name))


def scheduler_lost(settings: EngineSettings, cause: BaseException) -> PersonaJudgeError:
    return SetupError(
        f"the connection to the scheduler at {settings.scheduler} was lost ({cause!r})",
        fix="run again once it is back: finished judgments are cached",
    )
