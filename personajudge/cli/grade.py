"""`personajudge grade`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS, tell
from personajudge.core.errors import InputError

ItemsArgument = Annotated[Path, typer.Argument(metavar="ITEMS", help="The replies, one a row.")]
HistoryFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The chats that evidence comes from.")
]
PersonaFlag = Annotated[
    Path | None,
    typer.Option("--persona", "--gold", metavar="PATH", help="What is current, and superseded."),
]
LayerFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Weights from `fit`, for the embedded engine.")
]
PanelFlag = Annotated[
    list[str] | None, typer.Option(metavar="MODEL", help="Another model that votes. Repeatable.")
]
EscalateFlag = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="An LLM for what the embedded engine is not sure of."),
]
EscalateBelowFlag = Annotated[
    float | None, typer.Option(metavar="P", help="Escalate under this confidence. Default: 0.9.")
]


@with_scheduler_option
@with_engine_options
@with_reading_options(items="table", history="history", persona="persona")
@with_output_options
def grade(
    items: ItemsArgument,
    rubric: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="answer, grounded, companion, habit; several, as answer,grounded; or a YAML file.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the verdicts here, as JSONL.")
    ] = None,
    history: HistoryFlag = None,
    persona: PersonaFlag = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What intervals resample. Default: person.")
    ] = None,
    layer: LayerFlag = None,
    panel: PanelFlag = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Ask each LLM this many times.")] = 1,
    escalate: EscalateFlag = None,
    escalate_below: EscalateBelowFlag = None,
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Weigh scores by the LLM's logprobs.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost; send nothing.")
    ] = False,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="X", min=0, max=1, help="Exit with 1 if the overall mean is lower."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Grade replies on a rubric."""
    from personajudge.judge.grading import grade as run_grade
    from personajudge.report.grade import print_grade

    if dry_run and min_score is not None:
        raise InputError("--dry-run judges nothing to gate on", fix="leave out --min-score")
    result = run_grade(
        items,
        rubric,
        history=history,
        persona=persona,
        out=out,
        force=output.force,
        cluster=cluster,
        layer=layer,
        panel=panel or (),
        repeats=repeats,
        escalate=escalate,
        escalate_below=escalate_below,
        weighted=weighted,
        dry_run=dry_run,
        **engine,
    )
    output.show(result, print_grade)
    bounds = result.overall.bounds if result.overall else None
    if min_score is not None and not (bounds and round(bounds[0], 12) >= min_score):
        failed = ", with failed rows as 0," * bool(result.failed)
        tell(f"Gate missed: the overall mean{failed} is not at least {min_score}.")
        raise typer.Exit(FAILED_JUDGMENTS)
    if not result.is_complete:
        raise typer.Exit(FAILED_JUDGMENTS)
