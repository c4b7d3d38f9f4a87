"""Progress on stderr, with what the command has spent: a bar, or in a log a line now and then."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from personajudge.core import progress
from personajudge.report import printable

_SECONDS_BETWEEN_LINES = 30
# A short bar, the time left, and the gaps between the columns.
_FIXED_WIDTH = 22


@dataclass
class Spending:
    """`tokens` are those with no known price; `uncounted` replies came without token counts."""

    cost: float | None = None
    tokens: int = 0
    uncounted: int = 0

    def add(self, tokens: int, cost: float | None) -> None:
        if cost is not None:
            self.cost = (self.cost or 0.0) + cost
        else:
            self.tokens += tokens
            self.uncounted += not tokens

    def __str__(self) -> str:
        parts = [] if self.cost is None else [f"${self.cost:,.4f}"]
        parts += [f"{self.tokens:,} tokens"] * bool(self.tokens)
        if not self.uncounted:
            return " + ".join(parts)
        return f"over {' + '.join(parts)}" if parts else "cost unknown"


class ProgressDisplay:
    """Steps and spending are reported from several threads, so one at a time is let in."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._lock = threading.Lock()
        self._spending = Spending()
        self._last_line = monotonic()
        self._shown: progress.Advance | None = None

    def listen(self) -> None:
        progress.listener.set(self._step)
        progress.spending_listener.set(self._spend)

    def _spend(self, tokens: int, cost: float | None) -> None:
        with self._lock:
            self._spending.add(tokens, cost)
        self._advance(0)

    def _advance(self, steps: int) -> None:
        with self._lock:
            if self._shown:
                self._shown(steps)

    @contextmanager
    def _step(self, description: str, total: int) -> Iterator[progress.Advance]:
        from rich.console import Console

        can_redraw = sys.stderr.isatty() and Console(stderr=True).is_interactive
        with (self._bar if can_redraw else self._lines)(description, total) as advance:
            self._shown = advance
            try:
                yield self._advance
            finally:
                with self._lock:
                    self._shown = None

    @contextmanager
    def _lines(self, description: str, total: int) -> Iterator[progress.Advance]:
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            if monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
                self._last_line = monotonic()
                spent = f"; so far: {self._spending}" if str(self._spending) else ""
                self._tell(f"{description}: {done:,} of {total:,}{spent}")

        yield advance

    @contextmanager
    def _bar(self, description: str, total: int) -> Iterator[progress.Advance]:
        from rich import progress as bars
        from rich.console import Console
        from rich.text import Text

        console = Console(stderr=True)

        def name() -> str:
            """When room is short the name gives way, and the figures stay whole."""
            room = console.width - _FIXED_WIDTH - len(f"{total}/{total}{self._spending}")
            text = Text(printable(" ".join(description.split())))
            text.truncate(max(room, 1), overflow="ellipsis")
            return text.plain

        with bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=None),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(compact=True),
            bars.TextColumn("{task.fields[spent]}", markup=False),
            console=console,
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(name(), total=total, spent=self._spending)
            yield lambda steps: bar.update(task, advance=steps, description=name())
