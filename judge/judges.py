"""Opening a lineup's engines, and joining their graders into one."""

from asyncio import Semaphore
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from personajudge.cache import Cache
from personajudge.core.cluster import Cluster, open_cluster
from personajudge.core.models.embedded import EmbeddedModels, Layer
from personajudge.core.models.engine import Engines
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EMBEDDED, EngineSettings
from personajudge.judge.cascade import Cascade
from personajudge.judge.embedded.grader import EmbeddedGrader
from personajudge.judge.lineup import Lineup
from personajudge.judge.llm.grader import LLMGrader
from personajudge.judge.panel import Panel, Seat
from personajudge.judge.results import Escalation
from personajudge.judge.rulings import Grader, Task
from personajudge.judge.spreading import Ruled, SpreadGrader, rule_job
from personajudge.rubrics import Rubric

# More workers than request slots, so that a worker in backoff leaves no slot idle.
_WORKERS_FOR_A_SLOT = 2


@dataclass(frozen=True)
class Judges:
    grader: Grader
    lineup: Lineup
    spender: Engines | Cluster

    @property
    def usage(self) -> Usage:
        return self.spender.usage

    @property
    def escalation(self) -> Escalation | None:
        if self.lineup.escalate_below is None:
            return None
        assert isinstance(self.grader, Cascade | SpreadGrader)
        saved = self.grader.settled * len(self.lineup.models) * self.lineup.repeats
        return Escalation(escalated=self.grader.escalated, calls_saved=saved)


@asynccontextmanager
async def open_judges(
    lineup: Lineup,
    rubric: Rubric,
    settings: EngineSettings,
    cache: Cache,
    models: EmbeddedModels,
    layers: Mapping[str, Layer],
) -> AsyncIterator[Judges]:
    join = partial(_joined, lineup, rubric, layers)
    async with aclosing(Engines(settings, cache, models)) as engines:
        # Also for a cluster, so that a slip in the options shows before anything is sent.
        grader = join(engines)
        if settings.scheduler is None:
            yield Judges(grader, lineup, engines)
            return
        at_once = settings.concurrency if lineup.llms else 1
        async with open_cluster(settings, cache, partial(_on_a_worker, join), at_once) as cluster:
            yield Judges(SpreadGrader(cluster, partial(join, engines)), lineup, cluster)


def _on_a_worker(
    join: Callable[[Engines], Grader], engines: Engines
) -> Callable[[Sequence[Task]], Awaitable[Ruled]]:
    return partial(rule_job, join(engines))


def _joined(
    lineup: Lineup, rubric: Rubric, layers: Mapping[str, Layer], engines: Engines
) -> Grader:
    # An engine bounds only its own requests, so several must share the bound here.
    workers = engines.settings.concurrency * (1 if len(lineup.llms) > 1 else _WORKERS_FOR_A_SLOT)
    turns = Semaphore(workers)
    llms = {name: engines.llm(name) for name in lineup.llms}

    def grader_for(name: str, run: int) -> Grader:
        if name == EMBEDDED:
            return EmbeddedGrader(engines.embedded, layers)
        return LLMGrader(llms[name], rubric, workers, turns, run=run, weighted=lineup.weighted)

    seats = [
        Seat(name, run, grader_for(name, run))
        for name in lineup.models
        for run in range(lineup.repeats)
    ]
    grader = seats[0].grader if len(seats) == 1 else Panel(seats)
    if lineup.escalate_below is None:
        return grader
    return Cascade(grader_for(EMBEDDED, 0), grader, lineup.escalate_below)
