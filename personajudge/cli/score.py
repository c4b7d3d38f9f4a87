"""`personajudge score`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS


@with_scheduler_option
@with_engine_options
@with_reading_options(runs="runs", gold="persona", history="history")
@with_output_options
def score(
    runs: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN...",
            help="A persona file or folder, a folder of runs, or SYSTEM=RUN to group runs.",
        ),
    ],
    gold: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The true personas, for precision, recall and F1."),
    ] = None,
    history: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The chats, to find each claim true or false. Needs no gold."
        ),
    ] = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(metavar="DATE", help="When claims count as superseded. Default: now."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each decision as a row, for `label` and `audit`."),
    ] = None,
    allow_incomplete: Annotated[
        bool, typer.Option("--allow-incomplete", help="Score runs that did not finish.")
    ] = False,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Score reconstructed personas against gold, the history, and each other."""
    from personajudge.reconstruction.scoring import score as run_score
    from personajudge.report.score import print_score

    result = run_score(
        gold,
        runs,
        history=history,
        as_of=as_of,
        out=out,
        allow_incomplete=allow_incomplete,
        force=output.force,
        **engine,
    )
    output.show(result, print_score)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
