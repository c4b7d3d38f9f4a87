"""The views of `score` and `reconstruct`."""

import math
import shlex
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import get_args

from personajudge.core.stats.intervals import Estimate
from personajudge.reconstruction.agents import ReconstructResult
from personajudge.reconstruction.agents.results import PersonRun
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
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import (
    INTERVAL,
    clipped,
    counted,
    distinct,
    dollars,
    figure,
    key_in_words,
    span,
)
from personajudge.report.views.common import footer, next_command

_MOST_ROWS = 12
_MOST_FAILURES = 5
_LONGEST_QUOTE = 160
_AGENTS = {
    "baseline": "Extractive baseline (rules, English only; for an LLM, add --model)",
    "llm": "LLM reader",
    "command": "External command",
    "function": "Python function",
}


def score(result: ScoreResult) -> Blocks:
    if runs := result.runs:
        if runs[0].with_gold:
            yield _against_gold(runs)
        yield _against_history(runs)
        yield from _notes(runs)
        yield _outcomes(runs)
        yield from _breakdown("person", runs, [run.by_person for run in runs])
        yield from _breakdown("layer", runs, [run.by_layer for run in runs])
        yield from _breakdown("field group", runs, [run.by_group for run in runs])
    if result.agreement_pairs:
        yield from _agreement(result)
    systems = dict.fromkeys(run.system for run in runs)
    for system in systems:
        yield from _system(result, system, f" of {system}" if system and len(systems) > 1 else "")
    yield from footer(result.usage, result.signature)


def estimate_of(run: RunScore, key: str) -> Estimate:
    """One of a run's figures, such as `f1`."""
    return Estimate(
        getattr(run, key),
        run.intervals.get(key),
        run.reasons.get(key) or run.interval_note,
        failed=run.failed,
        bounds=run.bounds.get(key),
    )


def headline_key(runs: Sequence[RunScore]) -> str:
    return "f1" if runs[0].with_gold else "supported_precision"


def interval_notes(runs: Sequence[RunScore], key: str) -> list[str]:
    return distinct(run.interval_note for run in runs if getattr(run, key) is not None)


def share_counts(run: RunScore, key: str) -> str:
    counts = counts_of(run, key)[0]
    return "{:,} of {:,}".format(*counts) if any(counts) else ""


def agreement_points(result: ScoreResult, all_pairs: str) -> list[Point]:
    """Over all pairs of runs, so labelled; then within and between systems, if several."""
    pooled = Estimate(
        result.agreement,
        result.agreement_interval,
        result.agreement_reason,
        bounds=result.agreement_bounds,
    )
    points = [Point(all_pairs, pooled)]
    if result.agreement_between:
        within = result.agreement_within.items()
        points += [Point(f"within {system}", one.estimate) for system, one in within]
        points.append(Point("between systems", result.agreement_between.estimate))
    return points


def _against_gold(runs: Sequence[RunScore]) -> Table:
    rows = []
    for run in runs:
        figures = map(figure, (run.precision, run.recall, run.f1))
        rows.append([run.name, *figures, span(run.intervals.get("f1")), figure(run.coverage)])
    header = ["run", "precision", "recall", "F1", f"F1, {INTERVAL}", "coverage"]
    return Table("Against gold", header, rows)


def _against_history(runs: Sequence[RunScore]) -> Table:
    rows = [
        {
            "": key_in_words(key) if run is runs[0] else "",
            "run": run.name if runs[1:] else "",
            "value": figure(getattr(run, key)),
            "count": share_counts(run, key),
            INTERVAL: span(run.intervals.get(key)) if run.with_truths else "",
            "bounds": span(run.bounds[key]) if key in run.bounds else "",
        }
        for key in TRUTH_FIGURES
        if runs[0].has(key)
        for run in runs
    ]
    return Table.of("Against the history", rows, text_columns=2)


def _notes(runs: Sequence[RunScore]) -> Blocks:
    headline = headline_key(runs)
    for note in interval_notes(runs, headline):
        yield Text(f"Intervals resample people; {note}.")
    if any("supported_precision" in run.bounds for run in runs):
        yield Text("Bounds count none, and all, of the claims that are unverified or failed.")
    for run in runs:
        if unverified := run.truths.get("unverified"):
            yield Text(f"{run.name}: {counted(unverified, 'claim')} could not be verified.")
        if run.failed:
            yield Text(f"{run.name}: {run.failed} judgment(s) failed.")
            bounded = (key for key in STATISTICS if key in run.bounds)
            yield from (Text(f"  {key} lies in {span(run.bounds[key])}") for key in bounded)
        elif why := run.reasons.get(headline):
            yield Text(f"{run.name}: {key_in_words(headline)} is undefined, since {why}.")
    yield GAP


def _outcomes(runs: Sequence[RunScore]) -> Table:
    def rows_of(prefix: str, order: object, counts: list[dict[str, int]]) -> list[list[object]]:
        kinds = [kind for kind in get_args(order) if any(kind in one for one in counts)]
        return [[prefix + kind, *(one.get(kind, 0) for one in counts)] for kind in kinds]

    rows = rows_of("", Outcome, [run.outcomes for run in runs])
    rows += rows_of("gold ", GoldOutcome, [run.gold_outcomes for run in runs])
    citations = [run.citations for run in runs]
    if any(one and one.counts for one in citations):
        validities = (one.validity if one else None for one in citations)
        rows.append(["valid citations", *map(figure, validities)])
    return Table("Outcomes", ["", *(run.name for run in runs)], rows)


def _breakdown(heading: str, runs: Sequence[RunScore], splits: list[dict[str, Figures]]) -> Blocks:
    parts = defaultdict(list)
    for run, split in zip(runs, splits, strict=True):
        for name, figures in split.items():
            parts[run.system or "", name].append(figures)
    if len({name for _, name in parts}) < 2:
        return
    names_systems = len({run.system for run in runs}) > 1
    with_gold = runs[0].with_gold
    wanted = (*STATISTICS, "supported_precision", *(() if with_gold else ("pooled_recall",)))
    keys = [key for key in wanted if runs[0].has(key)]
    sizes = {
        key: round(fmean(one.current_gold if with_gold else one.predicted for one in own), 1)
        for key, own in parts.items()
    }
    largest = sorted(parts, key=lambda key: -sizes[key])[:_MOST_ROWS]
    rows = [
        [
            f"{system}: {name}" if names_systems else name,
            f"{sizes[system, name]:g}",
            *(figure(_mean(parts[system, name], key)) for key in keys),
        ]
        for system, name in sorted(largest)
    ]
    title = f"By {heading}" + (", mean over runs" if len(runs) > 1 else "")
    if len(parts) > _MOST_ROWS:
        title += f" (the largest {_MOST_ROWS} of {len(parts)}; --json has all)"
    header = [heading, "gold" if with_gold else "claims", *map(key_in_words, keys)]
    yield Table(title, header, rows, breakdown=True)


def _mean(parts: Sequence[Figures], key: str) -> float | None:
    if any(one.reasons.get(key) == SOME_FAILED for one in parts):
        return None
    values = [value for one in parts if (value := getattr(one, key)) is not None]
    return fmean(values) if values else None


def _agreement(result: ScoreResult) -> Blocks:
    yield Plot("Agreement between runs", agreement_points(result, "all pairs"), ("", "mean F1"))
    if result.agreement is None:
        bounds = f" It lies in {span(result.agreement_bounds)}." if result.agreement_bounds else ""
        yield Text(f"Agreement is undefined: {result.agreement_reason}.{bounds}")
        yield GAP


def _system(result: ScoreResult, system: str | None, of_system: str) -> Blocks:
    stability = next((one for one in result.stability if one.system == system), None)
    if stability and stability.gold:
        yield Table(
            f"Gold claims by how many runs{of_system} recovered them",
            ["runs", *(str(times) for times in range(stability.runs + 1))],
            [["claims", *stability.tally]],
        )
    recurring = (stability.recurring_errors if stability else None) or ()
    yield _errors(f"Errors made in every run{of_system}", recurring)
    listed = {(one.person, one.field, one.value) for one in recurring}
    others = {
        one.id: one
        for run in result.runs
        for one in run.claims
        if run.system == system and one.error and (one.person, one.field, one.value) not in listed
    }
    yield _errors(f"{'Other errors' if listed else 'Errors'}{of_system}", [*others.values()])


def _errors(title: str, errors: Sequence[ScoredClaim | RecurringError]) -> Table:
    title += "" if len(errors) > _MOST_ROWS else f" ({len(errors)})"
    header = ["person", "outcome", "claim"]
    return Table(title, header, map(_error_row, errors), text_columns=3, most=_MOST_ROWS)


def _error_row(claim: ScoredClaim | RecurringError) -> list[str]:
    outcome: str = claim.outcome
    lines = [f"{claim.field}: {claim.value}" if claim.field else str(claim.value)]
    if isinstance(claim, ScoredClaim):
        if outcome != claim.error:
            outcome = f"{claim.error} ({outcome} by gold)"
        if claim.gold_value is not None:
            lines.append(f"Gold: {claim.gold_value}")
    if claim.part:
        lines.append(f"False part: {claim.part}")
    if quote := claim.quote:
        lines.append(f'{quote.message}, {quote.speaker}: "{clipped(quote.text, _LONGEST_QUOTE)}"')
    return [claim.person or "", outcome, "\n".join(lines)]


def reconstruct(result: ReconstructResult) -> Blocks:
    yield Table.of(_AGENTS[result.agent], [_run_cells(one) for one in result.runs], text_columns=3)
    failed = [(one, failure) for one in result.runs for failure in one.failures]
    for one, failure in failed[:_MOST_FAILURES]:
        unread = f", {len(failure.messages)} message(s) unread" if failure.messages else ""
        step = f"{failure.step} ({failure.kind}{unread})"
        yield Text(f"Run {one.run} of {one.person}, {step}:", "heading")
        yield Text(failure.reason)
    yield GAP
    if len(failed) > _MOST_FAILURES:
        yield Text(f"{len(failed) - _MOST_FAILURES} more failure(s) are listed by --json.")
    if any(one.kept for one in result.runs):
        yield Text("Kept runs were already in the folder, and were not made again.")
    if any(one.file for one in result.runs):
        yield next_command(f"score --gold GOLD {shlex.quote(result.out)}")
    yield from footer(result.usage, result.signature)


def _run_cells(run: PersonRun) -> dict[str, object]:
    cells: dict[str, object] = {
        "run": run.run,
        "person": run.person,
        "status": "kept" if run.kept else run.status,
        "claims": run.claims,
        "past": run.superseded,
    }
    if run.agent in ("baseline", "llm"):
        cells["dropped"] = len(run.dropped)
        # Rounded down, so that one unread message in thousands does not show as 100%.
        cells["read"] = f"{math.floor(1000 * (run.share_read or 0)) / 10:g}%"
    else:
        cells["bad citations"] = run.bad_citations
    if run.agent in ("llm", "command"):
        tokens = run.usage.prompt_tokens + run.usage.completion_tokens
        cells["tokens"] = f"{tokens:,}" if tokens or run.usage.cost is not None else "unknown"
        cells["cost"] = dollars(run.usage.cost)
    return cells
