"""The client's side of one worker's task: its jobs, and what it holds of the run's limits."""

import asyncio
from collections.abc import Coroutine
from itertools import count
from typing import Any

from personajudge.cache import Cache
from personajudge.core.cluster.limits import Bill, Limits
from personajudge.core.cluster.mail import Message, Outbox
from personajudge.core.models.llm.faults import Fault


class WorkerLost(Exception):
    pass


class Session:
    """`tasks` is where its leases run, so that an error in one ends the run."""

    def __init__(
        self, address: str, outbox: Outbox, limits: Limits, cache: Cache, tasks: asyncio.TaskGroup
    ) -> None:
        self.address = address
        self.jobs: dict[int, asyncio.Future[Any]] = {}
        self._outbox = outbox
        self._limits = limits
        self._cache = cache
        self._tasks = tasks
        self._numbers = count()
        self._unsent: list[tuple[int, object]] = []
        self._call_for_jobs: int | None = None
        self._leases: dict[int, asyncio.Task[None]] = {}
        self._bills: dict[int, Bill] = {}

    def give(self, job: object) -> asyncio.Future[Any]:
        number = next(self._numbers)
        self.jobs[number] = asyncio.get_running_loop().create_future()
        self._unsent.append((number, job))
        self._send_jobs()
        return self.jobs[number]

    def handle(self, message: Message) -> None:
        match message:
            case "jobs", number:
                self._call_for_jobs = number
                self._send_jobs()
            case "done", number, result:
                if not (job := self.jobs.pop(number)).done():
                    job.set_result(result)
            case "question", number, key:
                self._lease(number, self._question(number, key))
            case "request", number, model, bill:
                self._bills[number] = bill
                self._lease(number, self._request(number, model, bill))
            case "release", number, *contents:
                if bill := self._bills.pop(number, None):
                    bill.charge, bill.tokens = contents[-1].charge, contents[-1].tokens
                if lease := self._leases.pop(number, None):
                    lease.cancel()

    def end(self) -> None:
        for lease in self._leases.values():
            lease.cancel()
        for job in self.jobs.values():
            if not job.done():
                job.set_exception(WorkerLost())

    def _send_jobs(self) -> None:
        if self._unsent and self._call_for_jobs is not None:
            self._outbox.send("answer", self._call_for_jobs, self._unsent)
            self._unsent, self._call_for_jobs = [], None

    def _lease(self, number: int, holding: Coroutine[Any, Any, None]) -> None:
        self._leases[number] = self._tasks.create_task(holding)

    async def _question(self, number: int, key: str) -> None:
        async with self._limits.question(key):
            await self._grant(number, self._cache.get(key))

    async def _request(self, number: int, model: str, bill: Bill) -> None:
        try:
            async with self._limits.request(model, bill):
                await self._grant(number, None)
        except Fault as refusal:
            self._outbox.send("answer", number, refusal.detail)

    async def _grant(self, number: int, answer: object) -> None:
        """Lasts until it is cancelled: by the worker's release, or by its loss."""
        self._outbox.send("answer", number, answer)
        await asyncio.Event().wait()
