"""`personajudge suite habit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from personajudge.cli.groups import Group
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS
from personajudge.cli.system_options import SystemFlag, with_system_options

if TYPE_CHECKING:
    from personajudge.suites.habit import HabitResult

habit = Group(
    name="habit",
    help="HABIT-Bench: acting on unstated habits, and only where they apply.",
    no_args_is_help=True,
)

DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="A domain's folder, or a folder of them.")
]
MethodFlag = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The method's name. no_memory, full_memory and full_history are not ranked.",
    ),
]
OutFlag = Annotated[Path, typer.Option(metavar="DIR", help="Where predictions and scores go.")]


@habit.command()
@with_reading_options(predictions="table")
@with_output_options
def score(
    data: DataArgument,
    predictions: Annotated[
        list[Path], typer.Argument(metavar="PREDICTIONS...", help="One file, or one a domain.")
    ],
    method: MethodFlag = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the scores here.")] = None,
    *,
    output: Output,
) -> None:
    """Score a method's choices, and the evidence that it cites."""
    from personajudge.suites import habit as suite

    _finish(suite.score(data, predictions, method=method, out=out, force=output.force), output)


@habit.command()
@with_system_options
@with_reading_options(contexts="table")
@with_output_options
def answer(
    data: DataArgument,
    contexts: Annotated[
        list[Path], typer.Argument(metavar="CONTEXTS...", help="One file, or one a domain.")
    ],
    out: OutFlag,
    method: MethodFlag = None,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Have the fixed answerer choose from a method's memory contexts, and score that."""
    from personajudge.suites import habit as suite

    _finish(suite.answer(data, contexts, out, method=method, force=output.force, **options), output)


@habit.command()
@with_system_options
@with_output_options
def run(
    data: DataArgument, system: SystemFlag, out: OutFlag, *, output: Output, **options: Any
) -> None:
    """Run a system, and score it."""
    from personajudge.suites import habit as suite

    _finish(suite.run(data, system, out, force=output.force, **options), output)


def _finish(result: "HabitResult", output: Output) -> None:
    from personajudge.report.habit import print_habit

    output.show(result, print_habit)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
