"""The embedded matcher behind the cache."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, TypeVar

from personajudge.cache import Cache, digest
from personajudge.core.models.questions import Failure
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message
from personajudge.core.signature import Signature
from personajudge.core.support import Support
from personajudge.reconstruction.matchers.embedded import UNREADABLE
from personajudge.reconstruction.protocol import FullMatcher, Link, Links
from personajudge.reconstruction.statements import Statement

T = TypeVar("T")


class CachedMatcher(FullMatcher):
    """Caches the embedded matcher's answers whole, so that an edit costs only what it touches.

    The models' outputs are cached anyway, but turning them into answers takes a minute for a large
    corpus. An entry holds positions and labels, and none of the user's text. Only here is a
    failure stored: the embedded matcher has just one, and asking again would not mend it.
    """

    def __init__(self, matcher: FullMatcher, store: Cache) -> None:
        self._matcher = matcher
        self._store = store
        self._settings = digest([matcher.describe(), _source_digest()])
        self._last_history: tuple[Sequence[Message], str] | None = None

    def describe(self) -> Signature:
        return self._matcher.describe()

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[Links]:
        return await self._cached(
            ["link", _key_of(gold), _key_of(predicted), gold is predicted, only_same],
            partial(self._matcher.match, gold, predicted, only_same=only_same),
            stored=lambda _, links: [
                [one.gold, one.relation, one.strength, one.ended, one.whole] for one in links
            ],
            restored=lambda _, links: [Link(*one) for one in links],
        )

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        question = ["cover", [_key_of([one, *parts]) for one, parts in gold], _key_of(predicted)]
        return await self._cached(question, partial(self._matcher.cover, gold, predicted))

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

        question = ["trace", _key_of(statements), self._digest_of(history)]
        call = partial(self._matcher.trace, statements, history)
        return await self._cached(question, call, stored, restored)

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        statements, positions = [one for one, _ in cited], [own for _, own in cited]
        question = ["confirm", _key_of(statements), positions, self._digest_of(history)]
        return await self._cached(question, partial(self._matcher.confirm, cited, history))

    async def _cached(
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


def _key_of(statements: Sequence[Statement]) -> list[object]:
    """All of a statement that the embedded matcher can tell apart."""
    return [
        (one.claim.field, one.claim.value, one.wording, _key_of(one.known)) for one in statements
    ]


@cache
def _source_digest() -> str:
    """The rules are code, so an answer holds only for the code that gave it.

    The layers contract lets a matcher import from nowhere else that bears on an answer.
    """
    packages = ("personajudge.core", "personajudge.reconstruction")
    return digest(dict(one for name in packages for one in _sources(name, files(name))))


def _sources(path: str, entry: Traversable) -> Iterator[tuple[str, str]]:
    if entry.name.endswith(".py"):
        yield path, entry.read_text(encoding="utf-8")
    elif entry.is_dir() and entry.name != "__pycache__":
        for one in entry.iterdir():
            yield from _sources(f"{path}/{one.name}", one)
