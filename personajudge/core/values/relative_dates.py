"""What "yesterday" or "three years ago" meant when it was said, set against a claim's dates.

dateparser reads few of these as people write them (not 三年前, 上周五, "hace tres años" or
"anoche"), and gives an instant where they mean a whole month or year.
"""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from personajudge.core.english.dates import SEASONS, compare_dates
from personajudge.core.english.quantities import CARDINAL, MONTHS, han_number, quantities
from personajudge.core.text import memoized
from personajudge.core.values.mentions import Mention, mentions
from personajudge.core.values.times import HAN_COUNT, WEEKDAY, Day, gives, rewritten, weekday

_DAYS = {
    word: away
    for away, spellings in {
        -3: "大前天",
        -2: "the day before yesterday|anteayer|antier|antes de ayer|前天",
        -1: "yesterday|last night|ayer|anoche|昨天|昨日|昨晚",
        0: "today|tonight|this morning|this afternoon|this evening|hoy|esta mañana|esta tarde"
        "|esta noche|今天|今日|今晚|今早",
        1: "tomorrow|mañana|明天|明晚|明早",
        2: "the day after tomorrow|pasado mañana|后天",
    }.items()
    for word in spellings.split("|")
}
_WAYS = {
    word: way
    for way, spellings in {
        -2: "上上|前",
        -1: "last|this past|pasado|pasada|上|去",
        0: "this|este|esta|这|這|本|今",
        1: "next|this coming|próximo|próxima|que viene|下|明",
        2: "下下|后",
    }.items()
    for word in spellings.split("|")
}
_UNITS = {
    word: unit
    for unit, spellings in {
        "day": "día|dia|天",
        "week": "semana|周|週|星期|礼拜",
        "weekend": "fin de semana|周末",
        "month": "mes|月",
        "year": "yr|año|年",
    }.items()
    for word in spellings.split("|")
}
_COUNTS = {"a": 1, "an": 1, "una": 1, "a couple of": 2, "a couple": 2, "quince": 15, "veinte": 20}
_COUNTS |= {
    word: 1 + at
    for at, word in enumerate(
        "un dos tres cuatro cinco seis siete ocho nueve diez once doce".split()
    )
}
_COUNT = rf"(?P<count>\d{{1,3}}|(?:{CARDINAL})(?:[ -](?:{CARDINAL}))?|{'|'.join(_COUNTS)})"
_EN_UNIT = "weekend|week|month|year"
# "This may help"
_EN_PART_OF_A_YEAR = "|".join([*MONTHS, *SEASONS]).replace("may", "(?-i:May)")
_ES_UNIT = f"fin de semana|semana|mes|año|{WEEKDAY}"
_EN_DAY = "|".join(word for word in _DAYS if word.startswith(("t", "yes", "last")))
_FORMS = [
    (language, re.compile(form, re.IGNORECASE))
    for language, forms in {
        "en": [
            rf"\b(?:earlier |later )?(?P<day>{_EN_DAY})"
            r"(?: (?:morning|afternoon|evening|night))?\b(?!['’]s| of\b)",
            rf"(?<![\d.,-])(?<!half )(?<!and )\b(?:about |around |like |(?:\d+|{CARDINAL}) or )?"
            rf"{_COUNT}(?P<half> and a half)? (?P<unit>day|week|month|year|yr)s?"
            r"(?P<half_after> and a half)?"
            r" (?:ago|(?P<ahead>from now))\b",
            r"(?<!the )(?<!my )(?<!our )(?<!his )(?<!her )"
            r"\b(?P<way>last|this past|this coming|this|next)"
            rf" (?P<unit>{_EN_UNIT}|{WEEKDAY}|{_EN_PART_OF_A_YEAR})\b(?!['’]s| of\b)",
            rf"\b(?P<maybe>on) (?P<unit>{WEEKDAY})\b(?!,? (?:the )?\d|,? \w+ \d)",
            rf"\b(?P<maybe>(?P<ahead>in)) {_COUNT} (?P<unit>day|week|month|year)s?\b",
            rf"\b(?P<maybe>for) (?:the (?:last|past) )?{_COUNT} (?P<unit>month|year)s?\b",
        ],
        "es": [
            r"(?<!la )(?<!una )(?<!cada )\b(?P<day>antes de ayer|anteayer|antier|ayer|anoche"
            r"|hoy(?! en d)|esta (?:tarde|noche)|(?:esta |pasado )?mañana)\b",
            rf"\b(?:hace|(?P<ahead>dentro de)) {_COUNT}"
            r" (?P<unit>d[ií]a|semana|mes|año)(?:e?s)?\b(?! y medio)",
            rf"\b(?:el|la) (?P<unit>{_ES_UNIT}) (?P<way>pasad[oa]|próxim[oa]|que viene)\b",
            rf"\b(?:(?:el|la) )?(?P<way>pasad[oa]|próxim[oa]|est[ea]) (?P<unit>{_ES_UNIT})\b",
        ],
        "zh": [
            r"(?<![以之目如然说提])(?P<day>大?前天|后天|[昨今][天日晚]|今早|明[天晚早])",
            rf"(?<![\d.几十百])(?P<count>\d{{1,3}}|{HAN_COUNT})[个個]?(?P<unit>天|周|星期|礼拜|月|年)"
            r"[以之]?(?:前|(?P<ahead>后))",
            r"(?<![马晚早一])(?P<way>上上?|下下?|[这這本])[个個]?"
            r"(?P<unit>周末|月|(?:周|週|星期|礼拜)[一二三四五六日天]?)",
            r"(?<![以之目如过失提])(?P<way>[前去今明后])(?P<unit>年)",
        ],
    }.items()
    for form in forms
]


class RelativeDate(NamedTuple):
    """`spans` are first and last days, the likeliest first. With a `cue`, it may be no date."""

    start: int
    end: int
    language: str
    unit: str
    spans: list[tuple[date, date]]
    cue: str


@memoized
def relative_dates(text: str, today: date) -> tuple[RelativeDate, ...]:
    found = []
    for language, form in _FORMS:
        for one in () if language == "zh" and text.isascii() else form.finditer(text):
            parts = {name: part.lower() for name, part in one.groupdict().items() if part}
            # Out of the calendar's range, or a letter that only looks like one of ours.
            with suppress(ValueError, OverflowError, LookupError):
                unit, spans = _meant(parts, today)
                found.append(
                    RelativeDate(*one.span(), language, unit, spans, parts.get("maybe", ""))
                )
    apart: list[RelativeDate] = []
    for meant in sorted(found, key=lambda one: (one.start, -one.end)):
        if not apart or meant.start >= apart[-1].end:
            apart.append(meant)
    return tuple(apart)


def _span_of(year: int, month: int = 0, day: int = 0) -> tuple[date, date]:
    last = day or calendar.monthrange(year, month or 12)[1]
    return date(year, month or 1, day or 1), date(year, month or 12, last)


def _count(word: str) -> int:
    if word in _COUNTS:
        return _COUNTS[word]
    return int(quantities(word)[0].amount if word.isascii() else han_number(word))


def _meant(parts: dict[str, str], today: date) -> tuple[str, list[tuple[date, date]]]:
    def days(away: int, more: int = 0) -> tuple[date, date]:
        return today + timedelta(away), today + timedelta(away + more)

    unit = _UNITS.get(parts["unit"], parts["unit"]) if "unit" in parts else "day"
    away = _DAYS[parts["day"]] if "day" in parts else _WAYS.get(parts.get("way", ""), 0)
    if "count" in parts:
        away = _count(parts["count"]) * (1 if "ahead" in parts else -1)
    if unit == "year" and parts.keys() & {"half", "half_after"}:
        unit, away = "month", 12 * away + (6 if away > 0 else -6)
    monday = 7 * away - today.weekday()
    if unit == "day":
        return unit, [days(away)]
    if unit == "week":
        return unit, [days(7 * away - 3 if "count" in parts else monday, 6)]
    if unit == "weekend":
        # Early in the week, "this weekend" is as often the one just gone.
        return unit, [days(monday + 5, 1), *([days(monday - 2, 1)] if away == 0 else [])]
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 + away, 12)
        return unit, [_span_of(year, month + 1)]
    if unit == "year":
        return unit, [_span_of(today.year + away)]
    if unit in MONTHS:
        month = 1 + MONTHS.index(unit)
        is_this_year = (month - today.month) * away > 0
        return "month", [
            _span_of(today.year + n, month) for n in ([0, away] if is_this_year else [away])
        ]
    if unit in SEASONS:
        return unit, _seasons(SEASONS[unit], away, today)
    return "day", [days(one) for one in _days_to(unit, away, today)]


def _seasons(month: int, way: int, today: date) -> list[tuple[date, date]]:
    starts = [date(today.year + away, month, 1) for away in range(-2, 2)]
    spans = [(start, start + timedelta(89)) for start in starts]
    if way < 0:
        return [span for span in spans if span[1] < today][-1:]
    if way > 0:
        return [span for span in spans if span[0] > today][:1]
    return [min(spans, key=lambda span: abs(span[0] + timedelta(45) - today))]


def _days_to(name: str, way: int, today: date) -> list[int]:
    """On a Sunday, "last Friday" is two days ago or nine. 上周五 is always that of last week."""
    if re.match("周|週|星期|礼拜", name):
        return [7 * way + weekday(name[-1]) - today.weekday()]
    ahead = weekday(name) - today.weekday()
    if way == 0:
        return [ahead % 7, -(-ahead % 7)]
    return [way * ((way * ahead - 1) % 7 + 1), 7 * way + ahead]


# The dates of a claim, set against those that a message gives or implies.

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
_WEEKS = {
    "en": {"week": "the week of {}", "weekend": "the weekend of {}"},
    "es": {"week": "la semana del {}", "weekend": "el fin de semana del {}"},
    "zh": {"week": "{}那周", "weekend": "{}那个周末"},
}


def with_dates(text: str, said_at: datetime | None, claim: str) -> str:
    """`text` with its relative dates made absolute, if `claim` names a date to set them against."""
    if said_at is None or not (named := _named(claim)):
        return text
    changes = []
    for meant in relative_dates(text, said_at.date()):
        before = text[max(0, meant.start - 80) : meant.start]
        agreed = next(filter(None, (_as_claimed(meant, one, claim) for one in named)), None)
        if (meant.cue and not agreed) or (meant.cue == "for" and not _STILL_SO.search(before)):
            continue
        written, is_a_day = agreed or _as_it_was(meant)
        lead = "since " if meant.cue == "for" else _PREPOSITIONS[meant.language][is_a_day]
        if not _HAS_A_PREPOSITION.search(before):
            written = lead + written
        changes.append((meant.start, meant.end, written))
    return rewritten(text, changes)


def lacks_date(claim: str, text: str, said_at: datetime | None) -> bool:
    """Whether `claim` has a date with a year that neither `text` nor its time accounts for."""
    return any(
        not any(_is_given(day, text, said_at) for day in one.value)
        and not (
            said_at
            and any(_as_claimed(m, one, claim) for m in relative_dates(text, said_at.date()))
        )
        for one in mentions(claim, "date")
        if one.value[0][0]
    )


@memoized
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
    first, last = _span_of(*day)
    if said_at and first - _NEAR <= said_at.date() <= last + _NEAR:
        return True
    meant = relative_dates(text, said_at.date()) if said_at else ()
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


def _as_claimed(meant: RelativeDate, named: Mention, claim: str) -> tuple[str, bool] | None:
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


def _as_it_was(meant: RelativeDate) -> tuple[str, bool]:
    """What was meant, in the language it was said in, and whether that is a day."""
    day = meant.spans[0][0]
    year, month = day.year, day.month
    whole, of_month, of_year = {
        "en": (_spelt(day), f"{MONTHS[month - 1].title()} {year}", f"{year}"),
        "es": (f"{day:%d/%m/%Y}", f"{day:%m/%Y}", f"{year}"),
        "zh": (f"{year}年{month}月{day.day}日", f"{year}年{month}月", f"{year}年"),
    }[meant.language]
    forms = {"day": whole, "month": of_month, "year": of_year, **_WEEKS[meant.language]}
    return forms.get(meant.unit, f"the {meant.unit} of {year}").format(whole), meant.unit == "day"
