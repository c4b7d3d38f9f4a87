"""Messages through a queue on the scheduler, in order, and without holding up the sender."""

import pickle
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

# What it is about, and then its contents.
Message = tuple[Any, ...]

SECONDS_TO_CLOSE = 5.0


class Outbox:
    """Messages that pile up while one batch travels go together in the next."""

    def __init__(self, client: Any, name: str) -> None:
        self._waiting: SimpleQueue[bytes | None] = SimpleQueue()
        self._unread = False
        self._thread = Thread(target=self._deliver, args=(client, name), daemon=True)
        self._thread.start()

    def send(self, *message: object) -> None:
        self._waiting.put(pickle.dumps(message))

    def close(self, *, unread: bool = False) -> None:
        """With `unread`, the reader is dead, so its hold on the queue is given up too."""
        self._unread = self._unread or unread
        self._waiting.put(None)

    def join(self) -> None:
        self._thread.join(SECONDS_TO_CLOSE)

    def _deliver(self, client: Any, name: str) -> None:
        try:
            queue = _queue(client, name)
            is_open = True
            while is_open:
                batch = [self._waiting.get()]
                batch += [self._waiting.get() for _ in range(self._waiting.qsize())]
                is_open = None not in batch
                queue.put(pickle.dumps([one for one in batch if one is not None]))
            for _ in range(1 + self._unread):
                queue.close()
        except Exception:  # The connection is gone, which the inbox reports.
            return


class Inbox:
    """`receive` is called in a thread, up to a `("closed",)` or a `("broken", error)`."""

    def __init__(self, client: Any, name: str, receive: Callable[[Message], None]) -> None:
        self._queue = _queue(client, name)
        self._thread = Thread(target=self._read, args=(receive,), daemon=True)
        self._thread.start()

    def join(self) -> None:
        self._thread.join(SECONDS_TO_CLOSE)

    def _read(self, receive: Callable[[Message], None]) -> None:
        try:
            while True:
                for message in map(pickle.loads, pickle.loads(self._queue.get())):
                    receive(message)
                    if message == ("closed",):
                        self._queue.close()
                        return
        except Exception as error:
            receive(("broken", error))


def _queue(client: Any, name: str) -> Any:
    import distributed

    dask: Any = distributed
    return dask.Queue(name, client)
