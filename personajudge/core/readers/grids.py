"""What CSV files and sheets share: a header somewhere near the top, then rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import Columns, folded, missing_column
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import Cells, is_blank, scalar_text

Line = tuple[int, Sequence[JsonValue]]
# How far down the header is looked for.
HEADER_LINES = 30
_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")


def is_filled(line: Line) -> bool:
    return not all(map(is_blank, line[1]))


def header_fit(line: Line, columns: Columns) -> tuple[bool, int]:
    """Two fields make a header. Counting further would let a row of data outbid it."""
    names = _names(line)
    return columns.are_satisfied_by(names), min(len(columns.fields_in(names)), 2)


def find_header(lines: Iterable[Line], columns: Columns) -> Line:
    """The first of the lines that fit best."""
    top = list(islice(lines, HEADER_LINES)) or [(0, [])]
    best = max(top, key=lambda line: header_fit(line, columns))
    fields = header_fit(best, columns)[1]
    if fields > 1:
        return best
    if not fields:
        # Only the shape tells the header from a title.
        return next((line for line in top if _width(line) > 1), best)
    # Under a header that lacks a column, one cell such as "answer" does not make another.
    wide = (line for line in top if _width(line) >= _width(best) > 1)
    return next((line for line in wide if header_fit(line, columns)[1]), best)


def _width(line: Line) -> int:
    return sum(not is_blank(cell) for cell in line[1])


def grid_entries(lines: Sequence[Line], columns: Columns, file: str) -> Iterator[tuple[int, Cells]]:
    """The cells under the header by column name. A short row lacks its last cells."""
    header = find_header(lines, columns)
    names = _checked_names(header, columns, file)
    last: tuple[int, Cells] | None = None
    skipped = []
    for number, cells in lines:
        if number < header[0] or (number > header[0] and cells == header[1]):
            skipped.append(number)
        elif number > header[0]:
            if not all(map(is_blank, cells[len(names) :])):
                raise InputError(
                    f"the row has more cells than the {len(names)} of the header",
                    file=file,
                    row=number,
                    fix="put quotes around text that holds the delimiter, or name the column",
                )
            if last:
                yield last
            last = number, dict(zip(names, cells, strict=False))
    if last and _is_total(lines[-1]):
        skipped.append(last[0])
    elif last:
        yield last
    if skipped:
        warn(file, f"skipped as titles, repeated headers or totals: row {listed(skipped)}")


def _is_total(line: Line) -> bool:
    first, *rest = _names(line)
    return folded(first).rstrip(":") in _TOTALS and not any(map(str.isalpha, "".join(rest)))


def _names(line: Line) -> list[str]:
    return [scalar_text(cell).strip() for cell in line[1]]


def header_names(header: Line) -> list[str]:
    return [name or f"column_{place}" for place, name in enumerate(_names(header), 1)]


def _checked_names(header: Line, columns: Columns, file: str) -> list[str]:
    names = header_names(header)
    for field in columns.required:
        if field not in columns.fields_in(names):
            raise missing_column(field, names, file, header[0])
    counts = Counter(map(folded, names))
    if name := next((name for name in names if counts[folded(name)] > 1), None):
        problem = f"two columns are called {shown(name)}"
        raise InputError(problem, file=file, row=header[0], field=name, fix="rename one of them")
    return names
