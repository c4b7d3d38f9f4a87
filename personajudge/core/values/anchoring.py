"""The dates of a claim, set against those that a message gives or implies."""

import re
from datetime import date, datetime, timedelta

from personajudge.core.english.dates import compare_dates
from personajudge.core.english.memo import remembered
from personajudge.core.english.quantities import MONTHS
from personajudge.core.values.days import WEEKDAY, Day, gives
from personajudge.core.values.mentions import Mention, mentions, rewritten
from personajudge.core.values.relative import Meaning, meanings, span_of

# People tell of the last fortnight, and the next, without naming the day.
_NEAR = timedelta(days=14)
_HAS_A_PREPOSITION = re.compile(
    r"(?i)\b(?:since|from|until|till|by|of|for|on|in|than|before|after|is|desde|hasta|de|para) $"
)
_TOLD_FROM = re.compile(
    rf"(?i)\b(?:the |an? |\w+ )?(?:day|week|weekend|month|{WEEKDAY})s? (?:before|after|of) $"
)
_STILL_SO = re.compile(r"(?i)(?:\bha(?:ve|s)|['’]ve|\bbeen)\b[^.!?]*$")
_PREPOSITIONS = {"en": ("in ", "on "), "es": ("en ", "el "), "zh": ("", "")}


def with_dates(text: str, said_at: datetime | None, claim: str) -> str:
    """`text` with its relative dates made absolute, if `claim` names a date to set them against."""
    if said_at is None or not (named := _named(claim)):
        return text
    changes = []
    for meant in meanings(text, said_at.date()):
        before = text[max(0, meant.start - 80) : meant.start]
        agreed = next(filter(None, (_as_claimed(meant, one, claim) for one in named)), None)
        if (meant.cue and not agreed) or (meant.cue == "for" and not _STILL_SO.search(before)):
            continue
        written, is_a_day = agreed or _as_it_was(meant)
        lead = "since " if meant.cue == "for" else _PREPOSITIONS[meant.language][is_a_day]
        changes.append(
            (
                meant.start,
                meant.end,
                written if _HAS_A_PREPOSITION.search(before) else lead + written,
            )
        )
    return rewritten(text, changes)


def lacks_date(claim: str, text: str, said_at: datetime | None) -> bool:
    """Whether `claim` has a date with a year that neither `text` nor its time accounts for."""
    return any(
        not any(_is_given(day, text, said_at) for day in one.value)
        and not (
            said_at and any(_as_claimed(m, one, claim) for m in meanings(text, said_at.date()))
        )
        for one in mentions(claim, "date")
        if one.value[0][0]
    )


@remembered
def _named(claim: str) -> tuple[Mention, ...]:
    """The 2019 of "moved: 2019" may be no year, but to date the message then does no harm."""
    years = [
        one._replace(value=((int(written), 0, 0),))
        for one in mentions(claim, "amount")
        if re.fullmatch(r"(?:19|20)\d\d", written := claim[one.start : one.end])
        and not one.value.counts
    ]
    return (*mentions(claim, "date"), *years)


def _is_given(day: Day, text: str, said_at: datetime | None) -> bool:
    year, month, _ = day
    first, last = span_of(*day)
    if said_at and first - _NEAR <= said_at.date() <= last + _NEAR:
        return True
    meant = meanings(text, said_at.date()) if said_at else ()
    spans = [(one.unit, *span) for one in meant for span in one.spans]
    # A week or a season is too rough to be written as a date, and holds any of its days.
    if any(unit not in ("month", "year") and a <= last and first <= b for unit, a, b in spans):
        return True
    has_year = re.search(rf"(?<!\d){year}(?!\d)|['’]{year % 100:02}\b", text) is not None
    if has_year and not month:
        return True
    # "On 3 May" leaves its year to another part of the text, or to the time of speaking.
    has_year |= any(start.year == year for _, start, _ in spans)
    has_year |= said_at is None or abs((first - said_at.date()).days) <= 366
    return any(
        gives((given[0] or year * has_year, *given[1:]), day)
        for one in mentions(text, "date")
        for given in one.value
    )


def _as_claimed(meant: Meaning, named: Mention, claim: str) -> tuple[str, bool] | None:
    """The claim's spelling, and whether it is of a day, if all that is meant lies in its date."""
    if told := _TOLD_FROM.search(claim, max(0, named.start - 32), named.start):
        phrase = claim[told.start() : named.end]
        given = (f"{_spelt(first)} to {_spelt(last)}" for first, last in meant.spans)
        is_short = meant.unit != "year" and (meant.unit == "month") == ("month" in told[0])
        if is_short and any(compare_dates(phrase, one) == "same" for one in given):
            return phrase, meant.unit == "day"
        return None
    for day in named.value:
        for span in meant.spans:
            inside = [gives(end.timetuple()[:3], day) for end in span]
            # A week that straddles two months is in either, as a winter is in either year.
            is_coarser = not day[2 if meant.unit.startswith("week") else 1]
            if all(inside) or (any(inside) and is_coarser):
                return claim[named.start : named.end], bool(day[2])
    return None


def _spelt(day: date) -> str:
    return f"{MONTHS[day.month - 1].title()} {day.day}, {day.year}"


def _as_it_was(meant: Meaning) -> tuple[str, bool]:
    day = meant.spans[0][0]
    year, month = day.year, day.month
    whole, of_month, of_year, week, weekend = {
        "en": (
            _spelt(day),
            f"{MONTHS[month - 1].title()} {year}",
            f"{year}",
            "the week of {}",
            "the weekend of {}",
        ),
        "es": (
            f"{day:%d/%m/%Y}",
            f"{day:%m/%Y}",
            f"{year}",
            "la semana del {}",
            "el fin de semana del {}",
        ),
        "zh": (
            f"{year}年{month}月{day.day}日",
            f"{year}年{month}月",
            f"{year}年",
            "{}那周",
            "{}那个周末",
        ),
    }[meant.language]
    forms = {"day": whole, "month": of_month, "year": of_year, "week": week, "weekend": weekend}
    return forms.get(meant.unit, f"the {meant.unit} of {year}").format(whole), meant.unit == "day"
