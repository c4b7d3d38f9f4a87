"""Two stray quotes make a valid cell of all the rows between them. This tells it from a text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from personajudge.core.readers.grids import Line

# A column's number, and the shape of a cell in it.
_Shape = tuple[int, str]

_VARYING = re.compile(r"[0-9a-f-]{8,}|\d+")
_LONGEST_TELLING_CELL = 64
_ROLES = ("user", "assistant", "human", "ai", "bot", "system")


def first_swallower(
    lines: Sequence[Line], width: int, delimiter: str, *, padded: bool
) -> int | None:
    """The first row with a cell whose lines, taken apart, are mostly like the table's rows.

    They are if they have its width, and in one column what that column holds elsewhere, such as
    a role, a name, or an id with other digits.
    """
    wanted = {
        shape
        for line in lines
        for _, rows, _ in _taken_apart(line, width, delimiter, padded)
        for row in rows
        for shape in _shapes(row)
    }
    if not wanted:
        return None
    usual = wanted.intersection(shape for _, cells in lines for shape in _shapes(cells))
    for line in lines:
        for column, rows, count in _taken_apart(line, width, delimiter, padded):
            alike = Counter(
                at for row in rows for at, shape in _shapes(row) if (at, shape) in usual
            )
            # Text has few tabs, and hardly ever just a row's worth on each of its lines.
            is_grid = delimiter == "\t" and width > 2 and len(rows) == count
            if is_grid or any(2 * n > count for at, n in alike.items() if at != column):
                return line[0]
    return None


def _taken_apart(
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


def _shapes(cells: Sequence[object]) -> Iterator[_Shape]:
    for column, cell in enumerate(cells):
        text = str(cell).strip().lower()
        if text.endswith(("?", "？")):
            yield column, "?"
        elif 0 < len(text) <= _LONGEST_TELLING_CELL:
            yield column, _ROLES[0] if text in _ROLES else _VARYING.sub("0", text)
