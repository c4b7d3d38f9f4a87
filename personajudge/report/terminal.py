"""Blocks in the terminal. rich is given only `Text`, so users' words are never read as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import rich.box
import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console

from personajudge.report.blocks import GAP, Block, Style, Table, Text, without_plots
from personajudge.report.formatting import printable

_STYLES: dict[Style, str] = {
    "heading": "bold",
    "strong": "bold",
    "warning": "yellow",
    "note": "dim",
}
_INTERVAL = re.compile(r"\d to [-+]?\d")
# Stands for a space while a line is wrapped: a noncharacter, one column wide.
_TIE = "\ufdd0"

_BETWEEN_COLUMNS = 2
# Scripts that put no space between words may fold anywhere.
_WORD = re.compile(r"[^\s\u0e00-\u0eff\u2e80-\u9fff\uff00-\uffef]+")
# An id or a figure of up to this width is never folded.
_WIDEST_WHOLE = 40
# A longer one folds anyway, so it need not crowd the figures out.
_FOLDED = 20
# Prose is unreadable at one short word a line.
_NARROWEST_PROSE = 14


class _Column(NamedTuple):
    """`cells` start with the heading."""

    cells: Sequence[str]
    is_text: bool

    @property
    def width(self) -> int:
        return _widest(self.cells)

    @property
    def widest_word(self) -> int:
        widths = (cell_len(word) for cell in self.cells for word in _WORD.findall(cell))
        return max((one if one <= _WIDEST_WHOLE else _FOLDED for one in widths), default=0)

    @property
    def figure_width(self) -> int | None:
        """What keeps each figure whole, under a heading that may wrap. None for prose."""
        widest = _widest(self.cells[1:])
        return None if self.is_text or widest > _WIDEST_WHOLE else max(widest, self.widest_word, 1)


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console()
    for block in _spaced(blocks):
        if isinstance(block, Table):
            _print_table(console, block)
        else:
            _print_text(console, block)


def _spaced(blocks: Iterable[Block]) -> Iterator[Text | Table]:
    """One empty line before a heading and on each side of a table, and never two."""
    last: Text | Table = GAP
    for block in without_plots(blocks):
        is_set_apart = (
            isinstance(block, Table) or isinstance(last, Table) or block.style == "heading"
        )
        if last != GAP and (is_set_apart or block == GAP):
            yield GAP
        if block != GAP:
            yield block
        last = block
    # What is printed next needs its space too.
    if isinstance(last, Table):
        yield GAP


def _print_text(console: Console, block: Text) -> None:
    style = _STYLES.get(block.style, "")
    for line in _shown(block.text).split("\n"):
        for part in [line] if block.style == "verbatim" else _wrapped(console, line):
            console.print(rich.text.Text(part, style=style), soft_wrap=True)


def _wrapped(console: Console, line: str) -> Iterator[str]:
    """An indented line stays indented, and the two ends of an interval stay together."""
    indent = "  " if line.startswith("  ") else ""
    tied = _INTERVAL.sub(lambda found: found[0].replace(" ", _TIE), line.removeprefix(indent))
    room = max(console.width - 2 * len(indent), 2)
    for at, part in enumerate(rich.text.Text(tied).wrap(console, room, overflow="fold")):
        yield indent * (2 if at else 1) + part.plain.replace(_TIE, " ").rstrip()


def _print_table(console: Console, table: Table) -> None:
    """rich would cut what is too wide. So such a table is set in parts, or else row by row."""
    _print_text(console, Text(table.title, "heading"))
    columns = [
        _Column([_shown(cell) for cell in cells], is_text=at < table.text_columns)
        for at, cells in enumerate(zip(table.header, *table.rows, strict=True))
    ]
    parts = _parts(columns[: table.text_columns], columns[table.text_columns :], console.width)
    if all(_fits(part, console.width) for part in parts):
        for at, part in enumerate(parts):
            console.line(1 if at else 0)
            console.print(_rich_table(part, console.width))
        return
    for at, row in enumerate(table.rows):
        console.line(1 if at else 0)
        for name, cell in zip(table.header, row, strict=True):
            _print_text(console, Text(f"  {name}: {cell}" if name else cell))


def _parts(names: list[_Column], figures: list[_Column], room: int) -> list[list[_Column]]:
    """The figures are halved until they fit. Each part repeats the names."""
    if len(figures) < 2 or _fits(names + figures, room):
        return [names + figures]
    half = (len(figures) + 1) // 2
    return _parts(names, figures[:half], room) + _parts(names, figures[half:], room)


def _fits(columns: Sequence[_Column], room: int) -> bool:
    """rich narrows the widest text columns to one width, which must hold a word of any of them."""
    words = [one.widest_word for one in columns if one.figure_width is None]
    # One more, since rich counts a column's padding, and the last column has none.
    narrowed = max([_NARROWEST_PROSE, *words]) + 1
    return _total(one.figure_width or min(one.width, narrowed) for one in columns) <= room


def _rich_table(columns: Sequence[_Column], room: int) -> rich.table.Table:
    is_tight = _total(one.width for one in columns) > room
    table = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False, pad_edge=False
    )
    for one in columns:
        table.add_column(
            rich.text.Text(one.cells[0]),
            justify="left" if one.is_text else "right",
            width=one.figure_width if is_tight else None,
            overflow="fold",
        )
    for row in zip(*(one.cells[1:] for one in columns), strict=True):
        table.add_row(*map(rich.text.Text, row))
    return table


def _total(widths: Iterable[int]) -> int:
    return sum(max(width, 1) + _BETWEEN_COLUMNS for width in widths) - _BETWEEN_COLUMNS


def _widest(texts: Iterable[str]) -> int:
    return max((cell_len(line) for text in texts for line in text.split("\n")), default=0)


def _shown(text: str) -> str:
    """A tab has no width of its own."""
    return printable(text.replace("\r\n", "\n")).replace("\t", " ")
