"""Progress reports. The library is silent until a caller, such as the command, listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
# Told of each reply of an LLM: its tokens, or 0 if uncounted, and its cost in dollars if known.
Spent = Callable[[int, float | None], None]
Listener = Callable[[str, int], AbstractContextManager[Advance]]

listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)
spending_listener: ContextVar[Spent | None] = ContextVar("spending_listener", default=None)


def report_spending(tokens: int, cost: float | None) -> None:
    """Every model of a run reports here, so a panel or an answerer adds to one total."""
    if listen := spending_listener.get():
        listen(tokens, cost)


@contextmanager
def progress(description: str, total: int) -> Iterator[Advance]:
    """Only the outermost step is shown: those inside it would flicker by."""
    listen = listener.get()
    if listen is None or total == 0:
        yield lambda _steps: None
        return
    outer = listener.set(None)
    try:
        with listen(description, total) as advance:
            yield advance
    finally:
        listener.reset(outer)
