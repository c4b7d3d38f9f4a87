"""The reference in other words, by changes that cannot alter its meaning."""

import re
from random import Random

from personajudge.core.english.people import capitalised, kin_mentioned
from personajudge.core.english.quantities import spell_dates
from personajudge.core.english.verbs import is_finite_verb
from personajudge.core.english.words import FUNCTION_WORDS, words
from personajudge.metaeval.stress.parts import is_negative, members
from personajudge.metaeval.stress.phrasing import inside_a_sentence
from personajudge.metaeval.stress.source import Skip, Source
from personajudge.metaeval.stress.swaps import MONTH, NUMBER, SPELT, ordinal

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_DAY_FIRST = re.compile(rf"(?i)(?:the )?\b{_DAY} (?:of )?(?P<month>{MONTH}){_YEAR}")
_MONTH_FIRST = re.compile(rf"(?i)\b(?P<month>{MONTH}) {_DAY}\b{_YEAR}")
_ORDER_MATTERS = (
    r"order|sequence|steps?|rank\w*|first|then|top|respectively|route|address|title|called|name"
    r"|say|said|motto|book|song|film|movie|dish|food|flavou?r|genre"
)
_FOR_YOU = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go"}


def reworded(source: Source, rng: Random) -> str:
    if source.is_unanswerable:
        return "I don't know. That was never mentioned."
    if not source.is_yes_or_no:
        for way in (_date, _number, _list, _person):
            if (found := way(source, rng)) and found != source.answer:
                return capitalised(found) + "."
    raise Skip("the reference has no date, number, list or pronoun to reword")


def second_person(predicate: str) -> str | None:
    """ "Has a dog" becomes "you have a dog". None if a later word would have to agree too."""
    verb, _, rest = predicate.partition(" ")
    verb = verb.lower()
    if not is_finite_verb(verb) or re.search(r"(?i)\b(?:and|but|s?he|his|him|her)\b", rest):
        return None
    base = re.sub(r"(?<=[^aeiou]{2})ies$", "y", verb)
    base = re.sub(r"(?:(?<=ch|sh|ss)|(?<=x))es$|s$", "", base)
    return f"you {_FOR_YOU.get(verb, base)} {rest}".strip()


def _date(source: Source, rng: Random) -> str | None:
    text = spell_dates(source.answer)
    # Moving one day of "3-5 May" would break the range.
    if not source.is_dated or len(re.findall(r"(?<!\d)\d\d?(?!\d)", text)) > 1:
        return None
    if text != source.answer:
        return text
    if found := _DAY_FIRST.search(text) or _MONTH_FIRST.search(text):
        day, month, year = int(found["day"]), found["month"].title(), found["year"]
        forms = [f"{month} {day}", f"{month} {ordinal(day)}", f"the {ordinal(day)} of {month}"]
        new = rng.choice([one for one in forms if one not in text]) + (f", {year}" if year else "")
        return text[: found.start()] + new + text[found.end() :]
    if found := re.fullmatch(rf"(?i)(?:in )?({MONTH}),? (\d{{4}})", text):
        return f"in {found[1].title()} of {found[2]}"
    return f"in the year {text}" if re.fullmatch(r"\d{4}", text) else None


def _number(source: Source, _rng: Random) -> str | None:
    def respelt(found: re.Match[str]) -> str:
        written = found[0].lower()
        # After a capital or a sign it is part of a name or a price; before a colon, a time.
        start, end = found.span()
        before, after = found.string[max(0, start - 32) : start], found.string[end : end + 2]
        if re.search(r"[$€£#]$|[A-Z]\w{0,30} $", before) or re.match(r"[:%]| [A-Z]", after):
            return found[0]
        if written in SPELT:
            return str(SPELT.index(written))
        return SPELT[int(written)] if written in map(str, range(len(SPELT))) else found[0]

    return None if source.is_dated or '"' in source.answer else NUMBER.sub(respelt, source.answer)


def _list(source: Source, rng: Random) -> str | None:
    text = inside_a_sentence(source, source.answer)
    found = members(text)
    if len(found) < 2 or ";" in text or source.is_dated or source.asks(_ORDER_MATTERS):
        return None
    if any(one.count('"') % 2 for one in found) or is_negative(text):
        return None
    # "Paris, France" and "Pride and Prejudice" are no lists.
    if found[-1][0].isupper() and (len(found) == 2 or source.asks("where")):
        return None
    # In "black and white photos" and "her mentors and friends", a word is shared.
    sizes = [len(words(one)) for one in found if not one.startswith('"')]
    if (" and " in text and max(sizes, default=1) > 1) or max(sizes, default=1) > 3:
        return None
    if any(not words(one) or words(one)[0] in FUNCTION_WORDS for one in found):
        return None
    turn = rng.randrange(1, len(found))
    *most, last = found[turn:] + found[:turn]
    return f"{', '.join(most)} and {last}"


def _person(source: Source, _rng: Random) -> str | None:
    """Only where the one who asks is surely the one meant."""
    first, _, rest = source.answer.partition(" ")
    if kin_mentioned(source.prompt) or source.asks("say|said|tell|told|mention|think|s?he|his|her"):
        return None
    if first.lower() in ("he", "she") and source.asks("(?:do|did|am|was|have) i"):
        return None if source.asks("who|why") else second_person(rest)
    if first.lower() in ("his", "her") and source.asks("^who (?:in|of) my|^who (?:do|did) i"):
        return f"your {rest}"
    return None
