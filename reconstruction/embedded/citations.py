"""Whether the messages that a claim cites back it."""

from collections.abc import Sequence

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.words import is_negated
from personajudge.core.excerpts import Chat
from personajudge.core.models.embedded import EmbeddedModels, Layer
from personajudge.core.retrieval import search_terms
from personajudge.core.support import MOST_READ, TRUE, Claimed, Inquiry, Part, parts_of, together

_LEAST_COSINE = 0.45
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
    for part in parts:
        if claim.known and not part.multilingual and _is_drawn_from(part, claim.chat, messages):
            continue
        there = claim._replace(chat=claim.chat.only(messages), known=())
        found = yield from Part(there, part.words, part.multilingual).support(layer)
        if found.truth not in (*TRUE, "stale"):
            return None if part.multilingual and not there.chat.is_readable else False
    return True if parts else None


def _is_drawn_from(part: Part, chat: Chat, messages: Sequence[int]) -> bool:
    """The user's words there are much like it, and nothing else of theirs is nearly as like."""
    if not (nearest := chat.index.search(part.query, MOST_READ, None, False)):
        return False
    best, terms = nearest[0], set(search_terms(part.words)) - {"user"}
    there = [one.text for one in chat.own[best].sentences if one.span.message in messages]
    cited = " ".join(text for text in there if terms.intersection(search_terms(text)))
    scores = chat.index.scores(part.query, False)
    rivals = [chat.own[at] for at in nearest[1:] if scores[at] > scores[best] - _LEAST_LEAD]
    return (
        2 * len(terms.intersection(search_terms(cited))) >= len(terms) > 0
        and chat.index.cosines(part.query, False)[best] >= _LEAST_COSINE
        and all(one.span.message in messages for rival in rivals for one in rival.sentences)
        # Like words can ask, deny, or be about a relative.
        and "?" not in cited
        and all(sense(cited) == sense(part.words) for sense in (is_negated, kin_mentioned))
    )
