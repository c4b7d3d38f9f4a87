"""The matchers, and the one place that chooses among them."""

from asyncio import Semaphore
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from personajudge.core.cluster import open_workers
from personajudge.core.models.engine import Engines
from personajudge.reconstruction.matchers.cached import CachedMatcher
from personajudge.reconstruction.matchers.cluster import ClusterMatcher
from personajudge.reconstruction.matchers.custom import CustomMatcher
from personajudge.reconstruction.matchers.embedded import EmbeddedMatcher
from personajudge.reconstruction.matchers.llm import LLMMatcher
from personajudge.reconstruction.protocol import FullMatcher


@asynccontextmanager
async def open_matcher(
    custom: CustomMatcher | None, engines: Engines, *, with_history: bool
) -> AsyncIterator[tuple[FullMatcher, Semaphore]]:
    """The user's own or else the engine's, and slots for the people worth scoring at once."""
    settings, models = engines.settings, engines.embedded
    slots = Semaphore(settings.concurrency)
    if custom and with_history:
        async with open_matcher(None, engines, with_history=True) as (custom.tracer, _):
            yield custom, slots
    elif custom:
        yield custom, slots
    elif settings.is_llm:
        yield LLMMatcher(engines.llm(settings.model), models, settings), slots
    else:
        async with open_workers(settings, engines.cache, models) as workers:
            local = EmbeddedMatcher(models)
            matcher = ClusterMatcher(local, workers) if settings.scheduler else local
            yield CachedMatcher(matcher, engines.cache), workers.slots
