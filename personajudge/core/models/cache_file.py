"""The file that carries cache entries between machines: a header line, then an entry a line."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TextIO

from pydantic import AfterValidator, FiniteFloat, JsonValue, TypeAdapter

from personajudge.cache.maintenance import ANSWER, PLAN
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.llm.plan import Plan
from personajudge.core.models.llm.tokens import Token
from personajudge.core.outputs import Kind
from personajudge.core.records import Record

FORMAT = "personajudge-cache"
FORMAT_VERSION = 1

_KEY = re.compile(r"([a-z-]+):[0-9a-f]{64}")
_VECTOR_BYTES = 384 * 2
_EXPORT_AGAIN = "write the file again with `personajudge cache export`; nothing was imported"


class _Answer(Record):
    model: str | None = None
    text: str
    served_by: str
    tokens: tuple[Token, ...] = ()


def _vector(text: str) -> str:
    if len(base64.b64decode(text, validate=True)) != _VECTOR_BYTES:
        raise ValueError("not a vector")
    return text


_VALUES: dict[str, TypeAdapter[Any]] = {
    ANSWER: TypeAdapter(_Answer),
    PLAN: TypeAdapter(Plan),
    "embedding": TypeAdapter(Annotated[str, AfterValidator(_vector)]),
    "entailment": TypeAdapter(tuple[FiniteFloat, FiniteFloat, FiniteFloat]),
    "matching": TypeAdapter(list[int] | list[list[JsonValue]]),
}


def is_sound(key: str, value: object) -> bool:
    named = _KEY.fullmatch(key)
    if named is None or named[1] not in _VALUES:
        return False
    try:
        _VALUES[named[1]].validate_python(value)
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    # pydantic would take "1.5" for a logit, but the engine would not.
    return not (isinstance(value, list) and any(isinstance(one, str) for one in value))


def _is_an_export(path: Path) -> bool:
    with path.open("rb") as lines:
        return bool(json.loads(lines.readline())["format"] == FORMAT)


EXPORT = Kind("an export of the cache", _is_an_export)


def write_entries(stream: TextIO, values: Mapping[str, object]) -> None:
    """In the order of the keys, so that a file kept in version control changes little."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "entries": len(values)}
    stream.write(json.dumps(header) + "\n")
    stream.writelines(
        json.dumps({"key": key, "value": values[key]}) + "\n" for key in sorted(values)
    )


def read_entries(path: PathArg) -> dict[str, object]:
    """All the entries, or an InputError for the first thing that is wrong."""
    lines = _lines(path)
    promised = _promised_entries(next(lines, (1, None))[1], path)
    values: dict[str, object] = {}
    for row, line in lines:
        match line:
            case {"key": str(key)} if key in values:
                raise InputError("this key is repeated", file=path, row=row, fix=_EXPORT_AGAIN)
            case {"key": str(key), "value": value} if is_sound(key, value):
                values[key] = value
            case _:
                raise InputError("this is not a cache entry", file=path, row=row, fix=_EXPORT_AGAIN)
    if len(values) != promised:
        raise InputError(
            f"the header promises {promised} entries, but the file holds {len(values)}",
            file=path,
            fix=_EXPORT_AGAIN,
        )
    return values


def _promised_entries(header: object, path: PathArg) -> int:
    if isinstance(header, dict) and header.get("format") == FORMAT:
        match header:
            case {"format_version": int(version)} if version > FORMAT_VERSION:
                raise InputError(
                    "this is from a newer personajudge", file=path, fix="upgrade personajudge"
                )
            case {"format_version": int(), "entries": int(count)}:
                return count
    raise InputError("this is not an exported cache", file=path, fix=_EXPORT_AGAIN)


def _lines(path: PathArg) -> Iterator[tuple[int, object]]:
    """Each line's number and value. The value is None where it is not JSON."""
    try:
        with Path(path).open("rb") as stream:
            for row, line in enumerate(stream, 1):
                if line.strip():
                    yield row, _parsed(line)
    except OSError as error:
        raise InputError(
            f"cannot read this file ({error.strerror})", file=path, fix="check the path"
        ) from None


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
