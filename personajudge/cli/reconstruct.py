"""`personajudge reconstruct`."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS


@with_scheduler_option
@with_engine_options
@with_reading_options(history="history")
@with_output_options
def reconstruct(
    history: Annotated[Path, typer.Argument(metavar="HISTORY", help="The chats.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets run-N/<person>.json. Finished runs are kept.")
    ],
    runs: Annotated[int, typer.Option(metavar="N", help="Independent runs of each person.")] = 1,
    person: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this person. May be repeated."),
    ] = None,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The fields to fill, as YAML.")
    ] = None,
    agent_command: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A shell command as the agent, run in a fresh folder."),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For each run of the command. Default: 1800."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Write personas from a history: by an LLM, a command, or the English-only baseline."""
    from personajudge.cli.output_paths import refuse_among_personas
    from personajudge.reconstruction.agents import reconstruct as run_agent
    from personajudge.report.reconstruct import print_reconstruction

    for file in output.files.values():
        refuse_among_personas(str(file.path), out)
    if agent_command:
        # The command has a process group of its own, which only an orderly exit ends.
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    result = run_agent(
        history,
        out,
        runs=runs,
        person=person,
        template=template,
        agent_command=agent_command,
        time_limit=time_limit,
        force=output.force,
        **engine,
    )
    output.show(result, print_reconstruction)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
