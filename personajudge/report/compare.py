"""A comparison, for the terminal."""

from collections.abc import Iterator, Sequence

from personajudge.metaeval.compare.results import (
    Change,
    Changed,
    CompareResult,
    Comparison,
    Ranking,
)
from personajudge.reconstruction.figures import SHARES, STATISTICS
from personajudge.report.terminal import clipped, figure, print_table, say, span
from personajudge.report.wording import left_out_counts, names_by_remark, resampled, signed

_CHANGES_SHOWN = 10
_LONGEST_DETAIL = 90


def print_compare(result: CompareResult) -> None:
    for comparison in result.comparisons:
        _print_comparison(comparison, result)
    for name, ranking in result.rankings.items():
        _print_ranking(name, ranking)
    for system in result.systems:
        if len(system.runs) > 1:
            say(f"{system.name} is the mean of {len(system.runs)} runs: {', '.join(system.runs)}.")
    for note in (result.multiplicity, *result.notes):
        say(note)
    if result.gate:
        outcome = "passed" if result.gate.passed else "missed"
        say(f"Gate {outcome}. The rule: {result.gate.rule}.", "bold")


def _print_comparison(comparison: Comparison, result: CompareResult) -> None:
    are_grades = result.kind == "grades"
    counted = "n" if are_grades else "people"
    print_table(
        f"{comparison.system} against {result.baseline}",
        ("", counted, "baseline", "system", "change", "95% interval", "finding"),
        [
            (
                *(name, f"{one.n:,}", figure(one.baseline), figure(one.value)),
                *(signed(one.difference), span(one.interval), one.finding),
            )
            for name, one in comparison.criteria.items()
        ],
    )
    remarks = (
        (name, one) for name, change in comparison.criteria.items() for one in _remarks(change)
    )
    for remark, names in names_by_remark(remarks).items():
        say(f"{', '.join(names)}: {remark}.")
    say()
    if are_grades:
        _print_changed(comparison.changed, "Verdicts", "item that both sides have")
        return
    gold, false = (
        [one for one in comparison.changed if one.criterion == criterion]
        for criterion in ("recall", "supported_precision")
    )
    if comparison.criteria.keys() & STATISTICS:
        _print_changed(gold, "Gold claims", "gold claim that both sides have")
    if comparison.criteria.keys() & SHARES:
        _print_changed(false, "False claims", "false claim")


def _remarks(change: Change) -> Iterator[str]:
    if change.lower_is_better:
        yield "lower is better"
    if change.left_out:
        yield f"left out {left_out_counts(change.left_out)}"
    if change.bounds and change.bounds[0] < change.bounds[1]:
        yield f"with {change.undecided}, the change is from {span(change.bounds)}"
    if change.interval:
        yield resampled(change.cluster, change.clusters)
    if change.reason:
        yield change.reason


def _print_changed(changed: Sequence[Changed], title: str, each: str) -> None:
    are_grades = title == "Verdicts"
    if not changed:
        say(f"No {each} changed.\n")
        return
    worse = sum(one.difference < 0 for one in changed)
    more = f" (the worst {_CHANGES_SHOWN}; --json has all)" if len(changed) > _CHANGES_SHOWN else ""
    print_table(
        f"{title} that changed: {worse:,} worse, {len(changed) - worse:,} better{more}",
        ("item" if are_grades else "person", "before", "after", "why" if are_grades else "claim"),
        [
            (
                f"{one.id} {one.criterion}" if are_grades else one.person or "",
                *(one.before, one.after, clipped(one.detail, _LONGEST_DETAIL)),
            )
            for one in changed[:_CHANGES_SHOWN]
        ],
        text_columns=4,
    )


def _print_ranking(criterion: str, ranking: Ranking) -> None:
    kappa = "kappa" if ranking.weighting == "plain" else f"{ranking.weighting} kappa"
    print_table(
        f"Judges against the labels for '{criterion}': {ranking.n:,} of {ranking.labelled:,} items",
        ("judge", "rank", kappa, "95% interval", "agreement"),
        [
            (
                *(one.judge, one.rank or "", figure(one.kappa)),
                *(span(one.kappa_interval), figure(one.agreement)),
            )
            for one in ranking.judges
        ],
    )
    leader = ranking.judges[0].judge
    pairs = [pair for pair in ranking.pairs if pair.against == leader]
    print_table(
        f"Against {leader}" + (" (--json has every pair)" if len(pairs) > 1 else ""),
        ("judge", "difference", "95% interval", "finding"),
        [(one.judge, signed(one.difference), span(one.interval), one.finding) for one in pairs],
    )
    for remark, names in names_by_remark(_judges_remarks(ranking)).items():
        say(
            f"{'Every judge' if len(names) == len(ranking.judges) else ', '.join(names)}: {remark}."
        )
    if ranking.n:
        say(f"The {resampled(ranking.cluster, ranking.clusters)}.")
    for reason in dict.fromkeys(pair.reason for pair in pairs if pair.reason):
        say(f"Differences: {reason}.")
    say()


def _judges_remarks(ranking: Ranking) -> Iterator[tuple[str, str]]:
    for one in ranking.judges:
        if one.left_out:
            yield one.judge, f"left out {left_out_counts(one.left_out)}"
        if (bounds := one.agreement_bounds) and bounds[0] < bounds[1]:
            yield one.judge, f"with its missing verdicts, agreement is from {span(bounds)}"
