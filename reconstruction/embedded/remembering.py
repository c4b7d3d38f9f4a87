"""Caching the embedded judge's answers whole, so that an edit costs only what it touches.

The models' outputs are cached anyway, but turning them into answers takes a minute for a large
corpus. An entry holds positions and labels, and none of the user's text.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import astuple
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from personajudge.cache import Cache, digest
from personajudge.core.models.questions import Failure
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message
from personajudge.core.signature import Signature
from personajudge.core.support import Support
from personajudge.reconstruction.embedded.judge import UNREADABLE, EmbeddedClaimJudge
from personajudge.reconstruction.questions import Link
from personajudge.reconstruction.statements import Statement

T = TypeVar("T")

_RULES = (
    "core",
    "core.english",
    "core.models.embedded",
    "core.values",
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
    ) -> list[list[Link] | Failure]:
        return await self._recalled(
            ["link", _read(gold), _read(predicted), gold is predicted, only_same],
            lambda: self._judge.link(gold, predicted, only_same=only_same),
            lambda _, links: [*map(astuple, links)],
            lambda _, links: [Link(*one) for one in links],
        )

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        question = ["cover", [_read([one, *parts]) for one, parts in gold], _read(predicted)]
        return await self._recalled(question, lambda: self._judge.cover(gold, predicted))

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support | Failure]:
        position = {message.id: at for at, message in enumerate(history)}

        def stored(at: int, one: Support) -> list[object]:
            quote = one.quote and [position[one.quote.message], one.quote.start, one.quote.end]
            start = statements[at].wording.find(one.part or "")
            return [one.truth, quote, one.part and [start, start + len(one.part)]]

        def restored(at: int, entry: list[Any]) -> Support:
            truth, quote, part = entry
            words = part and statements[at].wording[slice(*part)]
            return Support(truth, quote and quote_of(history[quote[0]], *quote[1:]), words)

        question = ["trace", _read(statements), self._digest_of(history)]
        return await self._recalled(
            question, lambda: self._judge.trace(statements, history), stored, restored
        )

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        statements, positions = [one for one, _ in cited], [own for _, own in cited]
        question = ["confirm", _read(statements), positions, self._digest_of(history)]
        return await self._recalled(question, lambda: self._judge.confirm(cited, history))

    async def _recalled(
        self,
        question: object,
        ask: Callable[[], Awaitable[Sequence[T | Failure]]],
        stored: Callable[[int, T], object] = lambda _, one: one,
        restored: Callable[[int, Any], T] = lambda _, one: one,
    ) -> list[T | Failure]:
        key = f"matching:{digest([self._settings, question])}"
        if not isinstance(entries := self._store.get(key), list):
            found = enumerate(await ask())
            entries = [None if isinstance(one, Failure) else stored(at, one) for at, one in found]
            self._store.set(key, entries)
        return [UNREADABLE if one is None else restored(at, one) for at, one in enumerate(entries)]

    def _digest_of(self, history: Sequence[Message]) -> str:
        if self._last_history is None or self._last_history[0] is not history:
            read = [
                (one.role, one.speaker, one.person, one.session, str(one.time), one.text)
                for one in history
            ]
            self._last_history = history, digest(read)
        return self._last_history[1]


def _read(statements: Sequence[Statement]) -> list[object]:
    """All of a statement that the judge can tell apart."""
    return [(one.claim.field, one.claim.value, one.wording, _read(one.known)) for one in statements]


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
