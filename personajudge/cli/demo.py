"""`personajudge demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.shell import FAILED_JUDGMENTS, tell


@with_scheduler_option
@with_engine_options
@with_output_options
def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the verdicts, results and report here."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Score, grade and audit a bundled example, and write its report. It needs no key."""
    from personajudge.report.demo import print_demo
    from personajudge.showcase import demo as run_demo

    # The demo writes the page itself, since it knows the history and the items.
    others = dict(output.files)
    page = others.pop("html", None)
    result = run_demo(out, report=page.path if page else None, force=output.force, **engine)
    replace(output, files=others).show(result, print_demo)
    if out is not None:
        tell(f"The verdicts and results are in {out}.")
    if result.score.failed or result.grade.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
