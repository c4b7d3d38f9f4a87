"""Rows from any table: JSONL, JSON, CSV, TSV, xlsx, or objects in memory."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.archives import ZIP_MARKS
from personajudge.core.readers.binding import Rows
from personajudge.core.readers.columns import Columns, missing_column
from personajudge.core.readers.decoding import opening_of, opening_text, read_bytes, read_pieces
from personajudge.core.readers.delimited import delimited_lines, find_delimiter
from personajudge.core.readers.documents import YAML_SUFFIXES, empty_file, load_document
from personajudge.core.readers.frames import frame_records, is_frame
from personajudge.core.readers.grids import Line, column_names, find_header, grid_entries
from personajudge.core.readers.mapping import readings, settled, warn_of_surprises, with_paths
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.plain import plain
from personajudge.core.readers.rows import Cells, Origin, Row, is_blank
from personajudge.core.readers.source import Source, as_source, own_columns, shared_columns
from personajudge.core.readers.strict_json import JSON_LINES_SUFFIXES, JSON_SUFFIXES, json_values_in
from personajudge.core.readers.workbooks import workbook_lines
from personajudge.core.records import Label, Record
from personajudge.core.spool import Keep

TableSource = PathArg | Iterable[Mapping[str, object] | Record]
Numbered = list[tuple[int, JsonValue]]
Entries = Sequence[tuple[int, Cells]]

TABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "yaml", "xlsx")

_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{"\]])')
_OBJECT_A_LINE = re.compile(r"\s*+\{[^\n]*\} *+\n\s*+\{")
_OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"


def read_table(source: TableSource, columns: Columns) -> list[Row]:
    """At least one row, with every required column present.

    A row's number is its line or sheet row, or else its place in a list, counted from 1.
    """
    return list(kept_rows(source, columns, list))


def kept_rows(source: TableSource, columns: Columns, keep: Keep) -> Rows:
    """As `read_table`. Kept in a Spool, JSONL, CSV and iterables are never whole in memory."""
    if isinstance(source, str | os.PathLike):
        file = os.fspath(source)
        rows = _file_rows(source, columns, keep)
    else:
        file = None
        entries = keep(_object_entries(_numbered(source), columns, file))
        # A frame that was read from CSV holds its lists as text.
        rows = Rows(entries, columns, Origin(grid=is_frame(source)))
    if not rows:
        raise empty_file(file)
    for field in columns.required:
        if field not in rows.fields:
            raise missing_column(field, rows[0].cells, file, rows[0].number)
    return rows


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
    if source.format is not None:
        if source.format.lower() not in TABLE_FORMATS:
            raise InputError(
                f"{shown(source.format)} is not a format of tables",
                file=source,
                fix=f"give --format one of {', '.join(TABLE_FORMATS)}",
            )
        return source.format.lower()
    mark = read_bytes(source, len(_OLD_OFFICE_MARK))
    if mark == _OLD_OFFICE_MARK:
        raise InputError(
            "this is an old xls workbook, or one with a password",
            file=source,
            fix="save it as xlsx without a password, or as CSV",
        )
    if mark in ZIP_MARKS:
        return "xlsx"
    return "yaml" if Path(source).suffix.lower() in YAML_SUFFIXES else None


def file_rows(file: PathArg, columns: Columns) -> list[Row]:
    return list(_file_rows(file, columns, list))


def _file_rows(file: PathArg, columns: Columns, keep: Keep) -> Rows:
    source = as_source(file)
    own, shared = own_columns(source), shared_columns(source)
    # Until the header is found, a pair may be either way round.
    hoped = dict(way for pair in own.items() for way in readings(pair, columns.fields)[:1])
    hoped_for = columns.mapped({**shared, **hoped})
    origin, names, entries = open_table(source, hoped_for, source.columns, keep)
    warn_of_surprises(shared, columns.fields, names, origin.file)
    columns = columns.mapped({**shared, **settled(own, columns.fields, names, origin.file)})
    return Rows(entries(columns), columns, origin)


class Table(NamedTuple):
    origin: Origin
    names: list[str]
    entries: Callable[[Columns], Entries]


def open_table(
    source: Source, columns: Columns, pairs: Mapping[str, str], keep: Keep = list
) -> Table:
    """A table whose column names are known, but not yet what they mean."""
    file = str(source)
    origin = Origin(file, date_order=source.date_order)
    known = _format_without_text(source)
    if source.sheet is not None and known != "xlsx":
        warn(file, "--sheet is not used here, since this is not a workbook")
    values: Iterable[tuple[int, JsonValue]]
    if known == "yaml":
        values = [(1, load_document(replace(source, format=known)))]
    elif known == "xlsx":
        sheet = workbook_lines(source, columns)
        return _grid(sheet, columns, replace(origin, decimal_comma=True), keep)
    else:
        pieces = read_pieces(source)
        if known in ("csv", "tsv") or not (known or is_json(opening_of(pieces), file)):
            lines, delimiter = delimited_lines(pieces, columns, file, keep, tabs=known == "tsv")
            return _grid(lines, columns, replace(origin, decimal_comma=delimiter != ","), keep)
        values = json_values_in(pieces, file)
    entries = keep(_object_entries(values, columns, file, [*pairs, *pairs.values()]))
    if not entries:
        raise empty_file(file)
    names = list(dict.fromkeys(name for _, cells in entries for name in cells))
    return Table(origin, names, lambda _: entries)


def is_json(text: str, file: str) -> bool:
    return Path(file).suffix.lower() in JSON_SUFFIXES or bool(_OPENS_LIKE_JSON.match(text))


def in_memory(source: object) -> Numbered:
    """The members of an iterable as plain data; a lone dict or record is one member.

    A label that was read before keeps the number of its row.
    """
    return list(_numbered(source))


def _numbered(source: object) -> Iterator[tuple[int, JsonValue]]:
    if isinstance(source, Mapping | BaseModel):
        source = [source]
    elif is_frame(source):
        rows = _numbered(frame_records(source))
        return ((place, row) for place, row in rows if not _is_blank_row(row))
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(
            f"cannot read from a {type(source).__name__}",
            fix="pass a path, a list of dicts or a data frame",
        )
    return (
        (member.row or place if isinstance(member, Label) else place, plain(member, None, place))
        for place, member in enumerate(source, 1)
    )


def _is_blank_row(row: JsonValue) -> bool:
    return isinstance(row, dict) and all(map(is_blank, row.values()))


def _grid(lines: Sequence[Line], columns: Columns, origin: Origin, keep: Keep) -> Table:
    file = origin.file or ""
    if not lines:
        raise empty_file(file)
    names = column_names(find_header(lines, columns))
    origin = replace(origin, grid=True)
    return Table(origin, names, lambda meant: keep(grid_entries(lines, meant, file)))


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
