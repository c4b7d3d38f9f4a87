"""The date ranges that a text names, so that "the Friday before 9 June" can be compared."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta
from itertools import accumulate
from typing import Literal, NamedTuple

from personajudge.core.english.quantities import (
    MONTHS,
    WEEKDAYS,
    month_number,
    quantities,
    spell_dates,
)
from personajudge.core.english.words import tidy

DateMatch = Literal["same", "vaguer", "near", "other"]

# A leap year, so that any day of a date with no year exists.
_ANY_YEAR = 2000
_NEAR_DAYS = 2
# The month in which each begins.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_PARTS = {
    "first week": (0, 0.25),
    "second week": (0.23, 0.48),
    "third week": (0.45, 0.72),
    "last week": (0.75, 1),
    "first weekend": (0, 0.25),
    "last weekend": (0.75, 1),
    "first half": (0, 0.5),
    "second half": (0.5, 1),
    **dict.fromkeys(["early", "beginning", "start"], (0, 0.38)),
    **dict.fromkeys(["mid", "middle"], (0.3, 0.7)),
    **dict.fromkeys(["late", "end"], (0.62, 1)),
}

_MONTH = "|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)])
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?(?!\d)"
_TO = r"(?: ?- ?| to | and | or | through )"
_YEAR = r"(?:1\d|20)\d\d(?![\ds])"
_DATE = re.compile(
    rf"\b(?:(?P<part>{'|'.join(_PARTS)})(?: of| in)?(?: the)?[ -])?(?:"
    rf"(?:(?P<day>{_DAY})(?:{_TO}(?P<last>{_DAY}))? ?(?:of )?)?(?P<month>{_MONTH})(?![a-z])\.?"
    rf"(?(day)|(?: (?:the )?(?P<day2>{_DAY})(?:{_TO}(?P<last2>{_DAY})(?! (?:{_MONTH})))?)?)"
    rf"(?:,? ?(?:of )?(?P<year>{_YEAR}))?"
    rf"|(?P<season>{'|'.join(SEASONS)}),? (?:of )?(?P<year2>{_YEAR})"
    rf"|(?P<decade>(?:1\d|20)\d0)'?s|(?P<century>[12]?\d)(?:st|nd|rd|th)[ -]century"
    rf"|(?P<year3>{_YEAR}))",
    re.IGNORECASE,
)
_UNIT = rf"day|night|weekend|week|month|year|{'|'.join(WEEKDAYS)}"
_COUNT = r"few|some|couple of|several|\d+|one|two|three|four|five|six"
_OFFSET = re.compile(
    rf"(?i)\b(?:(?P<count>{_COUNT}) )?(?P<unit>{_UNIT})s? (?:just |immediately )?"
    r"(?P<way>before|prior to|preceding|leading up to|after|following|of) (?:the |\w+day,? )?$"
)
_FROM_TELLING = re.compile(
    rf"(?i)\b(?:yesterday|(?:last|previous|past|(?P<ahead>next)) (?P<unit>{_UNIT}))\b(?! of)"
)
_RANGE = re.compile(r"(?i),? ?(?:-|to|through|until|and|or) ?(?:\w+day,? )?")


class DateRange(NamedTuple):
    """`is_rough` marks a season or part of one; `is_relative`, a time told from another."""

    first: date
    last: date
    has_year: bool
    is_rough: bool = False
    is_relative: bool = False

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def date_ranges(text: str, year: int | None = None) -> list[DateRange]:
    """Every reading. `year` stands in where the text names none."""
    text = spell_dates(tidy(text))
    mentions = [found for found in _DATE.finditer(text) if not _is_a_verb(found)]
    years = [_year(found) for found in mentions]
    named = [one for one in years if one]
    # A date with no year takes the next that is named, or else the first.
    coming = [*named, named[0] if named else year or _ANY_YEAR]
    named_before = [0, *accumulate(map(bool, years))]
    told = _FROM_TELLING.search(text)
    found: list[DateRange] = []
    for at, mention in enumerate(mentions):
        with suppress(ValueError, OverflowError):
            plain = _plain(mention, coming[named_before[at]], bool(named))
            between = text[mentions[at - 1].end() : mention.start()] if at else ""
            is_range = _RANGE.fullmatch(between) and plain.days < 300
            if found and is_range and found[-1].first <= plain.last:
                # The ends of "from 3 May 2001 to 9 June 2004" are events in their own right.
                is_long = (plain.last - found[-1].first).days > 90 * plain.days
                ends = [found[-1], plain] if is_long else []
                found[-1:] = [found[-1]._replace(last=plain.last), *ends]
            elif offset := _OFFSET.search(text, max(0, mention.start() - 80), mention.start()):
                found.append(_shifted(plain, offset["unit"], offset["way"], offset["count"]))
            else:
                found.append(plain)
                # In "last week, she said on 9 June", the date is that of the telling.
                if plain.days == 1 and told:
                    way = "after" if told["ahead"] else "before"
                    found.append(_shifted(plain, told["unit"] or "day", way, None))
    return found


def without_dates(text: str) -> str:
    def before(found: re.Match[str]) -> str:
        return found[0] if _is_a_verb(found) else "\0"

    pieces = _DATE.sub(before, spell_dates(tidy(text))).split("\0")
    return " ".join([*(_OFFSET.sub("", piece) for piece in pieces[:-1]), pieces[-1]])


def compare_dates(wanted: str, given: str) -> DateMatch | None:
    """How the closest time in `given` stands to that in `wanted`; None if either names none."""
    targets = date_ranges(wanted)
    if targets and not targets[0].has_year:
        year = next((one.first.year for one in date_ranges(given) if one.has_year), None)
        targets = date_ranges(wanted, year)
    if not targets:
        return None
    found = {
        _compare(target, one)
        for one in date_ranges(given, targets[0].first.year)
        for target in (targets[0], *([] if one.is_relative else _calendar_weeks(targets[0])))
    }
    ranked: tuple[DateMatch, ...] = ("same", "near", "vaguer", "other")
    return next((one for one in ranked if one in found), None)


def _compare(target: DateRange, given: DateRange) -> DateMatch:
    shared = (min(target.last, given.last) - max(target.first, given.first)).days + 1
    if given.days > 1.15 * target.days + 2 or (
        given.is_rough and not target.is_rough and target.days < 100
    ):
        return "vaguer" if shared > -_NEAR_DAYS else "other"
    if 2 * shared >= min(target.days, given.days):
        lacks_year = target.has_year and not given.has_year and target.days > 300
        return "vaguer" if lacks_year else "same"
    return "near" if shared > -_NEAR_DAYS and given.days < 4 and target.days < 20 else "other"


def _calendar_weeks(target: DateRange) -> list[DateRange]:
    """Seven days may also mean the Monday to Sunday that they start in."""
    monday = target.first - timedelta(target.first.weekday())
    return [target._replace(first=monday, last=monday + timedelta(6))] if target.days == 7 else []


def _is_a_verb(found: re.Match[str]) -> bool:
    """A bare "may" or "march" in lower case, or a bare short form, which may be a name."""
    bare = found[0].rstrip(".")
    return bare in ("may", "march") or (bare == found["month"] and bare.lower() not in MONTHS)


def _year(found: re.Match[str]) -> int | None:
    if found["century"]:
        return max(1, 100 * (int(found["century"]) - 1))
    return int(found["year"] or found["year2"] or found["year3"] or found["decade"] or 0) or None


def _plain(found: re.Match[str], year: int, has_year: bool) -> DateRange:
    if found["month"]:
        month = month_number(found["month"])
        days = [
            int(found[name].rstrip("stndrhSTNDRH"))
            for name in ("day", "last", "day2", "last2")
            if found[name]
        ]
        first = date(year, month, min(days, default=1))
        last = date(year, month, max(days, default=calendar.monthrange(year, month)[1]))
    elif found["season"]:
        first = date(year, SEASONS[found["season"].lower()], 1)
        last = first + timedelta(days=91)
    else:
        more_years = 99 if found["century"] else 9 if found["decade"] else 0
        first, last = date(year, 1, 1), date(year + more_years, 12, 31)
    start, end = _PARTS.get((found["part"] or "").lower(), (0, 1))
    length = last - first
    return DateRange(first + length * start, first + length * end, has_year, bool(found["season"]))


def _shifted(anchor: DateRange, unit: str, way: str, count: str | None) -> DateRange:
    unit, way = unit.lower(), way.lower()
    anchor = anchor._replace(is_relative=way != "of")
    if way == "of":
        reach = {"week": (1, 5), "weekend": (1, 2)}.get(unit, (0, 0)) if anchor.days < 3 else (0, 0)
        return anchor._replace(
            first=anchor.first - timedelta(reach[0]), last=anchor.last + timedelta(reach[1])
        )
    sign = 1 if way in ("after", "following") else -1
    origin = anchor.last if sign > 0 else anchor.first
    named = quantities(count or "one")
    fewest, most = (int(named[0].amount),) * 2 if named else (2, 5)
    if unit in WEEKDAYS or unit == "weekend":
        weekday = WEEKDAYS.index(unit) if unit in WEEKDAYS else 5 + (sign < 0)
        away = (sign * (weekday - origin.weekday()) - 1) % 7 + 1 + 7 * (fewest - 1)
        distances = (away, away + (unit == "weekend"))
    else:
        size, slack = {"week": (7, 4), "month": (30, 15), "year": (365, 182)}.get(unit, (1, 0))
        distances = (fewest * size - slack, most * size + slack)
        if unit == "week" and most == 1:
            distances = (1, 7)
    first, last = sorted(origin + timedelta(sign * days) for days in distances)
    return anchor._replace(first=first, last=last)
