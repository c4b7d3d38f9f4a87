"""Kept until its last callers use `judge`."""

from collections.abc import Sequence

from personajudge.judge.embedded.judge import EmbeddedJudge
from personajudge.judge.protocol import Judgments, Task


class EmbeddedGrader(EmbeddedJudge):
    async def rule(self, tasks: Sequence[Task], _advance: object) -> list[Judgments]:
        return await self.grade(tasks)
