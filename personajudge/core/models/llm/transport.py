"""Getting one request answered: within the limits and the budget, with the one layer of retries.

A `Transport` makes a single attempt. The `Dispatcher` does all the rest, whichever it is given.
"""

from asyncio import Lock, Semaphore, sleep, timeout
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import Any, Protocol

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from personajudge.core.errors import SetupError
from personajudge.core.models.llm.costs import Budget, Meter, Price, Reservation
from personajudge.core.models.llm.faults import (
    CircuitBreaker,
    Fault,
    FaultKind,
    TemperatureRejected,
)
from personajudge.core.models.prompting import (
    FRAMING_TOKENS,
    fewest_tokens,
    likely_prompt_tokens,
    prompt_text,
)
from personajudge.core.models.settings import EngineSettings

_SMALLEST_WINDOW = 2000
# Timeouts get the fewest attempts: each is slow, and may be billed.
ATTEMPTS = {
    FaultKind.RATE_LIMIT: 10,
    FaultKind.SERVER_ERROR: 4,
    FaultKind.CONNECTION: 4,
    FaultKind.TIMEOUT: 2,
}
BACKOFF = wait_random_exponential(multiplier=0.5, max=60)

_MINUTE = 60.0


@dataclass(frozen=True)
class Completion:
    """`response` is shaped like OpenAI's chat completion. `cost` is in US dollars, if known."""

    response: Any
    cost: float | None


class Transport(Protocol):
    """A client for one model on one server."""

    async def send(self, request: Mapping[str, Any]) -> Completion:
        """One attempt, with no retry. `request` is the body of a chat completion, less the model.

        Raises Fault, which `faults.classify` makes from the client's own error.
        """

    async def aclose(self) -> None: ...


@dataclass
class _Sent:
    """A request of the last minute. `tokens` is an estimate until the reply gives the count."""

    expires: float
    tokens: int


class _RateLimiter:
    """Limits on the requests and tokens sent in any one minute."""

    def __init__(self, settings: EngineSettings) -> None:
        self._most_requests = settings.requests_per_minute or inf
        self._most_tokens = settings.tokens_per_minute or inf
        self._recent: deque[_Sent] = deque()
        self._paused_until = 0.0

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def delay(self, tokens: int) -> float:
        """Seconds until a request may go. One over the limit by itself gets a minute alone."""
        start = now = monotonic()
        while self._recent and self._recent[0].expires <= now:
            self._recent.popleft()
        requests = len(self._recent) + 1
        tokens += sum(sent.tokens for sent in self._recent)
        for sent in self._recent:
            if requests <= self._most_requests and tokens <= self._most_tokens:
                break
            start, requests, tokens = sent.expires, requests - 1, tokens - sent.tokens
        return max(start, self._paused_until) - now

    def record(self, tokens: int) -> _Sent:
        sent = _Sent(monotonic() + _MINUTE, tokens)
        if min(self._most_requests, self._most_tokens) < inf:
            self._recent.append(sent)
        return sent


@dataclass(eq=False, repr=False)
class Dispatcher:
    """Sends one model's requests, a bounded number at once. Every attempt is metered."""

    transport: Transport
    settings: EngineSettings
    breaker: CircuitBreaker
    meter: Meter
    budget: Budget
    price: Price | None

    def __post_init__(self) -> None:
        self._slots = Semaphore(self.settings.concurrency)
        self._limiter = _RateLimiter(self.settings)
        self._queue = Lock()
        self._stop: SetupError | None = None
        self._rejects_temperature = False

    async def send(self, request: Mapping[str, Any]) -> Any:
        """The response. Raises Fault, TemperatureRejected or SetupError."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Fault),
            stop=lambda state: state.attempt_number >= ATTEMPTS.get(_fault(state).kind, 1),
            wait=lambda state: BACKOFF(state) if _fault(state).retry_after is None else 0,
            reraise=True,
        )
        return await retrying(self._attempt, request)

    async def _attempt(self, request: Mapping[str, Any]) -> Any:
        async with self._slots, self.budget.reserve(self._worst_case(request)) as reservation:
            sent = await self._wait_until_allowed(request)
            self.meter.add(requests=1)
            # Until the server says otherwise, as a request that is cancelled may still be billed.
            reservation.charge = reservation.worst_case
            try:
                # A client's own timeout starts again with each byte that arrives.
                async with timeout(self.settings.timeout):
                    completion = await self.transport.send(request)
            except TimeoutError:
                detail = f"no whole reply in {self.settings.timeout:g} s"
                fault = Fault(FaultKind.TIMEOUT, detail, may_be_billed=True)
            except Fault as raised:
                fault = raised
            else:
                self._record(completion, reservation, sent)
                self._refuse_a_cut_prompt(request, completion)
                return completion.response
            if not fault.may_be_billed:
                reservation.charge = 0.0
            # Raised out here so that a fault, which may repeat the key, is no error's context.
            raise self._error_for(fault, request)

    def _worst_case(self, request: Mapping[str, Any]) -> float:
        if self.price is None:
            return 0.0
        # No token is shorter than a byte.
        prompt_tokens = len(prompt_text(request).encode()) + FRAMING_TOKENS
        return self.price.dearest.cost(prompt_tokens, request["max_tokens"])

    async def _wait_until_allowed(self, request: Mapping[str, Any]) -> _Sent:
        """Runs once a slot is free, so that what was learnt in the meantime holds for all."""
        tokens = 0
        if self.settings.tokens_per_minute is not None:
            tokens = likely_prompt_tokens(request) + request["max_tokens"]
        # In order, or small requests would keep a large one waiting for ever.
        async with self._queue:
            # One request for each turn of the loop. Let in together, all would be prepared before
            # the first is sent, and the server and this process would take turns at being idle.
            await sleep(0)
            while self._stop is None and (delay := self._limiter.delay(tokens)) > 0:
                await sleep(delay)
        if self._stop is not None:
            raise SetupError(self._stop.problem, fix=self._stop.fix)
        if self._rejects_temperature and "temperature" in request:
            raise TemperatureRejected
        return self._limiter.record(tokens)

    def _record(self, completion: Completion, reservation: Reservation, sent: _Sent) -> None:
        self.breaker.record_reply()
        usage = getattr(completion.response, "usage", None)
        prompt_tokens = getattr(usage, "prompt_tokens", None) or 0
        completion_tokens = getattr(usage, "completion_tokens", None) or 0
        # The transport's figure knows of discounts, but not of a price that the user gave.
        cost = completion.cost
        if self.price is not None and (cost is None or not self.price.listed):
            cost = self.price.usual.cost(prompt_tokens, completion_tokens)
        self.meter.add_reply(prompt_tokens, completion_tokens, cost)
        if prompt_tokens:
            sent.tokens = prompt_tokens + completion_tokens
            reservation.charge = cost or 0.0

    def _refuse_a_cut_prompt(self, request: Mapping[str, Any], completion: Completion) -> None:
        """Ollama, for one, drops what does not fit its window and answers all the same."""
        read = getattr(getattr(completion.response, "usage", None), "prompt_tokens", None) or 0
        # A window that the user set is trusted, since a gateway may count only uncached tokens.
        if self.settings.context_tokens or read < _SMALLEST_WINDOW:
            return
        if read < (sent := fewest_tokens(request["messages"])):
            raise Fault(
                FaultKind.CONTEXT_OVERFLOW,
                f"the server read {read:,} tokens of at least {sent:,}; give it a larger window, "
                "and name that with --context-tokens",
            )

    def _error_for(self, fault: Fault, request: Mapping[str, Any]) -> Exception:
        """What to raise, after noting what the fault means for the other requests."""
        is_blamed = fault.kind is FaultKind.REJECTED and "temperature" in fault.detail.lower()
        # Once answers exist, going on without would mix two settings under one signature.
        may_drop = self._rejects_temperature or not self.breaker.proven
        if is_blamed and may_drop and "temperature" in request:
            self._rejects_temperature = True
            return TemperatureRejected()
        if stop := self.breaker.record_fault(fault, logprobs="logprobs" in request):
            self._stop = stop
            return stop
        if fault.retry_after is not None:
            self._limiter.pause(fault.retry_after)
        return fault


def _fault(state: RetryCallState) -> Fault:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Fault)
    return fault
