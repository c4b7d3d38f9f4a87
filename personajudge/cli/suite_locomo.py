"""`personajudge suite locomo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.groups import Group
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.suite_qa import ExcludeFlag, ScoreOutFlag, add_run_command, finish

locomo = Group(
    name="locomo",
    help="LoCoMo: questions about long conversations between two people.",
    no_args_is_help=True,
)


@locomo.command()
@with_scheduler_option
@with_engine_options
@with_reading_options(answers="table")
@with_output_options
def score(
    answers: Annotated[
        Path,
        typer.Argument(
            metavar="ANSWERS", help="A published run's file, or a table of id and reply."
        ),
    ],
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The data file. A table of answers needs it."),
    ] = None,
    exclude: ExcludeFlag = None,
    out: ScoreOutFlag = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Judge a system's answers."""
    from personajudge.suites.locomo import score as score_answers

    finish(
        score_answers(
            answers, data=data, exclude=exclude or (), out=out, force=output.force, **engine
        ),
        output,
    )


add_run_command(locomo, "personajudge.suites.locomo")
