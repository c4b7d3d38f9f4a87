import io
import re
import sys
from contextvars import copy_context

import pytest
from rich.cells import cell_len

from personajudge.cli import progress as progress_display
from personajudge.cli.progress import ProgressDisplay, Spending
from personajudge.core.progress import progress, report_spending


class Terminal(io.StringIO):
    def isatty(self):
        return True


def told_during(work):
    lines = []
    context = copy_context()
    context.run(ProgressDisplay(lines.append).listen)
    context.run(work)
    return lines


@pytest.mark.parametrize(
    ("replies", "shown"),
    [
        ([], ""),
        ([(100, 0.01), (100, 0.02)], "$0.0300"),
        ([(100, 0.0)], "$0.0000"),
        ([(1000, None), (200, None)], "1,200 tokens"),
        ([(100, 0.01), (200, None)], "$0.0100 + 200 tokens"),
        ([(0, None)], "cost unknown"),
        ([(100, 0.01), (0, None)], "over $0.0100"),
    ],
)
def test_an_unknown_price_is_never_shown_as_free(replies, shown):
    spending = Spending()
    for reply in replies:
        spending.add(*reply)
    assert str(spending) == shown


def test_a_log_gets_a_line_now_and_then_with_the_cost_of_all_models(monkeypatch):
    clock = [0]
    monkeypatch.setattr(progress_display, "monotonic", lambda: clock[0])

    def work():
        with progress("Grading", 7) as advance:
            for _ in range(7):
                for _model in ("one", "another"):
                    report_spending(120, 0.01)
                clock[0] += 10
                advance(1)

    assert told_during(work) == [
        "Grading: 3 of 7; so far: $0.0600",
        "Grading: 6 of 7; so far: $0.1200",
    ]


def test_the_bar_fits_80_columns_and_its_name_gives_way_to_the_figures(monkeypatch):
    terminal = Terminal()
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal)

    def work():
        with progress("[/x]\x1b]0;t" + "字" * 80, 10_000) as advance:
            report_spending(120, 12.5)
            report_spending(1_000_001, None)
            advance(9_999)

    told_during(work)
    frames = re.split("[\r\n]", re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", terminal.getvalue()))
    last = [one for one in frames if one][-1]
    assert max(map(cell_len, frames)) <= 80
    assert last.startswith("[/x]\\x1b]0;t字")
    assert "9999/10000" in last
    assert last.endswith("$12.5000 + 1,000,001 tokens")
