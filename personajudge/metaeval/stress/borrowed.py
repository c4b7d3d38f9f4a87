"""Wrong answers that are true of another time, or of another person."""

import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from personajudge.core.english.dates import compare_dates
from personajudge.core.english.people import capitalised, kin_group
from personajudge.core.english.verbs import starts_with_verb
from personajudge.core.english.words import share_covered, stems, words
from personajudge.core.records import Claim
from personajudge.core.text import fold, plain
from personajudge.metaeval.stress.rewording import second_person
from personajudge.metaeval.stress.source import Skip, Source

_MOSTLY = 0.6
# Enough to choose from, without comparing every person with every other.
_MOST_DONORS = 20


def stale(source: Source, rng: Random) -> str:
    source.require_a_fact()
    if not source.superseded:
        raise Skip("no persona gives a superseded claim")
    fields = {one.field for one in _claims_that_answer(source)}
    still_true = [stems(str(one.value)) for one in source.current if one.field in fields]
    said = frozenset().union(*map(stems, source.item.reference), *still_true)
    old = [
        text
        for claim in source.superseded
        if claim.field in fields
        and not stems(str(claim.value)) <= said
        and (text := _as_reply(source, claim))
        and not source.is_answered_by(text)
    ]
    if not old:
        raise Skip("no superseded claim is on the reference's subject")
    return rng.choice(old)


class Others:
    """What is true of other people, by the field of a claim and by the question."""

    def __init__(self, sources: Sequence[Source], claims: Sequence[Claim]) -> None:
        self._claims: dict[str | None, list[Claim]] = defaultdict(list)
        for claim in claims:
            self._claims[claim.field].append(claim)
        self._asked: dict[tuple[str, ...], list[Source]] = defaultdict(list)
        for one in sorted(sources, key=lambda one: one.item.id):
            if one.prompt and not one.is_unanswerable and not one.is_yes_or_no:
                self._asked[_question(one)[1]].append(one)

    def fact(self, source: Source, rng: Random) -> str:
        source.require_a_fact()
        found = [*self._from_personas(source, rng), *self._from_items(source, rng)]
        found = [one for one in found if _is_surely_another(source, one)]
        if not found:
            raise Skip("nobody else has a different fact on this subject")
        return rng.choice(found)

    def _from_personas(self, source: Source, rng: Random) -> list[str]:
        # "Which fruit am I allergic to" and "my cat's name" ask for less than the field holds.
        narrowed = stems(" ".join(re.findall(r"(?i)\b(?:which|what) (\w+)", source.prompt)))
        fields = [
            one.field
            for one in _claims_that_answer(source)
            if stems(str(one.value)).isdisjoint(stems(source.prompt))
            and narrowed <= stems(one.field or "")
        ]
        claims = [one for field in dict.fromkeys(fields) for one in self._claims[field]]
        own = frozenset().union(*(stems(str(c.value)) for c in source.current + source.superseded))
        return [
            text
            for one in rng.sample(claims, min(len(claims), _MOST_DONORS))
            if own.isdisjoint(stems(str(one.value))) and (text := _as_reply(source, one))
        ]

    def _from_items(self, source: Source, rng: Random) -> list[str]:
        about, question = _question(source)
        alike = self._asked.get(question, [])
        return [
            capitalised(one.answer) + "."
            for one in rng.sample(alike, min(len(alike), _MOST_DONORS))
            if (one.item.person, _question(one)[0]) != (source.item.person, about)
        ]


def _question(source: Source) -> tuple[str, tuple[str, ...]]:
    """The first name or relative in the prompt, and the prompt's other words."""
    for found in list(re.finditer(r"\w+", source.prompt))[1:]:
        word = found[0]
        is_place = re.search(r"\b(?:in|at|to|from|on|the) $", source.prompt[: found.start()])
        if (word.istitle() and word != "I" and not is_place) or kin_group(word.lower()):
            return fold(word), words(source.prompt.replace(word, "someone", 1))
    return "", words(source.prompt)


def _is_surely_another(source: Source, text: str) -> bool:
    if source.is_dated:
        return all(compare_dates(one, text) in (None, "other") for one in source.allowing)
    new = stems(text) - stems(source.prompt)
    return bool(new) and all(new.isdisjoint(stems(one)) for one in source.allowing)


def _claims_that_answer(source: Source) -> list[Claim]:
    asked = stems(source.prompt)
    return [
        claim
        for claim in source.current
        if claim.field
        and (said := stems(str(claim.value)))
        and any(
            share_covered(stems(one), said) >= _MOSTLY
            and share_covered(said, stems(one) | asked) >= _MOSTLY
            for one in source.item.reference
            if stems(one)
        )
    ]


def _as_reply(source: Source, claim: Claim) -> str | None:
    if isinstance(claim.value, bool):
        return None
    text: str | None = plain(str(claim.value)).rstrip(".")
    if text and starts_with_verb(text) and source.asks("i|my|me"):
        text = second_person(text)
    return capitalised(text) + "." if text else None
