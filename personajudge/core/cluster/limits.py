"""A run's limits and its count of usage, which the client keeps for all workers.

Workers are given one request at a time rather than a share, so a lost or idle one strands nothing.
"""

from asyncio import Lock, Semaphore, sleep
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from weakref import WeakValueDictionary

from personajudge.core.models.llm import Budget
from personajudge.core.models.llm.meter import Meter
from personajudge.core.models.llm.pacing import Pace
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings


@dataclass
class Bill:
    """What a request takes from the budget and from the minute's tokens."""

    charge: float
    tokens: int


class Limits:
    def __init__(self, settings: EngineSettings) -> None:
        self.meters: dict[str, Meter] = defaultdict(Meter)
        self._budget = Budget(settings.max_cost)
        self._slots = Semaphore(settings.concurrency)
        self._paces: dict[str, tuple[Lock, Pace]] = defaultdict(
            lambda: (Lock(), Pace(settings.requests_per_minute, settings.tokens_per_minute))
        )
        self._questions: WeakValueDictionary[str, Lock] = WeakValueDictionary()

    @property
    def usage(self) -> Usage:
        return sum((self.meters[model].usage() for model in sorted(self.meters)), Usage())

    def question(self, key: str) -> Lock:
        """Held by the worker that asks it, so that two do not pay for one answer."""
        return self._questions.setdefault(key, Lock())

    @asynccontextmanager
    async def request(self, model: str, bill: Bill) -> AsyncIterator[None]:
        """`bill` begins as the worst case, and stays so if the worker is lost. Raises Fault."""
        async with self._slots, self._budget.reserve(bill.charge) as reservation:
            turn, pace = self._paces[model]
            async with turn:
                while (pause := pace.next_turn(now := monotonic(), bill.tokens) - now) > 0:
                    await sleep(pause)
                sent = pace.note(now, bill.tokens)
            try:
                yield
            finally:
                reservation.charge, sent.tokens = bill.charge, bill.tokens
