"""Money: a model's prices, the count of what was spent, and the budget that limits it."""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from personajudge.core.models.llm.faults import Fault, FaultKind
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings
from personajudge.core.progress import report_spending

UNKNOWN_PRICE = "the model's price is unknown"

# Rates that can apply to a plain request. Priority tiers and long-lived caches must be asked for.
_LONG_PROMPT = r"(_above_\d+k_tokens)?"
_INPUT_RATE = re.compile(f"(input_cost_per_token|cache_creation_input_token_cost){_LONG_PROMPT}")
_OUTPUT_RATE = re.compile(f"output_cost_per(_reasoning)?_token{_LONG_PROMPT}")
_UPLIFT = re.compile(r"(?s)^.*uplift_multiplier.*")
# Dollars. A sum of floats must not lose a request that fits exactly.
_ROUNDING = 1e-12

log = logging.getLogger("personajudge")


@dataclass(frozen=True)
class Rates:
    """US dollars a token, and a request."""

    input: float
    output: float
    request: float = 0.0

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return self.request + prompt_tokens * self.input + completion_tokens * self.output


@dataclass(frozen=True)
class Price:
    """`dearest` covers long prompts, reasoning and regional surcharges."""

    usual: Rates
    dearest: Rates
    listed: bool


def given_price(settings: EngineSettings) -> Price | None:
    if settings.input_price is None or settings.output_price is None:
        return None
    rates = Rates(settings.input_price / 1e6, settings.output_price / 1e6)
    return Price(rates, rates, listed=False)


def listed_price(info: Mapping[str, Any]) -> Price | None:
    """From litellm's entry for a model, which holds zeros where it knows no price."""
    tiers = [info, *(info.get("tiered_pricing") or [])]
    first = next((tier for tier in tiers if tier.get("output_cost_per_token")), None)
    if first is None:
        return None
    fee = info.get("input_cost_per_request") or 0.0
    uplift = max(1.0, _highest(_UPLIFT, tiers))
    return Price(
        Rates(first.get("input_cost_per_token") or 0.0, first["output_cost_per_token"], fee),
        Rates(uplift * _highest(_INPUT_RATE, tiers), uplift * _highest(_OUTPUT_RATE, tiers), fee),
        listed=True,
    )


def _highest(name: re.Pattern[str], tiers: list[Mapping[str, Any]]) -> float:
    values = (value for tier in tiers for key, value in tier.items() if name.fullmatch(key))
    return max((value for value in values if isinstance(value, int | float)), default=0.0)


class Meter:
    """A running count of requests, tokens and cost. What it adds, `count_usage` gets too."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._cost: float | None = None  # Until the first reply.
        self._cost_reason: str | None = None

    def add(self, **counts: int) -> None:
        """Add to these fields of `Usage`."""
        for meter in (self, *_counting.get()):
            meter._counts.update(counts)

    def add_reply(self, prompt_tokens: int, completion_tokens: int, cost: float | None) -> None:
        self.add(prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)
        tokens, reason = prompt_tokens + completion_tokens, UNKNOWN_PRICE if cost is None else None
        if prompt_tokens <= 0:  # litellm writes zeros where it has no counts.
            tokens, cost, reason = 0, None, "a reply came without token counts"
        for meter in (self, *_counting.get()):
            meter._cost = (meter._cost or 0.0) + (cost or 0.0)
            meter._cost_reason = reason or meter._cost_reason
        report_spending(tokens, cost)

    def usage(self) -> Usage:
        is_unanswered = self._counts["requests"] and self._cost is None
        reason = "no request was answered" if is_unanswered else self._cost_reason
        return Usage(**self._counts, cost=None if reason else self._cost or 0.0, cost_reason=reason)


_counting: ContextVar[tuple[Meter, ...]] = ContextVar("counting", default=())


@contextmanager
def count_usage() -> Iterator[Meter]:
    """Count what this block and its tasks ask of any LLM, apart from work that runs beside it."""
    meter = Meter()
    outer = _counting.set((*_counting.get(), meter))
    try:
        yield meter
    finally:
        _counting.reset(outer)


@dataclass(eq=False)
class Reservation:
    """`charge` is taken from the budget when the reservation ends."""

    worst_case: float
    charge: float = 0.0


class Budget:
    """A hard limit on spending, which several models can share.

    `limit` is in US dollars; None is no limit. `spent` includes what may have been billed.
    """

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
        return Fault(FaultKind.OVER_BUDGET, reason)
