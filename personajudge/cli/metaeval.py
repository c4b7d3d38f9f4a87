"""The commands that check a judge, in the order in which one uses them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import personajudge
from personajudge.cli.flags import (
    REQUIRED,
    Argument,
    Arguments,
    Flag,
    switch,
    takes,
    with_engine_options,
    with_options,
)
from personajudge.cli.grading import (
    DRY_RUN,
    ESCALATE,
    ESCALATE_BELOW,
    HISTORY_TOKENS,
    JUDGE,
    LAYER,
    has_a_log,
)
from personajudge.cli.inputs import CHARACTER, HISTORY, ITEMS, PERSONA, with_reading_options
from personajudge.cli.outputs import FORCE, JSON, Output, show, with_output_options
from personajudge.cli.process import fail_if, fail_on_missed_gates, tell
from personajudge.cli.settings import require, with_settings
from personajudge.core.errors import InputError
from personajudge.core.options import EngineOptions

HUMAN = Flag(Path, "FILE", "People's labels. The majority decides.", REQUIRED)


def _map_flag(help: str) -> Flag:
    return Flag(list[str], "FROM=TO", help, spelling="--map", parse=_label_map)


def _label_map(renames: list[str]) -> dict[str, str]:
    label_map: dict[str, str] = {}
    for rename in renames:
        if rename.count("=") != 1:
            raise InputError(
                f"cannot read --map '{rename}'",
                fix="give one FROM=TO each time, such as --map correct=yes --map omission=no",
            )
        old, new = rename.split("=")
        if label_map.setdefault(old, new) != new:
            raise InputError(f"the map renames '{old}' twice", fix="give each label one new name")
    return label_map


def _leaves_the_criterion_open(arguments: Arguments) -> bool:
    """A project's rubric of several criteria needs `--criterion`, unless it is tested whole."""
    from personajudge.metaeval.stress.probes import tests_overall
    from personajudge.rubrics import load_rubric

    if arguments["criterion"] is not None:
        return False
    rubric = load_rubric(arguments["rubric"])
    return len(rubric.criteria) > 1 and not tests_overall(rubric, None)


@with_settings(
    "model",
    "rubric",
    "history",
    unless={"rubric": _leaves_the_criterion_open, "history": has_a_log},
)
@with_engine_options
@with_reading_options(items="table", history="history", persona="persona", verdicts="table")
@with_output_options
@takes(
    items=Argument(Path, "ITEMS", "Prompts and their references; for companion, replies or a log."),
    rubric=Flag(str, "NAME", "A built-in rubric or a YAML file. Default: answer."),
    criterion=Flag(str, "ID", "The one to test, if the rubric has several; or overall."),
    history=HISTORY,
    persona=PERSONA,
    seed=Flag(int, "S", "Another seed gives other probes.", default=0),
    sample=Flag(int, "N", "Use at most N probes, spread over the kinds."),
    probes=Flag(Path, "FILE", "Write the probes as items, and stop."),
    verdicts=Flag(Path, "FILE", "Another judge's labels for those probes."),
    judge=JUDGE,
    accept=Flag(list[str], "LABEL", "Counts as accepted. Repeatable. Default: the top one."),
    layer=LAYER,
    escalate=ESCALATE,
    escalate_below=ESCALATE_BELOW,
    dry_run=DRY_RUN,
    max_leniency=Flag(float, "X", "Exit with 1 if the leniency is higher.", is_share=True),
)
def stress(
    output: Output, rubric: str = "answer", max_leniency: float | None = None, **given: Any
) -> None:
    """Test a judge on replies whose right verdict is known."""
    probes = given.get("probes")
    if (probes or given["dry_run"]) and max_leniency is not None:
        raise InputError(
            f"--{'probes' if probes else 'dry-run'} judges nothing to gate on",
            fix="give --max-leniency with a judge, or with --verdicts",
        )
    result = output.run(personajudge.stress, rubric=rubric, **given)
    if probes:
        tell(f"Wrote {probes}. Label each id, then pass --verdicts in place of --probes.")
    if max_leniency is not None:
        fail_on_missed_gates(result.missed_gate(max_leniency))
    fail_if(result.failed)


# With no rubric it draws claims, so the file's rubric would change what it does.
@with_settings("history", unless={"history": has_a_log})
@with_reading_options(
    items="table", against="table", verdicts="table", history="history", persona="persona"
)
@takes(
    items=Argument(Path, "ITEMS", "The replies or chat log; or for claims, a file of `score`."),
    against=Argument(
        Path, "AGAINST", "For pairs, as in `pairwise`: the other replies.", default=None
    ),
    out=Flag(Path, "FILE", "The HTML page to write.", REQUIRED),
    rubric=Flag(str, "NAME", "For replies: built-in names or a YAML file."),
    verdicts=Flag(Path, "FILE", "Any judge's verdicts, to stratify by. Never shown."),
    history=HISTORY,
    persona=PERSONA,
    character=CHARACTER,
    history_tokens=HISTORY_TOKENS,
    n=Flag(int, "N", "How many items to draw.", default=100),
    by=Flag(list[str], "COLUMN", "A column or tag to stratify by. Repeatable."),
    seed=Flag(int, "S", "Another seed, another sample.", default=0),
    sheet=Flag(Path, "FILE", "Also write the sample as .xlsx or .csv."),
    cache_dir=Flag(Path, "DIR", "The cache, for the search of the history."),
    force=FORCE,
    as_json=JSON,
)
def label(as_json: bool, **given: Any) -> None:
    """Draw a sample, and write a page on which people label it."""
    show(personajudge.label(**given), as_json)


@with_reading_options(human="table", judge="table", items="table", against="table")
@with_output_options
@takes(
    human=HUMAN,
    judge=Flag(Path, "FILE", "The judge's verdicts or labels.", REQUIRED),
    criteria=Flag(list[str], "ID", "Only this one. May be repeated.", spelling="--criterion"),
    scale=Flag(
        str, "A,B,C", "Every label, worst first. Default: the verdicts' scale, else numeric order."
    ),
    cluster=Flag(
        str, "COLUMN", "The column whose groups intervals resample. Default: person, else id."
    ),
    label_map=_map_flag("Rename a label of the judge's, else of the people's. May be repeated."),
    by=Flag(list[str], "COLUMN", "Also audit each value of this column. May be repeated."),
    items=Flag(Path, "FILE", "The judged items: adds the length bias, their text and tags."),
    against=Flag(Path, "FILE", "For `pairwise` on two files: B, with A as --items."),
    raters=Flag(str, "A,B,C", "The raters' columns, if each rater has one."),
    min_kappa=Flag(
        float,
        "K",
        "Exit with 1 unless kappa's whole interval reaches this, "
        "with absent verdicts taken as wrong.",
    ),
    weighting=Flag(
        str,
        "KIND",
        "The kappa that the conclusion and gate go by: plain, linear or quadratic.",
        default="plain",
    ),
    epsilon=Flag(float, "E", "The head start that the alt-test allows the judge.", default=0.1),
    margin=Flag(float, "M", "Count the labels needed for kappa within ± this.", default=0.05),
    worst=Flag(int, "N", "How many disagreements to list.", default=10),
    details=switch("Show every figure, the raters and the disagreements."),
)
def audit(output: Output, details: bool, **given: Any) -> None:
    """Measure a judge's agreement with human labels."""
    result = personajudge.audit(**given)
    # A's file alone does not hold the pairs, and the disagreements have their text.
    (replace(output, context={}) if "against" in given else output).show(result, details=details)
    fail_if(result.passed is False)


@with_reading_options(human="table", judge="table")
@with_output_options
@takes(
    human=Flag(Path, "FILE", "People's labels of a random sample.", REQUIRED),
    judge=Flag(Path, "FILE", "Any judge's verdicts on all items.", REQUIRED),
    cluster=Flag(str, "COLUMN", "The column that groups related items. Default: person, else id."),
    rubric=Flag(str, "NAME", "Gives the labels' scores, if the verdicts do not."),
    scale=Flag(str, "A,B,C", "Every label, worst first, as in audit."),
    label_map=_map_flag("Rename a label, as in audit. Repeatable."),
)
def correct(output: Output, **given: Any) -> None:
    """Estimate the score that people would give, from few labels and many verdicts."""
    output.show(personajudge.correct(**given))


@with_reading_options(results="results", human="table")
@with_output_options
@takes(
    results=Argument(
        list[str],
        "RESULT...",
        "Verdict files, or files of `score`; the baseline first. "
        "SYSTEM=FILE names a system, and groups its runs.",
    ),
    human=Flag(Path, "FILE", "People's labels: rank the results as judges, by kappa."),
    criteria=Flag(
        list[str],
        "ID",
        "Only this one, or this figure of `score`. Repeatable.",
        spelling="--criterion",
    ),
    cluster=Flag(str, "COLUMN", "What intervals resample. Default: person."),
    scale=Flag(str, "A,B,C", "Every label, worst first, if rows have no scores."),
    label_map=_map_flag("With --human: rename a label. Repeatable."),
    weighting=Flag(str, "KIND", "With --human: plain, linear or quadratic kappa.", default="plain"),
    max_drop=Flag(
        float, "X", "Exit with 1 if a figure worsens by more. What failed or is absent counts too."
    ),
    gate_on=Flag(
        str,
        "WHAT",
        "difference, or interval to rule out such a drop at 95% too.",
        default="difference",
    ),
    allow_different_signatures=switch("Compare results that were judged differently."),
)
def compare(output: Output, **given: Any) -> None:
    """Compare systems or releases on the same items, or rank judges."""
    result = personajudge.compare(**given)
    output.show(result)
    if result.gate:
        fail_on_missed_gates(*result.gate.misses)


@with_settings("rubric", "history", unless={"history": has_a_log})
@with_options(EngineOptions, "Model", only=["cache_dir", "model_dir"])
@with_reading_options(items="table", human="table", history="history")
@with_output_options
@takes(
    items=ITEMS,
    rubric=Flag(str, "NAME", "answer, grounded, companion, or a YAML file."),
    human=HUMAN,
    out=Flag(Path, "FILE", "Write the weights, for `grade --layer`."),
    history=HISTORY,
    criterion=Flag(str, "ID", "Fit only this one."),
    cluster=Flag(str, "COLUMN", "What folds and intervals keep whole. Default: person."),
    label_map=_map_flag("Rename a human label. Repeatable."),
)
def fit(output: Output, out: Path | None = None, **given: Any) -> None:
    """Fit the embedded engine to your labels."""
    require(given, "--rubric")
    output.run(personajudge.fit, out=out, **given)
    tell(f"Wrote {out}." if out else "Nothing was saved: add --out FILE for that.")
