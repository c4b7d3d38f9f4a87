"""Python objects and data frames as JSON data, which can be validated, printed and written again.

Frames of pandas and polars are known by their methods, so that neither is imported.
"""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike
from typing import Any, cast
from uuid import UUID

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.limits import MOST_DEPTH, MOST_INTEGER_BITS, too_deep
from personajudge.core.readers.notices import shown, warn

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def as_json(value: object, file: str | None, row: int | None = None, depth: int = 0) -> JsonValue:
    """NaN becomes null, as data frames mean it; infinities and dates become text."""
    if isinstance(value, str):
        return _whole_characters(value, file, row)
    if value is None or isinstance(value, (int, float)):
        return _number(value, file, row)
    if depth > MOST_DEPTH:
        raise too_deep(file, row)
    if isinstance(value, (dict, Mapping)):
        return {
            _whole_characters(str(key), file, row): as_json(member, file, row, depth + 1)
            for key, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [as_json(member, file, row, depth + 1) for member in value]
    return as_json(_simpler(value, file, row), file, row, depth + 1)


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
        what = "data frame inside a list or a cell"
        fix = "pass the frame itself; join several with concat"
    elif hasattr(value, "tolist"):  # numpy's scalars and arrays
        is_time = getattr(getattr(value, "dtype", None), "kind", None) == "M"
        # Nanoseconds would come out as a number.
        return (cast("Any", value).astype("datetime64[us]") if is_time else value).tolist()
    elif hasattr(value, "to_timestamp"):  # a period of pandas
        return value.to_timestamp()
    else:
        what, fix = f"value of type {type(value).__name__}", "pass text, numbers, lists and dicts"
    raise InputError(f"cannot read a {what}", file=file, row=row, fix=fix)


def is_frame(source: object) -> bool:
    # Asked of the class, since a lazy frame computes its columns, and a frame's columns are
    # attributes too.
    return hasattr(type(source), "columns")


def frame_records(frame: Any) -> Iterable[object]:
    """A dict for each row. A named index counts as columns."""
    kind = type(frame)
    if hasattr(kind, "itertuples"):
        levels = [one for one in frame.index.names if one is not None and one not in frame.columns]
        names = [_column_name(name) for name in (*levels, *frame.columns)]
        columns = [frame.index.get_level_values(level) for level in levels]
        columns += [frame.iloc[:, place] for place in range(len(frame.columns))]
    elif hasattr(kind, "iter_rows"):
        names, columns = list(frame.columns), [frame[name] for name in frame.columns]
    else:
        fix = "pass a path, a list of dicts, or a pandas or polars DataFrame"
        raise InputError(f"cannot read from a {kind.__name__}", fix=fix)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two columns are called {shown(repeated[0])}", fix="rename one of them")
    return (dict(zip(names, row, strict=True)) for row in zip(*map(_cells, columns), strict=True))


def _cells(column: Any) -> list[object]:
    cells: list[object] = column.to_list()
    if str(column.dtype).lower() != "float32":
        return cells
    # Widened, the float32 0.1 would be 0.10000000149.
    return [float(f"{cell:.7g}") if isinstance(cell, float) else cell for cell in cells]


def _column_name(name: object) -> str:
    """Pivoting leaves names in levels, such as ("grounded", "ann")."""
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
