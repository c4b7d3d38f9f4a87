"""The embedded engine settles what it is sure of, and an LLM gets the rest."""

from collections.abc import Sequence

from personajudge.core.models.questions import Forecast
from personajudge.core.progress import Advance
from personajudge.core.signature import Signature
from personajudge.judge.rulings import Grader, Ruling, Rulings, Task, unwatched

DEFAULT_CONFIDENCE = 0.9


class Cascade:
    """`settled` and `escalated` count replies: one doubtful criterion costs a whole call."""

    def __init__(self, embedded: Grader, llm: Grader, confidence: float) -> None:
        self._embedded = embedded
        self._llm = llm
        self._confidence = confidence
        self.settled = 0
        self.escalated = 0

    def afresh(self) -> "Cascade":
        """The same judges, with counts of their own."""
        return Cascade(self._embedded, self._llm, self._confidence)

    async def rule(self, tasks: Sequence[Task], advance: Advance) -> list[Rulings]:
        rulings, doubtful = await self._first_pass(tasks)
        advance(len(tasks) - len(doubtful))
        second = await self._llm.rule(list(doubtful.values()), advance)
        for at, overruled in zip(doubtful, second, strict=True):
            rulings[at] |= overruled
        return rulings

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        _, doubtful = await self._first_pass(tasks)
        return await self._llm.forecast(list(doubtful.values()))

    def describe(self) -> Signature:
        first, second = self._embedded.describe(), self._llm.describe()
        return {
            "engine": "cascade",
            "model": f"{first['model']} then {second['model']}",
            "judges": [first, second],
            "escalate_below": self._confidence,
        }

    async def _first_pass(self, tasks: Sequence[Task]) -> tuple[list[Rulings], dict[int, Task]]:
        rulings = await self._embedded.rule(tasks, unwatched)
        doubtful = {
            at: Task(task.case, criteria)
            for at, (task, found) in enumerate(zip(tasks, rulings, strict=True))
            if (criteria := tuple(one for one in task.criteria if self._doubts(found[one.id])))
        }
        self.escalated += len(doubtful)
        self.settled += len(tasks) - len(doubtful)
        return rulings, doubtful

    def _doubts(self, ruling: Ruling) -> bool:
        return ruling.confidence is None or ruling.confidence < self._confidence
