"""Dates and times in their usual spellings, as naive datetimes (UTC if zoned)."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import NO_VALUE, Row
from personajudge.core.records import naive_utc

_STILL_TRUE = {"present", "now", "current", "ongoing"}
_DAY_AND_MONTH = re.compile(
    r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])", re.ASCII
)
_YEAR_OR_MONTH = re.compile(r"([12]\d{3})(?:[-/](\d\d?))?", re.ASCII)
_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
# Spreadsheets count days. These are the years 1954 to 2064.
_SERIAL = re.compile(r"[2-5]\d{4}([.,]\d+)?", re.ASCII)
_SERIAL_ZERO = datetime(1899, 12, 30)
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_LONGEST = 100
_UNITS_A_SECOND_BY_DIGITS = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 16: 10**6, 19: 10**9}
# dateutil fills gaps from a default. This one shows a missing year, and has a 29 February.
_YEARLESS = datetime(4, 1, 1)
_FIX = "write dates like 2025-03-14 or 2025-03-14T09:30:00+01:00"
_ORDER_FIX = f"give --date-order dmy, mdy or ymd, or {_FIX}"


class TimeReader:
    """Reads the times of one table, whose dates together tell if 01/02/2025 is in January."""

    def __init__(self, rows: Iterable[Row], *fields: str) -> None:
        self._day_first: set[bool] = set()
        for row in rows:
            for field in fields:
                if found := _DAY_AND_MONTH.search(row.text(field) or ""):
                    first, second = int(found[1]), int(found[3])
                    if (first > 12) != (second > 12):
                        self._day_first.add(first > 12)

    def read(self, row: Row, field: str) -> datetime | None:
        """A partial date, such as 2023 or May 2023, is the start of that period."""
        text = row.name(field)
        if text is None or text.lower() in NO_VALUE:
            return None
        if field == "valid_to" and text.lower() in _STILL_TRUE:
            return None
        try:
            if row.origin.grid and _SERIAL.fullmatch(text):
                return _SERIAL_ZERO + timedelta(
                    seconds=round(float(text.replace(",", ".")) * 86400)
                )
            return naive_utc(_parse(self._year_first(text, row, field)))
        except (ValueError, ArithmeticError):
            problem = f"cannot read {shown(text)} as a date with a year and a known time zone"
            raise row.error(field, problem, _FIX) from None

    def _year_first(self, text: str, row: Row, field: str) -> str:
        found = _DAY_AND_MONTH.search(text)
        if found is None:
            return text
        order = row.origin.date_order
        month, day, year = found[1], found[3], found[4]
        if order == "ymd" and len(year) == 2:
            year, month, day = month, day, year
        elif self._is_day_first(found, row, field):
            month, day = day, month
        full_year = year if len(year) == 4 else datetime.strptime(year.zfill(2), "%y").year
        date = f"{full_year}-{int(month):02}-{int(day):02}"
        try:
            datetime.fromisoformat(date)
        except ValueError:
            # dateutil would quietly swap the day and the month.
            problem = f"{shown(text)} is not a date" + (f" in the order {order}" if order else "")
            raise row.error(field, problem, _ORDER_FIX) from None
        return f"{text[: found.start()]}{date}{text[found.end() :]}"

    def _is_day_first(self, found: re.Match[str], row: Row, field: str) -> bool:
        if row.origin.date_order in ("dmy", "mdy"):
            return row.origin.date_order == "dmy"
        if int(found[1]) != int(found[3]) and len(self._day_first) != 1:
            cause = "other dates come in both orders" if self._day_first else "no other date tells"
            problem = f"{shown(found.string)} is ambiguous: day or month may come first"
            raise row.error(field, f"{problem}, and {cause}", _ORDER_FIX)
        return True in self._day_first


def _parse(text: str) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError("too long for a date")
    text = _EAST_ASIAN.sub(r"\1-\2-\3 ", text)
    if partial := _YEAR_OR_MONTH.fullmatch(text):
        return datetime(int(partial[1]), int(partial[2] or 1), 1)
    if _NUMBER.fullmatch(text):
        return _parse_number(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil import parser

    # dateutil reads GMT+3 as POSIX does, three hours behind; people mean ahead.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)
    time = parser.parse(text, default=_YEARLESS, tzinfos=_known_offset)
    if time.year < 1000:
        raise ValueError("no year")
    return time


def _parse_number(text: str) -> datetime:
    digits = len(text.partition(".")[0])
    if digits == len("YYYYMMDD"):
        return datetime.strptime(text, "%Y%m%d")
    if digits not in _UNITS_A_SECOND_BY_DIGITS:
        raise ValueError("not a Unix time")
    return datetime(1970, 1, 1) + timedelta(seconds=float(text) / _UNITS_A_SECOND_BY_DIGITS[digits])


def _known_offset(zone: str | None, offset: int | None) -> int | None:
    # Left alone, dateutil ignores names such as CST, or reads them by this machine's zone.
    if zone and offset is None:
        raise ValueError("an ambiguous time zone")
    return offset
