"""`personajudge suite realcompanion`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.groups import Group
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS
from personajudge.cli.system_options import SystemFlag, with_system_options

realcompanion = Group(
    name="realcompanion",
    help="When a chat needs memory, and what memory is worth. On our formats, not the gated files.",
    no_args_is_help=True,
)

DataArgument = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="The items, or a folder of items.jsonl and history.jsonl."),
]
HistoryFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The chats that the items come from.")
]
FolderFlag = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Gets the replies, verdicts and result.json.")
]


@realcompanion.command()
@with_reading_options(data="table", history="history")
@with_output_options
def demands(
    data: DataArgument,
    history: HistoryFlag = None,
    window: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A window size in messages. Repeatable.")
    ] = None,
    *,
    output: Output,
) -> None:
    """What the corpus itself asks of memory. No system or model is needed."""
    from personajudge.report.realcompanion import print_demands
    from personajudge.suites import realcompanion as suite

    output.show(suite.demands(data, history=history, windows=window or ()), print_demands)


@realcompanion.command()
@with_scheduler_option
@with_engine_options
@with_reading_options(submission="table", data="table", history="history")
@with_output_options
def score(
    data: DataArgument,
    submission: Annotated[
        Path, typer.Argument(metavar="SUBMISSION", help="What the system retrieved and replied.")
    ],
    history: HistoryFlag = None,
    at: Annotated[
        list[int] | None,
        typer.Option(
            metavar="K", help="A depth for hit and recall. Repeatable. Default: 1, 5, 20."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the verdicts here, as JSONL.")
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Score a submission."""
    from personajudge.report.realcompanion import print_scores
    from personajudge.suites.realcompanion import scoring

    ks = at or scoring.KS
    result = scoring.score(
        data, submission, history=history, ks=ks, out=out, force=output.force, **engine
    )
    output.show(result, print_scores)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)


@realcompanion.command()
@with_scheduler_option
@with_system_options
@with_reading_options(data="table", history="history")
@with_output_options
def run(
    data: DataArgument,
    system: SystemFlag,
    history: HistoryFlag = None,
    out: FolderFlag = None,
    search_only: Annotated[
        bool, typer.Option("--search-only", help="Score retrieval; answer and judge nothing.")
    ] = False,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system on the items, and score it. --k is 20 unless given."""
    from personajudge.report.realcompanion import print_scores
    from personajudge.suites import realcompanion as suite

    result = suite.run(
        data, system, out, history=history, search_only=search_only, force=output.force, **options
    )
    output.show(result, print_scores)
    if result.failed or result.coverage.system_failures:
        raise typer.Exit(FAILED_JUDGMENTS)


@realcompanion.command()
@with_scheduler_option
@with_engine_options
@with_reading_options(data="table", history="history")
@with_output_options
def conditions(
    data: DataArgument,
    history: HistoryFlag = None,
    out: FolderFlag = None,
    track: Annotated[str, typer.Option(metavar="NAME", help="chat or qa.")] = "chat",
    against: Annotated[
        str, typer.Option(metavar="C", help="The condition that gains are measured from.")
    ] = "C0",
    heading_on: Annotated[
        list[str] | None,
        typer.Option(metavar="C", help="Test the heading here, or none. Repeatable. Default: C3."),
    ] = None,
    answerer: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The LLM that replies. --model judges.")
    ] = None,
    answerer_base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The answerer's server.")
    ] = None,
    answerer_api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable with that server's key.")
    ] = None,
    answerer_context_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The answerer's window.")
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Answer under contexts C0 to C4, and split each gain by the need for memory."""
    from personajudge.report.realcompanion_conditions import print_conditions
    from personajudge.suites import realcompanion as suite

    result = suite.conditions(
        data,
        out,
        force=output.force,
        history=history,
        track=track,
        against=against,
        heading_on=[one for one in heading_on or ["C3"] if one.lower() != "none"],
        answerer=answerer,
        answerer_base_url=answerer_base_url,
        answerer_api_key_env=answerer_api_key_env,
        answerer_context_tokens=answerer_context_tokens,
        **engine,
    )
    output.show(result, print_conditions)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
