"""The embedded matcher on a cluster's workers: each question is one job."""

from asyncio import Lock
from collections.abc import Awaitable, Callable, Sequence
from operator import methodcaller
from typing import Any

from personajudge.core.cluster import CacheRows, Workers
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.questions import Failure
from personajudge.core.records import Message
from personajudge.core.signature import Signature
from personajudge.core.support import Support
from personajudge.reconstruction.matchers.embedded import EmbeddedMatcher
from personajudge.reconstruction.protocol import FullMatcher, Links
from personajudge.reconstruction.statements import Statement

# A call of one of the matcher's methods, which can be sent to a worker.
_Call = Callable[[EmbeddedMatcher], Awaitable[list[Any]]]

# The most recently used are kept. One that is dropped too early is only embedded again.
_HISTORIES_A_WORKER = 8


class ClusterMatcher(FullMatcher):
    def __init__(self, local: EmbeddedMatcher, workers: Workers) -> None:
        self._local = local
        self._workers = workers
        # Each holds its messages, so that no other list takes their `id`.
        self._histories: dict[int, tuple[Sequence[Message], Lock, CacheRows]] = {}

    def describe(self) -> Signature:
        return self._local.describe()

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[Links]:
        call = methodcaller("match", gold, predicted, only_same=only_same)
        return await self._workers.run(_on_a_worker, call)

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        return await self._workers.run(_on_a_worker, methodcaller("cover", gold, predicted))

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support | Failure]:
        return await self._about(history, methodcaller("trace", statements, history))

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        return await self._about(history, methodcaller("confirm", cited, history))

    async def _about(self, history: Sequence[Message], call: _Call) -> list[Any]:
        """In turn, each with the cache rows of those before, so that a history is embedded once."""
        known = self._histories.pop(id(history), (history, Lock(), {}))
        self._histories[id(history)] = _, turn, rows = known
        if len(self._histories) > _HISTORIES_A_WORKER * self._workers.count:
            del self._histories[next(iter(self._histories))]
        async with turn:
            return await self._workers.run_sharing(rows, _on_a_worker, call)


async def _on_a_worker(models: EmbeddedModels, call: _Call) -> list[Any]:
    return await call(EmbeddedMatcher(models))
