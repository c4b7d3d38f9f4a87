"""The time of one message of an export."""

from contextlib import suppress
from datetime import datetime, timedelta

from personajudge.core.readers.published import published_time
from personajudge.core.readers.rows import Row

_EPOCH = datetime(1970, 1, 1)
# As seconds, this would be the year 5138.
_MILLISECONDS_FROM = 1e11


def moment(value: object, row: Row, field: str) -> datetime | None:
    """A number is Unix time. Text may have any usual spelling."""
    if value is None or value == 0:
        return None
    if isinstance(value, int | float):
        with suppress(OverflowError):
            return _EPOCH + timedelta(seconds=value / (1000 if value > _MILLISECONDS_FROM else 1))
    return published_time(value, None, row, field)
