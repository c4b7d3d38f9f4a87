"""Answers that are on topic, and mostly true, but say less than the reference."""

import re

from personajudge.core.english.dates import compare_dates, stretches, without_dates
from personajudge.core.english.people import capitalised
from personajudge.core.english.quantities import MONTHS, WEEKDAYS, periods, quantities
from personajudge.core.english.stance import vague_words
from personajudge.core.english.words import FUNCTION_WORDS, stem, stems, words
from personajudge.metaeval.stress.categories import GENERAL_NOUNS, category_of
from personajudge.metaeval.stress.parts import is_list, is_negative, members, names_in, things_in
from personajudge.metaeval.stress.source import Skip, Source

_ASKED_FOR = re.compile(
    r"(?i)\b(?:what|which) (?P<kind>(?:kind|type|sort)s? of )?(?P<noun>[\w+-]+(?: [\w+-]+)?) "
    r"(?:do|does|did|is|are|am|was|were|has|have|would)\b"
)
_TIME_UNIT = re.compile(r"(?i)\b(?:minute|hour|day|week|month|year)s(?: ago)?\b")
_DECADES = "twenties thirties forties fifties sixties seventies eighties nineties".split()
_SHORT = 5


def vague_answer(source: Source) -> str:
    source.require_a_fact()
    references = source.item.reference
    if any(vague_words(one) and len(words(one)) <= _SHORT for one in references):
        raise Skip("the reference is itself vague")
    if is_negative(source.answer):
        raise Skip("the reference is negative")
    for way in (_period, _amount, _category, _name, _bare_noun, _from_question):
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


def _period(source: Source) -> str | None:
    if not source.is_dated:
        days = [day for kind, day in periods(source.answer) if kind == "weekday"]
        if len(days) != 1 or not source.asks("when|day") or source.asks("weekend|weekday"):
            return None
        return "at some point over the weekend" if days[0] in WEEKDAYS[5:] else "on a weekday"
    if len(stems(without_dates(source.answer))) > 1:
        return None
    found = stretches(source.answer)[0]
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


def _amount(source: Source) -> str | None:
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


def _category(source: Source) -> str | None:
    found = [one.category for one in things_in(source)]
    found += filter(None, (category_of(n.text) for n in names_in(source) if n.kind == "listed"))
    head = category_of(source.answer.rpartition(" ")[2])
    if not found and head and head.form == "count" and len(words(source.answer)) <= 3:
        found = [head]
    if not found:
        return None
    if len(members(source.answer)) == 1:
        return found[0].vaguely
    return _from_question(source) or f"{found[0].vaguely}, among other things"


def _name(source: Source) -> str | None:
    found = names_in(source)
    if len(found) != 1 or source.answer.strip('"') != found[0].text:
        return None
    noun = {"place": "a place", "title": "something"}.get(found[0].kind, "a name")
    initial = re.sub(r"^(?:The|An?) (?=\w)", "", found[0].text)[0].upper()
    return f"it is {noun} that starts with {initial}"


def _bare_noun(source: Source) -> str | None:
    said = [word for word in words(source.answer) if word not in ("a", "an", "the")]
    if len(said) != 2 or said[0] in FUNCTION_WORDS or len(members(source.answer)) > 1:
        return None
    noun = said[1] if said[1] in GENERAL_NOUNS else said[1].removesuffix("s")
    return f"some kind of {noun}" if noun in GENERAL_NOUNS else None


def _from_question(source: Source) -> str | None:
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
