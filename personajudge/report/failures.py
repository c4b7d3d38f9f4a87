"""The lines that say which judgments failed."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from personajudge.report.terminal import say


class _Judgment(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def failure(self) -> str | None: ...

    @property
    def reason(self) -> str | None: ...


def print_failures(failures: Mapping[str, int], rows: Iterable[_Judgment]) -> None:
    """Each kind with an example, if there is one: a saved result comes without its rows."""
    for kind, count in failures.items():
        first = next((one for one in rows if one.failure == kind), None)
        example = "." if first is None else f", such as '{first.id}': {first.reason}"
        say(f"{count:,} failed as {kind}{example}", "yellow")
