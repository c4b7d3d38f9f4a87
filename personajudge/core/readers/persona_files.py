"""What a persona's file or object holds, before its shape is known."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.archives import ZIP_MARKS
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.columns import field_called, folded
from personajudge.core.readers.decoding import read_bytes, read_text
from personajudge.core.readers.documents import YAML_SUFFIXES, empty_file, load_document
from personajudge.core.readers.dumps.envelopes import Values
from personajudge.core.readers.frames import is_frame
from personajudge.core.readers.mapping import settled, with_paths
from personajudge.core.readers.plain import plain
from personajudge.core.readers.rows import Origin
from personajudge.core.readers.source import Source, own_columns, shared_columns
from personajudge.core.readers.strict_json import JSON_LINES_SUFFIXES, json_values
from personajudge.core.readers.tables import in_memory, is_json

_JSON_IN_A_STRING = re.compile(r'\s*"(?:\\n|\s)*[{\[](?:\\n|\s)*[{\\]')
_DEEPEST_OBJECT = 4


@dataclass(frozen=True)
class Content:
    """`values` is one document without a number, or numbered lines or members."""

    values: Values
    origin: Origin
    is_text: bool = False
    names_the_value: bool = False


def memory_content(source: object) -> Content:
    if isinstance(source, Mapping | BaseModel):
        return Content([(None, plain(_as_data(source), None))], Origin())
    if isinstance(source, Iterable) and not isinstance(source, bytes) and not is_frame(source):
        source = [_as_data(member) for member in source]
    return Content(in_memory(source), Origin(grid=is_frame(source)))


def _as_data(value: object, depth: int = 0) -> object:
    """Memobase's profiles are dataclasses, and LangGraph's items are neither those nor models."""
    if depth > _DEEPEST_OBJECT:
        return value
    if is_frame(value):
        raise InputError("a data frame is among the claims", fix="pass the frame by itself")
    if isinstance(value, Mapping):
        return {key: _as_data(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [_as_data(member, depth + 1) for member in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not isinstance(value, BaseModel) and hasattr(value, "namespace"):
        return {key: getattr(value, key, None) for key in ("namespace", "key", "value")}
    return value


def file_content(source: Source, named: str | None) -> Content:
    """`named` is the format that the user gave."""
    file, suffix = str(source), Path(source).suffix.lower()
    origin = Origin(file, date_order=source.date_order)
    if named == "yaml" or (suffix in YAML_SUFFIXES and named not in ("json", "jsonl", "text")):
        document = load_document(dataclasses.replace(source, format="yaml"))
        return _mapped([(None, document)], source, origin)
    if read_bytes(source, len(ZIP_MARKS[0])) in ZIP_MARKS:
        raise InputError(
            "this is a zip archive, not a persona",
            file=file,
            fix="unpack it and name the folder, or pass it as --history if it holds chats",
        )
    text = read_text(source)
    looks_like_json = is_json(text, file) or suffix == ".af" or _JSON_IN_A_STRING.match(text)
    if named == "text" or not (named in ("json", "jsonl") or looks_like_json):
        lines = list(enumerate(map(str.strip, text.split("\n")), 1))
        return Content(lines, origin, is_text=True)
    values: Values = list(json_values(text, file))
    if not values:
        raise empty_file(file)
    first = values[0][1]
    has_lines = named == "jsonl" or suffix in JSON_LINES_SUFFIXES
    if len(values) == 1 and (not has_lines or isinstance(first, list)):
        values = [(None, first)]
    return _mapped(values, source, origin)


def _mapped(values: Values, source: Source, origin: Origin) -> Content:
    """With each column that the user named under the name of its field."""
    if not source.columns:
        return Content(values, origin)
    rows = [row for _, value in values for row in _rows(value)]
    own = own_columns(source)
    found = [key for row in rows for key in with_paths(row, [*own, *own.values()])]
    pairs = {**shared_columns(source), **settled(own, CLAIM_COLUMNS.fields, found, origin.file)}
    fields = {f: c for name, c in pairs.items() if (f := field_called(name, CLAIM_COLUMNS.fields))}
    used = {field for row in rows for field in _rename(row, fields)}
    return Content(values, origin, names_the_value="value" in used)


def _rows(value: JsonValue) -> list[dict[str, JsonValue]]:
    """The objects that could be a persona or a claim: the top one, and members of lists."""
    if isinstance(value, list):
        return [row for member in value for row in _rows(member)]
    if not isinstance(value, dict):
        return []
    return [value, *(row for one in value.values() if isinstance(one, list) for row in _rows(one))]


def _rename(row: dict[str, JsonValue], fields: Mapping[str, str]) -> list[str]:
    cells = {folded(key): cell for key, cell in with_paths(row, fields.values()).items()}
    found = {field: column for field, column in fields.items() if folded(column) in cells}
    taken = set(map(folded, found.values()))
    for key in list(row):
        if folded(key) in taken:
            del row[key]
        elif field_called(key, found):
            row[f"tags.{key}"] = row.pop(key)
    row.update({field: cells[folded(column)] for field, column in found.items()})
    return list(found)
