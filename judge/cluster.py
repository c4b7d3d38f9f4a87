"""The embedded judge on a cluster's workers, a few tasks at a time."""

from collections.abc import Mapping, Sequence
from math import ceil

from personajudge.core.cluster import Workers
from personajudge.core.models.embedded import EmbeddedModels, Layer
from personajudge.core.models.questions import Forecast
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature
from personajudge.judge.embedded.judge import EmbeddedJudge
from personajudge.judge.protocol import Judge, Judgments, Task, count_done, counting_done

# Enough to fill the embedded models' batches, and little to do again for a lost worker.
_MOST_TASKS_A_JOB = 32
_JOBS_A_WORKER = 4


class ClusterJudge(Judge):
    def __init__(self, local: EmbeddedJudge, workers: Workers) -> None:
        self._local = local
        self._workers = workers

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        async def grade_some(some: Sequence[Task]) -> list[Judgments]:
            judged: list[Judgments] = await self._workers.run(_grade, self._local.fitted, some)
            count_done(len(some))
            return judged

        even = ceil(len(tasks) / (_JOBS_A_WORKER * self._workers.count))
        size = max(1, min(even, _MOST_TASKS_A_JOB))
        jobs = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        found = await map_bounded(grade_some, jobs, max(1, len(jobs)))
        return [one for some in found for one in some]

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        return await self._local.forecast(tasks)

    def describe(self) -> Signature:
        return self._local.describe()


async def _grade(
    models: EmbeddedModels, /, fitted: Mapping[str, Layer], tasks: Sequence[Task]
) -> list[Judgments]:
    with counting_done(None):
        return await EmbeddedJudge(models, fitted).grade(tasks)
