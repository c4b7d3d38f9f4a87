"""`personajudge inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import JsonFlag, show


@with_reading_options(file="any")
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any input: a file, folder or zip.")],
    kind: Annotated[
        Any,
        typer.Option(
            "--as",
            metavar="KIND",
            parser=str,
            help="history, personas, items, labels or verdicts. Default: detected.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what is understood of a file: format, people, messages, and what is skipped."""
    from personajudge.inspection import inspect as read
    from personajudge.report.inspect import print_inspection

    show(read(file, kind=kind), as_json, print_inspection)
