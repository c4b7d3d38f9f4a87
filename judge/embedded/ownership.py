"""Whom each clause of a chat is about, and which clause a reply's words come from."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from personajudge.core.english.clauses import clauses
from personajudge.core.english.people import SUBJECT, could_be_same_kin, kin_group, rename
from personajudge.core.english.words import content_words, names, stem, stems, words
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.signals import wording_signals
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message, Quote
from personajudge.core.text import sentence_spans
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part
from personajudge.judge.embedded.together import ask_together
from personajudge.reconstruction.statements import state

_OPENING_WORDS = 5
_SAYS_THE_SAME = 0.5
_CLEARLY_BETTER = 0.15
_HE_OR_SHE = re.compile(r"(?i)(?:he|she|his|her)\b")


class Owner(NamedTuple):
    """The user, or someone else, known by a tie, a name, both or neither."""

    is_user: bool = False
    kin: str | None = None
    name: str | None = None

    def differs_from(self, other: "Owner") -> bool:
        if self.is_user or other.is_user:
            return self.is_user != other.is_user
        if self.name and other.name:
            return self.name != other.name
        return bool(self.kin and other.kin and not could_be_same_kin(self.kin, other.kin))


class Said(NamedTuple):
    owner: Owner
    what: str
    quote: Quote | None = None


class MixUp(NamedTuple):
    part: Part
    source: Quote

    @property
    def reason(self) -> str:
        return f"This is someone else's: {self.part.text!r}."


class _Accounts(NamedTuple):
    """What each part of a reply claims, and what the user or the persona told."""

    claims: list[tuple[Part, Said]]
    told: list[Said]


def find_mix_ups(
    models: EmbeddedModels, cases: Sequence[Case], parts: Sequence[Sequence[Part]]
) -> list[MixUp | None]:
    """Each case's first assertion that fits someone else clearly better than its owner."""
    accounts = [_accounts(case, own) for case, own in zip(cases, parts, strict=True)]
    pairs = [
        [(one.what, claim.what) for one in told] if content_words(claim.what) else []
        for claims, told in accounts
        for _, claim in claims
    ]
    signals = iter(ask_together(partial(wording_signals, models), pairs))
    found = []
    for claims, told in accounts:
        mix_ups = []
        for part, claim in claims:
            likeness = [row["words_alike"] for row in next(signals)]
            if source := _other_tie(claim, told) or _other_owner(claim, told, likeness):
                mix_ups.append(MixUp(part, source))
        found.append(next(iter(mix_ups), None))
    return found


def _accounts(case: Case, parts: Sequence[Part]) -> _Accounts:
    asserted = [part for part in parts if part.asserts]
    if not asserted:
        return _Accounts([], [])
    messages = case.said_by_the_user()
    stated = [state(fact.claim).text for fact in case.facts]
    texts = [case.reply, *(one.text for one in messages), *stated]
    people = {name for text in texts for name in names(text)}
    told = list(_told_in(messages, people))
    for fact, text in zip(case.facts, stated, strict=True):
        if said := _about(text, people, Owner(is_user=True)):
            told.append(said._replace(quote=fact.quote))
    return _Accounts(list(_claimed_in(asserted, people)), told)


def _claimed_in(parts: Sequence[Part], people: set[str]) -> Iterator[tuple[Part, Said]]:
    owner = None
    for part in parts:
        if claim := _about(rename(part.text, "second", SUBJECT), people, owner):
            owner = claim.owner
            only_names = stems(claim.what) <= people
            yield part, claim._replace(what="") if only_names else claim


def _other_tie(claim: Said, told: Sequence[Said]) -> Quote | None:
    """ "Your sister Isla", where Isla was only ever a niece."""
    kin = claim.owner.kin
    named = [one for one in told if one.owner.name == claim.owner.name and one.owner.kin]
    if not (kin and claim.owner.name and named):
        return None
    fits = any(could_be_same_kin(kin, one.owner.kin or kin) for one in named)
    return None if fits else named[0].quote


def _other_owner(claim: Said, told: Sequence[Said], likeness: Sequence[float]) -> Quote | None:
    """`likeness` is the claim's to each thing told, or empty if it has no words to compare."""
    if not likeness:
        return None
    rated = list(zip(likeness, told, strict=True))
    own = max((value for value, one in rated if not claim.owner.differs_from(one.owner)), default=0)
    best, source = max(rated, key=lambda pair: pair[0])
    return source.quote if best >= _SAYS_THE_SAME and best - own >= _CLEARLY_BETTER else None


def _told_in(messages: Sequence[Message], people: set[str]) -> Iterator[Said]:
    for message in messages:
        owner = Owner(is_user=True)
        for start, end in sentence_spans(message.text):
            for clause in clauses(message.text[start:end]):
                if said := _about(rename(clause, "first", SUBJECT), people, owner):
                    owner = said.owner
                    yield said._replace(quote=quote_of(message, start, end))


def _about(clause: str, people: set[str], last: Owner | None) -> Said | None:
    """A clause with no subject of its own, or with "he" or "she", goes on about the last one."""
    owner, rest = _opening_owner(clause, people)
    if owner is None and _HE_OR_SHE.match(clause):
        owner = last if last and not last.is_user else Owner()
    owner = owner or last
    return Said(owner, rest) if owner else None


def _opening_owner(clause: str, people: set[str]) -> tuple[Owner | None, str]:
    """The owner that a clause opens with, and its other words."""
    said = words(re.sub(rf"(?i){SUBJECT}('s)?", lambda found: "my" if found[1] else "i", clause))
    for at, word in enumerate(said[:_OPENING_WORDS]):
        rest = said[at + 1 :]
        if word == "i":
            return Owner(is_user=True), " ".join((*said[:at], *rest))
        if (kin := kin_group(word)) and (at == 0 or "my" in said[:at]):
            after = [one for one in rest[:3] if one not in ("is", "s", "name")]
            name = after[0] if after and stem(after[0]) in people else None
            rest = tuple(one for one in rest if one != name)
            return Owner(rest[:2] == ("and", "i"), kin, name), " ".join(rest)
        if at == 0 and stem(word) in people and rest:
            return Owner(rest[:2] == ("and", "i"), name=word), " ".join(rest)
    return (Owner(is_user=True) if said[:1] == ("my",) else None), " ".join(said)
