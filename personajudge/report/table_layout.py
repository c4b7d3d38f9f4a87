"""Fitting a table to a width. Words fold and figures never do: what is too wide is set in parts."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

GAP = 2

_FIGURE = re.compile(r"(?:[\d .,+%$()-]|to|of|failed|[kMGT]B|bytes?)*")
# Longer words, such as ids and the names of models, fold before a table is set in parts.
_LONGEST_WHOLE_WORD = 14
_NARROWEST = 4
# Every column's cells get this much room before any header is kept on one line.
_ROOMY = 28


class _Column(NamedTuple):
    """The widths that a column needs, would like for its cells, and could use."""

    least: int
    roomy: int
    full: int


def layout(
    header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int, width: int
) -> list[dict[int, int]]:
    """For each part of the table, the width of its columns by their place.

    Every part repeats the first `text_columns`. No part means that even they do not fit.
    """
    columns = [
        _measured(name, [row[at] for row in rows], is_text=at < text_columns)
        for at, name in enumerate(header)
    ]
    parts = _parts(columns, text_columns, width, most=len(columns))
    # Even parts, unless that makes more of them: one column alone in the last looks lost.
    share = math.ceil((len(columns) - text_columns) / len(parts))
    parts = min(_parts(columns, text_columns, width, most=share), parts, key=len)
    widths = [_shared({at: columns[at] for at in part}, text_columns, width) for part in parts]
    return widths if all(_needed(list(one.values())) <= width for one in widths) else []


def _parts(columns: Sequence[_Column], text_columns: int, width: int, most: int) -> list[list[int]]:
    """Each part holds the text columns, and one to `most` of the others."""
    names = list(range(len(columns)))[:text_columns]
    parts: list[list[int]] = [[]]
    for at in range(text_columns, len(columns)):
        fits = _needed([columns[one].least for one in (*names, *parts[-1], at)]) <= width
        if parts[-1] and (not fits or len(parts[-1]) == most):
            parts.append([])
        parts[-1].append(at)
    return [names + part for part in parts]


def _measured(name: str, cells: Sequence[str], *, is_text: bool) -> _Column:
    widest = max((cell_len(line) for one in cells for line in one.split("\n")), default=0)
    words = [cell_len(word) for one in (name, *cells) for word in one.split()]
    whole = [cell_len(one) for one in cells if not is_text and _FIGURE.fullmatch(one)]
    # Prose is unreadable at one short word a line.
    word = max([1, *words, widest if is_text else 0])
    least = max([min(word, _LONGEST_WHOLE_WORD), *whole])
    return _Column(least, max(least, min(widest, _ROOMY)), max(least, widest, cell_len(name)))


def _shared(columns: dict[int, _Column], text_columns: int, width: int) -> dict[int, int]:
    """Spare room goes to the narrowest column that wants more; a lack is the widest words'."""
    widths = {at: one.least for at, one in columns.items()}
    spare = width - _needed(list(widths.values()))
    while spare < 0 and (
        wide := [at for at in widths if at < text_columns and widths[at] > _NARROWEST]
    ):
        widths[max(wide, key=widths.__getitem__)] -= 1
        spare += 1
    for aim in ("roomy", "full"):
        while spare > 0 and (
            short := [at for at, one in columns.items() if widths[at] < getattr(one, aim)]
        ):
            widths[min(short, key=widths.__getitem__)] += 1
            spare -= 1
    return widths


def _needed(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)
