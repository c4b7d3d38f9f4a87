"""The view of `grade`."""

from collections.abc import Mapping

from personajudge.judge.results import Disagreement, GradeResult, Group, Summary
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import distinct, figure, sentence, span
from personajudge.report.views.common import dry_run, escalated, failures, footer

_MOST_ROWS = 20
_MOST_COLUMNS = 5


def grade(result: GradeResult) -> Blocks:
    if result.forecast is not None:
        yield dry_run(result.forecast)
    else:
        yield means_plot(result)
        yield from _notes(result)
        yield from _breakdown("person", result.by_person)
        for tag, groups in result.by_tag.items():
            yield from _breakdown(tag, groups)
        if result.disagreement:
            yield _votes(result.disagreement)
    if result.escalation:
        yield escalated(result.escalation, f"{result.items} replies")
    yield from footer(result.usage, result.signature)


def means_plot(result: GradeResult) -> Plot:
    return Plot(
        f"{result.items} replies on the rubric '{result.rubric}'",
        [
            Point(name, one.estimate, (one.n, one.not_applicable, one.failed))
            for name, one in _means(result)
        ],
        ("criterion", "mean", "n", "not applicable", "failed"),
        meaning="From 0, the worst label, to 1, the best.",
        notes=[sentence(note) for note in _interval_notes(result)],
    )


def _means(result: GradeResult) -> list[tuple[str, Summary]]:
    rows = list(result.criteria.items())
    return [*rows, ("overall", result.overall)] if result.overall and len(rows) > 1 else rows


def _interval_notes(result: GradeResult) -> list[str]:
    return distinct(one.interval_note for _, one in _means(result) if one.n)


def _notes(result: GradeResult) -> Blocks:
    for name, one in _means(result):
        counts = ", ".join(f"{label}: {count}" for label, count in one.labels.items())
        if one.reason:
            yield Text(f"{name}: {one.reason}")
        elif counts:
            yield Text(f"{name} ({counts})")
    for note in _interval_notes(result):
        yield Text(f"Intervals: {note}.", "note")
    yield GAP
    for name, one in _means(result):
        if one.failed:
            bounds = span(one.bounds)
            yield Text(f"{name}: with its failed rows, the mean could be {bounds}.", "warning")
    yield from failures(result.failures, result.verdicts)
    yield GAP


def _breakdown(name: str, groups: Mapping[str, Group]) -> Blocks:
    if len(groups) < 2 or all(group.items == 1 for group in groups.values()):
        return
    criteria = list(next(iter(groups.values())).criteria)
    shown = criteria if len(criteria) <= _MOST_COLUMNS else []
    rows = [
        [value, one.items, *map(_mean_cell, [one.criteria[key] for key in shown] or [one.overall])]
        for value, one in groups.items()
    ]
    header = [name, "items", *(shown or ["overall"])]
    yield Table(f"By {name}", header, rows, breakdown=True, most=_MOST_ROWS)


def _mean_cell(summary: Summary) -> str:
    failed = f" ({summary.failed} failed)" if summary.failed else ""
    return figure(summary.mean, missing="-") + failed


def _votes(criteria: Mapping[str, Disagreement]) -> Table:
    judges = list(next(iter(criteria.values())).mean_by_judge)
    rows = [
        [name, f"{one.split} of {one.n}", one.failed_votes]
        + [figure(one.mean_by_judge[judge]) for judge in judges]
        for name, one in criteria.items()
    ]
    header = ["criterion", "split", "failed votes", *judges]
    return Table("Votes, and each judge's mean", header, rows)
