"""Checking a nested part of a file whose layout someone else has fixed."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Row
from personajudge.core.readers.times import TimeReader

Part = TypeVar("Part")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Published(BaseModel):
    """Keys that we do not need are kept, and a number may stand for text."""

    model_config = ConfigDict(
        frozen=True, extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True
    )


def validated(
    shape: type[Part], value: object, file: str | None, row: int | None, fix: str, field: str = ""
) -> Part:
    """`value` as that shape. The error names the field by its path, such as `sessions[3].role`."""
    try:
        return cast(Part, _adapter(shape).validate_python(value))
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            problem = "it is missing"
        elif first["type"] == "model_type":
            problem = f"expected an object with named fields, found {shown(first['input'])}"
        elif first["type"] != "value_error":
            problem = f"{problem}, found {shown(first['input'])}"
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        path = (field + "".join(steps)).lstrip(".")
        raise InputError(problem, file=file, row=row, field=path or None, fix=fix) from None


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
