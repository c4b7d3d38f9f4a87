"""Whether the messages that a claim cites back it."""

from collections.abc import Sequence

import numpy as np

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.words import is_negated
from personajudge.core.excerpts import Chat
from personajudge.core.models.embedded import EmbeddedModels, Layer
from personajudge.core.retrieval import search_terms
from personajudge.core.support import TRUE, Claimed, Inquiry, Part, parts_of, together
from personajudge.core.text import sentences

_TELLING_TERMS = 3
_LEAST_LEAD = 0.12


def check_citations(
    models: EmbeddedModels, cited: Sequence[tuple[Claimed, Sequence[int]]], layer: Layer
) -> list[bool | None]:
    """For each claim and the positions that it cites. None where no model reads them.

    A claim that has `known` texts is true, so it only remains to see where it was taken from.
    """
    asked = zip(cited, parts_of(models, [one for one, _ in cited]), strict=True)
    return together(models, [_backed(claim, parts, at, layer) for (claim, at), parts in asked])


def _backed(
    claim: Claimed, parts: Sequence[Part], messages: Sequence[int], layer: Layer
) -> Inquiry[bool | None]:
    cited: Chat | None = None
    for part in parts:
        if claim.known and not part.multilingual and _is_drawn_from(part, claim.chat, messages):
            continue
        cited = cited or claim.chat.only(messages)
        there = Part(claim._replace(chat=cited, known=()), part.words, part.multilingual)
        if (yield from there.is_said_outright()):
            continue
        if (yield from there.support(layer)).truth not in (*TRUE, "stale"):
            return None if part.multilingual and not cited.is_readable else False
    return True if parts else None


def _is_drawn_from(part: Part, chat: Chat, messages: Sequence[int]) -> bool:
    """The user's words there are much like it. A few like words must also be the likest of all."""
    terms = set(search_terms(part.words)) - {"user"}
    alike = [
        sentence
        for at in messages
        if chat.history[at].role == "user"
        for sentence in sentences(chat.history[at].text)
        # Like words can ask, deny, or be about a relative.
        if "?" not in sentence
        and is_negated(sentence) == is_negated(part.words)
        and kin_mentioned(sentence) <= kin_mentioned(part.words)
    ]
    shared = terms.intersection(search_terms(" ".join(alike)))
    if not shared or 2 * len(shared) < len(terms):
        return False
    if len(shared) >= _TELLING_TERMS:
        return True
    scores = chat.index.scores(part.query, False)
    return all(
        any(one.span.message in messages for one in chat.own[at].sentences)
        for at in np.flatnonzero(scores > scores.max() - _LEAST_LEAD)
    )
