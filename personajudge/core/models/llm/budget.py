"""A hard limit on spending, which several models can share."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from personajudge.core.models.llm.faults import Fault, Kind

# Dollars. A sum of floats must not lose a request that fits exactly.
_ROUNDING = 1e-12

log = logging.getLogger("personajudge")


@dataclass(eq=False)
class Reservation:
    """`charge` is taken from the budget when the reservation ends."""

    worst_case: float
    charge: float = 0.0


class Budget:
    """`limit` is in US dollars; None is no limit. `spent` includes what may have been billed."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._open: set[Reservation] = set()
        self._settled = asyncio.Event()
        self._warned = False

    @asynccontextmanager
    async def reserve(self, worst_case: float) -> AsyncIterator[Reservation]:
        """Raises Fault if `worst_case` does not fit once all other reservations have settled."""
        while not self._fits(worst_case):
            if not self._open:
                raise self._refusal(worst_case)
            await self._settled.wait()
        reservation = Reservation(worst_case)
        self._open.add(reservation)
        try:
            yield reservation
        finally:
            self._open.remove(reservation)
            self.spent += reservation.charge
            self._settled.set()
            self._settled = asyncio.Event()

    def _fits(self, worst_case: float) -> bool:
        reserved = sum(one.worst_case for one in self._open)
        return self.limit is None or self.spent + reserved + worst_case <= self.limit + _ROUNDING

    def _refusal(self, worst_case: float) -> Fault:
        reason = (
            f"the next request could cost ${worst_case:.4g}, and up to ${self.spent:.4g} of the "
            f"${self.limit:g} budget is spent. To resume, run again with a --max-cost above "
            "that request's cost: finished answers are cached and cost nothing"
        )
        if not self._warned:
            self._warned = True
            log.warning("The budget is reached: %s.", reason)
        return Fault(Kind.OVER_BUDGET, reason)
