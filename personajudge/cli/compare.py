"""`personajudge compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.label_map import parse_map
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS, tell


@with_reading_options(results="results", human="table")
@with_output_options
def compare(
    results: Annotated[
        list[str],
        typer.Argument(
            metavar="RESULT...",
            help="Verdict files, or files of `score`; the baseline first. "
            "SYSTEM=FILE names a system, and groups its runs.",
        ),
    ],
    human: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="People's labels: rank the results as judges, by kappa."),
    ] = None,
    criterion: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only this one, or this figure of `score`. Repeatable."),
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What intervals resample. Default: person.")
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="Every label, worst first, if rows have no scores."),
    ] = None,
    renames: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FROM=TO", help="With --human: rename a label. Repeatable."),
    ] = None,
    weighting: Annotated[
        str, typer.Option(metavar="KIND", help="With --human: plain, linear or quadratic kappa.")
    ] = "plain",
    max_drop: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Exit with 1 if a figure worsens by more. What failed or is absent counts too.",
        ),
    ] = None,
    gate_on: Annotated[
        str,
        typer.Option(
            metavar="WHAT", help="difference, or interval to rule out such a drop at 95% too."
        ),
    ] = "difference",
    allow_different_signatures: Annotated[
        bool,
        typer.Option(
            "--allow-different-signatures", help="Compare results that were judged differently."
        ),
    ] = False,
    *,
    output: Output,
) -> None:
    """Compare systems or releases on the same items, or rank judges."""
    from personajudge.metaeval.compare import compare as run_compare
    from personajudge.report.compare import print_compare

    # The function checks these words, so that the command and Python refuse them alike.
    words: dict[str, Any] = {"weighting": weighting, "gate_on": gate_on}
    result = run_compare(
        results,
        human=human,
        criteria=criterion or (),
        cluster=cluster,
        scale=scale,
        label_map=parse_map(renames or []),
        max_drop=max_drop,
        allow_different_signatures=allow_different_signatures,
        **words,
    )
    output.show(result, print_compare)
    if result.gate and not result.gate.passed:
        for miss in result.gate.misses:
            tell(f"Gate missed: {miss}.")
        raise typer.Exit(FAILED_JUDGMENTS)
