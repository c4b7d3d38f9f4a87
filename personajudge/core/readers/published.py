"""Checking a nested part of a file whose layout someone else has fixed."""

from contextlib import suppress
from datetime import datetime
from typing import TypeVar

from personajudge.core.readers.rows import Row
from personajudge.core.readers.times import TimeReader
from personajudge.core.readers.validation import LenientModel
from personajudge.core.readers.validation import validated as validated

Part = TypeVar("Part")
Published = LenientModel


def checked(shape: type[Part], value: object, row: Row, field: str, layout: str) -> Part:
    """`value`, found at `field` of the row, as that shape."""
    fix = f"keep to {layout}'s layout; docs/locomo.md describes it"
    return validated(shape, value, row.origin.file, row.number, fix, field)


def published_time(text: object, pattern: str | None, row: Row, field: str) -> datetime | None:
    """A time in the layout's own pattern, or else in any usual spelling."""
    if pattern is not None:
        with suppress(ValueError):
            return datetime.strptime(str(text), pattern)
    cell = Row(row.origin, row.number, {field: None if text is None else str(text)}, {field: field})
    return TimeReader([cell], field).read(cell, field)
