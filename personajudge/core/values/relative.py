"""What "yesterday" or "three years ago" meant when it was said.

dateparser reads few of these as people write them (not 三年前, 上周五, "hace tres años" or
"anoche"), and gives an instant where they mean a whole month or year.
"""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from personajudge.core.english.memo import remembered
from personajudge.core.english.quantities import CARDINAL, MONTHS, han_number, quantities
from personajudge.core.values.clock import HAN_COUNT
from personajudge.core.values.days import WEEKDAY, weekday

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
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
# "This may help"
_EN_PART_OF_A_YEAR = "|".join([*MONTHS, *_SEASONS]).replace("may", "(?-i:May)")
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


class Meaning(NamedTuple):
    """`spans` are first and last days, the likeliest first. With a `cue`, it may be no date."""

    start: int
    end: int
    language: str
    unit: str
    spans: list[tuple[date, date]]
    cue: str


@remembered
def meanings(text: str, today: date) -> tuple[Meaning, ...]:
    found = []
    for language, form in _FORMS:
        for one in () if language == "zh" and text.isascii() else form.finditer(text):
            parts = {name: part.lower() for name, part in one.groupdict().items() if part}
            # Out of the calendar's range, or a letter that only looks like one of ours.
            with suppress(ValueError, OverflowError, LookupError):
                unit, spans = _meant(parts, today)
                found.append(Meaning(*one.span(), language, unit, spans, parts.get("maybe", "")))
    return tuple(_apart(found))


def span_of(year: int, month: int = 0, day: int = 0) -> tuple[date, date]:
    last = day or calendar.monthrange(year, month or 12)[1]
    return date(year, month or 1, day or 1), date(year, month or 12, last)


def _apart(found: list[Meaning]) -> Iterator[Meaning]:
    end = 0
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if one.start >= end:
            end = one.end
            yield one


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
        return unit, [span_of(year, month + 1)]
    if unit == "year":
        return unit, [span_of(today.year + away)]
    if unit in MONTHS:
        month = 1 + MONTHS.index(unit)
        is_this_year = (month - today.month) * away > 0
        return "month", [
            span_of(today.year + n, month) for n in ([0, away] if is_this_year else [away])
        ]
    if unit in _SEASONS:
        return unit, _seasons(_SEASONS[unit], away, today)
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
