"""Working through many people and runs, at once where that saves waiting."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from personajudge.core.progress import progress
from personajudge.core.running import map_bounded

T = TypeVar("T")
R = TypeVar("R")


async def for_each(
    description: str, work: Callable[[T], Awaitable[R]], jobs: Sequence[T], workers: int
) -> list[R]:
    """Results in the order of `jobs`. The engine itself bounds the requests in flight."""
    if len(jobs) < 2:
        return [await work(job) for job in jobs]
    with progress(description, len(jobs)) as advance:

        async def counted(job: T) -> R:
            result = await work(job)
            advance(1)
            return result

        return await map_bounded(counted, jobs, workers)
