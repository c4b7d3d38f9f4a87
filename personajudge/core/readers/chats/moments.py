"""The time of one message of an export."""

from datetime import datetime, timedelta

from personajudge.core.readers.published import published_time
from personajudge.core.readers.rows import Row

_EPOCH = datetime(1970, 1, 1)
# Other numbers may be in smaller units, or be a date's digits.
_SURELY_SECONDS = 1.9e9
_DAYS = range(19000101, 21000101)


def moment(value: object, row: Row, field: str) -> datetime | None:
    """A number is Unix time. Text may have any usual spelling."""
    if value is None or value == 0:
        return None
    if isinstance(value, int | float) and 0 < value < _SURELY_SECONDS and int(value) not in _DAYS:
        return _EPOCH + timedelta(seconds=value)
    return published_time(value, None, row, field)
