"""The LLM engine's front: the cache first, and the provider libraries only on a miss.

A miss is answered on the process's one LLM loop. litellm binds its clients to the first loop that
it meets, and the caller's loop can be held up for minutes by embedded work or a user's function.
Replies are timed, checked and stored there, whatever the caller's thread is doing.
"""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue, ValidationError

from personajudge.cache import Cache, digest
from personajudge.core.errors import SetupError
from personajudge.core.models.llm.costs import UNKNOWN_PRICE, Budget, Meter, Price, given_price
from personajudge.core.models.llm.faults import (
    CircuitBreaker,
    Fault,
    FaultKind,
    TemperatureRejected,
)
from personajudge.core.models.llm.logprobs import label_probabilities, tokens_from_cache
from personajudge.core.models.llm.replies import InvalidReply, read_reply
from personajudge.core.models.llm.target import Plan, Target, provisional_plan
from personajudge.core.models.prompting import question_tokens
from personajudge.core.models.questions import (
    Answer,
    Failure,
    Forecast,
    Question,
    Reply,
    Usage,
    schema_text,
)
from personajudge.core.models.settings import EngineSettings
from personajudge.core.running import lasting_loop, on_loop

if TYPE_CHECKING:
    from personajudge.core.models.llm.conversation import Conversation, ValidReply
    from personajudge.core.models.llm.transport import Dispatcher

_SMALL_WINDOW = 8192
_NOT_CACHED = Failure(
    FaultKind.NOT_CACHED.value,
    "the answer is not in the cache. Run once without --offline, or import a cache that has it",
)

log = logging.getLogger("personajudge")


@dataclass
class _Pending:
    """A question that is being asked. Whoever has the same one waits, and does not pay again."""

    asker: "LanguageModel"
    done: asyncio.Event = field(default_factory=asyncio.Event)
    failure: Failure | None = None


# By cache and key, for all the calls of the process. Only the LLM loop touches it.
_pending: dict[tuple[Path, str], _Pending] = {}


class LanguageModel:
    """One model on one server. Use it from one thread, and `aclose` it at the end."""

    def __init__(
        self, settings: EngineSettings, cache: Cache, budget: Budget | None = None
    ) -> None:
        self._settings = settings
        self._cache = cache
        self._target = Target(settings)
        # In cache keys, this stands for the model and its server. It holds no secret.
        self._whom = {"model": self._target.model, "endpoint": self._target.endpoint}
        wanted = {"output_mode": settings.output_mode, "temperature": settings.temperature}
        self._plan_key = "llm-plan:" + digest({**self._whom, **wanted})
        self._plan: Plan | None = None
        self._proven_plan: Plan | None = None
        self._meter = Meter()
        self._dispatcher: Dispatcher | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._budget = budget or Budget(settings.max_cost)
        if self._budget.limit is not None and not settings.offline:
            self._require_price()

    async def ask(self, question: Question[Reply]) -> Answer[Reply] | Failure:
        """A checked answer, or why there is none. `question.check` may run on another thread.

        Raises SetupError for what would fail every question, such as a bad key.
        """
        while True:
            try:
                answer = await self._ask(question, self._current_plan())
            except TemperatureRejected:
                if (plan := self._current_plan()).temperature is not None:
                    log.warning("%s rejects a temperature, so none is sent.", self._target.model)
                    self._plan = plan.model_copy(update={"temperature": None})
                continue
            if isinstance(answer, Answer) and answer.cached:
                self._meter.add(cached=1)
            return answer

    def forecast(self, questions: Iterable[Question[Any]]) -> Forecast:
        """What asking these would spend. Sends nothing, and needs no key."""
        plan = self._current_plan(may_connect=False)
        unanswered: dict[str, tuple[int, int]] = {}
        asked = 0
        for question in questions:
            asked += 1
            key, max_tokens = self._key_and_cap(plan, question)
            if key not in unanswered and self._from_cache(key, question) is None:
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
            **self._whom,
            "output_mode": plan.output_mode,
            "parameters": {name: value for name, value in parameters.items() if value is not None},
        }

    def context_window(self) -> int:
        """How many input tokens the model takes: as set, as listed, or a small model's."""
        return self._settings.context_tokens or self._current_plan().context_window or _SMALL_WINDOW

    async def aclose(self) -> None:
        """Stop what is still being asked. `usage` and the budget are final when this returns."""
        dispatcher, self._dispatcher = self._dispatcher, None
        if dispatcher is not None:
            await on_loop(lasting_loop("llm"), self._close(dispatcher))

    async def _ask(self, question: Question[Reply], plan: Plan) -> Answer[Reply] | Failure:
        key, max_tokens = self._key_and_cap(plan, question)
        if answer := self._from_cache(key, question):
            return answer
        if self._settings.offline:
            return _NOT_CACHED
        # The libraries are imported on this thread, where Ctrl-C can stop that.
        if self._dispatcher is None:
            self._dispatcher = self._connect(plan)
        from personajudge.core.models.llm.conversation import Conversation

        conversation = Conversation(self._dispatcher, plan, question, max_tokens)
        return await on_loop(lasting_loop("llm"), self._fetch_once(key, conversation))

    def _connect(self, plan: Plan) -> "Dispatcher":
        """Here the transport is chosen."""
        from personajudge.core.models.llm.litellm_transport import LiteLLMTransport
        from personajudge.core.models.llm.transport import Dispatcher

        settings, target = self._settings, self._target
        price = self._price if self._budget.limit is None else self._known_price()
        transport = LiteLLMTransport(target, settings.timeout)
        breaker = CircuitBreaker(target, proven=plan.proven, concurrency=settings.concurrency)
        return Dispatcher(transport, settings, breaker, self._meter, self._budget, price)

    async def _fetch_once(
        self, key: str, conversation: "Conversation[Reply]"
    ) -> Answer[Reply] | Failure:
        """On the LLM loop: fetch the answer, unless one who was already asking got it."""
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        task.add_done_callback(self._tasks.remove)
        place = (self._cache.directory, key)
        while ahead := _pending.get(place):
            await ahead.done.wait()
            # Another run's failure may be due to its own budget or timeout.
            if ahead.failure and ahead.asker is self:
                return ahead.failure
        if answer := self._from_cache(key, conversation.question):
            return answer
        mine = _pending[place] = _Pending(self)
        try:
            return self._store(key, conversation.plan, await conversation.run())
        except Fault as fault:
            mine.failure = Failure(fault.kind.value, self._target.quote(fault.detail))
            return mine.failure
        finally:
            del _pending[place]
            mine.done.set()

    async def _close(self, dispatcher: "Dispatcher") -> None:
        """On the LLM loop."""
        for task in self._tasks:
            # A second cancellation would cut short the closing of its connection.
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await dispatcher.transport.aclose()
        self._cache.close()  # Each thread has a connection of its own, and this is the loop's.

    def _from_cache(self, key: str, question: Question[Reply]) -> Answer[Reply] | None:
        match self._cache.get(key):
            case {"text": str(text), "served_by": str(served_by)} as entry:
                try:
                    reply = read_reply(text, question)
                except InvalidReply:
                    return None
                chances = partial(label_probabilities, text, tokens_from_cache(entry.get("tokens")))
                return Answer(reply, served_by, cached=True, chances=chances)
        return None

    def _store(self, key: str, plan: Plan, valid: "ValidReply[Reply]") -> Answer[Reply]:
        served_by = valid.served_by or self._target.name
        model = self._target.model
        entry: dict[str, object] = {"model": model, "text": valid.text, "served_by": served_by}
        if valid.tokens:
            entry["tokens"] = valid.tokens
        rows = {key: entry}
        if plan is not self._proven_plan:
            rows[self._plan_key] = {**plan.model_dump(), "model": model, "proven": True}
        self._cache.set_many(rows)
        self._proven_plan = plan
        chances = partial(label_probabilities, valid.text, valid.tokens)
        return Answer(valid.reply, served_by, cached=False, chances=chances)

    @cached_property
    def _price(self) -> Price | None:
        given = given_price(self._settings)
        if self._settings.offline:
            return given
        from personajudge.core.models.llm.litellm_transport import price_of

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

    def _key_and_cap(self, plan: Plan, question: Question[Reply]) -> tuple[str, int]:
        """The cache key, of all that can change a reply; and the most tokens that it may have."""
        max_tokens = self._settings.max_tokens or plan.cap_for(question.max_tokens)
        asked = {
            "messages": [question.instructions, question.content],
            "schema": schema_text(question.schema),
            "output_mode": plan.output_mode,
            "temperature": plan.temperature,
            "max_tokens": max_tokens,
            "run": question.run,
            **({"logprobs": True} if question.logprobs else {}),
        }
        return "llm:" + digest({**self._whom, **asked}), max_tokens

    def _current_plan(self, *, may_connect: bool = True) -> Plan:
        if self._plan is None:
            with suppress(ValidationError):
                self._plan = Plan.model_validate(self._cache.get(self._plan_key))
        if self._plan is None:
            if self._settings.offline:
                return provisional_plan(self._settings)
            from personajudge.core.models.llm.litellm_transport import make_plan, plan_needs_network

            if not may_connect and plan_needs_network(self._target):
                return provisional_plan(self._settings)
            self._plan = make_plan(self._target, self._settings)
            self._cache.set(self._plan_key, self._plan.model_dump())
        return self._plan
