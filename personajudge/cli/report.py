"""`personajudge report`."""

from pathlib import Path
from typing import Annotated

import typer

from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import ForceFlag, tell


@with_reading_options(items="table", history="history", human="table", results="table")
def report(
    results: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULT...",
            help="Files saved from --json, or verdicts from `grade --out` or `score --out`.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write: .html, .md or .csv.")
    ] = Path("report.html"),
    history: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The chats: shows each quote in its place.")
    ] = None,
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The graded items: shows each reply.")
    ] = None,
    human: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="People's labels: adds an audit of the verdicts."),
    ] = None,
    force: ForceFlag = False,
) -> None:
    """Write saved results as one self-contained page."""
    from personajudge.report.writing import write_report

    write_report(results, out, history=history, items=items, human=human, force=force)
    tell(f"Wrote {out}.")
