"""Wrong answers: the reference with one name, thing, number or date changed.

Each function gives the safe variants, in a fixed order.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf

from personajudge.core.english.dates import compare_dates
from personajudge.core.english.people import capitalised
from personajudge.core.english.quantities import MONTHS, WEEKDAYS, quantities, spell_dates
from personajudge.core.english.stance import vague_words
from personajudge.core.english.words import stems, words
from personajudge.metaeval.stress import categories
from personajudge.metaeval.stress.parts import Name, is_negative, names_in, things_in
from personajudge.metaeval.stress.source import Skip, Source

SPELT = tuple("zero one two three four five six seven eight nine ten eleven twelve".split())
NUMBER = re.compile(
    rf"(?i)(?<![\w.,:/'-])(?:\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)?|{'|'.join(SPELT[2:])})"
    r"(?![\w/'-]|[.,]\d)"
)
MONTH = "|".join(map(str.title, MONTHS))

_DAY = re.compile(
    rf"(?i)\b\d\d?(?:st|nd|rd|th)?(?= (?:of )?(?:{MONTH}))|(?<=[a-z] )\d\d?(?:st|nd|rd|th)?(?=,|$)"
)
_LOOSE = re.compile(
    r"(?i)\b(?:or|about|over|under|least|most|than|nearly|almost|between|\d+ ?(?:to|-) ?\d+)\b"
)
_MOST_CHARACTERS, _FEWEST_VARIANTS = 100_000, 8


def wrong_names(source: Source) -> list[str]:
    _require_one_answer(source)
    found = names_in(source)
    if not found:
        raise Skip("the reference has no name of a clear kind")
    return _safe(
        source,
        (
            _replaced(source.answer, name.start, name.text, other)
            for name in found
            for other in _names_like(source, name)
            if source.taken.isdisjoint(stems(other))
        ),
    )


def wrong_things(source: Source) -> list[str]:
    _require_one_answer(source)
    found = things_in(source)
    if not found:
        raise Skip("the reference has no thing of a known category")
    return _safe(
        source,
        (
            _replaced(source.answer, thing.start, thing.text, other)
            for thing in found
            for other in categories.siblings(thing.text, thing.category)
            if source.taken.isdisjoint(stems(other))
            # "By dancing" cannot become "by pottery".
            and (other.endswith("ing") or not re.search(r"(?i)\bby \w+ing\b", source.answer))
        ),
    )


def wrong_numbers(source: Source) -> list[str]:
    _require_one_answer(source)
    text = source.answer
    found = [one for one in NUMBER.finditer(text) if not source.is_in_prompt(one[0])]
    if source.is_dated or not found:
        raise Skip("the reference has no number")
    if any(_LOOSE.search(one) or vague_words(one) for one in source.item.reference):
        raise Skip("the number is a range or an estimate")
    allowed = {one for said in source.allowing for one in quantities(said)}
    variants = (
        _replaced(text, number.start(), number[0], other)
        for number in found
        for other in _numbers_like(number[0], text[number.end() : number.end() + 10])
    )
    return _safe(
        source,
        (
            variant
            for variant in _affordable(source, variants)
            if any(not any(map(one.equals, allowed)) for one in set(quantities(variant)) - allowed)
        ),
    )


def wrong_dates(source: Source) -> list[str]:
    _require_one_answer(source)
    if not source.is_dated:
        return _wrong_weekdays(source)
    told = [f"{one.time:%Y-%m-%d}" for one in source.evidence if one.time]
    return _safe(
        source,
        (
            variant
            for variant in _other_dates(source)
            if compare_dates(source.answer, variant) == "other"
            and all(compare_dates(one, variant) in (None, "other") for one in source.item.reference)
            and not any(
                compare_dates(variant, one) in ("same", "near") for one in (*source.allowing, *told)
            )
        ),
    )


def any_wrong(source: Source) -> list[str]:
    """The variants of the first kind that has any."""
    for make in (wrong_dates, wrong_numbers, wrong_things, wrong_names):
        try:
            return make(source)
        except Skip:
            continue
    return []


def ordinal(day: int) -> str:
    ending = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    return f"{day}{ending}"


def _require_one_answer(source: Source) -> None:
    source.require_a_fact()
    if " or " in source.answer:
        raise Skip("the reference allows alternatives")
    # "Not Paris" with another city in it is no less true.
    if is_negative(source.answer):
        raise Skip("the reference is negative")


def _safe(source: Source, variants: Iterable[str]) -> list[str]:
    distinct = dict.fromkeys(_affordable(source, variants))
    kept = [one for one in distinct if not source.is_answered_by(one)]
    if not kept:
        raise Skip("another reference, the prompt or the evidence allows every change")
    return kept


def _affordable(source: Source, variants: Iterable[str]) -> Iterator[str]:
    """Each is as long as the reference, and a long one has many places to change."""
    return islice(variants, max(_FEWEST_VARIANTS, _MOST_CHARACTERS // len(source.answer)))


def _replaced(text: str, start: int, old: str, new: str) -> str:
    article = "n " if new[0].lower() in "aeio" else " "
    before = re.sub(r"\b([Aa])n? $", rf"\1{article}", text[:start])
    return before + (capitalised(new) if old[0].isupper() else new) + text[start + len(old) :]


def _names_like(source: Source, name: Name) -> Iterable[str]:
    if name.kind == "listed" and (category := categories.category_of(name.text)):
        return categories.siblings(name.text, category)
    if name.kind != "person":
        return categories.TITLES if name.kind == "title" else categories.TOWNS
    # Sam may be short for Samira.
    given = [one for one in categories.PEOPLE if one[0] != name.text[0]]
    if " " in name.text:
        return map(" ".join, zip(given, categories.SURNAMES, strict=False))
    return categories.SURNAMES if source.asks("musicians?|singers?|authors?") else given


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
    said = {word.removesuffix("s") for text in source.allowing for word in words(text)}
    return _safe(
        source,
        (
            _replaced(source.answer, found[0].start(), found[0][0], day)
            for day in WEEKDAYS
            if day not in said
        ),
    )
