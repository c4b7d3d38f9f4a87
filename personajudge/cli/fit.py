"""`personajudge fit`."""

from pathlib import Path
from typing import Annotated

import typer

from personajudge.cli.grade import HistoryFlag, ItemsArgument
from personajudge.cli.label_map import parse_map
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import tell


@with_reading_options(items="table", human="table", history="history")
@with_output_options
def fit(
    items: ItemsArgument,
    rubric: Annotated[
        str, typer.Option(metavar="NAME", help="answer, grounded, companion, or a YAML file.")
    ],
    human: Annotated[
        Path, typer.Option(metavar="FILE", help="People's labels. The majority decides.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the weights, for `grade --layer`.")
    ] = None,
    history: HistoryFlag = None,
    criterion: Annotated[str | None, typer.Option(metavar="ID", help="Fit only this one.")] = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="What folds and intervals keep whole. Default: person."
        ),
    ] = None,
    renames: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FROM=TO", help="Rename a human label. Repeatable."),
    ] = None,
    cache_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where results are kept. Also PERSONAJUDGE_CACHE."),
    ] = None,
    model_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Local copies of the embedded models.")
    ] = None,
    *,
    output: Output,
) -> None:
    """Fit the embedded engine to your labels."""
    from personajudge.metaeval.fit.fitting import fit as run_fit
    from personajudge.report.fit import print_fit

    result = run_fit(
        items,
        rubric,
        human,
        out=out,
        force=output.force,
        history=history,
        criterion=criterion,
        cluster=cluster,
        label_map=parse_map(renames or []),
        cache_dir=cache_dir,
        model_dir=model_dir,
    )
    output.show(result, print_fit)
    tell(f"Wrote {out}." if out else "Nothing was saved: add --out FILE for that.")
