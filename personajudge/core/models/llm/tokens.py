"""A reply's tokens and their probabilities, as providers send them and as the cache holds them."""

import math
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

# Some providers refuse to list more.
ALTERNATIVES = 5

_NEGLIGIBLE = 1e-6


class Token(NamedTuple):
    """Texts hold one character for each UTF-8 byte, since a token can end inside a letter."""

    text: str
    chance: float
    alternatives: dict[str, float]


class _Candidate(BaseModel):
    token: str
    utf8: list[int] | None = Field(default=None, alias="bytes")
    logprob: float

    def text(self) -> str:
        return bytes(self.utf8).decode("latin-1") if self.utf8 else as_bytes(self.token)

    def chance(self) -> float:
        if math.isnan(self.logprob):
            raise ValueError("not a probability")
        return math.exp(min(self.logprob, 0.0))


class _Position(_Candidate):
    top_logprobs: list[_Candidate] | None = None


class _Logprobs(BaseModel):
    content: list[_Position]


_STORED = TypeAdapter(list[Token])


def as_bytes(text: str) -> str:
    return text.encode(errors="replace").decode("latin-1")


def tokens_from_provider(logprobs: object) -> list[Token]:
    """Empty if there are none, or they make no sense: the answer itself is still good."""
    try:
        positions = _Logprobs.model_validate(logprobs, from_attributes=True).content
        return [Token(one.text(), one.chance(), _alternatives(one)) for one in positions]
    except ValueError:
        return []


def tokens_from_cache(stored: object) -> list[Token]:
    try:
        return _STORED.validate_python(stored) if stored else []
    except ValidationError:
        return []


def _alternatives(position: _Position) -> dict[str, float]:
    chances: dict[str, float] = {}
    for one in position.top_logprobs or []:
        if one.chance() >= _NEGLIGIBLE:
            chances[one.text()] = chances.get(one.text(), 0.0) + one.chance()
    return chances
