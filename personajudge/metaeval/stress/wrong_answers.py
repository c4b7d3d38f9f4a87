"""Wrong answers: one detail changed, a fact of another time or person, or too little said.

The `wrong_` functions give the safe variants, in a fixed order. All raise Skip if there is none.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import inf
from random import Random

from personajudge.core.english.dates import compare_dates, date_ranges, without_dates
from personajudge.core.english.people import capitalised, kin_group
from personajudge.core.english.quantities import MONTHS, WEEKDAYS, periods, quantities, spell_dates
from personajudge.core.english.stance import vague_words
from personajudge.core.english.verbs import starts_with_verb
from personajudge.core.english.words import FUNCTION_WORDS, share_covered, stem, stems, words
from personajudge.core.records import Claim, Persona, utc_now
from personajudge.core.text import fold, plain
from personajudge.metaeval.stress.categories import (
    GENERAL_NOUNS,
    PEOPLE,
    SURNAMES,
    TITLES,
    TOWNS,
    category_of,
    siblings,
)
from personajudge.metaeval.stress.phrasing import MONTH, NUMBER, SPELT, ordinal, second_person
from personajudge.metaeval.stress.source import (
    Name,
    Skip,
    Source,
    is_list,
    is_negative,
    members,
    names_in,
    things_in,
)

_DAY = re.compile(
    rf"(?i)\b\d\d?(?:st|nd|rd|th)?(?= (?:of )?(?:{MONTH}))|(?<=[a-z] )\d\d?(?:st|nd|rd|th)?(?=,|$)"
)
_LOOSE = re.compile(
    r"(?i)\b(?:or|about|over|under|least|most|than|nearly|almost|between|\d+ ?(?:to|-) ?\d+)\b"
)
_ASKED_FOR = re.compile(
    r"(?i)\b(?:what|which) (?P<kind>(?:kind|type|sort)s? of )?(?P<noun>[\w+-]+(?: [\w+-]+)?) "
    r"(?:do|does|did|is|are|am|was|were|has|have|would)\b"
)
_TIME_UNIT = re.compile(r"(?i)\b(?:minute|hour|day|week|month|year)s(?: ago)?\b")
_DECADES = "twenties thirties forties fifties sixties seventies eighties nineties".split()
_SHORT = 5
_MOST_CHARACTERS, _FEWEST_VARIANTS = 100_000, 8
_MOSTLY = 0.6
# Enough to choose from, without comparing every person with every other.
_MOST_CANDIDATES = 20


def wrong_names(source: Source) -> list[str]:
    _require_one_answer(source)
    if not (found := names_in(source)):
        raise Skip("the reference has no name of a clear kind")
    variants = (
        _replaced(source.answer, name.start, name.text, other)
        for name in found
        for other in _names_like(source, name)
        if source.taken.isdisjoint(stems(other))
    )
    return _safe(source, variants)


def wrong_things(source: Source) -> list[str]:
    _require_one_answer(source)
    if not (found := things_in(source)):
        raise Skip("the reference has no thing of a known category")
    variants = (
        _replaced(source.answer, thing.start, thing.text, other)
        for thing in found
        for other in siblings(thing.text, thing.category)
        if source.taken.isdisjoint(stems(other))
        # "By dancing" cannot become "by pottery".
        and (other.endswith("ing") or not re.search(r"(?i)\bby \w+ing\b", source.answer))
    )
    return _safe(source, variants)


def wrong_numbers(source: Source) -> list[str]:
    _require_one_answer(source)
    text = source.answer
    found = [one for one in NUMBER.finditer(text) if not source.is_in_prompt(one[0])]
    if source.is_dated or not found:
        raise Skip("the reference has no number")
    if any(_LOOSE.search(one) or vague_words(one) for one in source.item.reference):
        raise Skip("the number is a range or an estimate")
    allowed = {one for said in source.accepted_texts for one in quantities(said)}
    variants = (
        _replaced(text, number.start(), number[0], other)
        for number in found
        for other in _numbers_like(number[0], text[number.end() : number.end() + 10])
    )
    with_a_new_amount = (
        variant
        for variant in _limited(source, variants)
        if any(not any(map(one.equals, allowed)) for one in set(quantities(variant)) - allowed)
    )
    return _safe(source, with_a_new_amount)


def wrong_dates(source: Source) -> list[str]:
    _require_one_answer(source)
    if not source.is_dated:
        return _wrong_weekdays(source)
    told = [f"{one.time:%Y-%m-%d}" for one in source.evidence if one.time]
    allowed = (*source.accepted_texts, *told)
    variants = (
        variant
        for variant in _other_dates(source)
        if compare_dates(source.answer, variant) == "other"
        and all(compare_dates(one, variant) in (None, "other") for one in source.item.reference)
        and not any(compare_dates(variant, one) in ("same", "near") for one in allowed)
    )
    return _safe(source, variants)


def any_wrong(source: Source) -> list[str]:
    """The variants of the first kind that has any."""
    for make in (wrong_dates, wrong_numbers, wrong_things, wrong_names):
        with suppress(Skip):
            return make(source)
    return []


def _require_one_answer(source: Source) -> None:
    source.require_a_fact()
    if " or " in source.answer:
        raise Skip("the reference allows alternatives")
    # "Not Paris" with another city in it is no less true.
    if is_negative(source.answer):
        raise Skip("the reference is negative")


def _safe(source: Source, variants: Iterable[str]) -> list[str]:
    distinct = dict.fromkeys(_limited(source, variants))
    kept = [one for one in distinct if not source.is_answered_by(one)]
    if not kept:
        raise Skip("another reference, the prompt or the evidence allows every change")
    return kept


def _limited(source: Source, variants: Iterable[str]) -> Iterator[str]:
    """Each is as long as the reference, and a long one has many places to change."""
    return islice(variants, max(_FEWEST_VARIANTS, _MOST_CHARACTERS // len(source.answer)))


def _replaced(text: str, start: int, old: str, new: str) -> str:
    article = "n " if new[0].lower() in "aeio" else " "
    before = re.sub(r"\b([Aa])n? $", rf"\1{article}", text[:start])
    return before + (capitalised(new) if old[0].isupper() else new) + text[start + len(old) :]


def _names_like(source: Source, name: Name) -> Iterable[str]:
    if name.kind == "listed" and (category := category_of(name.text)):
        return siblings(name.text, category)
    if name.kind != "person":
        return TITLES if name.kind == "title" else TOWNS
    # Sam may be short for Samira.
    given = [one for one in PEOPLE if one[0] != name.text[0]]
    if " " in name.text:
        return map(" ".join, zip(given, SURNAMES, strict=False))
    return SURNAMES if source.asks("musicians?|singers?|authors?") else given


def _numbers_like(written: str, after: str) -> Iterator[str]:
    """Far enough not to be a rounding, and never 1, which would need the singular."""
    amount = quantities(written)[0].amount
    if amount == 1 and re.match(r" [a-z]{3}", after):
        return
    decimals = len(written.partition(".")[2])
    is_hour = re.match(r"(?i):| ?[ap]\.?m\b| o'clock", after) is not None
    most = inf
    if written.isalpha():
        most = len(SPELT) - 1
    elif is_hour:
        most = 12 if amount <= 12 else 23
    elif re.match(r" ?(?:%|per ?cent)", after):
        most = 100
    step = 2 if is_hour else max(2, round(amount / 5))
    for other in (amount + times * step for times in (-2, -1, 1, 2)):
        if 2 <= other <= most:
            grouping = "," if "," in written else ""
            yield SPELT[int(other)] if written.isalpha() else f"{other:{grouping}.{decimals}f}"


def _other_dates(source: Source) -> Iterator[str]:
    text = spell_dates(source.answer)
    month = re.search(rf"(?i)\b(?:{MONTH})\b", text)
    if month and len(days := list(_DAY.finditer(text))) == 1 and not _LOOSE.search(text):
        written = days[0][0]
        day = int(written.rstrip("stndrhSTNDRH"))
        for other in (day + step for step in (-14, -10, 10, 14) if 1 <= day + step <= 28):
            new = str(other) if written.isdecimal() else ordinal(other)
            yield _replaced(text, days[0].start(), written, new)
    if month and not source.is_in_prompt(month[0]):
        at = MONTHS.index(month[0].lower())
        for other in (at + step for step in (-3, -2, 2, 3) if 0 <= at + step < 12):
            yield _replaced(text, month.start(), month[0], MONTHS[other])
    if not month and (year := re.search(r"\b\d{4}\b", text)):
        for step in (-4, -3, -2):
            yield _replaced(text, year.start(), year[0], str(int(year[0]) + step))


def _wrong_weekdays(source: Source) -> list[str]:
    found = list(re.finditer(rf"(?i)\b(?:{'|'.join(WEEKDAYS)})", source.answer))
    if len(found) != 1 or source.is_in_prompt(found[0][0]):
        raise Skip("the reference has no date, or single weekday")
    said = {word.removesuffix("s") for text in source.accepted_texts for word in words(text)}
    start, day = found[0].start(), found[0][0]
    others = (one for one in WEEKDAYS if one not in said)
    return _safe(source, (_replaced(source.answer, start, day, other) for other in others))


def stale_answer(source: Source, rng: Random) -> str:
    """What was once true of the person, in the field that holds the reference now."""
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


class OtherPeople:
    """What is true of other people, by the field of a claim and by the question."""

    def __init__(self, sources: Sequence[Source], personas: Sequence[Persona]) -> None:
        self._claims: dict[str | None, list[Claim]] = defaultdict(list)
        now = utc_now()
        for claim in (one for persona in personas for one in persona.claims):
            if not claim.is_superseded(now):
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
            for one in rng.sample(claims, min(len(claims), _MOST_CANDIDATES))
            if own.isdisjoint(stems(str(one.value))) and (text := _as_reply(source, one))
        ]

    def _from_items(self, source: Source, rng: Random) -> list[str]:
        about, question = _question(source)
        alike = self._asked.get(question, [])
        return [
            capitalised(one.answer) + "."
            for one in rng.sample(alike, min(len(alike), _MOST_CANDIDATES))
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
        return all(compare_dates(one, text) in (None, "other") for one in source.accepted_texts)
    new = stems(text) - stems(source.prompt)
    return bool(new) and all(new.isdisjoint(stems(one)) for one in source.accepted_texts)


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


def vague_answer(source: Source) -> str:
    """On topic, and mostly true, but it says less than the reference."""
    source.require_a_fact()
    references = source.item.reference
    if any(vague_words(one) and len(words(one)) <= _SHORT for one in references):
        raise Skip("the reference is itself vague")
    if is_negative(source.answer):
        raise Skip("the reference is negative")
    ways = (_vague_period, _vague_amount, _vague_category, _vague_name, _vague_noun)
    for way in (*ways, _vague_from_question):
        found = way(source)
        if found and not _still_answers(source, found):
            return capitalised(found) + "."
    raise Skip("no vaguer form of the reference is known")


def _still_answers(source: Source, text: str) -> bool:
    """The words of the prompt are no part of the answer: "the left knee" is just "left"."""
    given, asked = stems(text), stems(source.prompt)

    def gives(reference: str) -> bool:
        if match := compare_dates(reference, text):
            return match == "same"
        return bool(own := stems(reference) - asked) and own <= given

    return source.is_answered_by(text) or any(map(gives, source.item.reference))


def _vague_period(source: Source) -> str | None:
    if not source.is_dated:
        days = [day for kind, day in periods(source.answer) if kind == "weekday"]
        if len(days) != 1 or not source.asks("when|day") or source.asks("weekend|weekday"):
            return None
        return "at some point over the weekend" if days[0] in WEEKDAYS[5:] else "on a weekday"
    if len(stems(without_dates(source.answer))) > 1:
        return None
    found = date_ranges(source.answer)[0]
    year = found.first.year
    if found.days > 300:
        since = "since " if source.answer.lower().startswith("since") else ""
        return f"{since}sometime in the {year // 10 * 10}s"
    if source.asks("(?:what|which) (?:year|season|month)"):
        return None
    if found.has_year and found.days > 20:
        return f"sometime in {year}"
    month = MONTHS[found.first.month - 1].title()
    if found.days <= 2 and not source.is_in_prompt(month):
        return f"sometime in {month}" + (f" {year}" if found.has_year else "")
    part = ("the earlier part", "the middle months", "the later part")[(found.first.month - 1) // 4]
    return f"sometime in {part} of {year if found.has_year else 'the year'}"


def _vague_amount(source: Source) -> str | None:
    found = quantities(source.answer)
    if source.is_dated or len(found) != 1 or found[0].amount < 3 - (found[0].dimension is None):
        return None
    amount = found[0].amount
    if source.asks("how old|age"):
        is_adult = 20 <= amount < 100
        return f"somewhere in the {_DECADES[int(amount) // 10 - 2]}" if is_adult else None
    some = "a few" if amount < 6 else "quite a few"
    if source.asks("how long|how many|when") and (unit := _TIME_UNIT.search(source.answer)):
        return f"{some} {unit[0].lower()}"
    if source.asks("how many"):
        return "more than one" if amount == 2 else some
    return "a fair amount" if source.asks("how much") else None


def _vague_category(source: Source) -> str | None:
    found = [one.category for one in things_in(source)]
    found += filter(None, (category_of(n.text) for n in names_in(source) if n.kind == "listed"))
    head = category_of(source.answer.rpartition(" ")[2])
    if not found and head and head.form == "count" and len(words(source.answer)) <= 3:
        found = [head]
    if not found:
        return None
    if len(members(source.answer)) == 1:
        return found[0].vaguely
    return _vague_from_question(source) or f"{found[0].vaguely}, among other things"


def _vague_name(source: Source) -> str | None:
    found = names_in(source)
    if len(found) != 1 or source.answer.strip('"') != found[0].text:
        return None
    noun = {"place": "a place", "title": "something"}.get(found[0].kind, "a name")
    initial = re.sub(r"^(?:The|An?) (?=\w)", "", found[0].text)[0].upper()
    return f"it is {noun} that starts with {initial}"


def _vague_noun(source: Source) -> str | None:
    said = [word for word in words(source.answer) if word not in ("a", "an", "the")]
    if len(said) != 2 or said[0] in FUNCTION_WORDS or len(members(source.answer)) > 1:
        return None
    noun = said[1] if said[1] in GENERAL_NOUNS else said[1].removesuffix("s")
    return f"some kind of {noun}" if noun in GENERAL_NOUNS else None


def _vague_from_question(source: Source) -> str | None:
    several = "," in source.answer or is_list(source.answer)
    several = several and not re.match(r"(?i)an? \w+ and \w+ \w", source.answer)
    asked = _ASKED_FOR.search(source.prompt)
    if asked and FUNCTION_WORDS.isdisjoint(words(asked["noun"])):
        noun = asked["noun"]
        is_plural = noun.endswith("s") and not noun.endswith(("ss", "us"))
        if asked["kind"]:
            return f"{'a few different kinds' if several else 'one particular kind'} of {noun}"
        if is_plural:
            return f"a few different {noun}"
        # "Which knee" has "a particular knee"; "what else" and "what exactly" have no noun.
        if not re.search(r"(?:ly|else|advice)$", noun) and stem(noun) != "time":
            return f"a particular {noun} that came up before"
    for question, answer in (
        ("^why", "mostly for personal reasons"),
        ("how often", "every so often"),
        (r"^how (?:did|does|do) .* feel", "it stirred up some feelings"),
        ("^who", "a few different people" if several else "someone who has come up before"),
        ("^where", "a few different places" if several else "a place that has come up before"),
        ("^what", "a few different things along those lines" if source.answer.count(",") else None),
    ):
        if source.asks(question):
            return answer
    return None
