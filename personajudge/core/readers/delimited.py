"""CSV and its relatives. The delimiter is the one that reveals a header."""

import csv
import re
from collections.abc import Iterator, Sequence

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import Columns
from personajudge.core.readers.decoding import opening_of
from personajudge.core.readers.grids import (
    LINES_SEARCHED_FOR_HEADER,
    Line,
    filled,
    find_header,
    header_fit,
    is_filled,
)
from personajudge.core.readers.limits import MOST_CELL_CHARACTERS
from personajudge.core.readers.stray_quotes import first_swallower
from personajudge.core.spool import Keep

_DELIMITERS = ",\t;|"
_TOP_CHARACTERS = 2**20
_LINE = re.compile(r".*\n|.+")
_QUOTE_FIX = 'put quotes around the whole cell, and write a quote inside it as ""'
_EXCEL_HINT = re.compile(r"\Asep=.$", re.MULTILINE | re.IGNORECASE)


def delimited_lines(
    pieces: Sequence[str], columns: Columns, file: str, keep: Keep, *, tabs: bool = False
) -> tuple[Sequence[Line], str]:
    """The rows that hold anything, each with the line it starts on; and the delimiter."""
    # The limit is global, so it is only ever raised.
    size = sum(map(len, pieces))
    csv.field_size_limit(max(csv.field_size_limit(), min(size, MOST_CELL_CHARACTERS + 1)))
    top = _EXCEL_HINT.sub("", opening_of(pieces))
    delimiter, header = find_delimiter(top, columns, "\t" if tabs else _DELIMITERS)
    padded = any(str(name).startswith(" ") for name in header[1][1:])
    try:
        lines = keep(filter(is_filled, _split(pieces, delimiter, file, padded=padded)))
        # A program that quotes even its header leaves no stray quote.
        names = top.split("\n", header[0] + 1)[header[0]].split(delimiter)
        is_quoted = all(name.startswith('"') for name in names)
        width = len(header[1])
        may_stray = not is_quoted and any('"' in piece for piece in pieces)
        if may_stray and (row := first_swallower(lines, width, delimiter, padded=padded)):
            raise InputError(
                "a quote opens a cell here, and takes in the next lines, which look like rows",
                file=file,
                row=row,
                fix=f"{_QUOTE_FIX}; if those lines are one text, save the table as xlsx or JSONL",
            )
    except InputError:
        if delimiter != "\t" or not any(map(str.strip, pieces)):
            raise
        # Many programs write TSV with no quoting at all, so a quote there may be only text.
        rows = (line.removesuffix("\n").split("\t") for line in _lines(pieces))
        lines = keep(filter(is_filled, enumerate(rows, 1)))
        longest = max(len(str(cell)) for _, cells in lines for cell in cells)
        widths = {len(cells) for number, cells in lines if number > header[0]}
        if len(widths) != 1 or longest > MOST_CELL_CHARACTERS:
            raise
    return lines, delimiter


def find_delimiter(text: str, columns: Columns, among: str = _DELIMITERS) -> tuple[str, Line]:
    top = text[:_TOP_CHARACTERS].split("\n")[: 4 * LINES_SEARCHED_FOR_HEADER]
    headers = {one: _header(top, one, columns) for one in among}

    def fit(delimiter: str) -> tuple[tuple[bool, int], int, int]:
        # Where no name is known, a text full of commas must not pass for the header.
        width = len(headers[delimiter][1])
        alike = sum(line.count(delimiter) + 1 == width for line in top) if width > 1 else 0
        return header_fit(headers[delimiter], columns), alike, width

    best = max(among, key=fit)
    return best, headers[best]


def _header(top: list[str], delimiter: str, columns: Columns) -> Line:
    rows = (line.replace('"', "").split(delimiter) for line in top)
    return find_header(filled(enumerate(rows)) or [(0, [])], columns)


def _lines(pieces: Sequence[str]) -> Iterator[str]:
    for at, piece in enumerate(pieces):
        yield from (line[0] for line in _LINE.finditer(piece if at else _EXCEL_HINT.sub("", piece)))


def _split(pieces: Sequence[str], delimiter: str, file: str, *, padded: bool) -> Iterator[Line]:
    reader = csv.reader(_lines(pieces), delimiter=delimiter, skipinitialspace=padded, strict=True)
    start = 1
    try:
        for cells in reader:
            if max(map(len, cells), default=0) > MOST_CELL_CHARACTERS:
                raise _giant_cell(file, start)
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise _giant_cell(file, start) from None
        raise InputError(
            "a quoted cell does not end where it should",
            file=file,
            row=start,
            fix=_QUOTE_FIX,
        ) from None


def _giant_cell(file: str, row: int) -> InputError:
    return InputError(
        f"a cell is longer than the limit of {MOST_CELL_CHARACTERS:,} characters",
        file=file,
        row=row,
        fix="close its quote, if one is open, or shorten it",
    )
