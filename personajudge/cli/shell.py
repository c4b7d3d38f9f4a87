"""What every command shares: exit codes, and what goes to stdout and to stderr."""

import errno
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from personajudge.cli.progress_display import ProgressDisplay
from personajudge.core.errors import PersonaJudgeError
from personajudge.core.files import NO_ROOM

if TYPE_CHECKING:
    from pydantic import BaseModel

Result = TypeVar("Result", bound="BaseModel")

FAILED_JUDGMENTS = 1
BAD_INPUT = 2

JSON_HELP = "Print one JSON object, not tables."
JsonFlag = Annotated[bool, typer.Option("--json", help=JSON_HELP)]
FORCE_HELP = "Replace files that are not earlier outputs of the same kind."
ForceFlag = Annotated[bool, typer.Option("--force", help=FORCE_HELP)]


def show(result: Result, as_json: bool, render: Callable[[Result], None]) -> None:
    if as_json:
        import json

        print(json.dumps(result.model_dump(mode="json"), allow_nan=False, indent=2))
    else:
        render(result)


def tell(text: str) -> None:
    """Write to stderr. The text may hold users' words, so escape codes are made harmless."""
    from personajudge.report.terminal import printable

    print(printable(text), file=sys.stderr)


class _Warnings(logging.Handler):
    """A warning is given once, though a report reads the command's inputs again."""

    def __init__(self) -> None:
        super().__init__()
        self._given: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            tell(message)
        elif message not in self._given:
            self._given.add(message)
            tell(f"Warning: {message}")


def run_app(app: typer.Typer) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("personajudge")
    log.handlers = [_Warnings()]
    log.setLevel(logging.INFO)
    log.propagate = False
    ProgressDisplay(tell).listen()
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except PersonaJudgeError as error:
        tell(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        if error.errno not in (*NO_ROOM, errno.EPIPE):
            raise
        # Or Python would try once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            sys.exit(FAILED_JUDGMENTS)
        tell(f"Error: cannot write the output ({error.strerror}). Fix: free some disk space.")
        sys.exit(BAD_INPUT)
