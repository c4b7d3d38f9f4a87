"""CSV and its relatives. The delimiter is the one that reveals a header.

`csv.Sniffer` cannot be used: a title above the header, or prose in the cells, misleads it.
"""

import csv
import importlib.util
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from types import ModuleType

from personajudge.core.errors import InputError
from personajudge.core.readers import limits
from personajudge.core.readers.columns import Columns
from personajudge.core.readers.files import opening_text, read_lines
from personajudge.core.readers.grids import HEADER_LINES, Line, find_header, header_fit, is_filled
from personajudge.core.readers.source import Source
from personajudge.core.temporary import Keep

_DELIMITERS = ",\t;|"
_QUOTE_FIX = 'put quotes around the whole cell, and write a quote inside it as ""'
_EXCEL_HINT = re.compile(r"\Asep=.$", re.MULTILINE | re.IGNORECASE)

_VARYING = re.compile(r"[0-9a-f-]{8,}|\d+")
_LONGEST_TELLING_CELL = 64
_ROLES = ("user", "assistant", "human", "ai", "bot", "system")


def csv_lines(
    source: Source, columns: Columns, keep: Keep, *, tabs: bool = False
) -> tuple[Sequence[Line], str]:
    """The rows that hold anything, each with the line it starts on; and the delimiter."""
    top = _EXCEL_HINT.sub("", opening_text(source))
    delimiter, header = find_delimiter(top, columns, "\t" if tabs else _DELIMITERS)
    padded = any(str(name).startswith(" ") for name in header[1][1:])
    # A program that quotes even its header leaves no stray quote.
    names = top.split("\n", header[0] + 1)[header[0]].split(delimiter)
    is_quoted = all(name.startswith('"') for name in names)
    try:
        lines = keep(filter(is_filled, _split(source, delimiter, padded=padded)))
        may_stray = not is_quoted and any('"' in line for line in read_lines(source))
        if may_stray and (row := _first_stray_quote(lines, len(header[1]), delimiter, padded)):
            raise InputError(
                "a quote opens a cell here, and takes in the next lines, which look like rows",
                file=source,
                row=row,
                fix=f"{_QUOTE_FIX}; if those lines are one text, save the table as xlsx or JSONL",
            )
    except InputError:
        if delimiter != "\t":
            raise
        # Many programs write TSV with no quoting at all, so a quote there may be only text.
        rows = (line.removesuffix("\n").split("\t") for line in _text_lines(source))
        lines = keep(filter(is_filled, enumerate(rows, 1)))
        longest = max((len(str(cell)) for _, cells in lines for cell in cells), default=0)
        widths = {len(cells) for number, cells in lines if number > header[0]}
        if len(widths) != 1 or longest > limits.MOST_CELL_CHARACTERS:
            raise
    return lines, delimiter


def find_delimiter(text: str, columns: Columns, among: str = _DELIMITERS) -> tuple[str, Line]:
    top = text.split("\n")[: 4 * HEADER_LINES]
    headers = {}
    for one in among:
        rows = enumerate(line.replace('"', "").split(one) for line in top)
        headers[one] = find_header(filter(is_filled, rows), columns)

    def fit(delimiter: str) -> tuple[tuple[bool, int], int, int]:
        # Where no name is known, a text full of commas must not pass for the header.
        width = len(headers[delimiter][1])
        alike = sum(line.count(delimiter) + 1 == width for line in top) if width > 1 else 0
        return header_fit(headers[delimiter], columns), alike, width

    best = max(among, key=fit)
    return best, headers[best]


def _text_lines(source: Source) -> Iterator[str]:
    lines = read_lines(source)
    yield _EXCEL_HINT.sub("", next(lines, ""))
    yield from lines


def _split(source: Source, delimiter: str, *, padded: bool) -> Iterator[Line]:
    parser = _own_csv_parser()
    reader = parser.reader(
        _text_lines(source), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except parser.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is longer than the limit of {parser.field_size_limit():,} characters"
            fix = "close its quote, if one is open, or shorten it"
        else:
            problem, fix = "a quoted cell does not end where it should", _QUOTE_FIX
        raise InputError(problem, file=source, row=start, fix=fix) from None


def _own_csv_parser() -> ModuleType:
    """A new instance of the module behind `csv.reader`, which takes long cells.

    The limit on a cell's length is the module's, so raising it in `csv` would change it for the
    whole process, and putting it back would race with other threads.
    """
    spec = importlib.util.find_spec(csv.reader.__module__)
    assert spec is not None and spec.loader is not None
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(limits.MOST_CELL_CHARACTERS)
    return parser


def _first_stray_quote(
    lines: Sequence[Line], width: int, delimiter: str, padded: bool
) -> int | None:
    """The first row with a cell whose lines are mostly like the table's rows.

    Two stray quotes make one valid cell of all the rows between them. Lines are like rows if they
    have the table's width, and in one column what that column holds elsewhere, such as a role, a
    name, or an id with other digits.
    """
    inside = partial(_rows_inside_cells, width=width, delimiter=delimiter, padded=padded)
    inner_rows = (row for line in lines for _, rows, _ in inside(line) for row in rows)
    wanted = {shape for row in inner_rows for shape in _shapes(row)}
    if not wanted:
        return None
    usual = wanted.intersection(shape for _, cells in lines for shape in _shapes(cells))
    for line in lines:
        for column, rows, count in inside(line):
            alike = Counter(shape[0] for row in rows for shape in _shapes(row) if shape in usual)
            # Text has few tabs, and hardly ever just a row's worth on each of its lines.
            is_grid = delimiter == "\t" and width > 2 and len(rows) == count
            if is_grid or any(2 * n > count for at, n in alike.items() if at != column):
                return line[0]
    return None


def _rows_inside_cells(
    line: Line, width: int, delimiter: str, padded: bool
) -> Iterator[tuple[int, list[list[str]], int]]:
    """For each cell that may hold rows: its column, those rows, and its number of lines."""
    cells = line[1]
    for column, cell in enumerate(cells):
        if not (isinstance(cell, str) and "\n" in cell and delimiter in cell):
            continue
        parts = [part.split(delimiter) for part in cell.split("\n")]
        # In prose, a space follows a comma; in code, a tab opens a line.
        is_text = [
            not (padded or delimiter == "\t") and any(one[:1] == " " for one in part[1:])
            for part in parts
        ]
        parts[0][:0] = map(str, cells[:column])
        parts[-1] += map(str, cells[column + 1 :])
        rows = [
            part
            for part, text in zip(parts, is_text, strict=True)
            if len(part) in (width, len(parts[0])) and len(part) > 1 and part[0] and not text
        ]
        count = sum(any(map(str.strip, part)) for part in parts)
        if 2 * len(rows) > count:
            yield column, rows, count


def _shapes(cells: Sequence[object]) -> Iterator[tuple[int, str]]:
    """Each telling cell's column, and what is left of it without the parts that vary."""
    for column, cell in enumerate(cells):
        text = str(cell).strip().lower()
        if text.endswith(("?", "？")):
            yield column, "?"
        elif 0 < len(text) <= _LONGEST_TELLING_CELL:
            yield column, _ROLES[0] if text in _ROLES else _VARYING.sub("0", text)
