"""`score` and `reconstruct`."""

import signal
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

import personajudge
from personajudge.cli.flags import with_engine_options
from personajudge.cli.inputs import HistoryArgument, with_reading_options
from personajudge.cli.outputs import Output, refuse_among_personas, with_output_options
from personajudge.cli.process import fail_if, users_code
from personajudge.cli.settings import required, with_settings


@with_settings("model", "history")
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
    matcher: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:NAME", help="Your own function or Matcher, in place of a model."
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
    with users_code(matcher):
        result = personajudge.score(
            gold,
            runs,
            history=history,
            matcher=matcher,
            as_of=as_of,
            out=out,
            allow_incomplete=allow_incomplete,
            force=output.force,
            **engine,
        )
    output.show(result)
    fail_if(result.failed)


@with_settings("model", "history")
@with_engine_options
@with_reading_options(history="history")
@with_output_options
def reconstruct(
    history: HistoryArgument = None,
    *,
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
    agent: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Your own function as the agent.")
    ] = None,
    agent_command: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A shell command as the agent, run in a fresh folder."),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For each run of the command. Default: 1800."),
    ] = None,
    output: Output,
    **engine: Any,
) -> None:
    """Write personas from a history: by an LLM, a command, or the English-only baseline."""
    for file in output.files.values():
        refuse_among_personas(str(file.path), out)
    if agent_command:
        # The command has a process group of its own, which only an orderly exit ends.
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    with users_code(agent):
        result = personajudge.reconstruct(
            required(history, "HISTORY"),
            out,
            runs=runs,
            person=person,
            template=template,
            agent=agent,
            agent_command=agent_command,
            time_limit=time_limit,
            force=output.force,
            **engine,
        )
    output.show(result)
    fail_if(result.failed)
