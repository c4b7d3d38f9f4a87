"""`personajudge suite simlife`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_scheduler_option
from personajudge.cli.groups import Group
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.shell import FAILED_JUDGMENTS
from personajudge.cli.system_options import SystemFlag, with_system_options

simlife = Group(
    name="simlife",
    help="A check-up on simulated lives: which faults of memory does a system have?",
    no_args_is_help=True,
)


@simlife.command()
@with_scheduler_option
@with_system_options
@with_output_options
def run(
    system: SystemFlag,
    data: Annotated[
        Path | None,
        typer.Argument(metavar="[LIVES]", help="A folder from `simulate`. Default: new lives."),
    ] = None,
    people: Annotated[
        int | None, typer.Option(metavar="N", help="How many new lives. Default: 10.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="The new lives' seed. Default: 0.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", help="How many times the system is built and run.")
    ] = 3,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the answers, outcomes and result here."),
    ] = None,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system or a baseline through the lives, and measure each fault."""
    from personajudge.report.simlife import print_simlife
    from personajudge.suites.simlife import run as run_suite

    result = run_suite(
        data, system, out, people=people, seed=seed, repeats=repeats, force=output.force, **options
    )
    output.show(result, print_simlife)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
