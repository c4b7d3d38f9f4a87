"""Kept until its last callers use `judge`."""

from collections.abc import Sequence

from personajudge.judge.llm.judge import LLMJudge
from personajudge.judge.protocol import Judgments, Task


class LLMGrader(LLMJudge):
    async def rule(self, tasks: Sequence[Task], _advance: object) -> list[Judgments]:
        return await self.grade(tasks)
