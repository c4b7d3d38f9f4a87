"""Blocks as GitHub Markdown, in which users' words stay text."""

import re
from collections.abc import Iterable
from pathlib import Path

from personajudge.core.outputs import Kind
from personajudge.core.signature import short_hash
from personajudge.report.blocks import Block, Table, Text, without_plots
from personajudge.report.formatting import printable

_SEAL = "\n[personajudge]: report-"
_MARKS = re.compile(r"[\\`*\[\]<>|~#$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_LIST_OR_RULE = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=]))")
_WORD = re.compile(r"([^\s`|\\]+)")
# GitHub finds mentions, links, issue numbers and emoji after it has removed the backslashes.
# Only code is left alone.
_ACTED_ON = re.compile(r"@\w|://|www\.|#\d|\bgh-\d|:[a-z_+-][\w+-]*:|:\d{3,4}:", re.IGNORECASE)


def markdown_of(blocks: Iterable[Block]) -> str:
    parts = [
        _table(one) if isinstance(one, Table) else _paragraph(one) for one in without_plots(blocks)
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def sealed(markdown: str) -> str:
    """The last line is never shown. It tells our report from an edited one, or any other text."""
    return f"{markdown}{_SEAL}{short_hash(markdown)}\n"


def _is_sealed(path: Path) -> bool:
    text = path.read_text(encoding="utf-8")
    return text == sealed(text.rpartition(_SEAL)[0])


MARKDOWN_REPORT = Kind("a Markdown report", _is_sealed)


def _paragraph(line: Text) -> str:
    text = _LIST_OR_RULE.sub(r"\1\\", _escaped(line.text))
    if text and line.style in ("heading", "strong"):
        text = f"**{text}**"
    # An indented line tells more of the one before it.
    return f"- {text}" if text and line.text.startswith("  ") else text


def _table(table: Table) -> str:
    sides = [":--" if at < table.text_columns else "--:" for at in range(len(table.header))]
    rows = [map(_cell, table.header), sides, *(map(_cell, row) for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"### {_escaped(table.title)}\n\n{grid}" if table.title.strip() else grid


def _cell(text: str) -> str:
    return "&emsp;" * text.startswith("  ") + _escaped(text)


def _escaped(text: str) -> str:
    """One line of Markdown that shows `text` as it is."""
    may_be_maths = text.count("$") > 1

    def piece(part: str, is_word: bool) -> str:
        if is_word and (_ACTED_ON.search(part) or (may_be_maths and "$" in part)):
            return f"`{part}`"
        return _MARKS.sub(r"\\\g<0>", part)

    lines = printable(text.replace("\r\n", "\n")).strip().split("\n")
    return "<br>".join(
        "".join(piece(part, at % 2 == 1) for at, part in enumerate(_WORD.split(line.strip())))
        for line in lines
    )
