"""Times as people and programs write them, read as naive datetimes: in UTC if they have a zone.

Every character must count. General date parsers pass over what they do not know, and guess an
order or a century.
"""

import re
import unicodedata
from calendar import monthrange
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Row
from personajudge.core.readers.source import DateOrder
from personajudge.core.records import naive_utc

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)

_STILL_TRUE = {"present", "now", "current", "ongoing"}
# Spreadsheets count days. These are the years 1954 to 2064.
_SERIAL = re.compile(r"[2-5]\d{4}([.,]\d{1,20})?", re.ASCII)
_FIX = "write dates like 2025-03-14 or 2025-03-14T09:30:00+01:00"
_ORDER_FIX = f"give --date-order dmy, mdy or ymd, or {_FIX}"

_LONGEST = 100
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(
        (
            *("january", "february", "march", "april", "may", "june", "july"),
            *("august", "september", "october", "november", "december"),
        ),
        1,
    )
    for length in (3, 4, None)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d)?")
# What spreadsheets write needs none of the respellings below.
_PLAIN = re.compile(r"[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{1,4}(?: [0-9]{1,2}:[0-9:]{2,5})?")
_RESPELT = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"(?<=:\d\d:\d\d),(?=\d{1,9}(?:z| ?[+-]| ?[gou(]|$))", "."),
        (r"^([\d:.h]{4,18}(?: ?[ap]m)?) on (.+)", r"\2 \1"),
        (r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?", " "),
        (r"\b(?:at|on|of|the|uhr)\b|(?<=\d)(?:st|nd|rd|th)\b|[,\u200e\u200f]", " "),
        (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일号]", r"\1-\2-\3 "),
        (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", r"\1-\2"),
        (r"(?:上午|午前|오전) ?([\d:]{4,8})", r"\1 am"),
        (r"(?:下午|午後|오후) ?([\d:]{4,8})", r"\1 pm"),
        (r"^((?:19|20)\d\d)(\d\d)(\d\d)(?=[t _])", r"\1-\2-\3"),
        (r"^(\d{4}-\d\d-\d\d)[t _](\d\d)(\d\d)(\d\d)(?!\d)", r"\1 \2:\3:\4"),
        (r"^(\d{4}-\d\d-\d\d)[t _](\d\d)(\d\d)(?!\d)", r"\1 \2:\3"),
        (r"^(\d{4}-\d\d-\d\d)t(\d\d)(?![\d:.h])", r"\1 \2:00"),
        (r"[−–]", "-"),
    )
]
_NUMBER = re.compile(r"([0-9]{1,19})(?:[.,]([0-9]{1,20}))?")
_YEAR_AND_MONTH = re.compile(r"(?P<year>[12]\d{3})[-/](?P<month>\d\d?)")
_MONTH_AND_YEAR = re.compile(r"(?P<month>\d\d?)[-/.](?P<year>[12]\d{3})")
_NUMBERS = r"(?P<a>\d{4}|\d\d?)(?P<mark>[./ -]) ?(?P<b>\d\d?)(?P=mark) ?(?P<c>\d{4}|\d\d?)"
_OPENING_DATE = re.compile(rf"{_NUMBERS}(?![\d:]|\.\d)[.t_]?")
_CLOSING_DATE = re.compile(rf"(?<= ){_NUMBERS}$")
_CLOCK = re.compile(
    r"(?<![\d+-])(?P<hour>\d\d?)(?:(?P<mark>[:.h])(?P<minute>\d\d)"
    r"(?:(?P=mark)(?P<second>\d\d)(?:\.(?P<part>\d{1,9}))?)?(?!\d)|(?= ?[ap]\.? ?m\b))"
    r"(?: ?(?P<half>[ap])\.? ?m(?![a-y])\.?)?"
)
# People write GMT+3 for three hours ahead. A name after an offset only repeats it.
_ZONE = re.compile(
    r"(?<!\w)(?:(?:(?:gmt|utc?) ?(?P<named>[+-]) ?|(?P<sign>[+-]))"
    r"(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>00|30|45))?(?![\d:])"
    r"(?: ?\([^()]{1,60}\)| ?\[[\w/]{1,40}\]| [a-z]{1,4}t\b| utc)?|(?:gmt|utc?|z)\b)"
)
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 17: "%Y%m%d%H%M%S%f"}
_UNITS_A_SECOND = {9: 1, 10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
# Ten digits from here on are as likely to be a date as a Unix time after 2030.
_FAR_OFF = "19"


class TimeError(ValueError):
    """A time cannot be read for certain. The message ends the sentence "the time X ..."."""


class DateOrderError(TimeError):
    """A date order would settle it."""


class ParsedTime(NamedTuple):
    """`period` is what a time without a clock stands for."""

    start: datetime
    period: Literal["year", "month", "day"] | None = None


class TimeReader:
    """Reads the times of one table, whose dates together tell if 01/02/2025 is in January."""

    def __init__(self, rows: Iterable[Row], *fields: str) -> None:
        self._orders = ORDERS
        for row in rows:
            for field in fields:
                if fitting := _orders_of((row.text(field) or "").strip()):
                    self._orders = tuple(one for one in self._orders if one in fitting)

    def read(self, row: Row, field: str) -> datetime | None:
        """A day, month or year is its start; as `valid_to`, the first moment after it."""
        written = self.written(row, field)
        if written is None:
            return None
        return _after(written) if field == "valid_to" else written.start

    def written(self, row: Row, field: str) -> ParsedTime | None:
        text = row.known(field)
        if text is None or (field == "valid_to" and text.lower() in _STILL_TRUE):
            return None
        if row.origin.grid and (serial := _SERIAL.fullmatch(text)):
            seconds = round(float(text.replace(",", ".")) * 86400)
            return ParsedTime(
                SPREADSHEET_DAY_ZERO + timedelta(seconds=seconds), None if serial[1] else "day"
            )
        order = row.origin.date_order
        try:
            return _parse_time(text, (order,) if order else self._orders)
        except TimeError as error:
            fix = _ORDER_FIX if isinstance(error, DateOrderError) else _FIX
            raise row.error(field, f"the time {shown(text)} {error}", fix) from None


def _after(written: ParsedTime) -> datetime:
    start, period = written
    if period is None:
        return start
    last = start.replace(month=12) if period == "year" else start
    if period != "day":
        last = last.replace(day=monthrange(last.year, last.month)[1])
    # Databases write 9999-12-31 for no end.
    return last if last.date() == datetime.max.date() else last + timedelta(days=1)


def published_time(text: object, pattern: str | None, row: Row, field: str) -> datetime | None:
    """A time in a published format's own `strptime` pattern, or else in any usual spelling."""
    if pattern is not None:
        with suppress(ValueError):
            return datetime.strptime(str(text), pattern)
    cell = Row(row.origin, row.number, {field: None if text is None else str(text)}, {field: field})
    return TimeReader([cell], field).read(cell, field)


def _parse_time(text: str, orders: Collection[DateOrder] = ORDERS) -> ParsedTime:
    """`orders` are those that a date such as 01/02/03 may be in."""
    try:
        if len(text) > _LONGEST:
            raise TimeError("is too long")
        if _ISO.fullmatch(text):
            return ParsedTime(naive_utc(datetime.fromisoformat(text)))
        if number := _NUMBER.fullmatch(text):
            return _of_digits(number[1], number[2])
        return _of_parts(_tidied(text), orders)
    except TimeError:
        raise
    except (ValueError, OverflowError):
        raise TimeError("is no day and time of the calendar") from None


def _orders_of(text: str) -> set[DateOrder]:
    """The orders in which the text is a date; none if it needs no order, or fits none."""
    if len(text) > _LONGEST or _ISO.fullmatch(text) or _NUMBER.fullmatch(text):
        return set()
    found = _numeric_date(_tidied(text))
    return (
        set(dates_by_order(*found.group("a", "b", "c"))) if found and len(found["a"]) < 4 else set()
    )


def _tidied(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    for pattern, spelling in _RESPELT:
        text = " ".join(pattern.sub(spelling, text).split())
    return text


def _of_digits(digits: str, decimals: str | None) -> ParsedTime:
    size = len(digits)
    if size == 4 and digits[0] in "12" and decimals is None:
        return ParsedTime(datetime(int(digits), 1, 1), "year")
    if size == 10 and digits >= _FAR_OFF:
        patterns = ("%Y%m%d%H", "%y%m%d%H%M", "%d%m%y%H%M")
        if day := next(filter(None, (_strictly(digits, one) for one in patterns)), None):
            raise TimeError(f"may be Unix time, or a date such as {day:%Y-%m-%d %H:%M}")
    if size in _UNITS_A_SECOND:
        seconds = float(f"{digits}.{decimals or 0}") / _UNITS_A_SECOND[size]
        return ParsedTime(datetime(1970, 1, 1) + timedelta(seconds=seconds))
    if size in _COMPACT and decimals is None and (day := _strictly(digits, _COMPACT[size])):
        if size == 12 and (other := _strictly(digits, "%y%m%d%H%M%S")):
            raise TimeError(f"may be in {day.year} or, with a short year, in {other.year}")
        return ParsedTime(day, "day" if size == 8 else None)
    raise TimeError("is neither a Unix time, nor a date with its year first and in full")


def _strictly(digits: str, pattern: str) -> datetime | None:
    with suppress(ValueError):
        found = datetime.strptime(digits, pattern)
        # strptime also takes one digit for a month or an hour.
        if 1900 <= found.year < 2100 and found.strftime(pattern).startswith(digits):
            return found
    return None


def _of_parts(text: str, orders: Collection[DateOrder]) -> ParsedTime:
    if month := _YEAR_AND_MONTH.fullmatch(text) or _MONTH_AND_YEAR.fullmatch(text):
        return ParsedTime(datetime(int(month["year"]), int(month["month"]), 1), "month")
    numeric = _numeric_date(text)
    text = _without(numeric, text)
    clock = _CLOCK.search(text)
    text = _without(clock, text)
    zone = _ZONE.search(text, clock.start() if clock else 0)
    rest = re.findall(r"[^\s./:'()-]+", _without(zone, text))
    if strange := [word for word in rest if numeric or not (word.isdecimal() or word in _MONTHS)]:
        raise TimeError(f"has '{strange[0]}', which is no month, clock or offset from UTC")
    day = _of_numbers(numeric, orders) if numeric else _of_words(rest, orders)
    if clock is None and not (zone and zone["hours"]):
        return day
    if clock is None or day.period != "day":
        raise TimeError("lacks a day or a clock")
    return ParsedTime(datetime.combine(day.start, _time_of(clock)) - _offset(zone))


def _without(found: re.Match[str] | None, text: str) -> str:
    return f"{text[: found.start()]} {text[found.end() :]}" if found else text


def _numeric_date(text: str) -> re.Match[str] | None:
    if not _MONTHS.keys().isdisjoint(re.findall(r"[a-z]+", text)):
        return None
    return _OPENING_DATE.match(text) or _CLOSING_DATE.search(text)


@lru_cache(maxsize=1024)
def dates_by_order(*numbers: str) -> dict[DateOrder, tuple[str, int, int]]:
    """Three numbers as the written year, the month and the day, in each order that gives a date."""
    days = {}
    for order in ORDERS:
        parts = dict(zip(order, numbers, strict=True))
        year, month, day = parts["y"], int(parts["m"]), int(parts["d"])
        with suppress(ValueError):
            date(int(year) + 2000 * (len(year) < 4), month, day)
            if len(year) > 1:
                days[order] = year, month, day
    return days


def _of_numbers(found: re.Match[str], orders: Collection[DateOrder]) -> ParsedTime:
    days = dates_by_order(*found.group("a", "b", "c"))
    if not days:
        raise ValueError("no such day")
    # A year in full at one end overrules an order that has it at the other.
    is_placed = len(found["a"]) == 4 or (len(found["c"]) == 4 and set(orders) == {"ymd"})
    allowed = {day: order for order, day in days.items() if is_placed or order in orders}
    if not allowed and orders:
        raise DateOrderError(f"is not a date in the order {' or '.join(orders)}")
    if len(allowed or {*days.values()}) > 1 or (not allowed and found["a"] != found["b"]):
        cause = "no other date tells" if orders else "other dates come in other orders"
        raise DateOrderError(f"is ambiguous: it may be {' or '.join(days)}, and {cause}")
    year, month, day = next(iter(allowed or days.values()))
    return ParsedTime(datetime(_full_year(year), month, day), "day")


def _of_words(words: list[str], orders: Collection[DateOrder]) -> ParsedTime:
    months = [_MONTHS[word] for word in words if word in _MONTHS]
    numbers = sorted((word for word in words if word not in _MONTHS), key=lambda one: len(one) > 2)
    if len(months) == 1 and [len(one) for one in numbers] == [4]:
        return ParsedTime(datetime(int(numbers[0]), months[0], 1), "month")
    if len(months) != 1 or len(numbers) != 2 or len(numbers[1]) not in (2, 4):
        raise TimeError("is not a date with a year")
    day, year = numbers
    if set(orders) == {"ymd"} and len(day) == len(year) and words[0] == day:
        day, year = year, day
    return ParsedTime(datetime(_full_year(year), months[0], int(day)), "day")


def _full_year(year: str) -> int:
    if len(year) == 4:
        return int(year)
    if 40 <= int(year) < 70:
        raise TimeError(f"may be in 19{year} or in 20{year}")
    return int(year) + (2000 if int(year) < 40 else 1900)


def _time_of(clock: re.Match[str]) -> time:
    hour, minute, second = (int(clock[name] or 0) for name in ("hour", "minute", "second"))
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    elif clock["half"] == "a":
        raise ValueError("past noon")
    return time(hour, minute, second, int((clock["part"] or "").ljust(6, "0")[:6]))


def _offset(zone: re.Match[str] | None) -> timedelta:
    if zone is None or zone["hours"] is None:
        return timedelta()
    offset = timedelta(hours=int(zone["hours"]), minutes=int(zone["minutes"] or 0))
    return -offset if "-" in zone.group("named", "sign") else offset
