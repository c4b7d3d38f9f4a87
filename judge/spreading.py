"""Grading on a cluster: each worker has the whole lineup, and rules on a few tasks at a time."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from personajudge.core.cluster import Cluster
from personajudge.core.models.questions import Forecast
from personajudge.core.progress import Advance
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature
from personajudge.judge.cascade import Cascade
from personajudge.judge.rulings import Grader, Rulings, Task, unwatched

# Enough to fill the embedded models' batches, and little to do again for a lost worker.
_MOST_TASKS_A_JOB = 32
_JOBS_A_WORKER = 4


class Ruled(NamedTuple):
    rulings: list[Rulings]
    settled: int = 0
    escalated: int = 0


async def rule_job(grader: Grader, tasks: Sequence[Task]) -> Ruled:
    if not isinstance(grader, Cascade):
        return Ruled(await grader.rule(tasks, unwatched))
    own = grader.afresh()
    return Ruled(await own.rule(tasks, unwatched), own.settled, own.escalated)


class SpreadGrader:
    """`local` makes the same grader on this machine, for what needs no judging."""

    def __init__(self, cluster: Cluster, local: Callable[[], Grader]) -> None:
        self._cluster = cluster
        self._local = local
        self.settled = 0
        self.escalated = 0

    async def rule(self, tasks: Sequence[Task], advance: Advance) -> list[Rulings]:
        async def rule_some(some: Sequence[Task]) -> list[Rulings]:
            ruled: Ruled = await self._cluster.do(some)
            self._count(ruled)
            advance(len(some))
            return ruled.rulings

        even = ceil(len(tasks) / (_JOBS_A_WORKER * self._cluster.workers))
        size = max(1, min(even, _MOST_TASKS_A_JOB))
        jobs = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        found = await map_bounded(rule_some, jobs, max(1, len(jobs)))
        return [rulings for some in found for rulings in some]

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        grader = self._local()
        forecast = await grader.forecast(tasks)
        if isinstance(grader, Cascade):
            self._count(grader)
        return forecast

    def describe(self) -> Signature:
        """By a new grader, which reads from the cache what the workers learnt of the server."""
        return self._local().describe()

    def _count(self, cascade: Ruled | Cascade) -> None:
        self.settled += cascade.settled
        self.escalated += cascade.escalated
