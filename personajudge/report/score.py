"""`score` in the terminal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import get_args

from personajudge.reconstruction.figures import STATISTICS, TRUTH_FIGURES, counts_of
from personajudge.reconstruction.outcomes import GoldOutcome, Outcome
from personajudge.reconstruction.results import (
    SOME_FAILED,
    Figures,
    RecurringError,
    RunScore,
    ScoredClaim,
    ScoreResult,
)
from personajudge.report.footer import print_footer
from personajudge.report.terminal import clipped, figure, print_table, say, span
from personajudge.report.wording import counted, spelt

_MOST_ROWS = 12
_LONGEST_QUOTE = 160


def print_score(result: ScoreResult) -> None:
    if result.runs:
        _print_gold(result.runs)
        _print_truth(result.runs)
        _print_notes(result.runs)
        _print_outcomes(result.runs)
        _print_breakdown("person", result.runs, lambda run: run.by_person)
        _print_breakdown("layer", result.runs, lambda run: run.by_layer)
        _print_breakdown("field group", result.runs, lambda run: run.by_group)
    if result.agreement_pairs:
        _print_agreement(result)
    systems = dict.fromkeys(run.system for run in result.runs)
    for system in systems:
        _print_system(result, system, f" of {system}" if system and len(systems) > 1 else "")
    print_footer(result.usage, result.signature)


def _print_gold(runs: Sequence[RunScore]) -> None:
    if not runs[0].with_gold:
        return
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


def _print_truth(runs: Sequence[RunScore]) -> None:
    keys = [key for key in TRUTH_FIGURES if runs[0].has(key)]
    rows = [
        {
            "": spelt(key) if run is runs[0] else "",
            "run": run.name if runs[1:] else "",
            "value": figure(getattr(run, key)),
            "count": share_counts(run, key),
            "95% interval": span(run.intervals.get(key)) if run.with_truths else "",
            "bounds": span(run.bounds[key]) if key in run.bounds else "",
        }
        for key in keys
        for run in runs
    ]
    if rows:
        header = [name for name in rows[0] if any(row[name] for row in rows)]
        cells = [[row[name] for name in header] for row in rows]
        print_table("Against the history", header, cells, text_columns=header.index("value"))


def share_counts(run: RunScore, key: str) -> str:
    counts = counts_of(run, key)[0]
    return "{:,} of {:,}".format(*counts) if any(counts) else ""


def _print_notes(runs: Sequence[RunScore]) -> None:
    headline = "f1" if runs[0].with_gold else "supported_precision"
    cautions = dict.fromkeys(
        run.interval_note for run in runs if getattr(run, headline) is not None
    )
    notes = [f"Intervals resample people; {one}." for one in cautions if one]
    if any("supported_precision" in run.bounds for run in runs):
        notes.append("Bounds count none, and all, of the claims that are unverified or failed.")
    for run in runs:
        if unverified := run.truths.get("unverified"):
            notes.append(f"{run.name}: {counted(unverified, 'claim')} could not be verified.")
        if run.failed:
            notes.append(f"{run.name}: {run.failed} judgment(s) failed.")
            bounded = (key for key in STATISTICS if key in run.bounds)
            notes += [f"  {key} lies in {span(run.bounds[key])}" for key in bounded]
        elif why := run.reasons.get(headline):
            notes.append(f"{run.name}: {spelt(headline)} is undefined, since {why}.")
    if notes:
        say("\n".join(notes) + "\n")


def _print_outcomes(runs: Sequence[RunScore]) -> None:
    def rows_of(prefix: str, order: object, counts: list[dict[str, int]]) -> list[list[object]]:
        kinds = [kind for kind in get_args(order) if any(kind in one for one in counts)]
        return [[prefix + kind, *(one.get(kind, 0) for one in counts)] for kind in kinds]

    rows = rows_of("", Outcome, [run.outcomes for run in runs])
    rows += rows_of("gold ", GoldOutcome, [run.gold_outcomes for run in runs])
    citations = [run.citations for run in runs if run.citations]
    if any(one.counts for one in citations):
        rows.append(["valid citations", *(figure(one.validity) for one in citations)])
    if rows:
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
    with_gold = runs[0].with_gold
    keys = [key for key in (*STATISTICS, "supported_precision") if runs[0].has(key)]
    keys += ["pooled_recall"] * (runs[0].has("pooled_recall") and not with_gold)
    sizes = {
        key: round(fmean(one.current_gold if with_gold else one.predicted for one in own), 1)
        for key, own in parts.items()
    }
    largest = sorted(parts, key=lambda key: -sizes[key])[:_MOST_ROWS]
    rows = [
        [
            f"{system}: {name}" if several else name,
            f"{sizes[system, name]:g}",
            *(_mean(parts[system, name], key) for key in keys),
        ]
        for system, name in sorted(largest)
    ]
    title = f"By {heading}" + (", mean over runs" if len(runs) > 1 else "")
    if len(parts) > _MOST_ROWS:
        title += f" (the largest {_MOST_ROWS} of {len(parts)}; --json has all)"
    print_table(title, [heading, "gold" if with_gold else "claims", *map(spelt, keys)], rows)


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


def _print_system(result: ScoreResult, system: str | None, of_system: str) -> None:
    stability = next((one for one in result.stability if one.system == system), None)
    if stability and stability.gold:
        print_table(
            f"Gold claims by how many runs{of_system} recovered them",
            ["runs", *(str(times) for times in range(stability.runs + 1))],
            [["claims", *stability.tally]],
        )
    recurring = (stability.recurring_errors if stability else None) or ()
    _print_errors(f"Errors made in every run{of_system}", recurring)
    told = {(one.person, one.field, one.value) for one in recurring}
    others = {
        one.id: one
        for run in result.runs
        for one in run.claims
        if run.system == system and one.error and (one.person, one.field, one.value) not in told
    }
    _print_errors(f"{'Other errors' if told else 'Errors'}{of_system}", list(others.values()))


def _print_errors(title: str, errors: Sequence[ScoredClaim | RecurringError]) -> None:
    if not errors:
        return
    count = f"{_MOST_ROWS} of {len(errors)}; --json has all" if errors[_MOST_ROWS:] else len(errors)
    rows = [_error_row(one) for one in errors[:_MOST_ROWS]]
    print_table(f"{title} ({count})", ["person", "outcome", "claim"], rows, text_columns=3)


def _error_row(claim: ScoredClaim | RecurringError) -> list[str]:
    lines = [f"{claim.field}: {claim.value}" if claim.field else str(claim.value)]
    kind: str = claim.outcome
    if isinstance(claim, ScoredClaim):
        kind = kind if kind == claim.error else f"{claim.error} ({kind} by gold)"
        lines += [] if claim.gold_value is None else [f"Gold: {claim.gold_value}"]
    lines += [f"False part: {claim.part}"] if claim.part else []
    if quote := claim.quote:
        lines.append(f'{quote.message}, {quote.speaker}: "{clipped(quote.text, _LONGEST_QUOTE)}"')
    return [claim.person or "", kind, "\n".join(lines)]
