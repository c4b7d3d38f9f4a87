"""`personajudge suite halumem`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options
from personajudge.cli.groups import Group
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.shell import FAILED_JUDGMENTS, tell
from personajudge.cli.system_options import SystemFlag, with_system_options

halumem = Group(
    name="halumem",
    help="HaluMem: extracting, updating and recalling memories without inventing any.",
    no_args_is_help=True,
)


@halumem.command()
@with_output_options
def metrics(
    scored: Annotated[
        Path, typer.Argument(metavar="SCORED_FILE", help="From `score`, or the official scorer.")
    ],
    *,
    output: Output,
) -> None:
    """Compute every figure from judged records. Failed ones give a warning, and exit code 0."""
    from personajudge.report.halumem import print_halumem
    from personajudge.suites import halumem as suite

    result = suite.metrics(scored)
    output.show(result, print_halumem)
    # This command judged nothing, and the official totals define what such records count for.
    if result.failed:
        tell(f"Warning: {result.failed:,} of the file's {result.n:,} record(s) have no verdict.")


@halumem.command()
@with_engine_options
@with_output_options
def score(
    results: Annotated[
        Path, typer.Argument(metavar="SYSTEM_FILE", help="A system's results, a user a line.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the official scored layout here.")
    ] = None,
    batch_size: Annotated[
        int | None,
        typer.Option(metavar="N", help="Most items in a call to an LLM. Default: up to 32."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Judge a system's memories, updates and answers."""
    from personajudge.report.halumem import print_halumem
    from personajudge.suites import halumem as suite

    result = suite.score(results, out=out, batch_size=batch_size, force=output.force, **engine)
    output.show(result, print_halumem)
    if result.first_failure:
        raise typer.Exit(FAILED_JUDGMENTS)


@halumem.command()
@with_system_options
@with_output_options
def run(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The data set, a user a line.")],
    system: SystemFlag,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the system file goes.")],
    and_score: Annotated[
        bool, typer.Option("--score", help="Also judge the results, into DIR/scored.json.")
    ] = False,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system, and write the official system file."""
    from personajudge.report.halumem import print_halumem_run
    from personajudge.suites import halumem as suite

    result = suite.run(data, system, out, score=and_score, force=output.force, **options)
    output.show(result, print_halumem_run)
    if not result.is_complete:
        raise typer.Exit(FAILED_JUDGMENTS)
