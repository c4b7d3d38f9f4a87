"""Terminal tables. Cells are plain text, so users' words are never read as markup."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def printable(text: str) -> str:
    """Spell out escape codes and direction overrides instead of obeying them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def span(interval: tuple[float, float] | None) -> str:
    return "none" if interval is None else f"{interval[0]:.3f} to {interval[1]:.3f}"


def say(text: str = "", style: str = "") -> None:
    if (blocks := _recording.get()) is not None:
        blocks.append(Line(text, style))
    else:
        Console().print(Text(printable(text), style=style))


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1
) -> None:
    """The first `text_columns` are words, set left; the rest are figures, set right."""
    if (blocks := _recording.get()) is not None:
        cells = tuple(tuple(map(str, row)) for row in rows)
        blocks.append(Grid(title, tuple(header), cells, text_columns))
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        is_text = position < text_columns
        table.add_column(
            Text(printable(name)), justify="left" if is_text else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    say(title, "bold")
    Console().print(table)
    say()
