"""`personajudge suite longmemeval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.groups import Group
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.suite_qa import ExcludeFlag, LimitFlag, ScoreOutFlag, add_run_command, finish

longmemeval = Group(
    name="longmemeval",
    help="LongMemEval: one question for each long history of chats.",
    no_args_is_help=True,
)


@longmemeval.command()
@with_scheduler_option
@with_engine_options
@with_reading_options(answers="table")
@with_output_options
def score(
    answers: Annotated[
        Path, typer.Argument(metavar="ANSWERS", help="Rows of question_id and hypothesis.")
    ],
    data: Annotated[Path, typer.Option(metavar="FILE", help="The data file.")],
    exclude: ExcludeFlag = None,
    limit: LimitFlag = None,
    out: ScoreOutFlag = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Judge a system's answers."""
    from personajudge.suites.longmemeval import score as score_answers

    finish(
        score_answers(
            answers,
            data=data,
            exclude=exclude or (),
            limit=limit,
            out=out,
            force=output.force,
            **engine,
        ),
        output,
    )


add_run_command(longmemeval, "personajudge.suites.longmemeval")
