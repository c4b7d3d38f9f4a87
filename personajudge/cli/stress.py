"""`personajudge stress`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.engine_options import with_engine_options, with_scheduler_option
from personajudge.cli.grade import (
    EscalateBelowFlag,
    EscalateFlag,
    HistoryFlag,
    LayerFlag,
    PersonaFlag,
)
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.reading_options import with_reading_options
from personajudge.cli.shell import FAILED_JUDGMENTS, tell
from personajudge.core.errors import InputError


@with_scheduler_option
@with_engine_options
@with_reading_options(items="table", history="history", persona="persona", verdicts="table")
@with_output_options
def stress(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="Prompts and their references.")],
    rubric: Annotated[
        str, typer.Option(metavar="NAME", help="A built-in rubric or a YAML file.")
    ] = "answer",
    criterion: Annotated[
        str | None, typer.Option(metavar="ID", help="The one to test, if the rubric has several.")
    ] = None,
    history: HistoryFlag = None,
    persona: PersonaFlag = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Another seed gives other probes.")] = 0,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Use at most N probes, spread over the kinds.")
    ] = None,
    probes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the probes as items, and stop.")
    ] = None,
    verdicts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another judge's labels for those probes.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Counts as accepted. Repeatable. Default: the top one."),
    ] = None,
    layer: LayerFlag = None,
    escalate: EscalateFlag = None,
    escalate_below: EscalateBelowFlag = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost; send nothing.")
    ] = False,
    max_leniency: Annotated[
        float | None,
        typer.Option(metavar="X", min=0, max=1, help="Exit with 1 if the leniency is higher."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Test a judge on replies whose right verdict is known."""
    from personajudge.metaeval.stress import stress as run_stress
    from personajudge.report.stress import print_stress

    if (probes or dry_run) and max_leniency is not None:
        raise InputError(
            f"--{'probes' if probes else 'dry-run'} judges nothing to gate on",
            fix="give --max-leniency with a judge, or with --verdicts",
        )
    result = run_stress(
        items,
        rubric,
        criterion=criterion,
        history=history,
        persona=persona,
        seed=seed,
        sample=sample,
        probes=probes,
        force=output.force,
        verdicts=verdicts,
        accept=accept or (),
        layer=layer,
        escalate=escalate,
        escalate_below=escalate_below,
        dry_run=dry_run,
        **engine,
    )
    output.show(result, print_stress)
    if probes:
        tell(f"Wrote {probes}. Label each id, then pass --verdicts in place of --probes.")
    if max_leniency is not None and (found := result.leniency):
        unjudged = found.failed + found.not_applicable
        if not (found.n and (found.count + unjudged) / (found.n + unjudged) <= max_leniency):
            assuming = f", with {unjudged} unjudged probe(s) as accepted," * bool(unjudged)
            tell(f"Gate missed: the leniency{assuming} is not at most {max_leniency}.")
            raise typer.Exit(FAILED_JUDGMENTS)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)
