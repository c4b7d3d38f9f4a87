"""Telling the user what a reader skipped or assumed."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

_LONGEST = 60


@dataclass
class Notices:
    """`warnings` has each text with its file; `skipped` has a count for each reason."""

    warnings: list[tuple[str | None, str]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


_collected: ContextVar[Notices | None] = ContextVar("collected", default=None)


@contextmanager
def collecting() -> Iterator[Notices]:
    """What the readers report inside the block is kept, and not logged."""
    notices = Notices()
    outer = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(outer)


def warn(file: str | None, notice: str) -> None:
    if (notices := _collected.get()) is not None:
        notices.warnings.append((file, notice))
    else:
        logging.getLogger("personajudge").warning("%s", f"{file}: {notice}" if file else notice)


def skip(file: str | None, counts: Mapping[str, int], notice: str | None = None) -> None:
    """Report how many things of each kind were left out, in one warning: `notice`, if given."""
    counts = +Counter(counts)
    if (notices := _collected.get()) is not None:
        notices.skipped.update(counts)
    elif counts:
        warn(file, notice or f"skipped {tally(counts)}")


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{what} ({count:,})" for what, count in Counter(counts).most_common())


def shown(value: object) -> str:
    """A value as a message quotes it: short, with control characters escaped."""
    text = repr(value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def listed(values: Iterable[object], most: int = 8) -> str:
    every = list(values)
    first = ", ".join(map(shown, every[:most]))
    return first if len(every) <= most else f"{first} and {len(every) - most} more"
