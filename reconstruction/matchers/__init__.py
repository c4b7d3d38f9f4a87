"""The matchers, and the one place that chooses among them."""

from asyncio import Semaphore
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from personajudge.core.cluster import open_workers
from personajudge.core.models.engine import Engines
from personajudge.core.options import EMBEDDED
from personajudge.reconstruction.matchers.custom import CompletedMatcher, CustomMatcher
from personajudge.reconstruction.matchers.embedded import EmbeddedMatcher
from personajudge.reconstruction.matchers.llm import LLMMatcher
from personajudge.reconstruction.matchers.wrappers import CachedMatcher, ClusterMatcher
from personajudge.reconstruction.protocol import FullMatcher


class OpenMatcher(NamedTuple):
    """`slots` admits as many people as are worth scoring at once."""

    matcher: FullMatcher
    slots: Semaphore


@asynccontextmanager
async def open_matcher(
    custom: CustomMatcher | None, engines: Engines, *, with_history: bool
) -> AsyncIterator[OpenMatcher]:
    """The user's own, or else the engine's. Beside the user's, the engine only reads a history."""
    slots = Semaphore(engines.settings.concurrency)
    if custom is None:
        async with _open_engine(engines) as engine:
            yield engine
    elif isinstance(custom, FullMatcher):
        yield OpenMatcher(custom, slots)
    elif with_history:
        async with _open_engine(engines) as engine:
            yield OpenMatcher(CompletedMatcher(custom, engine.matcher), slots)
    else:
        yield OpenMatcher(CompletedMatcher(custom), slots)


@asynccontextmanager
async def _open_engine(engines: Engines) -> AsyncIterator[OpenMatcher]:
    settings, models = engines.settings, engines.embedded
    if settings.model != EMBEDDED:
        llm = LLMMatcher(engines.llm(settings.model), models, settings)
        yield OpenMatcher(llm, Semaphore(settings.concurrency))
        return
    async with open_workers(settings, engines.cache, models) as workers:
        matcher: FullMatcher = EmbeddedMatcher(models)
        if settings.scheduler:
            matcher = ClusterMatcher(matcher.describe(), workers)
        yield OpenMatcher(CachedMatcher(matcher, engines.cache), workers.slots)
