"""What an LLM is asked, and what comes back. Nothing here imports a provider library."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, Self, TypeVar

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


@dataclass(frozen=True)
class Answer(Generic[Reply]):
    """`chances(path, labels)` is each label's probability as the JSON value at that path.

    They sum to 1. It is None if the provider gave no logprobs, or they cannot be placed.
    """

    reply: Reply
    served_by: str
    cached: bool
    chances: Callable[[tuple[str, ...], Sequence[str]], dict[str, float] | None] = field(
        default=lambda _path, _labels: None, repr=False, compare=False
    )


@dataclass(frozen=True)
class Failure:
    """A judgment that was not made. It is never a score, and is never cached as an answer."""

    kind: str
    reason: str


class _Spending(Record):
    """Counts that add up, beside a cost that is unknown as soon as one part of it is."""

    def __add__(self, other: Self) -> Self:
        ours, theirs = dict(self), dict(other)
        reason = ours.pop("cost_reason") or theirs["cost_reason"]
        sums = {k: None if None in (v, theirs[k]) else v + theirs[k] for k, v in ours.items()}
        return self.model_validate({**sums, "cost_reason": reason})


class Usage(_Spending):
    """What a run spent. `cost` is in US dollars, and None when a price or a count is unknown."""

    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    cost_reason: str | None = None


class Forecast(_Spending):
    """What asking would spend, before retries and re-asks.

    `cached` includes repeats of a question. `completion_tokens` has every reply at its cap.
    """

    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    cost_reason: str | None = None
