"""The times in a table's cells."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import datetime, timedelta

from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Row
from personajudge.core.readers.time_spellings import (
    ORDERS,
    DoubtError,
    OrderError,
    Written,
    orders_of,
    parse_time,
)

_STILL_TRUE = {"present", "now", "current", "ongoing"}
# Spreadsheets count days. These are the years 1954 to 2064.
_SERIAL = re.compile(r"[2-5]\d{4}([.,]\d{1,20})?", re.ASCII)
_SERIAL_ZERO = datetime(1899, 12, 30)
_FIX = "write dates like 2025-03-14 or 2025-03-14T09:30:00+01:00"
_ORDER_FIX = f"give --date-order dmy, mdy or ymd, or {_FIX}"


class TimeReader:
    """Reads the times of one table, whose dates together tell if 01/02/2025 is in January."""

    def __init__(self, rows: Iterable[Row], *fields: str) -> None:
        self._orders = ORDERS
        for row in rows:
            for field in fields:
                if fitting := orders_of((row.text(field) or "").strip()):
                    self._orders = tuple(one for one in self._orders if one in fitting)

    def read(self, row: Row, field: str) -> datetime | None:
        """A day, month or year is its start; as `valid_to`, the first moment after it."""
        written = self.written(row, field)
        if written is None:
            return None
        return _after(written) if field == "valid_to" else written.start

    def written(self, row: Row, field: str) -> Written | None:
        text = row.known(field)
        if text is None or (field == "valid_to" and text.lower() in _STILL_TRUE):
            return None
        if row.origin.grid and (serial := _SERIAL.fullmatch(text)):
            seconds = round(float(text.replace(",", ".")) * 86400)
            return Written(_SERIAL_ZERO + timedelta(seconds=seconds), None if serial[1] else "day")
        order = row.origin.date_order
        try:
            return parse_time(text, (order,) if order else self._orders)
        except DoubtError as doubt:
            fix = _ORDER_FIX if isinstance(doubt, OrderError) else _FIX
            raise row.error(field, f"the time {shown(text)} {doubt}", fix) from None


def _after(written: Written) -> datetime:
    start, period = written
    if period is None:
        return start
    last = start.replace(month=12) if period == "year" else start
    if period != "day":
        last = last.replace(day=monthrange(last.year, last.month)[1])
    # Databases write 9999-12-31 for no end.
    return last if last.date() == datetime.max.date() else last + timedelta(days=1)
