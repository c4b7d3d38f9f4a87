"""`grade` and `rubrics`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import personajudge
from personajudge import report
from personajudge.cli.flags import Group, with_engine_options
from personajudge.cli.inputs import HistoryFlag, ItemsArgument, PersonaFlag, with_reading_options
from personajudge.cli.outputs import JsonFlag, Output, print_json, with_output_options
from personajudge.cli.process import fail_if, fail_on_missed_gates, users_code
from personajudge.cli.settings import required, with_settings
from personajudge.core.errors import InputError

if TYPE_CHECKING:
    from personajudge.rubrics import Criterion, Rubric

# `stress` takes these too.
JudgeFlag = Annotated[
    str | None,
    typer.Option(metavar="MODULE:NAME", help="Your own function or Judge, in place of a model."),
]
LayerFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Weights from `fit`, for the embedded engine.")
]
EscalateFlag = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL", help="An LLM for what the embedded engine is not sure of, or module:name."
    ),
]
EscalateBelowFlag = Annotated[
    float | None, typer.Option(metavar="P", help="Escalate under this confidence. Default: 0.9.")
]
DryRunFlag = Annotated[
    bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost; send nothing.")
]


@with_settings("model", "rubric", "history")
@with_engine_options
@with_reading_options(items="table", history="history", persona="persona")
@with_output_options
def grade(
    items: ItemsArgument,
    rubric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="answer, grounded, companion, habit; several, as answer,grounded; or a YAML file.",
        ),
    ] = None,
    judge: JudgeFlag = None,
    checks: Annotated[
        list[str] | None,
        typer.Option(
            "--check",
            metavar="MODULE:NAME",
            help="Your own function of an item, as a criterion. Repeatable. Needs no rubric.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the verdicts here, as JSONL.")
    ] = None,
    history: HistoryFlag = None,
    persona: PersonaFlag = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What intervals resample. Default: person.")
    ] = None,
    layer: LayerFlag = None,
    panel: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Another model that votes, or module:name. Repeatable."),
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Ask each LLM this many times.")] = 1,
    escalate: EscalateFlag = None,
    escalate_below: EscalateBelowFlag = None,
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Weigh scores by the LLM's logprobs.")
    ] = False,
    dry_run: DryRunFlag = False,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="X", min=0, max=1, help="Exit with 1 if the overall mean is lower."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Grade replies on a rubric."""
    if dry_run and min_score is not None:
        raise InputError("--dry-run judges nothing to gate on", fix="leave out --min-score")
    if not checks:
        rubric = required(rubric, "--rubric")
    with users_code(judge, escalate, *(panel or ()), *(checks or ())):
        result = personajudge.grade(
            items,
            rubric,
            judge=judge,
            checks=checks or (),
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
    output.show(result)
    if min_score is not None:
        fail_on_missed_gates(result.missed_gate(min_score))
    fail_if(not result.is_complete)


rubrics = Group(name="rubrics", help="List, show and check rubrics.")

RubricArgument = Annotated[
    str, typer.Argument(metavar="RUBRIC", help="A built-in name, or a YAML file.")
]


@rubrics.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand is None:
        list_rubrics(as_json)


@rubrics.command("list")
def list_rubrics(as_json: JsonFlag = False) -> None:
    """List the built-in rubrics."""
    from personajudge.rubrics.loading import built_in_names, load_rubric

    found = [load_rubric(name) for name in built_in_names()]
    if as_json:
        print_json({"rubrics": [_outline(one) for one in found]})
        return
    rows = [[one.name, ", ".join(c.id for c in one.criteria), one.description] for one in found]
    header = ["name", "criteria", "asks"]
    report.show(report.Table("Built-in rubrics", header, rows, text_columns=3))


@rubrics.command("show")
def show_rubric(source: RubricArgument, as_json: JsonFlag = False) -> None:
    """Print a rubric as YAML, to read or to start your own from."""
    from personajudge.core.readers import as_yaml
    from personajudge.rubrics.loading import built_in_names, load_rubric, rubric_path

    rubric = load_rubric(source)
    if as_json:
        print_json(rubric.model_dump(mode="json"))
    elif source in built_in_names():
        print(rubric_path(source).read_text(encoding="utf-8"), end="")
    else:
        given = rubric.model_dump(mode="json", exclude_unset=True)
        text = as_yaml(given)
        # YAML's own escapes keep the rubric the same.
        print(text if text == report.printable(text) else as_yaml(given, ascii_only=True), end="")


@rubrics.command("check")
def check_rubric(source: RubricArgument, as_json: JsonFlag = False) -> None:
    """Check a rubric, and say which engines can run it."""
    from personajudge.rubrics import load_rubric

    rubric = load_rubric(source)
    if as_json:
        print_json(_outline(rubric))
        return
    title = f"'{rubric.name}' is a valid rubric (hash {rubric.hash})"
    header = ["criterion", "labels, worst first", "needs", "engines"]
    rows = [
        [one.id, ", ".join(one.labels), ", ".join(one.needs), _engines(one)]
        for one in rubric.criteria
    ]
    report.show(report.Table(title, header, rows, text_columns=4))


def _engines(criterion: "Criterion") -> str:
    if criterion.is_custom:
        return f"--check {criterion.check}"
    return "both" if criterion.check else "LLM"


def _outline(rubric: "Rubric") -> dict[str, object]:
    return {
        "name": rubric.name,
        "description": rubric.description,
        "hash": rubric.hash,
        "criteria": [one.id for one in rubric.criteria],
        "needs_llm": [one.id for one in rubric.criteria if not one.check],
    }
