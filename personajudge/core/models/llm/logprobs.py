"""The probability of each label, read from the logprobs at one JSON value's position."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from personajudge.core.models.llm.replies import InvalidReply, object_start

# Some providers refuse to list more.
TOP_LOGPROBS = 5

_NEGLIGIBLE = 1e-6
# The share of the probability that may lie on unchosen tokens that begin several labels.
_MOST_AMBIGUOUS = 0.05

_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:(\s*)', re.DOTALL)
_VALUE_SO_FAR = re.compile(
    r'\s*(?:"\s*((?:[^"\\]|\\.?)*)("?)|([^\s,}\]]*)(.?))', re.ASCII | re.DOTALL
)
_DECODER = json.JSONDecoder(strict=False)


class Token(NamedTuple):
    """Texts hold one character for each UTF-8 byte, since a token can end inside a letter."""

    text: str
    probability: float
    alternatives: dict[str, float]


class _Candidate(BaseModel):
    token: str
    utf8: list[int] | None = Field(default=None, alias="bytes")
    logprob: float

    def text(self) -> str:
        return bytes(self.utf8).decode("latin-1") if self.utf8 else _as_bytes(self.token)

    def probability(self) -> float:
        if math.isnan(self.logprob):
            raise ValueError("not a probability")
        return math.exp(min(self.logprob, 0.0))


class _Position(_Candidate):
    top_logprobs: list[_Candidate] | None = None


class _Logprobs(BaseModel):
    content: list[_Position]


_STORED = TypeAdapter(list[Token])


def tokens_from_provider(logprobs: object) -> list[Token]:
    """Empty if there are none, or they make no sense: the answer itself is still good."""
    try:
        positions = _Logprobs.model_validate(logprobs, from_attributes=True).content
        return [Token(one.text(), one.probability(), _alternatives(one)) for one in positions]
    except ValueError:
        return []


def tokens_from_cache(stored: object) -> list[Token]:
    try:
        return _STORED.validate_python(stored) if stored else []
    except ValidationError:
        return []


def _alternatives(position: _Position) -> dict[str, float]:
    probabilities: dict[str, float] = defaultdict(float)
    for one in position.top_logprobs or []:
        if one.probability() >= _NEGLIGIBLE:
            probabilities[one.text()] += one.probability()
    return dict(probabilities)


def _as_bytes(text: str) -> str:
    return text.encode(errors="replace").decode("latin-1")


def label_probabilities(
    text: str, tokens: Sequence[Token], path: tuple[str, ...], labels: Sequence[str]
) -> dict[str, float] | None:
    """Of a valid reply's text, and the tokens that the provider says it was written with."""
    stream = "".join(token.text for token in tokens)
    start = _value_start(text, stream, path) if stream else None
    if start is None or (weights := _label_weights(tokens, start, labels)) is None:
        return None
    total = sum(weights.values())
    return {label: weights.get(label, 0.0) / total for label in labels}


def _value_start(text: str, stream: str, path: tuple[str, ...]) -> int | None:
    """Where in the stream of tokens the value begins, with any space before it."""
    answer = text[object_start(text) :].rstrip()
    if (found := _find_value(answer, path)) is None:
        return None
    # The tokens can hold reasoning, with drafts, that the server took out of the text.
    if (at := stream.rfind(_as_bytes(answer))) >= 0:
        return at + len(_as_bytes(answer[: found[0]]))
    # Without their bytes, tokens that split a letter do not spell the text, but keep its shape.
    try:
        at = object_start(stream)
    except InvalidReply:
        return None
    again = _find_value(stream[at:], path)
    return at + again[0] if again and again[1] == found[1] else None


def _find_value(text: str, path: tuple[str, ...]) -> tuple[int, object] | None:
    """The position after the colon, and the value there. `text` begins with a valid object."""
    start = 0
    value: object = None
    for name in path:
        position = start
        while member := _KEY.match(text, position):
            value, position = _DECODER.raw_decode(text, member.end())
            if _DECODER.decode(member[1]) in (name, _as_bytes(name)):
                start = member.start(2)
                break
        else:
            return None
    return (start, value) if path and not isinstance(value, dict | list) else None


def _begun_by(written: str, labels: Sequence[str]) -> set[str] | None:
    """The labels that `written` can still become; None while it is only space or a quote."""
    spellings = [
        (_folded(_as_bytes(json.dumps(label, ensure_ascii=escaped)[1:-1])), label)
        for label in labels
        for escaped in (False, True)
    ]
    value = _VALUE_SO_FAR.match(written)
    assert value is not None
    said, ended = _folded(value[1] or value[3] or ""), value[2] or value[4]
    if ended:
        return {label for spelling, label in spellings if spelling == said.rstrip(" ")}
    return {one for spelling, one in spellings if f"{spelling} ".startswith(said)} if said else None


def _folded(text: str) -> str:
    return text.encode("latin-1", "replace").lower().decode("latin-1")


def _label_weights(
    tokens: Sequence[Token], start: int, labels: Sequence[str]
) -> dict[str, float] | None:
    """Follow the chosen tokens until one label is left, crediting each branch not taken."""
    weights: dict[str, float] = defaultdict(float)
    ambiguous, reach, written = 0.0, 1.0, ""
    for token in tokens:
        start -= len(token.text)
        if start >= 0:
            continue
        # Only the first token can hold the colon, and with it the end of the key.
        holds_colon = start + len(token.text) > 0
        value_part = token.text[start:] if holds_colon else token.text
        chosen = _begun_by(written + value_part, labels)
        if chosen is not None and not (chosen and token.alternatives):
            return None
        onward = token.probability
        for text, probability in token.alternatives.items():
            if text == token.text:
                continue
            other = _begun_by(written + (text.partition(":")[2] if holds_colon else text), labels)
            if other is None:
                # Another way to lay out the JSON says nothing about the label.
                onward += probability if chosen is None else 0.0
            elif len(other) == 1:
                weights[other.pop()] += reach * probability
            elif other:
                ambiguous += reach * probability
        reach, written = reach * onward, written + value_part
        if chosen is None:
            written = written.strip()
        elif len(chosen) == 1:
            weights[chosen.pop()] += reach
            placed = sum(weights.values())
            is_sound = placed and ambiguous <= _MOST_AMBIGUOUS * (placed + ambiguous)
            return weights if is_sound else None
    return None
