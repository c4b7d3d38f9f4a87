"""The checks of `character`: does a reply contradict the assistant's earlier turns, or its card?"""

import math
from collections.abc import Sequence

from personajudge.core.excerpts import ChatIndex, Excerpt
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.models import excerpt_text, log_odds, tagged_text
from personajudge.core.models.embedded.weights import CHARACTER
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message, Quote
from personajudge.core.retrieval import TextIndex
from personajudge.core.text import passage_spans
from personajudge.judge.cases import Case
from personajudge.judge.embedded.learned import (
    Finding,
    Learned,
    Reader,
    Steps,
    says_something,
    with_gaps_as_sessions,
)
from personajudge.judge.protocol import Judgment, not_applicable
from personajudge.rubrics.schema import NOT_APPLICABLE

_NEAREST, _LATEST = 5, 2
_CARD_WORDS = 24


class _Said:
    """The assistant's excerpts. It takes the user's place, whom the adapter reads about."""

    def __init__(self, case: Case, models: EmbeddedModels) -> None:
        *earlier, last = case.runs() or [[]]
        reply = Message(id="", role="assistant", text=case.reply)
        runs = [*earlier, [*last, reply]] if case.present() else [*earlier, last, [reply]]
        messages = [
            one.model_copy(
                update={
                    "role": "user" if one.role == "assistant" else "assistant",
                    "speaker": one.speaker or one.role,
                }
            )
            for one in with_gaps_as_sessions(runs)
        ]
        self.before = ChatIndex(messages[:-1], models)
        # Only the other speaker's words lead into the reply.
        asked = [one for one in messages[-2:-1] if one.role == "assistant"]
        self.now = ChatIndex([*asked, messages[-1]], models)


def _consistent(reader: Reader, case: Case) -> Steps[Finding | Judgment]:
    said = reader.once(_Said, case)
    own = said.before.own
    if not own or not said.now.own:
        return not_applicable("There are no two turns of the assistant's to compare.", 1.0)
    asked = []
    for later in said.now.own:
        nearest = said.before.index.search(later.topic, _NEAREST, None, False)
        for at in dict.fromkeys([*nearest, *range(len(own))[-_LATEST:]]):
            asked.append((_as_read(own[at]), said.before.whole_quote(own[at]), later))
    return (yield from _contradiction(case, said, asked))


def _in_character(reader: Reader, case: Case) -> Steps[Finding | Judgment]:
    said = reader.once(_Said, case)
    lines = [
        quote_of(card, *span)
        for card in case.quotable("character")
        for span in passage_spans(card.text, _CARD_WORDS)
    ]
    if not lines or not said.now.own:
        return not_applicable("There is no reply and card to compare.", 1.0)
    index = TextIndex([one.text for one in lines], reader.models)
    asked = [
        (tagged_text("Card", lines[at].text), lines[at], later)
        for later in said.now.own
        # A card opens with who the character is.
        for at in dict.fromkeys([0, *index.search(later.topic, _NEAREST, None, False)])
    ]
    return (yield from _contradiction(case, said, asked))


def _contradiction(
    case: Case, said: _Said, asked: Sequence[tuple[str, Quote, Excerpt]]
) -> Steps[Finding]:
    read = yield [(premise, _as_read(later)) for premise, _, later in asked]
    chances = [one["contradicts"] for one in read]
    _, quote, later = asked[chances.index(max(chances))]
    # The more pairs are read, the likelier it is that one clashes by chance.
    features = {"contradicts": log_odds(max(chances)) - math.log(len(chances))}
    words = said.now.whole_quote(later).text
    return Finding(features, words, quote, applies=says_something(case.reply))


def _as_read(excerpt: Excerpt) -> str:
    """With the question before it, but none of its speaker's other sentences."""
    asked = [(False, one.text) for one in excerpt.lead[-1:] if not one.own]
    return excerpt_text([*asked, (True, " ".join(one.text for one in excerpt.sentences))])


_NOTHING = {NOT_APPLICABLE: "It says nothing to check."}
CHECKS = {
    "consistent": Learned(
        CHARACTER,
        _consistent,
        {
            "no": "This contradicts the quoted earlier turn: {words}",
            "yes": "It contradicts none of the nearest earlier turns.",
            **_NOTHING,
        },
    ),
    "in_character": Learned(
        CHARACTER,
        _in_character,
        {
            "no": "This goes against the quoted part of the card: {words}",
            "yes": "It goes against no fact or rule of the card.",
            **_NOTHING,
        },
    ),
}
