"""A result's terminal tables, as bands of the page."""

from collections.abc import Sequence

from personajudge.report.page.panels import Band, Printed
from personajudge.report.terminal import Grid, Line

_BESIDE_POOLED = "A pooled figure mostly reports what the data is made of. These split it up."


def panels_of(blocks: Sequence[Line | Grid]) -> list[Printed]:
    """A panel for each table, with the lines that follow it."""
    groups: list[list[Line | Grid]] = []
    for block in blocks:
        if isinstance(block, Line) and not block.text.strip():
            continue
        if isinstance(block, Grid) or not groups:
            groups.append([])
        groups[-1].append(block)
    return [Printed(group) for group in groups]


def breakdowns(blocks: Sequence[Line | Grid]) -> Band:
    tables = [Printed([one]) for one in blocks if _is_breakdown(one)]
    return Band("Breakdowns", tables, _BESIDE_POOLED if tables else "")


def the_rest(blocks: Sequence[Line | Grid], *, with_breakdowns: bool = False) -> Band:
    kept = [one for one in blocks if with_breakdowns or not _is_breakdown(one)]
    return Band("All figures as tables", panels_of(kept), folded=True)


def _is_breakdown(block: Line | Grid) -> bool:
    return isinstance(block, Grid) and block.title.startswith("By ")
