"""`score` in the terminal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import get_args

from personajudge.reconstruction.outcomes import ERRORS, GoldOutcome, Outcome
from personajudge.reconstruction.results import (
    SOME_FAILED,
    Figures,
    RecurringError,
    RunScore,
    ScoredClaim,
    ScoreResult,
    Stability,
)
from personajudge.report.footer import print_footer
from personajudge.report.terminal import figure, print_table, say, span

_MOST_ROWS = 12


def print_score(result: ScoreResult) -> None:
    if result.runs:
        _print_runs(result.runs)
        _print_outcomes(result.runs)
        _print_breakdown("person", result.runs, lambda run: run.by_person)
        _print_breakdown("layer", result.runs, lambda run: run.by_layer)
        _print_breakdown("field group", result.runs, lambda run: run.by_group)
    if len(result.runs) == 1:
        _print_errors("Errors", [one for one in result.runs[0].claims if one.outcome in ERRORS])
    if result.agreement_pairs:
        _print_agreement(result)
    for one in result.stability:
        _print_stability(one, is_alone=len({run.system for run in result.runs}) == 1)
    print_footer(result.usage, result.signature)


def _print_runs(runs: Sequence[RunScore]) -> None:
    print_table(
        "Against gold",
        ["run", "precision", "recall", "F1", "F1, 95% interval", "coverage"],
        [
            [
                run.name,
                *map(figure, (run.precision, run.recall, run.f1)),
                span(run.intervals["f1"]),
                figure(run.coverage),
            ]
            for run in runs
        ],
    )
    cautions = dict.fromkeys(run.interval_note for run in runs if run.f1 is not None)
    notes = [f"Intervals resample people; {one}." for one in cautions if one]
    for run in runs:
        if run.failed:
            notes.append(f"{run.name}: {run.failed} judgment(s) failed.")
            notes += [f"  {key} lies in {span(ends)}" for key, ends in run.bounds.items()]
    if notes:
        say("\n".join(notes) + "\n")


def _print_outcomes(runs: Sequence[RunScore]) -> None:
    def rows_of(prefix: str, order: object, counts: list[dict[str, int]]) -> list[list[object]]:
        kinds = [kind for kind in get_args(order) if any(kind in one for one in counts)]
        return [[prefix + kind, *(one.get(kind, 0) for one in counts)] for kind in kinds]

    rows = rows_of("", Outcome, [run.outcomes for run in runs])
    rows += rows_of("gold ", GoldOutcome, [run.gold_outcomes for run in runs])
    if citations := [run.citations for run in runs if run.citations]:
        rows.append(
            ["precision with supported", *(figure(run.supported_precision) for run in runs)]
        )
        rows.append(["valid citations", *(figure(one.validity) for one in citations)])
    print_table("Outcomes", ["", *(run.name for run in runs)], rows)


def _print_breakdown(
    heading: str, runs: Sequence[RunScore], parts_of: Callable[[RunScore], dict[str, Figures]]
) -> None:
    parts = defaultdict(list)
    for run in runs:
        for name, figures in parts_of(run).items():
            parts[run.system or "", name].append(figures)
    if len({name for _, name in parts}) < 2:
        return
    several = len({run.system for run in runs}) > 1
    largest = sorted(parts, key=lambda key: -parts[key][0].current_gold)[:_MOST_ROWS]
    rows = [
        [
            f"{system}: {name}" if several else name,
            parts[system, name][0].current_gold,
            *(_mean(parts[system, name], key) for key in ("precision", "recall", "f1")),
        ]
        for system, name in sorted(largest)
    ]
    title = f"By {heading}" + (", mean over runs" if len(runs) > 1 else "")
    if len(parts) > _MOST_ROWS:
        title += f" (the largest {_MOST_ROWS} of {len(parts)}; --json has all)"
    print_table(title, [heading, "gold", "precision", "recall", "F1"], rows)


def _mean(parts: Sequence[Figures], key: str) -> str:
    if any(one.reasons.get(key) == SOME_FAILED for one in parts):
        return figure(None)
    values = [value for one in parts if (value := getattr(one, key)) is not None]
    return figure(fmean(values) if values else None)


def _print_agreement(result: ScoreResult) -> None:
    rows = [["all pairs", figure(result.agreement), span(result.agreement_interval)]]
    if result.agreement_between:
        named = {f"within {system}": one for system, one in result.agreement_within.items()}
        named["between systems"] = result.agreement_between
        rows += [[name, figure(one.value), span(one.interval)] for name, one in named.items()]
    print_table("Agreement between runs", ["", "mean F1", "95% interval"], rows)
    if result.agreement is None:
        bounds = f" It lies in {span(result.agreement_bounds)}." if result.agreement_bounds else ""
        say(f"Agreement is undefined: {result.agreement_reason}.{bounds}\n")


def _print_stability(stability: Stability, *, is_alone: bool) -> None:
    of_system = f" of {stability.system}" if stability.system and not is_alone else ""
    print_table(
        f"Gold claims by how many runs{of_system} recovered them",
        ["runs", *(str(times) for times in range(stability.runs + 1))],
        [["claims", *stability.tally]],
    )
    _print_errors("Errors made in every run", stability.recurring_errors or ())


def _print_errors(title: str, errors: Sequence[ScoredClaim | RecurringError]) -> None:
    if not errors:
        return
    count = f"{_MOST_ROWS} of {len(errors)}; --json has all" if errors[_MOST_ROWS:] else len(errors)
    rows = [
        [one.person or "", one.outcome, f"{one.field}: {one.value}" if one.field else one.value]
        for one in errors[:_MOST_ROWS]
    ]
    print_table(f"{title} ({count})", ["person", "outcome", "claim"], rows, text_columns=3)
