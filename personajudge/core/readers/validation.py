"""Checking data with pydantic, with an error that names the file, row, field and fix."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown

_T = TypeVar("_T")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class LenientModel(BaseModel):
    """A part of someone else's format. Unknown keys are kept, and a number may stand for text."""

    model_config = ConfigDict(
        frozen=True, extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True
    )


def validated(
    shape: type[_T], value: object, file: str | None, row: int | None, fix: str, field: str = ""
) -> _T:
    """`value` as that type. The error names the field by its path, such as `sessions[3].role`."""
    try:
        return cast(_T, _adapter(shape).validate_python(value))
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
