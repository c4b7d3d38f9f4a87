"""`personajudge audit`."""

from pathlib import Path
from typing import Annotated, cast

import typer

from personajudge.cli.label_map import parse_map
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS


@with_reading_options(human="table", judge="table", items="table")
@with_output_options
def audit(
    human: Annotated[
        Path, typer.Option(metavar="FILE", help="People's labels. The majority decides.")
    ],
    judge: Annotated[Path, typer.Option(metavar="FILE", help="The judge's verdicts or labels.")],
    criterion: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this one. May be repeated.")
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,C",
            help="Every label, worst first. Default: the verdicts' scale, else numeric order.",
        ),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The column whose groups intervals resample. Default: person, else id.",
        ),
    ] = None,
    renames: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FROM=TO",
            help="Rename a label of the judge's, else of the people's. May be repeated.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Also audit each value of this column. May be repeated."
        ),
    ] = None,
    items: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The judged items: adds the length bias, their text and tags."
        ),
    ] = None,
    raters: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="The raters' columns, if each rater has one."),
    ] = None,
    min_kappa: Annotated[
        float | None,
        typer.Option(
            metavar="K",
            help="Exit with 1 unless kappa's whole interval reaches this, "
            "with absent verdicts taken as wrong.",
        ),
    ] = None,
    weighting: Annotated[
        str,
        typer.Option(
            metavar="KIND",
            help="The kappa that the conclusion and gate go by: plain, linear or quadratic.",
        ),
    ] = "plain",
    epsilon: Annotated[
        float, typer.Option(metavar="E", help="The head start that the alt-test allows the judge.")
    ] = 0.1,
    margin: Annotated[
        float, typer.Option(metavar="M", help="Count the labels needed for kappa within ± this.")
    ] = 0.05,
    worst: Annotated[int, typer.Option(metavar="N", help="How many disagreements to list.")] = 10,
    details: Annotated[
        bool,
        typer.Option("--details", help="Show every figure, the raters and the disagreements."),
    ] = False,
    *,
    output: Output,
) -> None:
    """Measure a judge's agreement with human labels."""
    from personajudge.core.stats.kappa import Weighting
    from personajudge.metaeval.audit import audit as run_audit
    from personajudge.report.audit import print_audit

    result = run_audit(
        human,
        judge,
        criteria=criterion or (),
        scale=scale,
        cluster=cluster,
        label_map=parse_map(renames or []),
        by=by or (),
        items=items,
        raters=raters or (),
        weighting=cast(Weighting, weighting),
        min_kappa=min_kappa,
        epsilon=epsilon,
        margin=margin,
        worst=worst,
    )
    output.show(result, lambda audited: print_audit(audited, details=details))
    if result.passed is False:
        raise typer.Exit(FAILED_JUDGMENTS)
