"""The commands that check a judge, in the order in which one uses them."""

from pathlib import Path
from typing import Annotated, Any

import typer

import personajudge
from personajudge.cli.flags import Arguments, with_engine_options, with_options
from personajudge.cli.grading import (
    DryRunFlag,
    EscalateBelowFlag,
    EscalateFlag,
    JudgeFlag,
    LayerFlag,
)
from personajudge.cli.inputs import HistoryFlag, ItemsArgument, PersonaFlag, with_reading_options
from personajudge.cli.outputs import ForceFlag, JsonFlag, Output, show, with_output_options
from personajudge.cli.process import fail_if, fail_on_missed_gates, tell, users_code
from personajudge.cli.settings import required, with_settings
from personajudge.core.errors import InputError
from personajudge.core.options import EngineOptions

HumanFlag = Annotated[
    Path, typer.Option(metavar="FILE", help="People's labels. The majority decides.")
]


def _leaves_the_criterion_open(arguments: Arguments) -> bool:
    """`stress` tests one criterion, so a project's rubric of several needs `--criterion`."""
    from personajudge.rubrics import load_rubric

    return arguments["criterion"] is None and len(load_rubric(arguments["rubric"]).criteria) > 1


@with_settings("model", "rubric", "history", unless={"rubric": _leaves_the_criterion_open})
@with_engine_options
@with_reading_options(items="table", history="history", persona="persona", verdicts="table")
@with_output_options
def stress(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="Prompts and their references.")],
    rubric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A built-in rubric or a YAML file. Default: answer."),
    ] = None,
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
    judge: JudgeFlag = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Counts as accepted. Repeatable. Default: the top one."),
    ] = None,
    layer: LayerFlag = None,
    escalate: EscalateFlag = None,
    escalate_below: EscalateBelowFlag = None,
    dry_run: DryRunFlag = False,
    max_leniency: Annotated[
        float | None,
        typer.Option(metavar="X", min=0, max=1, help="Exit with 1 if the leniency is higher."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Test a judge on replies whose right verdict is known."""
    if (probes or dry_run) and max_leniency is not None:
        raise InputError(
            f"--{'probes' if probes else 'dry-run'} judges nothing to gate on",
            fix="give --max-leniency with a judge, or with --verdicts",
        )
    with users_code(judge, escalate):
        result = personajudge.stress(
            items,
            "answer" if rubric is None else rubric,
            criterion=criterion,
            history=history,
            persona=persona,
            seed=seed,
            sample=sample,
            probes=probes,
            force=output.force,
            verdicts=verdicts,
            judge=judge,
            accept=accept or (),
            layer=layer,
            escalate=escalate,
            escalate_below=escalate_below,
            dry_run=dry_run,
            **engine,
        )
    output.show(result)
    if probes:
        tell(f"Wrote {probes}. Label each id, then pass --verdicts in place of --probes.")
    if max_leniency is not None:
        fail_on_missed_gates(result.missed_gate(max_leniency))
    fail_if(result.failed)


# With no rubric it draws claims, so the file's rubric would change what it does.
@with_settings("history")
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
    result = personajudge.label(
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
    show(result, as_json)


@with_reading_options(human="table", judge="table", items="table")
@with_output_options
def audit(
    human: HumanFlag,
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
    # The function checks this word, so that the command and Python refuse it alike.
    words: Arguments = {"weighting": weighting}
    result = personajudge.audit(
        human,
        judge,
        criteria=criterion or (),
        scale=scale,
        cluster=cluster,
        label_map=_label_map(renames),
        by=by or (),
        items=items,
        raters=raters or (),
        min_kappa=min_kappa,
        epsilon=epsilon,
        margin=margin,
        worst=worst,
        **words,
    )
    output.show(result, details=details)
    fail_if(result.passed is False)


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
    result = personajudge.correct(
        human, judge, cluster=cluster, rubric=rubric, scale=scale, label_map=_label_map(renames)
    )
    output.show(result)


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
    # The function checks these words, so that the command and Python refuse them alike.
    words: Arguments = {"weighting": weighting, "gate_on": gate_on}
    result = personajudge.compare(
        results,
        human=human,
        criteria=criterion or (),
        cluster=cluster,
        scale=scale,
        label_map=_label_map(renames),
        max_drop=max_drop,
        allow_different_signatures=allow_different_signatures,
        **words,
    )
    output.show(result)
    if result.gate:
        fail_on_missed_gates(*result.gate.misses)


@with_settings("rubric", "history")
@with_options(EngineOptions, "Model", only=["cache_dir", "model_dir"])
@with_reading_options(items="table", human="table", history="history")
@with_output_options
def fit(
    items: ItemsArgument,
    rubric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="answer, grounded, companion, or a YAML file."),
    ] = None,
    *,
    human: HumanFlag,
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
    output: Output,
    **folders: Any,
) -> None:
    """Fit the embedded engine to your labels."""
    result = personajudge.fit(
        items,
        required(rubric, "--rubric"),
        human,
        out=out,
        force=output.force,
        history=history,
        criterion=criterion,
        cluster=cluster,
        label_map=_label_map(renames),
        **folders,
    )
    output.show(result)
    tell(f"Wrote {out}." if out else "Nothing was saved: add --out FILE for that.")


def _label_map(renames: list[str] | None) -> dict[str, str]:
    """The values of `--map`."""
    label_map: dict[str, str] = {}
    for rename in renames or ():
        if rename.count("=") != 1:
            raise InputError(
                f"cannot read --map '{rename}'",
                fix="give one FROM=TO each time, such as --map correct=yes --map omission=no",
            )
        old, new = rename.split("=")
        if label_map.setdefault(old, new) != new:
            raise InputError(f"the map renames '{old}' twice", fix="give each label one new name")
    return label_map
