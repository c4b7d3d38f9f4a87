"""Sends requests: a bounded number at once, with the one retry layer. Every attempt is metered."""

from asyncio import Lock, Semaphore, sleep, timeout
from collections.abc import Mapping
from time import monotonic
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from personajudge.core.errors import SetupError
from personajudge.core.models.llm.budget import Budget, Reservation
from personajudge.core.models.llm.faults import Fault, Kind, TemperatureRejected, classify
from personajudge.core.models.llm.libraries import complete, on_shared_loop
from personajudge.core.models.llm.meter import Meter
from personajudge.core.models.llm.pacing import Pace, Sent
from personajudge.core.models.llm.prices import Price
from personajudge.core.models.llm.route import call_arguments
from personajudge.core.models.llm.sizes import likely_prompt_tokens, most_prompt_tokens
from personajudge.core.models.llm.stops import StopRules
from personajudge.core.models.llm.target import Target
from personajudge.core.models.settings import EngineSettings

# Timeouts get the fewest attempts: each is slow, and may be billed.
ATTEMPTS = {Kind.RATE_LIMIT: 10, Kind.SERVER_ERROR: 4, Kind.CONNECTION: 4, Kind.TIMEOUT: 2}
BACKOFF = wait_random_exponential(multiplier=0.5, max=60)


class Transport:
    def __init__(
        self,
        target: Target,
        settings: EngineSettings,
        meter: Meter,
        *,
        budget: Budget,
        price: Price | None,
        proven: bool,
    ) -> None:
        self._arguments = {**call_arguments(target), "timeout": settings.timeout, "num_retries": 0}
        self._meter = meter
        self._budget = budget
        self._price = price
        self._slots = Semaphore(settings.concurrency)
        self._pace = Pace(settings.requests_per_minute, settings.tokens_per_minute)
        self._counts_tokens = settings.tokens_per_minute is not None
        self._turn = Lock()
        self._rules = StopRules(target, proven=proven, concurrency=settings.concurrency)
        self._paused_until = 0.0
        self._stop: SetupError | None = None
        self._rejects_temperature = False

    async def send(self, request: Mapping[str, Any]) -> Any:
        """litellm's response. Raises Fault, TemperatureRejected or SetupError."""
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Fault)),
            stop=lambda state: state.attempt_number >= ATTEMPTS.get(_fault(state).kind, 1),
            wait=lambda state: BACKOFF(state) if _fault(state).retry_after is None else 0,
            reraise=True,
        )
        return await retrying(self._attempt, request)

    async def aclose(self) -> None:
        if client := self._arguments.get("client"):
            await on_shared_loop(client.close())

    async def _attempt(self, request: Mapping[str, Any]) -> Any:
        async with self._slots, self._budget.reserve(self._worst_case(request)) as reservation:
            sent = await self._wait_until_allowed(request)
            self._meter.add_request()
            # Until the server says otherwise, as a request that is cancelled may still be billed.
            reservation.charge = reservation.worst_case
            try:
                # litellm's own timeout starts again with each byte that arrives.
                async with timeout(seconds := self._arguments["timeout"]):
                    response = await complete(**request, **self._arguments)
            except TimeoutError:
                fault = Fault(Kind.TIMEOUT, f"no whole reply in {seconds:g} s", may_be_billed=True)
            except Exception as error:
                fault = classify(error)
            else:
                self._record(response, reservation, sent)
                return response
            if not fault.may_be_billed:
                reservation.charge = 0.0
            # Raised out here so that litellm's error, which can hold the key, is not its context.
            raise self._react(fault, request)

    def _worst_case(self, request: Mapping[str, Any]) -> float:
        if self._price is None:
            return 0.0
        return self._price.dearest.cost(most_prompt_tokens(request), request["max_tokens"])

    async def _wait_until_allowed(self, request: Mapping[str, Any]) -> Sent:
        """Runs after the queue, so that what one worker has learnt holds for all."""
        tokens = 0
        if self._counts_tokens:
            tokens = likely_prompt_tokens(request) + request["max_tokens"]
        # In order, or small requests would keep a large one waiting for ever.
        async with self._turn:
            # One request for each turn of the loop. Let in together, all would be prepared before
            # the first is sent, and the server and this process would take turns at being idle.
            await sleep(0)
            while self._stop is None and (pause := self._pause(tokens)) > 0:
                await sleep(pause)
        if self._stop is not None:
            raise SetupError(self._stop.problem, fix=self._stop.fix)
        if self._rejects_temperature and "temperature" in request:
            raise TemperatureRejected
        return self._pace.note(monotonic(), tokens)

    def _pause(self, tokens: int) -> float:
        now = monotonic()
        return max(self._paused_until, self._pace.next_turn(now, tokens)) - now

    def _record(self, response: Any, reservation: Reservation, sent: Sent) -> None:
        self._rules.note_reply()
        usage = getattr(response, "usage", None)
        prompt_tokens = getattr(usage, "prompt_tokens", None) or 0
        completion_tokens = getattr(usage, "completion_tokens", None) or 0
        # litellm's figure knows of discounts, but is zero for some models that it has no price for.
        cost = response._hidden_params.get("response_cost") or None
        if self._price is not None and (cost is None or not self._price.listed):
            cost = self._price.usual.cost(prompt_tokens, completion_tokens)
        self._meter.add_reply(prompt_tokens, completion_tokens, cost)
        if prompt_tokens:
            sent.tokens = prompt_tokens + completion_tokens
            reservation.charge = cost or 0.0

    def _react(self, fault: Fault, request: Mapping[str, Any]) -> Exception:
        blames_temperature = fault.kind is Kind.REJECTED and "temperature" in fault.detail.lower()
        # Once answers exist, going on without would mix two settings under one signature.
        may_drop = self._rejects_temperature or not self._rules.proven
        if blames_temperature and may_drop and "temperature" in request:
            self._rejects_temperature = True
            return TemperatureRejected()
        if stop := self._rules.stop_for(fault, logprobs="logprobs" in request):
            self._stop = stop
            return stop
        if fault.retry_after is not None:
            self._paused_until = max(self._paused_until, monotonic() + fault.retry_after)
        return fault


def _fault(state: RetryCallState) -> Fault:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Fault)
    return fault
