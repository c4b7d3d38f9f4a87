"""The embedded engine's answers to the questions of scoring."""

from collections.abc import Mapping, Sequence

from personajudge.core.english.language import USE_AN_LLM
from personajudge.core.excerpts import Chat
from personajudge.core.language import is_readable, needs_multilingual
from personajudge.core.models.embedded import EmbeddedModels, Layer, shipped_layer
from personajudge.core.models.questions import Failure
from personajudge.core.records import Message
from personajudge.core.signature import Signature, short_hash
from personajudge.core.support import MOST_READ, TRUE, Claimed, Support, find_support
from personajudge.core.text import fold
from personajudge.reconstruction.aliases import declared_name
from personajudge.reconstruction.embedded.citations import check_citations
from personajudge.reconstruction.embedded.coverage import coverage_features, coverage_level
from personajudge.reconstruction.embedded.links import CANDIDATES, candidates, link_of
from personajudge.reconstruction.questions import Link
from personajudge.reconstruction.statements import Statement

UNREADABLE = Failure("unreadable", f"the embedded engine cannot read this language: {USE_AN_LLM}")

_LAYERS = ("match", "coverage", "support")


class EmbeddedClaimJudge:
    def __init__(self, models: EmbeddedModels, layers: Mapping[str, Layer] | None = None) -> None:
        self._models = models
        self._layers = layers or {one: shipped_layer(one) for one in _LAYERS}
        self._chat: Chat | None = None

    def describe(self) -> Signature:
        return {
            **self._models.describe_for_chat(),
            "layers": short_hash([layer.weights for layer in self._layers.values()]),
            "candidates": CANDIDATES,
            "excerpts": MOST_READ,
        }

    async def link(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[list[Link] | Failure]:
        multilingual, unread_gold, unread = _languages(gold, predicted)
        links: list[list[Link]] = [[] for _ in predicted]
        for one in candidates(self._models, gold, predicted, multilingual, only_same):
            link = link_of(one, gold[one.gold], predicted[one.predicted], self._layers["match"])
            if link.relation != "unrelated" and one.gold not in unread_gold:
                links[one.predicted].append(link)
        return [
            UNREADABLE
            if at in unread or (unread_gold and not any(one.relation == "same" for one in own))
            else own
            for at, own in enumerate(links)
        ]

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        facts = [one for one, _ in gold]
        multilingual, unread, unread_predicted = _languages(facts, predicted)
        found = coverage_features(self._models, facts, predicted, multilingual)
        levels = {at: coverage_level(self._layers["coverage"], one) for at, one in found.items()}
        return [
            UNREADABLE
            if at in unread or unread_predicted
            else max(levels.get(at, 0), int(bool(parts)))
            for at, (_, parts) in enumerate(gold)
        ]

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support]:
        chat = self._searched(history)
        claims = [_claimed(one, chat) for one in statements]
        found = find_support(self._models, claims, self._layers["support"])
        own = {name for one in history if one.role == "user" for name in (one.speaker, one.person)}
        names = {word for name in own for word in fold(name or "").replace("_", " ").split()}
        return [
            Support("inferred") if support.truth not in TRUE and _is_named(one, names) else support
            for one, support in zip(statements, found, strict=True)
        ]

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        claims = [(_claimed(one, self._searched(history)), at) for one, at in cited]
        found = check_citations(self._models, claims, self._layers["support"])
        return [UNREADABLE if one is None else one for one in found]

    def _searched(self, history: Sequence[Message]) -> Chat:
        """Each run of a person searches the same history."""
        if self._chat is None or self._chat.history is not history:
            self._chat = Chat(history, self._models)
        return self._chat


def _claimed(one: Statement, chat: Chat) -> Claimed:
    known = tuple(dict.fromkeys(gold.text for gold in one.known))
    return Claimed(chat, one.wording, one.claim.field, known)


def _languages(*sides: Sequence[Statement]) -> tuple[bool, set[int], set[int]]:
    """Whether the multilingual models are needed, and each side's claims that no model reads."""
    if not any(needs_multilingual(one.wording for one in side) for side in sides):
        return False, set(), set()
    first, second = (
        {at for at, one in enumerate(side) if not is_readable(one.wording)} for side in sides
    )
    return True, first, second


def _is_named(statement: Statement, names: set[str]) -> bool:
    """The claim gives the name that the history is filed under."""
    name = declared_name(statement.claim.field, str(statement.claim.value))
    return bool(name and set(fold(name).split()) <= names)
