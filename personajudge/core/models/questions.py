"""What an LLM is asked, and what comes back. Nothing here imports a provider library."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

from personajudge.core.records import Record

Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class Question(Generic[Reply]):
    """One request. `instructions` is the stable part, sent first so that providers can cache it.

    `check` raises ValueError, with words meant for the model, to have a reply asked for again.
    `run` tells repeats apart in the cache. `logprobs` asks for what `Answer.chances` needs.
    """

    instructions: str
    content: str
    schema: type[Reply]
    check: Callable[[Reply], object] | None = None
    max_tokens: int = 1024
    run: int = 0
    logprobs: bool = False


@lru_cache(maxsize=256)
def schema_text(schema: type[BaseModel]) -> str:
    """As text, since a digest sorts keys and the order of fields changes what a model says."""
    return json.dumps(schema.model_json_schema())


class Logprobs(Protocol):
    def label_probabilities(
        self, path: tuple[str, ...], labels: Sequence[str]
    ) -> dict[str, float] | None: ...


@dataclass(frozen=True)
class Answer(Generic[Reply]):
    reply: Reply
    served_by: str
    cached: bool
    logprobs: Logprobs | None = field(default=None, repr=False, compare=False)

    def chances(self, path: tuple[str, ...], labels: Sequence[str]) -> dict[str, float] | None:
        """Each label's probability as the JSON value at `path`. They sum to 1.

        None if the provider gave no logprobs, or they cannot be placed.
        """
        return None if self.logprobs is None else self.logprobs.label_probabilities(path, labels)


@dataclass(frozen=True)
class Failure:
    """A judgment that was not made. It is never a score, and is never cached as an answer."""

    kind: str
    reason: str


class Usage(Record):
    """What a run spent. `cost` is in US dollars, and None when a price or a count is unknown."""

    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    cost_reason: str | None = None

    def __add__(self, other: "Usage") -> "Usage":
        return _total(self, other)


class Forecast(Record):
    """What asking would spend, before retries and re-asks.

    `cached` includes repeats of a question. `completion_tokens` has every reply at its cap.
    """

    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    cost_reason: str | None = None

    def __add__(self, other: "Forecast") -> "Forecast":
        return _total(self, other)


_Tally = TypeVar("_Tally", Usage, Forecast)


def _total(first: _Tally, second: _Tally) -> _Tally:
    counts = type(first).model_fields.keys() - {"cost", "cost_reason"}
    return type(first).model_validate(
        {
            **{name: getattr(first, name) + getattr(second, name) for name in counts},
            "cost": None if first.cost is None or second.cost is None else first.cost + second.cost,
            "cost_reason": first.cost_reason or second.cost_reason,
        }
    )
