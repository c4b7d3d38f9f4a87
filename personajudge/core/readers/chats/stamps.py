"""The date and time that open a message in WhatsApp's text, as each locale writes them."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.source import DateOrder, Source

_MORNING = r"a\.?\s?m\.?|vorm\.|上午|早上|凌晨|清晨|午前|오전|ص|ÖÖ"
_AFTERNOON = r"p\.?\s?m\.?|nachm\.|下午|晚上|中午|傍晚|午後|오후|م|ÖS"
_HALF = f"{_MORNING}|{_AFTERNOON}"
_STAMP = re.compile(
    r"[\u200e\u200f\ufeff]*(?P<bracket>\[)?"
    r"(?P<date>(?P<a>\d{1,4})\u200f?(?P<mark>[./-]) ?(?P<b>\d\d?)\u200f?(?P=mark) ?(?P<c>\d{1,4}))"
    rf"\.?[,،]?\s(?:(?:à|um|às|kl\.|klo)\s)?(?:(?P<before>{_HALF})\s?)?"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"(?:\s?(?P<after>{_HALF}))?(?(bracket)\]:?|\s[-–])(?:\s|\Z)",
    re.IGNORECASE,
)
_FIX = "give --date-order dmy, mdy or ymd"
_IN_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class Stamp(NamedTuple):
    line: int
    written: str
    numbers: tuple[int, int, int]
    clock: tuple[int, int, int]
    half: str
    is_bracketed: bool

    def day(self, order: DateOrder) -> date | None:
        parts = dict(zip(order, self.numbers, strict=True))
        year = parts["y"] + 2000 * (parts["y"] < 100)
        try:
            return date(year, parts["m"], parts["d"])
        except ValueError:
            return None


def split_stamp(text: str, line: int) -> tuple[Stamp, str] | None:
    """The stamp and what follows it, if the line has one."""
    found = _STAMP.match(text)
    if found is None:
        return None
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    half = found["before"] or found["after"] or ""
    if half:
        hour = hour % 12 + 12 * bool(re.fullmatch(_AFTERNOON, half, re.IGNORECASE))
    if hour > 23 or minute > 59 or second > 59:
        return None
    numbers = int(found["a"]), int(found["b"]), int(found["c"])
    clock = hour, minute, second
    stamp = Stamp(line, found["date"], numbers, clock, half, bool(found["bracket"]))
    return stamp, text[found.end() :]


def times_of(stamps: Sequence[Stamp], source: Source) -> list[datetime]:
    order = source.date_order or _inferred_order(stamps, str(source))
    times = []
    for stamp in stamps:
        day = stamp.day(order)
        if day is None:
            problem = f"{shown(stamp.written)} is not a date with the {_IN_WORDS[order]}"
            raise InputError(problem, file=source, row=stamp.line, fix=f"correct it, or {_FIX}")
        times.append(datetime(day.year, day.month, day.day, *stamp.clock))
    return times


def _inferred_order(stamps: Sequence[Stamp], file: str) -> DateOrder:
    changes = [
        one for at, one in enumerate(stamps) if not at or one.written != stamps[at - 1].written
    ]
    # With two digits each, the year is the end that changes less.
    firsts, lasts = ({one.numbers[end] for one in changes} for end in (0, 2))
    is_year_first = min(firsts) > 31 or len(firsts) < len(lasts)
    orders: list[DateOrder] = ["dmy", "mdy", "ymd"]
    days = {order: [one.day(order) for one in changes] for order in orders}
    possible = [order for order in orders if all(days[order])]
    if not possible:
        return min(orders, key=lambda order: days[order].count(None))
    if "ymd" in possible and not is_year_first and len(possible) > 1:
        possible.remove("ymd")
    if all(days[order] == days[possible[0]] for order in possible):
        return possible[0]
    order, cause = _told_by_sequence(changes, possible) or _told_by_style(changes, possible, file)
    warn(file, f"dates are read with the {_IN_WORDS[order]}, since {cause}; if wrong, {_FIX}")
    return order


def _told_by_sequence(
    stamps: Sequence[Stamp], orders: Sequence[DateOrder]
) -> tuple[DateOrder, str] | None:
    def steps_back(order: DateOrder) -> int:
        days = [one.day(order) or date.min for one in stamps]
        return sum(later < earlier for earlier, later in pairwise(days))

    best, second = sorted(orders, key=steps_back)[:2]
    return (best, "that keeps them in sequence") if steps_back(best) < steps_back(second) else None


def _told_by_style(
    stamps: Sequence[Stamp], orders: Sequence[DateOrder], file: str
) -> tuple[DateOrder, str]:
    first = stamps[0]
    is_padded = any(re.search(r"(?<!\d)0\d[./-]", one.written) for one in stamps)
    if "ymd" in orders and len({one.numbers[2] for one in stamps}) > 2:
        return "ymd", "the first number changes least"
    if "ymd" not in orders:
        if "." in first.written:
            return "dmy", "they are written with dots"
        if first.half in ("AM", "PM") and not is_padded:
            return "mdy", "they are written as in the US, with AM and PM"
        if first.half[:1] in ("a", "p") and is_padded:
            return "dmy", "they are written as in Britain or India, with am and pm"
    unclear = next(one for one in stamps if len({one.day(order) for order in orders}) > 1)
    readings = " or ".join(dict.fromkeys(str(unclear.day(order)) for order in orders))
    raise InputError(
        f"the date {shown(unclear.written)} is ambiguous: it may be {readings}, "
        "and no other date tells which number is the day",
        file=file,
        row=unclear.line,
        fix=_FIX,
    )
