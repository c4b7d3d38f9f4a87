"""What belongs to the command's process and not to the library: streams, logs and exit codes."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

import typer

from personajudge.cli.progress import ProgressDisplay
from personajudge.core.errors import PersonaJudgeError
from personajudge.core.files import NO_ROOM
from personajudge.core.models.host import configure_for_command
from personajudge.report import printable

FAILED = 1
BAD_INPUT = 2

_STDOUT, _STDERR = 1, 2
# At Python's 700, the collector keeps scanning the half million objects that the libraries hold.
_NEW_OBJECTS_FOR_A_COLLECTION = 20_000


def run_app(app: typer.Typer) -> None:
    """An error that the user can mend is printed without a traceback."""
    _set_up()
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
            # Registered last, this runs first: what users' code prints at exit is no result either.
            atexit.register(os.dup2, _STDERR, _STDOUT)
    except PersonaJudgeError as error:
        tell(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        if error.errno not in (*NO_ROOM, errno.EPIPE):
            raise
        # Or Python would try once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            sys.exit(FAILED)
        tell(f"Error: cannot write the output ({error.strerror}). Fix: free some disk space.")
        sys.exit(BAD_INPUT)


def _set_up() -> None:
    gc.set_threshold(_NEW_OBJECTS_FOR_A_COLLECTION)
    # Or it would scan them all again on the way out.
    atexit.register(gc.freeze)
    configure_for_command()
    # Ctrl-C can catch litellm between making one of its logging coroutines and starting it.
    warnings.filterwarnings("ignore", "coroutine .* was never awaited", RuntimeWarning)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("personajudge")
    log.handlers = [_Warnings()]
    log.setLevel(logging.INFO)
    log.propagate = False
    ProgressDisplay(tell).listen()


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


def tell(text: str) -> None:
    """Write to stderr. The text may hold users' words, so escape codes are made harmless."""
    print(printable(text), file=sys.stderr)


def fail_if(failed: object) -> None:
    """Exit with 1, as for any failed judgment. The result has been shown by now."""
    if failed:
        raise typer.Exit(FAILED)


def fail_on_missed_gates(*misses: str | None) -> None:
    for miss in filter(None, misses):
        tell(f"Gate missed: {miss}.")
    fail_if(any(misses))


@contextmanager
def users_code(*names: str) -> Iterator[None]:
    """For a block that may run what flags name. Names that are no `module:name` are passed over.

    The code can import its neighbours at any time, and what it prints goes to stderr, so that
    stdout holds the result alone.
    """
    from personajudge.core.plugins import folder_of, has_module

    folders = [folder_of(name) for name in names if has_module(name)]
    with ExitStack() as stack:
        stack.callback(setattr, sys, "path", sys.path)
        sys.path = [*folders, *sys.path]
        if folders:
            # Child processes and compiled libraries write to the descriptor, not to `sys.stdout`.
            sys.stdout.flush()
            stdout = os.dup(_STDOUT)
            stack.callback(os.close, stdout)
            stack.callback(os.dup2, stdout, _STDOUT)
            stack.callback(sys.stdout.flush)
            os.dup2(_STDERR, _STDOUT)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield
