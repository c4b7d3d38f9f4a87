"""The LLM engine's front: the cache first, and the provider libraries only on a miss."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue, ValidationError

from personajudge.cache import Cache
from personajudge.core.errors import SetupError
from personajudge.core.models.llm.budget import Budget
from personajudge.core.models.llm.chances import ReplyTokens
from personajudge.core.models.llm.faults import Fault, Kind, TemperatureRejected
from personajudge.core.models.llm.keys import answer_key, plan_key
from personajudge.core.models.llm.meter import Meter
from personajudge.core.models.llm.plan import Plan, provisional_plan
from personajudge.core.models.llm.prices import UNKNOWN_PRICE, Price, given_price
from personajudge.core.models.llm.replies import InvalidReply, read_reply
from personajudge.core.models.llm.sizes import question_tokens
from personajudge.core.models.llm.target import Target
from personajudge.core.models.llm.tokens import Token, tokens_from_cache
from personajudge.core.models.llm.turns import sole_asker
from personajudge.core.models.questions import Answer, Failure, Forecast, Question, Reply, Usage
from personajudge.core.models.settings import EngineSettings

if TYPE_CHECKING:
    from personajudge.core.models.llm.transport import Transport

_SMALL_WINDOW = 8192
_NOT_CACHED = Failure(
    Kind.NOT_CACHED.value,
    "the answer is not in the cache. Run once without --offline, or import a cache that has it",
)

log = logging.getLogger("personajudge")


class LanguageModel:
    """One model on one server. Use it on one event loop, and `aclose` it there."""

    def __init__(
        self, settings: EngineSettings, cache: Cache, budget: Budget | None = None
    ) -> None:
        self._settings = settings
        self._cache = cache
        self._target = Target(settings)
        self._plan_key = plan_key(self._target, settings)
        self._plan: Plan | None = None
        self._proven_plan: Plan | None = None
        self._meter = Meter()
        self._transport: Transport | None = None
        self._in_flight: dict[str, asyncio.Future[Failure | None]] = {}
        self._budget = budget or Budget(settings.max_cost)
        if self._budget.limit is not None and not settings.offline:
            self._require_price()

    async def ask(self, question: Question[Reply]) -> Answer[Reply] | Failure:
        """A checked answer, or why there is none.

        Raises SetupError for what would fail every question, such as a bad key.
        """
        while True:
            plan = self._current_plan()
            max_tokens = self._cap(plan, question)
            key = answer_key(self._target, plan, question, max_tokens)
            if answer := self._recall(key, question):
                self._meter.add_cached()
                return answer
            if self._settings.offline:
                return _NOT_CACHED
            if key in self._in_flight:
                # Shielded, or cancelling one waiter would cancel the future for them all.
                if failure := await asyncio.shield(self._in_flight[key]):
                    return failure
                continue
            outcome = None
            self._in_flight[key] = asyncio.get_running_loop().create_future()
            try:
                async with sole_asker(self._cache.directory, key):
                    if answer := self._recall(key, question):
                        self._meter.add_cached()
                        return answer
                    outcome = await self._fetch(key, plan, question, max_tokens)
                return outcome
            except TemperatureRejected:
                self._drop_temperature()
            finally:
                self._in_flight.pop(key).set_result(
                    outcome if isinstance(outcome, Failure) else None
                )

    def forecast(self, questions: Iterable[Question[Any]]) -> Forecast:
        """What asking these would spend. Sends nothing, and needs no key."""
        plan = self._current_plan(may_connect=False)
        unanswered: dict[str, tuple[int, int]] = {}
        asked = 0
        for question in questions:
            asked += 1
            max_tokens = self._cap(plan, question)
            key = answer_key(self._target, plan, question, max_tokens)
            if key not in unanswered and self._recall(key, question) is None:
                unanswered[key] = question_tokens(question), max_tokens
        sizes = unanswered.values()
        price = self._price if sizes else None
        unknown = bool(sizes) and price is None
        cost = sum(price.usual.cost(*size) for size in sizes) if price else 0.0
        return Forecast(
            calls=len(sizes),
            cached=asked - len(sizes),
            prompt_tokens=sum(prompt for prompt, _completion in sizes),
            completion_tokens=sum(completion for _prompt, completion in sizes),
            cost=None if unknown else cost,
            cost_reason=UNKNOWN_PRICE if unknown else None,
        )

    @property
    def usage(self) -> Usage:
        """What has been spent so far. `requests` counts retries and re-asks too."""
        return self._meter.usage()

    def describe(self) -> dict[str, JsonValue]:
        """This engine's part of a signature. Call it last: a server may reject a parameter."""
        plan = self._current_plan()
        parameters = {"temperature": plan.temperature, "max_tokens": self._settings.max_tokens}
        return {
            "engine": "llm",
            "model": self._target.model,
            "endpoint": self._target.endpoint,
            "output_mode": plan.output_mode,
            "parameters": {name: value for name, value in parameters.items() if value is not None},
        }

    def context_window(self) -> int:
        """How many input tokens the model takes: as set, as listed, or a small model's."""
        return self._settings.context_tokens or self._current_plan().context_window or _SMALL_WINDOW

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport is not None:
            await transport.aclose()

    @cached_property
    def _price(self) -> Price | None:
        given = given_price(self._settings)
        if self._settings.offline:
            return given
        from personajudge.core.models.llm.capabilities import price_of

        # The list wins, or a price meant for a panel's local model would hide a hosted one's bill.
        listed = price_of(self._target)
        if listed and given:
            log.warning("%s has a listed price, which is used for it.", self._target.model)
        return listed or given

    def _require_price(self) -> None:
        """Asks the plan first, so that a fully cached run imports no provider library."""
        if given_price(self._settings) is None and not self._current_plan(may_connect=False).priced:
            self._known_price()

    def _known_price(self) -> Price:
        if self._price is None:
            raise SetupError(
                f"the price of {self._target.model} is unknown, so --max-cost cannot be kept",
                fix="give --input-price and --output-price, in US dollars a million tokens",
            )
        return self._price

    def _cap(self, plan: Plan, question: Question[Reply]) -> int:
        return self._settings.max_tokens or plan.cap_for(question.max_tokens)

    def _current_plan(self, *, may_connect: bool = True) -> Plan:
        if self._plan is None:
            with suppress(ValidationError):
                self._plan = Plan.model_validate(self._cache.get(self._plan_key))
        if self._plan is None:
            if self._settings.offline:
                return provisional_plan(self._settings)
            from personajudge.core.models.llm.capabilities import make_plan, plan_needs_network

            if not may_connect and plan_needs_network(self._target):
                return provisional_plan(self._settings)
            self._plan = make_plan(self._target, self._settings)
            self._cache.set(self._plan_key, self._plan.model_dump())
        return self._plan

    def _drop_temperature(self) -> None:
        plan = self._current_plan()
        if plan.temperature is not None:
            log.warning("%s rejects a temperature, so none is sent.", self._target.model)
            self._plan = plan.model_copy(update={"temperature": None})

    def _recall(self, key: str, question: Question[Reply]) -> Answer[Reply] | None:
        match self._cache.get(key):
            case {"text": str(text), "served_by": str(served_by)} as entry:
                try:
                    reply = read_reply(text, question)
                except InvalidReply:
                    return None
                tokens = tokens_from_cache(entry.get("tokens"))
                return Answer(reply, served_by, cached=True, logprobs=_logprobs(text, tokens))
        return None

    async def _fetch(
        self, key: str, plan: Plan, question: Question[Reply], max_tokens: int
    ) -> Answer[Reply] | Failure:
        from personajudge.core.models.llm.conversation import Conversation
        from personajudge.core.models.llm.transport import Transport

        if self._transport is None:
            self._transport = Transport(
                self._target,
                self._settings,
                self._meter,
                budget=self._budget,
                price=self._price if self._budget.limit is None else self._known_price(),
                proven=plan.proven,
            )
        try:
            outcome = await Conversation(self._transport, plan, question, max_tokens).run()
        except Fault as fault:
            return Failure(fault.kind.value, self._target.quote(fault.detail))
        served_by = outcome.served_by or self._target.name
        model = self._target.model
        entry: dict[str, object] = {"model": model, "text": outcome.text, "served_by": served_by}
        if outcome.tokens:
            entry["tokens"] = outcome.tokens
        rows = {key: entry}
        if plan is not self._proven_plan:
            rows[self._plan_key] = {**plan.model_dump(), "model": model, "proven": True}
        self._cache.set_many(rows)
        self._proven_plan = plan
        logprobs = _logprobs(outcome.text, outcome.tokens)
        return Answer(outcome.reply, served_by, cached=False, logprobs=logprobs)


def _logprobs(text: str, tokens: list[Token]) -> ReplyTokens | None:
    return ReplyTokens(text, tokens) if tokens else None
