"""`personajudge derive`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS


@with_engine_options
@with_reading_options(history="history")
@with_output_options
def derive(
    history: Annotated[Path, typer.Argument(metavar="HISTORY", help="The chats.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Write the items here, as JSONL.")],
    proportional: Annotated[
        int, typer.Option(metavar="N", help="User messages to draw at random.")
    ] = 100,
    enriched: Annotated[
        int, typer.Option(metavar="N", help="More items that need memory, to look for.")
    ] = 25,
    abstention: Annotated[
        int, typer.Option(metavar="N", help="Controls that need nothing earlier, to look for.")
    ] = 25,
    seed: Annotated[int, typer.Option(metavar="S", help="Decides the draw.")] = 0,
    window: Annotated[
        int, typer.Option(metavar="N", help="Messages before a probe that are not yet memory.")
    ] = 10,
    tries: Annotated[
        int, typer.Option(metavar="N", help="Most messages examined for each item looked for.")
    ] = 4,
    person: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this person. May be repeated.")
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Make model-labelled test items from chat logs. Needs an LLM."""
    from personajudge.report.derive import print_derived
    from personajudge.suites.derive import derive as run_derive

    result = run_derive(
        history,
        out,
        proportional=proportional,
        enriched=enriched,
        abstention=abstention,
        seed=seed,
        window=window,
        tries=tries,
        person=person,
        force=output.force,
        **engine,
    )
    output.show(result, lambda found: print_derived(found, str(history)))
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
