"""Reducing any value to JSON data that can be validated, printed and written again."""

import math
import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike
from typing import Any, cast
from uuid import UUID

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.frames import is_frame
from personajudge.core.readers.limits import MOST_DEPTH, MOST_INTEGER_BITS
from personajudge.core.readers.notices import warn

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def too_deep(file: str | None, row: int | None = None) -> InputError:
    return InputError(
        f"values nest more than {MOST_DEPTH} levels deep", file=file, row=row, fix="flatten them"
    )


def plain(value: object, file: str | None, row: int | None = None, depth: int = 0) -> JsonValue:
    """NaN becomes null, as data frames mean it; infinities and dates become text."""
    if isinstance(value, str):
        return _whole_characters(value, file, row)
    if value is None or isinstance(value, (int, float)):
        return _number(value, file, row)
    if depth > MOST_DEPTH:
        raise too_deep(file, row)
    if isinstance(value, (dict, Mapping)):
        return {
            _whole_characters(str(key), file, row): plain(member, file, row, depth + 1)
            for key, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain(member, file, row, depth + 1) for member in value]
    return plain(_simpler(value, file, row), file, row, depth + 1)


def _whole_characters(text: str, file: str | None, row: int | None) -> str:
    if text.isascii() or not _SURROGATE.search(text):
        return text
    mended = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if mended.count("\ufffd") > text.count("\ufffd"):
        place = "" if row is None else f"row {row}: "
        warn(file, f"{place}replaced half of a character (a cut emoji?) with U+FFFD")
    return mended


def _number(number: float | None, file: str | None, row: int | None) -> JsonValue:
    if isinstance(number, float):
        if math.isnan(number):
            return None
        return float(number) if math.isfinite(number) else str(Decimal(number))
    if number is not None and number.bit_length() > MOST_INTEGER_BITS:
        raise InputError("a number is too long", file=file, row=row, fix="put it in quotes")
    return number


def _simpler(value: object, file: str | None, row: int | None) -> object:
    if type(value).__name__ in ("NAType", "NaTType"):  # the gaps of pandas
        return None
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | timedelta | PathLike):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if is_frame(value):
        raise InputError(
            "cannot read a data frame inside a list or a cell",
            file=file,
            row=row,
            fix="pass the frame itself; join several with concat",
        )
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        is_time = getattr(getattr(value, "dtype", None), "kind", None) == "M"
        # Nanoseconds would come out as a number.
        return (cast("Any", value).astype("datetime64[us]") if is_time else value).tolist()
    if hasattr(value, "to_timestamp"):  # a period of pandas
        return value.to_timestamp()
    raise InputError(
        f"cannot read a value of type {type(value).__name__}",
        file=file,
        row=row,
        fix="pass text, numbers, lists and dicts",
    )
