"""The probability of each label, read from the tokens at one JSON value's position."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from personajudge.core.models.llm.replies import InvalidReply, object_start
from personajudge.core.models.llm.tokens import Token, as_bytes

# The share of the probability that may lie on unchosen tokens that begin several labels.
MOST_AMBIGUOUS = 0.05

_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:', re.DOTALL)
_SPACE = re.compile(r"\s*")
_VALUE_SO_FAR = re.compile(
    r'\s*(?:"\s*((?:[^"\\]|\\.?)*)("?)|([^\s,}\]]*)(.?))', re.ASCII | re.DOTALL
)
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class ReplyTokens:
    """A valid reply's text, and the tokens that the provider says it was written with."""

    text: str
    tokens: Sequence[Token]

    def chances(self, path: tuple[str, ...], labels: Sequence[str]) -> dict[str, float] | None:
        stream = "".join(token.text for token in self.tokens)
        start = self._value_start(stream, path)
        if start is None:
            return None
        weights = _weigh(self.tokens, start, _Labels(labels))
        if weights is None:
            return None
        total = sum(weights.values())
        return {label: weights.get(label, 0.0) / total for label in labels}

    def _value_start(self, stream: str, path: tuple[str, ...]) -> int | None:
        """Where in the tokens the value begins, with any space before it."""
        answer = self.text[object_start(self.text) :].rstrip()
        found = _find(answer, path)
        if found is None:
            return None
        # The tokens can hold reasoning, with drafts, that the server took out of the text.
        if (at := stream.rfind(as_bytes(answer))) >= 0:
            return at + len(as_bytes(answer[: found[0]]))
        # Without their bytes, tokens that split a letter do not spell the text, but keep its shape.
        try:
            at = object_start(stream)
        except InvalidReply:
            return None
        again = _find(stream[at:], path)
        return at + again[0] if again and again[1] == found[1] else None


def _find(text: str, path: tuple[str, ...]) -> tuple[int, object] | None:
    """The position after the colon, and the value there. `text` begins with a valid object."""
    start = 0
    value: object = None
    for name in path:
        position = start
        while member := _KEY.match(text, position):
            space = _SPACE.match(text, member.end())
            assert space is not None
            value, position = _DECODER.raw_decode(text, space.end())
            if _DECODER.decode(member[1]) in (name, as_bytes(name)):
                start = member.end()
                break
        else:
            return None
    return (start, value) if path and not isinstance(value, dict | list) else None


class _Labels:
    def __init__(self, labels: Sequence[str]) -> None:
        self._spellings = {
            (_folded(as_bytes(json.dumps(label, ensure_ascii=escaped)[1:-1])), label)
            for label in labels
            for escaped in (False, True)
        }

    def begun_by(self, written: str) -> set[str] | None:
        """The labels that `written` can still become; None while it is only space or a quote."""
        value = _VALUE_SO_FAR.match(written)
        assert value is not None
        said, ended = _folded(value[1] or value[3] or ""), value[2] or value[4]
        if ended:
            return {label for spelling, label in self._spellings if spelling == said.rstrip(" ")}
        if not said:
            return None
        return {label for spelling, label in self._spellings if f"{spelling} ".startswith(said)}


def _folded(text: str) -> str:
    return text.encode("latin-1", "replace").lower().decode("latin-1")


def _weigh(tokens: Sequence[Token], start: int, labels: _Labels) -> dict[str, float] | None:
    """Follow the chosen tokens until one label is left, crediting each branch not taken."""
    weights: dict[str, float] = {}
    ambiguous, reach, written = 0.0, 1.0, ""
    for token in tokens:
        start -= len(token.text)
        if start >= 0:
            continue
        # Only the first token can hold the colon, and with it the end of the key.
        holds_colon = start + len(token.text) > 0
        value_part = token.text[start:] if holds_colon else token.text
        chosen = labels.begun_by(written + value_part)
        if chosen is not None and not token.alternatives:
            return None
        onward = token.chance
        for text, chance in token.alternatives.items():
            if text == token.text:
                continue
            other = labels.begun_by(written + (text.partition(":")[2] if holds_colon else text))
            if other is None:
                # Another way to lay out the JSON says nothing about the label.
                onward += chance if chosen is None else 0.0
            elif len(other) == 1:
                _credit(weights, other, reach * chance)
            elif other:
                ambiguous += reach * chance
        reach, written = reach * onward, written + value_part
        if chosen is None:
            written = written.strip()
        if chosen is not None and len(chosen) <= 1:
            _credit(weights, chosen, reach)
            placed = sum(weights.values())
            sound = chosen and placed and ambiguous <= MOST_AMBIGUOUS * (placed + ambiguous)
            return weights if sound else None
    return None


def _credit(weights: dict[str, float], labels: set[str], chance: float) -> None:
    for label in labels:
        weights[label] = weights.get(label, 0.0) + chance
