"""`grade` and `rubrics`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import personajudge
from personajudge import report
from personajudge.cli.flags import (
    Argument,
    Arguments,
    Flag,
    Group,
    switch,
    takes,
    with_engine_options,
)
from personajudge.cli.inputs import CHARACTER, HISTORY, ITEMS, PERSONA, with_reading_options
from personajudge.cli.outputs import JSON, Output, print_json, with_output_options
from personajudge.cli.process import fail_if, fail_on_missed_gates
from personajudge.cli.settings import require, with_settings
from personajudge.core.errors import InputError

if TYPE_CHECKING:
    from personajudge.rubrics import Criterion, Rubric

# `stress` takes these too, and the suites take the first.
JUDGE = Flag(str, "MODULE:NAME", "Your own function or Judge, in place of a model.")
LAYER = Flag(Path, "FILE", "Weights from `fit`, for the embedded engine.")
ESCALATE = Flag(str, "MODEL", "An LLM for what the embedded engine is not sure of, or module:name.")
ESCALATE_BELOW = Flag(float, "P", "Escalate under this confidence. Default: 0.9.")
DRY_RUN = switch("Estimate calls, tokens and cost; send nothing.")
HISTORY_TOKENS = Flag(
    str,
    "N|all",
    "How much of the history a judge is shown for each reply. Default: 5000.",
    parse=lambda text: int(text) if text.isdecimal() else text,
)


def has_a_log(given: Arguments) -> bool:
    from personajudge.judge.replies import is_a_log

    return given["items"] is not None and is_a_log(given["items"])


# Checks with no rubric ask no model, and a log is its own history.
@with_settings(
    *("model", "rubric", "history"),
    unless={"model": lambda given: not given["rubric"], "history": has_a_log},
)
@with_engine_options
@with_reading_options(items="table", history="history", persona="persona")
@with_output_options
@takes(
    items=replace(ITEMS, default=None),
    rubric=Flag(
        str,
        "NAME",
        "A built-in one, such as companion; a YAML file; or several, as character,own.yaml.",
    ),
    judge=JUDGE,
    checks=Flag(
        list[str],
        "MODULE:NAME",
        "Your own function of an item, as a criterion. Repeatable. Needs no rubric.",
        spelling="--check",
    ),
    out=Flag(Path, "FILE", "Write the verdicts here, as JSONL."),
    history=HISTORY,
    persona=PERSONA,
    character=CHARACTER,
    history_tokens=HISTORY_TOKENS,
    sample=Flag(int, "N", "Grade only this many replies, drawn at random."),
    seed=Flag(int, "N", "The same seed draws the same replies.", default=0),
    cluster=Flag(str, "COLUMN", "What intervals resample. Default: person."),
    layer=LAYER,
    panel=Flag(list[str], "MODEL", "Another model that votes, or module:name. Repeatable."),
    repeats=Flag(int, "N", "Ask each LLM this many times.", default=1),
    escalate=ESCALATE,
    escalate_below=ESCALATE_BELOW,
    weighted=switch("Weigh scores by the LLM's logprobs."),
    dry_run=DRY_RUN,
    min_score=Flag(float, "X", "Exit with 1 if the overall mean is lower.", is_share=True),
)
def grade(output: Output, min_score: float | None = None, **given: Any) -> None:
    """Grade a chat log, or replies, on a rubric."""
    if given["dry_run"] and min_score is not None:
        raise InputError("--dry-run judges nothing to gate on", fix="leave out --min-score")
    if "checks" not in given:
        require(given, "--rubric")
    result = output.run(personajudge.grade, **given)
    if min_score is not None:
        fail_on_missed_gates(result.missed_gate(min_score))
    fail_if(not result.is_complete)


rubrics = Group("rubrics", "List, show and check rubrics.", no_args_is_help=False)

RUBRIC = Argument(str, "RUBRIC", "A built-in name, or a YAML file.")


@rubrics.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context, as_json: bool = typer.Option(False, "--json", help=JSON.help)
) -> None:
    if context.invoked_subcommand is None:
        list_rubrics.run({"as_json": as_json})


@rubrics.add("list")
@takes(as_json=JSON)
def list_rubrics(as_json: bool) -> None:
    """List the built-in rubrics."""
    from personajudge.rubrics.loading import built_in_names, load_rubric

    found = [load_rubric(name) for name in built_in_names()]
    if as_json:
        print_json({"rubrics": [_outline(one) for one in found]})
        return
    rows = [
        [one.name, ", ".join(c.id + "*" * (c.id in left) for c in one.criteria), one.description]
        for one in found
        for left in [_left_to_llm(one)]
    ]
    header = ["name", "criteria", "asks"]
    report.show(report.Table("Built-in rubrics (* needs an LLM)", header, rows, text_columns=3))


@rubrics.add("show")
@takes(source=RUBRIC, as_json=JSON)
def show_rubric(source: str, as_json: bool) -> None:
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


@rubrics.add("check")
@takes(source=RUBRIC, as_json=JSON)
def check_rubric(source: str, as_json: bool) -> None:
    """Check a rubric, and say which engines can run it."""
    from personajudge.rubrics import load_rubric

    rubric = load_rubric(source)
    if as_json:
        print_json(_outline(rubric))
        return
    left = _left_to_llm(rubric)
    title = f"'{rubric.name}' is a valid rubric (hash {rubric.hash})"
    header = ["criterion", "labels, worst first", "needs", "engines"]
    rows = [
        [one.id, ", ".join(one.labels), ", ".join(one.needs), _engines(one, left)]
        for one in rubric.criteria
    ]
    report.show(report.Table(title, header, rows, text_columns=4))


def _left_to_llm(rubric: "Rubric") -> list[str]:
    from personajudge.judge.embedded.judge import left_to_llm

    left = left_to_llm(rubric)
    return [one.id for one in rubric.criteria if one.id in left]


def _engines(criterion: "Criterion", left: list[str]) -> str:
    if criterion.is_custom:
        return f"--check {criterion.check}"
    return "LLM" if criterion.id in left else "both"


def _outline(rubric: "Rubric") -> dict[str, object]:
    return {
        "name": rubric.name,
        "description": rubric.description,
        "hash": rubric.hash,
        "criteria": [one.id for one in rubric.criteria],
        "needs_llm": _left_to_llm(rubric),
    }
