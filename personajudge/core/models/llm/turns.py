"""Calls that run at once, each on a loop of its own, pay only once for a question they share."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from pathlib import Path

_asking: dict[tuple[Path, str], Future[None]] = {}


@asynccontextmanager
async def sole_asker(cache: Path, key: str) -> AsyncIterator[None]:
    """Wait until nobody else in this process is asking this. Then look in the cache again."""
    mine: Future[None] = Future()
    # A running future cannot be cancelled, as a waiter that gives up would otherwise do.
    mine.set_running_or_notify_cancel()
    while (ahead := _asking.setdefault((cache, key), mine)) is not mine:
        await asyncio.wrap_future(ahead)
    try:
        yield
    finally:
        del _asking[cache, key]
        mine.set_result(None)
