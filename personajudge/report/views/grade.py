"""The view of `grade`."""

from collections.abc import Mapping

from personajudge.judge.results import HOW_TO_JUDGE_ALL, Disagreement, GradeResult, Group, Summary
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import counted, distinct, figure, sentence, span
from personajudge.report.views.common import dry_run, escalated, failures, footer

_MOST_ROWS = 20
_MOST_COLUMNS = 5


def grade(result: GradeResult) -> Blocks:
    if result.forecast is not None:
        yield dry_run(result.forecast)
    else:
        yield means_plot(result)
        yield from _notes(result)
        yield from breakdowns(result)
        if result.disagreement:
            yield _votes(result.disagreement)
    if result.escalation:
        yield escalated(result.escalation, f"{result.items} replies")
    yield from footer(result.usage, result.signature)


def breakdowns(result: GradeResult) -> Blocks:
    if result.by_person.keys() != result.by_conversation.keys():
        yield from _breakdown("person", result.by_person)
    worst_first = sorted(result.by_conversation.items(), key=_worst_first)
    yield from _breakdown("conversation", dict(worst_first), ", worst first")
    for tag, groups in result.by_tag.items():
        yield from _breakdown(tag, groups)


def means_plot(result: GradeResult) -> Plot:
    return Plot(
        f"{graded(result)} on the rubric '{result.rubric}'",
        [
            Point(name, one.estimate, (one.n, one.not_applicable, one.failed))
            for name, one in _means(result)
        ],
        ("criterion", "mean", "n", "not applicable", "failed"),
        meaning="From 0, the worst label, to 1, the best.",
        notes=[sentence(note) for note in _interval_notes(result)],
    )


def graded(result: GradeResult) -> str:
    drawn = "A sample of " * ("sample" in result.signature)
    if not result.by_conversation:
        return f"{drawn}{result.items} replies"
    conversations = counted(len(result.by_conversation), "conversation")
    if result.items == len(result.by_conversation):
        return f"{drawn}{conversations}"
    return f"{drawn}{result.items:,} replies in {conversations}"


def left_to_llm(result: GradeResult) -> list[str]:
    """What was not judged, and what the overall score then rests on."""
    if not result.left_to_llm:
        return []
    names = ", ".join(f"{name} ({one.items:,} rows)" for name, one in result.left_to_llm.items())
    lines = [f"Not judged, and left to an LLM: {names}. To judge all, {HOW_TO_JUDGE_ALL}."]
    if result.overall and result.overall_rests_on:
        lines.append(f"The overall score rests only on {', '.join(result.overall_rests_on)}.")
    return lines


def _worst_first(named: tuple[str, Group]) -> float:
    mean = named[1].overall.mean
    return 2 if mean is None else mean


def _means(result: GradeResult) -> list[tuple[str, Summary]]:
    rows = [row for row in result.criteria.items() if row[0] not in result.left_to_llm]
    return (
        [*rows, ("overall", result.overall)]
        if result.overall and len(result.criteria) > 1
        else rows
    )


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
    yield from (Text(line, "warning") for line in left_to_llm(result))
    for name, one in _means(result):
        if one.failed:
            bounds = span(one.bounds)
            yield Text(f"{name}: with its failed rows, the mean could be {bounds}.", "warning")
    yield from failures(result.failures, result.verdicts)
    yield GAP


def _breakdown(name: str, groups: Mapping[str, Group], order: str = "") -> Blocks:
    if len(groups) < 2 or all(group.items == 1 for group in groups.values()):
        return
    criteria = [
        key
        for key in next(iter(groups.values())).criteria
        if any(one.criteria[key].n or one.criteria[key].failed for one in groups.values())
    ]
    shown = criteria if len(criteria) <= _MOST_COLUMNS else []
    has_overall = not shown or (len(shown) > 1 and any(one.overall.n for one in groups.values()))
    rows = [
        [value, one.items, *(_mean_cell(one.criteria[key]) for key in shown)]
        + [_mean_cell(one.overall)] * has_overall
        for value, one in groups.items()
    ]
    header = [name, "items", *shown, *["overall"] * has_overall]
    yield Table(f"By {name}{order}", header, rows, breakdown=True, most=_MOST_ROWS)


def _mean_cell(summary: Summary) -> str:
    failed = f" ({summary.failed} failed)" if summary.failed else ""
    return figure(summary.mean, missing="-") + failed


def _votes(criteria: Mapping[str, Disagreement]) -> Table:
    judges = list(dict.fromkeys(judge for one in criteria.values() for judge in one.mean_by_judge))
    rows = [
        [name, f"{one.split} of {one.n}", one.failed_votes]
        + [figure(one.mean_by_judge.get(judge), missing="-") for judge in judges]
        for name, one in criteria.items()
    ]
    header = ["criterion", "split", "failed votes", *judges]
    return Table("Votes, and each judge's mean", header, rows)
