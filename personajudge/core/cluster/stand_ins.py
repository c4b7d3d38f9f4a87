"""The engines as a worker has them: with the client's cache, limits and count of usage."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from personajudge.cache import Cache
from personajudge.core.cluster.limits import Bill
from personajudge.core.cluster.link import current_link
from personajudge.core.errors import SetupError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.weights import PinnedModel
from personajudge.core.models.engine import Engines
from personajudge.core.models.llm import Budget, LanguageModel
from personajudge.core.models.llm.budget import Reservation
from personajudge.core.models.llm.faults import Fault, Kind
from personajudge.core.models.llm.keys import answer_key
from personajudge.core.models.llm.meter import Meter
from personajudge.core.models.llm.sizes import question_tokens
from personajudge.core.models.questions import Answer, Failure, Question, Reply
from personajudge.core.models.settings import EngineSettings

if TYPE_CHECKING:
    from personajudge.core.models.embedded.runtime import Embedder, Transformer


@dataclass
class _Asking:
    """The question in hand. `stored` is the cache's entry, which came with the turn to ask it."""

    key: str
    stored: object
    likely_tokens: int
    counted_tokens: int = 0


_asking: ContextVar[_Asking | None] = ContextVar("asking", default=None)


class WorkerEngines(Engines):
    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings, _ClientCache(), _WorkerNetworks(settings, _ClientCache()))

    def _new_llm(self, settings: EngineSettings) -> LanguageModel:
        return _WorkerModel(settings, self.cache)


class _ClientCache(Cache):
    """Reads and writes the cache of whichever client is being served, and opens no file."""

    def __init__(self) -> None:
        self.directory = Path("the client's cache")

    def get(self, key: str) -> Any:
        asking = _asking.get()
        return asking.stored if asking and asking.key == key else self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        wanted = list(keys)
        return current_link.get().ask("get", wanted) if wanted else {}

    def set_many(self, values: Mapping[str, object]) -> None:
        current_link.get().tell("set", dict(values))


class _WorkerNetworks(EmbeddedModels):
    """Only the networks outlive a run. Results would be missing from the next client's cache."""

    def _network(self, model: PinnedModel) -> "Embedder | Transformer":
        return _keeper(self._directory)._network(model)


@cache
def _keeper(directory: Path | None) -> EmbeddedModels:
    return EmbeddedModels(EngineSettings(model_dir=directory), _ClientCache())


class _WorkerModel(LanguageModel):
    def __init__(self, settings: EngineSettings, store: Cache) -> None:
        unpaced = {"requests_per_minute": None, "tokens_per_minute": None}
        super().__init__(settings.model_copy(update=unpaced), store, _ClientBudget(settings))
        self._meter = _ClientMeter(settings.model)
        if current_link.get().ask("endpoint", settings.model) != self._target.endpoint:
            raise SetupError(
                f"a worker's environment and this one name different servers for {settings.model}",
                fix="give --base-url, or set the provider's base URL alike on all machines",
            )

    async def ask(self, question: Question[Reply]) -> Answer[Reply] | Failure:
        plan = self._current_plan()
        cap = self._cap(plan, question)
        key = answer_key(self._target, plan, question, cap)
        async with current_link.get().lease("question", key) as stored:
            outer = _asking.set(_Asking(key, stored, question_tokens(question) + cap))
            try:
                return await super().ask(question)
            finally:
                _asking.reset(outer)


class _ClientBudget(Budget):
    """A reservation here is also the client's leave to send: a slot, and a turn in the minute."""

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings.max_cost)
        self._model = settings.model

    @asynccontextmanager
    async def reserve(self, worst_case: float) -> AsyncIterator[Reservation]:
        asking = _asking.get()
        assert asking is not None
        asking.counted_tokens = 0
        bill = Bill(worst_case, asking.likely_tokens)
        reservation = Reservation(worst_case)
        async with current_link.get().lease("request", self._model, bill) as refusal:
            if refusal is not None:
                raise Fault(Kind.OVER_BUDGET, refusal)
            try:
                yield reservation
            finally:
                bill.charge, bill.tokens = reservation.charge, asking.counted_tokens or bill.tokens


class _ClientMeter(Meter):
    """Reports each count as it is made, so that what a lost worker spent is still in the total."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self._model = model

    def add_request(self) -> None:
        super().add_request()
        current_link.get().tell("sent", self._model)

    def add_cached(self) -> None:
        super().add_cached()
        current_link.get().tell("cached", self._model)

    def add_reply(self, prompt_tokens: int, completion_tokens: int, cost: float | None) -> None:
        super().add_reply(prompt_tokens, completion_tokens, cost)
        if prompt_tokens and (asking := _asking.get()):
            asking.counted_tokens = prompt_tokens + completion_tokens
        current_link.get().tell("reply", self._model, prompt_tokens, completion_tokens, cost)
