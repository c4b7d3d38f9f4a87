"""`personajudge simulate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options
from personajudge.cli.shell import FAILED_JUDGMENTS, ForceFlag, JsonFlag, show


@with_engine_options
def simulate(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets history.jsonl, gold/, items.jsonl and more.")
    ],
    people: Annotated[int, typer.Option(metavar="N", help="How many lives.")] = 10,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed, the same bytes.")] = 0,
    days: Annotated[int, typer.Option(metavar="D", help="From the first chat to the last.")] = 180,
    trap_rate: Annotated[
        float, typer.Option(metavar="R", help="Traps for each user message.")
    ] = 0.065,
    tokens: Annotated[
        int, typer.Option(metavar="T", help="Pad each history with filler up to this size.")
    ] = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
    **engine: Any,
) -> None:
    """Make synthetic chats whose truth is known: from templates, or reworded by an LLM."""
    from personajudge.report.simulate import print_simulation
    from personajudge.simulate.simulating import simulate as make_lives

    result = make_lives(
        out,
        people=people,
        seed=seed,
        days=days,
        trap_rate=trap_rate,
        tokens=tokens,
        force=force,
        **engine,
    )
    show(result, as_json, print_simulation)
    if result.kept:
        raise typer.Exit(FAILED_JUDGMENTS)
