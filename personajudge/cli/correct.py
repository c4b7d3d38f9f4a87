"""`personajudge correct`."""

from pathlib import Path
from typing import Annotated

import typer

from personajudge.cli.label_map import parse_map
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options


@with_reading_options(human="table", judge="table")
@with_output_options
def correct(
    human: Annotated[
        Path, typer.Option(metavar="FILE", help="People's labels of a random sample.")
    ],
    judge: Annotated[Path, typer.Option(metavar="FILE", help="Any judge's verdicts on all items.")],
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column that groups related items. Default: person, else id."
        ),
    ] = None,
    rubric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Gives the labels' scores, if the verdicts do not."),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="Every label, worst first, as in audit."),
    ] = None,
    renames: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FROM=TO", help="Rename a label, as in audit. Repeatable."),
    ] = None,
    *,
    output: Output,
) -> None:
    """Estimate the score that people would give, from few labels and many verdicts."""
    from personajudge.metaeval.correct import correct as run_correct
    from personajudge.report.correct import print_correct

    label_map = parse_map(renames or [])
    result = run_correct(
        human, judge, cluster=cluster, rubric=rubric, scale=scale, label_map=label_map
    )
    output.show(result, print_correct)
