"""Facts that a reply gives to the wrong person, by what the chat backs and of whom."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from personajudge.core.english.people import SUBJECT, capitalised
from personajudge.core.excerpts import Chat
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.records import Quote
from personajudge.core.support import TRUE, Claimed, Support, find_support
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part
from personajudge.judge.embedded.backing import as_hypothesis

_SOMEONE_ELSE = re.compile(
    r"^(?:(?P<owner>(?i:his|her)|[A-Z]\w+'s)|(?i:he|she)|(?!You)[A-Z]\w+(?= \w+s\b)) "
)


class MixUp(NamedTuple):
    part: Part
    source: Quote

    @property
    def reason(self) -> str:
        return f"This is someone else's: {self.part.text!r}."


def find_mix_ups(
    models: EmbeddedModels, cases: Sequence[Case], parts: Sequence[Sequence[Part]]
) -> list[MixUp | None]:
    """Each case's first assertion that the user made, but of another person."""
    asked = []
    for at, (case, own) in enumerate(zip(cases, parts, strict=True)):
        if asserted := [part for part in own if part.asserts and _as_the_users(part)]:
            chat = Chat([*(one.source for one in case.facts), *case.said_by_the_user()], models)
            asked += [(at, part, chat) for part in asserted]
    as_told, as_own = (
        find_support(models, [Claimed(chat, word(part)) for _, part, chat in asked])
        for word in (as_hypothesis, _as_the_users)
    )
    found: list[MixUp | None] = [None] * len(cases)
    for (at, part, _), told, mine in zip(asked, as_told, as_own, strict=True):
        if mine.quote and _is_mixed_up(part, told, mine):
            found[at] = found[at] or MixUp(part, mine.quote)
    return found


def _as_the_users(part: Part) -> str:
    """The assertion with the user for its subject, or nothing if it has no subject to replace."""
    if found := _SOMEONE_ELSE.match(part.text):
        subject = SUBJECT + "'s" * bool(found["owner"])
        return capitalised(f"{subject} {part.text[found.end() :]}.")
    return as_hypothesis(part) if part.is_about_the_user else ""


def _is_mixed_up(part: Part, told: Support, own: Support) -> bool:
    if subject := _SOMEONE_ELSE.match(part.text):
        # The model can lend the user's own sentence to someone who is named beside it.
        name = subject[0].strip().removesuffix("'s").lower()
        said = own.quote.text.lower() if own.quote else ""
        is_lent = told.quote == own.quote and said.startswith("i ") and name not in said
        return own.truth == "supported" and (told.truth not in TRUE or is_lent)
    return own.truth == "misattributed"
