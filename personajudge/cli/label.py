"""`personajudge label`."""

from pathlib import Path
from typing import Annotated

import typer

from personajudge.cli.grade import HistoryFlag, PersonaFlag
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import ForceFlag, JsonFlag, show


@with_reading_options(items="table", verdicts="table", history="history", persona="persona")
def label(
    items: Annotated[
        Path,
        typer.Argument(metavar="ITEMS", help="The replies; or for claims, a file of `score`."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML page to write.")],
    rubric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For replies: built-in names or a YAML file."),
    ] = None,
    verdicts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Any judge's verdicts, to stratify by. Never shown."),
    ] = None,
    history: HistoryFlag = None,
    persona: PersonaFlag = None,
    n: Annotated[int, typer.Option("--n", metavar="N", help="How many items to draw.")] = 100,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column or tag to stratify by. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Another seed, another sample.")] = 0,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the sample as .xlsx or .csv.")
    ] = None,
    cache_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The cache, for the search of the history.")
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Draw a sample, and write a page on which people label it."""
    from personajudge.metaeval.label import label as run_label
    from personajudge.report.label import print_label

    result = run_label(
        items,
        rubric,
        out=out,
        verdicts=verdicts,
        history=history,
        persona=persona,
        n=n,
        by=by or (),
        seed=seed,
        sheet=sheet,
        force=force,
        cache_dir=cache_dir,
    )
    show(result, as_json, print_label)
