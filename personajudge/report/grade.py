"""Grades in the terminal."""

from collections.abc import Mapping

from personajudge.core.models.questions import Forecast
from personajudge.judge.results import GradeResult, Group, Summary
from personajudge.report.failures import print_failures
from personajudge.report.footer import print_footer
from personajudge.report.terminal import figure, print_table, say, span

_MOST_ROWS = 20
_MOST_COLUMNS = 5


def print_grade(result: GradeResult) -> None:
    if result.forecast is not None:
        print_forecast(result.forecast)
    else:
        _print_means(result)
        _print_failed(result)
        _print_groups("person", result.by_person)
        for tag, groups in result.by_tag.items():
            _print_groups(tag, groups)
        _print_disagreement(result)
    if result.escalation:
        escalated, saved = result.escalation.escalated, result.escalation.calls_saved
        say(f"{escalated} of {result.items} replies go to the LLM; {saved} call(s) saved.")
    print_footer(result.usage, result.signature)


def print_forecast(forecast: Forecast) -> None:
    cost = f"unknown ({forecast.cost_reason})" if forecast.cost is None else f"${forecast.cost:.4f}"
    print_table(
        "Dry run: nothing was sent, and re-asks are not counted",
        ["", "estimate"],
        [
            ["calls", f"{forecast.calls:,}"],
            ["answers in the cache", f"{forecast.cached:,}"],
            ["prompt tokens", f"{forecast.prompt_tokens:,}"],
            ["completion tokens, at most", f"{forecast.completion_tokens:,}"],
            ["cost, with each reply at its cap", cost],
        ],
    )


def _means(result: GradeResult) -> list[tuple[str, Summary]]:
    rows = list(result.criteria.items())
    return [*rows, ("overall", result.overall)] if result.overall and len(rows) > 1 else rows


def _print_means(result: GradeResult) -> None:
    rows = _means(result)
    print_table(
        f"{result.items} replies on the rubric '{result.rubric}'",
        ["criterion", "mean", "95% interval", "n", "not applicable", "failed"],
        [
            [name, figure(one.mean), span(one.interval), one.n, one.not_applicable, one.failed]
            for name, one in rows
        ],
    )
    for name, one in rows:
        counts = ", ".join(f"{label}: {count}" for label, count in one.labels.items())
        if one.reason:
            say(f"{name}: {one.reason}")
        elif counts:
            say(f"{name} ({counts})")
    for note in dict.fromkeys(one.interval_note for _, one in rows if one.n and one.interval_note):
        say(f"Intervals: {note}.", "dim")
    say()


def _print_failed(result: GradeResult) -> None:
    if not result.failed:
        return
    for name, one in _means(result):
        if one.failed:
            say(f"{name}: with its failed rows, the mean could be {span(one.bounds)}.", "yellow")
    print_failures(result.failures, result.verdicts)
    say()


def _print_groups(name: str, groups: Mapping[str, Group]) -> None:
    if len(groups) < 2 or all(group.items == 1 for group in groups.values()):
        return
    criteria = list(next(iter(groups.values())).criteria)
    shown = criteria if len(criteria) <= _MOST_COLUMNS else []
    rest = len(groups) - _MOST_ROWS
    print_table(
        f"By {name}" + (f" ({rest} more in --json)" if rest > 0 else ""),
        [name, "items", *(shown or ["overall"])],
        [
            [
                value,
                group.items,
                *map(_cell, [group.criteria[one] for one in shown] or [group.overall]),
            ]
            for value, group in list(groups.items())[:_MOST_ROWS]
        ],
    )


def _cell(summary: Summary) -> str:
    failed = f" ({summary.failed} failed)" if summary.failed else ""
    return ("-" if summary.mean is None else figure(summary.mean)) + failed


def _print_disagreement(result: GradeResult) -> None:
    if not result.disagreement:
        return
    judges = list(next(iter(result.disagreement.values())).mean_by_judge)
    print_table(
        "Votes, and each judge's mean",
        ["criterion", "split", "failed votes", *judges],
        [
            [name, f"{one.split} of {one.n}", one.failed_votes]
            + [figure(one.mean_by_judge[judge]) for judge in judges]
            for name, one in result.disagreement.items()
        ],
    )
