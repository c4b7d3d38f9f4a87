"""Reconstructing on a cluster: each run of each person is a job."""

from collections.abc import Awaitable, Callable
from functools import partial

from personajudge.core.cluster import Cluster
from personajudge.core.models.engine import Engines
from personajudge.core.models.settings import EMBEDDED
from personajudge.core.signature import Signature
from personajudge.reconstruction.agents.agent import Agent, Draft, Task
from personajudge.reconstruction.agents.baseline import Baseline
from personajudge.reconstruction.agents.llm_lanes import Lanes
from personajudge.reconstruction.agents.llm_reader import LLMReader
from personajudge.reconstruction.agents.template import Template


class SpreadAgent:
    """`local` is the same agent on this machine, which reads nothing."""

    def __init__(self, local: Agent, cluster: Cluster, tasks: int) -> None:
        self.kind = local.kind
        self.workers = tasks
        self.setup = local.setup
        self._cluster = cluster
        self._described = local.describe()

    async def reconstruct(self, task: Task) -> Draft:
        made: tuple[Draft, Signature] = await self._cluster.do(task)
        draft, self._described = made
        return draft

    def describe(self) -> Signature:
        return self._described


def on_a_worker(
    template: Template, engines: Engines
) -> Callable[[Task], Awaitable[tuple[Draft, Signature]]]:
    is_baseline = engines.settings.model == EMBEDDED
    agent = Baseline(engines.embedded, template) if is_baseline else _Reader(engines, template)

    async def draft(task: Task) -> tuple[Draft, Signature]:
        return await agent.reconstruct(task), agent.describe()

    return draft


class _Reader(LLMReader):
    def __init__(self, engines: Engines, template: Template) -> None:
        super().__init__(engines.settings, engines.cache, template)
        self._lanes = _Lanes(engines)


class _Lanes(Lanes):
    """Its models are the worker's, which keep to the client's limits."""

    def __init__(self, engines: Engines) -> None:
        super().__init__(engines.settings, engines.cache)
        self._open = partial(engines.llm, engines.settings.model)
        self._idle = []
