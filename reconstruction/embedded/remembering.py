"""Caching the embedded judge's answers whole, so that an edit costs only what it touches.

The models' outputs are cached anyway, but turning them into answers takes a minute for a large
corpus. An entry holds positions and labels, and none of the user's text.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import astuple
from functools import cache
from importlib.resources import files
from typing import Any

from personajudge.cache import Cache, digest
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message
from personajudge.core.signature import Signature
from personajudge.reconstruction.embedded.judge import EmbeddedClaimJudge
from personajudge.reconstruction.questions import Link, Support
from personajudge.reconstruction.statements import Statement

_RULES = (
    "core",
    "core.english",
    "core.models.embedded",
    "reconstruction",
    "reconstruction.embedded",
)


class Remembering:
    def __init__(self, judge: EmbeddedClaimJudge, store: Cache) -> None:
        self._judge = judge
        self._store = store
        self._settings = digest([judge.describe(), _rules_digest()])
        self._last_history: tuple[Sequence[Message], str] | None = None

    def describe(self) -> Signature:
        return self._judge.describe()

    async def link(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[list[Link]]:
        async def ask() -> list[Any]:
            found = await self._judge.link(gold, predicted, only_same=only_same)
            return [[astuple(one) for one in own if one.relation != "unrelated"] for own in found]

        question = ["link", _read(gold), _read(predicted), gold is predicted, only_same]
        return [[Link(*one) for one in own] for own in await self._recalled(question, ask)]

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int]:
        has_parts = [bool(parts) for _, parts in gold]
        question = ["cover", _read([one for one, _ in gold]), has_parts, _read(predicted)]
        return await self._recalled(question, lambda: self._judge.cover(gold, predicted))

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support]:
        position = {message.id: at for at, message in enumerate(history)}

        async def ask() -> list[Any]:
            return [
                [
                    one.truth,
                    one.quote and [position[one.quote.message], one.quote.start, one.quote.end],
                ]
                for one in await self._judge.trace(statements, history)
            ]

        found = await self._recalled(["trace", _read(statements), self._digest_of(history)], ask)
        return [
            Support(source, quote_of(history[span[0]], *span[1:]) if span else None)
            for source, span in found
        ]

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool]:
        statements, positions = [one for one, _ in cited], [own for _, own in cited]
        question = ["confirm", _read(statements), positions, self._digest_of(history)]
        return await self._recalled(question, lambda: self._judge.confirm(cited, history))

    async def _recalled(
        self, question: object, ask: Callable[[], Awaitable[list[Any]]]
    ) -> list[Any]:
        key = f"matching:{digest([self._settings, question])}"
        if not isinstance(answer := self._store.get(key), list):
            answer = await ask()
            self._store.set(key, answer)
        return answer

    def _digest_of(self, history: Sequence[Message]) -> str:
        if self._last_history is None or self._last_history[0] is not history:
            read = [(one.role, one.speaker, one.session, one.text) for one in history]
            self._last_history = history, digest(read)
        return self._last_history[1]


def _read(statements: Sequence[Statement]) -> list[object]:
    """All of a statement that the judge can tell apart."""
    return [(one.claim.field, one.claim.value, one.text) for one in statements]


@cache
def _rules_digest() -> str:
    """The rules are code, so an answer holds only for the code that gave it."""
    return digest(
        {
            f"{package}/{file.name}": file.read_text(encoding="utf-8")
            for package in _RULES
            for file in files(f"personajudge.{package}").iterdir()
            if file.name.endswith(".py")
        }
    )
