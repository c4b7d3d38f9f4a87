"""`read_table`: rows from JSONL, JSON, YAML, CSV, TSV, xlsx, a data frame or a list of dicts."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.readers.columns import (
    Columns,
    field_called,
    missing_column,
    pair_readings,
    resolve_mapping,
    with_paths,
)
from personajudge.core.readers.csv_files import csv_lines, find_delimiter
from personajudge.core.readers.documents import (
    JSON_LINES_SUFFIXES,
    JSON_SUFFIXES,
    YAML_SUFFIXES,
    empty_file,
    load_document,
    read_json_values,
)
from personajudge.core.readers.files import is_zip, opening_text, read_bytes
from personajudge.core.readers.grids import find_header, grid_entries, header_names
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.objects import as_json, frame_records, is_frame
from personajudge.core.readers.rows import Cells, Origin, Rows, is_blank
from personajudge.core.readers.source import (
    Source,
    as_source,
    column_pairs,
    named_format,
)
from personajudge.core.readers.workbooks import workbook_lines
from personajudge.core.records import Label, Record
from personajudge.core.temporary import Keep

TableSource = PathArg | Iterable[Mapping[str, object] | Record]

GRID_FORMATS = ("csv", "tsv", "xlsx")
TABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "yaml", "xlsx")

_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{"\]])')
_OBJECT_A_LINE = re.compile(r"\s*+\{[^\n]*\} *+\n\s*+\{")
_OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"


def read_table(
    source: TableSource, columns: Columns, *, keep: Keep = list, allow_empty: bool = False
) -> Rows:
    """The rows of a table that has every required column. `Row.parse` makes a model of each.

    A row's number is its line or sheet row, or else its place in a list, counted from 1.

    Args:
        keep: With `Spool`, JSONL, CSV and iterables wait on disk, and are never whole in memory.
        allow_empty: Whether a header with no row under it is a table.
    """
    file = file_of(source)
    if isinstance(source, str | os.PathLike):
        rows = _file_rows(as_source(source), columns, keep)
    else:
        entries = keep(_object_entries(numbered_objects(source), columns, file))
        # A frame that was read from CSV holds its lists as text.
        rows = Rows(entries, columns, Origin(grid=is_frame(source)))
    if not rows and not allow_empty:
        raise empty_file(file)
    for field in columns.required if rows else ():
        if field not in rows.fields:
            raise missing_column(field, rows[0].cells, file, rows[0].number)
    return rows


def column_names(source: Source, columns: Columns) -> list[str]:
    """The names in a file's header, which `columns` only helps to find."""
    return _open(source, columns, list)[1]


def table_format(source: PathArg) -> str:
    """One of TABLE_FORMATS: the one that the Source names, or else the one that it looks like."""
    source = as_source(source)
    if known := _format_without_text(source):
        return known
    text = opening_text(source)
    if is_json(text, str(source)):
        named = Path(source).suffix.lower() in JSON_LINES_SUFFIXES and text.lstrip()[:1] != "["
        return "jsonl" if named or _OBJECT_A_LINE.match(text) else "json"
    return "tsv" if find_delimiter(text, Columns({}))[0] == "\t" else "csv"


def _format_without_text(source: Source) -> str | None:
    if named := named_format(source, TABLE_FORMATS, "tables"):
        return named
    if read_bytes(source, len(_OLD_OFFICE_MARK)) == _OLD_OFFICE_MARK:
        raise InputError(
            "this is an old xls workbook, or one with a password",
            file=source,
            fix="save it as xlsx without a password, or as CSV",
        )
    if is_zip(source):
        return "xlsx"
    return "yaml" if Path(source).suffix.lower() in YAML_SUFFIXES else None


def is_json(text: str, file: str) -> bool:
    return Path(file).suffix.lower() in JSON_SUFFIXES or bool(_OPENS_LIKE_JSON.match(text))


def _file_rows(source: Source, columns: Columns, keep: Keep) -> Rows:
    file, (own, shared) = str(source), column_pairs(source)
    # Until the header is found, a pair may be either way round.
    likely = dict(way for pair in own.items() for way in pair_readings(pair, columns.fields)[:1])
    origin, names, entries = _open(source, columns.mapped({**shared, **likely}), keep)
    # A pair for all of a command's inputs may have been meant for another one.
    for field, column in shared.items():
        if not field_called(column, names) or field_called(column, [field]):
            continue
        if field_called(field, columns.fields) is None:
            warn(file, f"--column {field}={column} is not used here: this table has no {field}")
        elif field_called(field, names):
            warn(file, f"the {field} is read from {shown(column)}, and not from '{field}'")
    columns = columns.mapped({**shared, **resolve_mapping(own, columns.fields, names, file)})
    if origin.grid:
        entries = keep(grid_entries(entries, columns, file))
    return Rows(entries, columns, origin)


def _open(source: Source, columns: Columns, keep: Keep) -> tuple[Origin, list[str], Sequence[Any]]:
    """The column names; and the lines of a grid, or else the numbered objects."""
    file, known = str(source), _format_without_text(source)
    if source.sheet is not None and known != "xlsx":
        warn(file, "--sheet is not used here, since this is not a workbook")
    if known in GRID_FORMATS or not (known or is_json(opening_text(source), file)):
        lines, delimiter = (
            (workbook_lines(source, columns), None)
            if known == "xlsx"
            else csv_lines(source, columns, keep, tabs=known == "tsv")
        )
        if not lines:
            raise empty_file(file)
        origin = Origin(file, source.date_order, grid=True, decimal_comma=delimiter != ",")
        return origin, header_names(find_header(lines, columns)), lines
    values: Iterable[tuple[int, JsonValue]] = read_json_values(source)
    if known == "yaml":
        values = [(1, load_document(replace(source, format=known)))]
    paths = [*source.columns, *source.columns.values()]
    entries = keep(_object_entries(values, columns, file, paths))
    if not entries:
        raise empty_file(file)
    names = list(dict.fromkeys(name for _, cells in entries for name in cells))
    return Origin(file, source.date_order), names, entries


def _object_entries(
    values: Iterable[tuple[int, JsonValue]],
    columns: Columns,
    file: str | None,
    paths: Sequence[str] = (),
) -> Iterator[tuple[int, Cells]]:
    rest = iter(values)
    first = list(islice(rest, 2))
    if len(first) == 1 and (members := _members(first[0][1], columns, paths)) is not None:
        first = list(enumerate(members, 1))
    for number, value in chain(first, rest):
        if not isinstance(value, dict):
            deque(rest, maxlen=0)  # Broken JSON further on may be the real cause.
            raise InputError(
                f"expected an object with named fields, found {shown(value)}",
                file=file,
                row=number,
                fix=f"give each row the keys {', '.join(columns.required)}",
            )
        yield number, with_paths(value, paths)


def _members(document: JsonValue, columns: Columns, paths: Sequence[str]) -> list[JsonValue] | None:
    """The rows of a list, or of a wrapper such as {"person": ..., "messages": [...]}."""

    def is_row(value: JsonValue) -> bool:
        return isinstance(value, dict) and columns.are_satisfied_by(with_paths(value, paths))

    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or is_row(document):
        return None
    tables = [
        (key, value)
        for key, value in document.items()
        if isinstance(value, list) and any(map(is_row, value))
    ]
    if len(tables) != 1:
        return None
    ((key, rows),) = tables
    shared = {name: value for name, value in document.items() if name != key}
    return [{**shared, **row} if isinstance(row, dict) else row for row in rows]


def numbered_objects(source: object) -> Iterator[tuple[int, JsonValue]]:
    """The members of an iterable or a frame as JSON data; a lone dict or record is one member.

    A label that was read before keeps the number of its row.
    """
    if isinstance(source, Mapping | BaseModel):
        source = [source]
    elif is_frame(source):
        rows: Iterator[tuple[int, Any]] = numbered_objects(frame_records(source))
        return ((place, row) for place, row in rows if not all(map(is_blank, row.values())))
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(
            f"cannot read from a {type(source).__name__}",
            fix="pass a path, a list of dicts or a data frame",
        )
    return (
        (member.row or place if isinstance(member, Label) else place, as_json(member, None, place))
        for place, member in enumerate(source, 1)
    )
