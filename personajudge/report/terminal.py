"""Terminal tables. Cells are plain text, so users' words are never read as markup."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from personajudge.report.table_layout import GAP, layout
from personajudge.report.wording import printable as printable

_INTERVAL = re.compile(r"\d to [-+]?\d")
# Stands for a space while a line is wrapped: a noncharacter, one column wide.
_TIE = "\ufdd0"


class Line(NamedTuple):
    text: str
    style: str


class Grid(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: int


_recording: ContextVar[list[Line | Grid] | None] = ContextVar("recording", default=None)


def recorded(render: Callable[[], None]) -> list[Line | Grid]:
    """What `render` would have printed, for a page or a Markdown file to show instead."""
    blocks: list[Line | Grid] = []
    outer = _recording.set(blocks)
    try:
        render()
    finally:
        _recording.reset(outer)
    return blocks


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def span(interval: tuple[float, float] | None) -> str:
    return "none" if interval is None else f"{interval[0]:.3f} to {interval[1]:.3f}"


def clipped(text: str, longest: int) -> str:
    """One line of at most `longest` characters. `textwrap.shorten` drops all of a Chinese text."""
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 3].rstrip() + "..."


def say(text: str = "", style: str = "") -> None:
    """A line that starts with spaces stays indented where it wraps."""
    if (blocks := _recording.get()) is not None:
        blocks.append(Line(text, style))
        return
    console = Console()
    for line in _shown(text).split("\n"):
        indent = "  " * line.startswith("  ")
        room = console.width - 2 * len(indent)
        for at, part in enumerate(_wrapped(line.removeprefix(indent), room, console)):
            console.print(Text(indent * (2 if at else 1) + part, style=style), soft_wrap=True)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1
) -> None:
    """The first `text_columns` are words, set left; the rest are figures, set right."""
    grid = Grid(title, tuple(header), tuple(tuple(map(str, row)) for row in rows), text_columns)
    if (blocks := _recording.get()) is not None:
        blocks.append(grid)
        return
    names, *cells = ([_shown(one) for one in row] for row in (grid.header, *grid.rows))
    console = Console()
    say(title, "bold")
    parts = layout(names, cells, text_columns, console.width)
    for widths in parts:
        table = Table(
            box=box.SIMPLE_HEAD, padding=(0, GAP - 1, 0, 0), show_edge=False, pad_edge=False
        )
        for at, width in widths.items():
            side: JustifyMethod = "left" if at < text_columns else "right"
            table.add_column(Text(names[at]), justify=side, width=width, overflow="fold")
        for row in cells:
            table.add_row(*(Text(row[at]) for at in widths))
        console.print(table)
        say()
    if not parts:
        for row in cells:
            say("".join(_entry(name, cell) for name, cell in zip(names, row, strict=True)))


def _entry(name: str, cell: str) -> str:
    return f"  {name}: {cell}\n" if name else f"{cell}\n"


def _shown(text: str) -> str:
    """A tab has no width of its own."""
    return printable(text.replace("\r\n", "\n")).replace("\t", " ")


def _wrapped(line: str, width: int, console: Console) -> list[str]:
    """The two ends of an interval stay on one line."""
    tied = _INTERVAL.sub(lambda found: found[0].replace(" ", _TIE), line)
    parts = Text(tied).wrap(console, max(width, 2), overflow="fold")
    return [one.plain.replace(_TIE, " ").rstrip() for one in parts]
