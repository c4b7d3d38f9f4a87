"""The views of `compare`, `correct`, `fit`, `label` and `stress`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from personajudge.metaeval.compare.results import (
    Change,
    Changed,
    CompareResult,
    Comparison,
    Ranking,
)
from personajudge.metaeval.correct import CorrectResult, CriterionCorrection, Gap
from personajudge.metaeval.fit import FitResult
from personajudge.metaeval.label.results import LabelResult, StratumCount
from personajudge.metaeval.stress.results import Rate, StressResult
from personajudge.reconstruction.figures import SHARES, STATISTICS
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import (
    INTERVAL,
    clipped,
    distinct,
    figure,
    first_ids,
    left_out_counts,
    names_by_remark,
    resampled,
    span,
    with_interval,
)
from personajudge.report.views.common import dry_run, escalated, footer, named_texts, reasons

_CHANGES_SHOWN = 10
_STRATA_SHOWN = 15
_FAILURES_SHOWN = 3
_LONGEST_DETAIL = 90
_LONGEST_REPLY = 700
_GAPS: dict[Gap, str] = {
    "failed": "Failed verdicts, not in the judge's mean",
    "blank": "Blank verdicts, not in the judge's mean",
    "not_applicable": "Not applicable to the judge",
    "missing_from_judge": "Labelled ids that the judge's file lacks, left out",
    "human_blank": "Skipped or left blank by the raters",
    "human_not_applicable": "Not applicable to the raters",
    "ties": "Ties among the raters, scored as the mean of the tied labels",
}


def compare(result: CompareResult) -> Blocks:
    for comparison in result.comparisons:
        yield from _comparison(comparison, result)
    for criterion, ranking in result.rankings.items():
        yield from _ranking(criterion, ranking)
    for one in result.systems:
        if len(one.runs) > 1:
            yield Text(f"{one.name} is the mean of {len(one.runs)} runs: {', '.join(one.runs)}.")
    yield from map(Text, (result.multiplicity, *result.notes))
    if gate := result.gate:
        outcome = "passed" if gate.passed else "missed"
        yield Text(f"Gate {outcome}. The rule: {gate.rule}.", "strong")


def _comparison(comparison: Comparison, result: CompareResult) -> Blocks:
    of_grades, changes = result.kind == "grades", comparison.criteria
    rows = []
    for name, one in changes.items():
        sides = figure(one.baseline), figure(one.value)
        change = with_interval(one.estimate, signed=True)
        rows.append((name, f"{one.n:,}", *sides, *change, one.finding))
    header = ("", "n" if of_grades else "people", "baseline", "system", "change", INTERVAL)
    yield Table(f"{comparison.system} against {result.baseline}", (*header, "finding"), rows)
    remarks = ((name, remark) for name, one in changes.items() for remark in _change_remarks(one))
    for remark, names in names_by_remark(remarks).items():
        yield Text(f"{', '.join(names)}: {remark}.")
    yield GAP
    if of_grades:
        yield _changed("Verdicts", "item that both sides have", comparison.changed, of_grades)
    if not of_grades and changes.keys() & STATISTICS:
        gold = [one for one in comparison.changed if one.criterion == "recall"]
        yield _changed("Gold claims", "gold claim that both sides have", gold, of_grades)
    if not of_grades and changes.keys() & SHARES:
        false = [one for one in comparison.changed if one.criterion == "supported_precision"]
        yield _changed("False claims", "false claim", false, of_grades)
    yield GAP


def _change_remarks(change: Change) -> Iterator[str]:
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


def _changed(title: str, each: str, changed: Sequence[Changed], of_grades: bool) -> Text | Table:
    if not changed:
        return Text(f"No {each} changed.")
    worse = sum(one.difference < 0 for one in changed)
    more = f" (the worst {_CHANGES_SHOWN}; --json has all)" if len(changed) > _CHANGES_SHOWN else ""
    title += f" that changed: {worse:,} worse, {len(changed) - worse:,} better{more}"
    header = ("item" if of_grades else "person", "before", "after", "why" if of_grades else "claim")
    rows = []
    for one in changed[:_CHANGES_SHOWN]:
        name = f"{one.id} {one.criterion}" if of_grades else one.person or ""
        rows.append((name, one.before, one.after, clipped(one.detail, _LONGEST_DETAIL)))
    return Table(title, header, rows, text_columns=4)


def _ranking(criterion: str, ranking: Ranking) -> Blocks:
    kappa = "kappa" if ranking.weighting == "plain" else f"{ranking.weighting} kappa"
    rows = []
    for one in ranking.judges:
        figures = figure(one.kappa), span(one.kappa_interval), figure(one.agreement)
        rows.append((one.judge, one.rank or "", *figures))
    items = f"{ranking.n:,} of {ranking.labelled:,} items"
    header = ("judge", "rank", kappa, INTERVAL, "agreement")
    yield Table(f"Judges against the labels for '{criterion}': {items}", header, rows)
    leader = ranking.judges[0].judge
    pairs = [pair for pair in ranking.pairs if pair.against == leader]
    yield Table(
        f"Against {leader}" + (" (--json has every pair)" if len(pairs) > 1 else ""),
        ("judge", "difference", INTERVAL, "finding"),
        [(one.judge, *with_interval(one.estimate, signed=True), one.finding) for one in pairs],
    )
    for remark, names in names_by_remark(_judge_remarks(ranking)).items():
        whom = "Every judge" if len(names) == len(ranking.judges) else ", ".join(names)
        yield Text(f"{whom}: {remark}.")
    if ranking.n:
        yield Text(f"The {resampled(ranking.cluster, ranking.clusters)}.")
    for reason in distinct(pair.reason for pair in pairs):
        yield Text(f"Differences: {reason}.")
    yield GAP


def _judge_remarks(ranking: Ranking) -> Iterator[tuple[str, str]]:
    for one in ranking.judges:
        if one.left_out:
            yield one.judge, f"left out {left_out_counts(one.left_out)}"
        if (bounds := one.agreement_bounds) and bounds[0] < bounds[1]:
            yield one.judge, f"with its missing verdicts, agreement is from {span(bounds)}"


def correct(result: CorrectResult) -> Blocks:
    for name, one in result.criteria.items():
        means = [
            Point("corrected", one.corrected.estimate, ["both"], basis="from both"),
            Point("judge alone", one.judge.estimate, [f"{one.judge.n:,} verdicts"]),
            Point("labels alone", one.labels_only.estimate, [f"{one.labels_only.n:,} labels"]),
        ]
        title = f"The mean score that the raters would give on '{name}'"
        yield Plot(title, means, ("", "mean", "from"))
        yield from map(Text, _correction_remarks(one))
        yield from reasons(means)
        yield from map(Text, one.notes)
        yield GAP
    yield from map(Text, result.notes)


def _correction_remarks(criterion: CriterionCorrection) -> Iterator[str]:
    scores = ", ".join(f"{label} = {score:.3g}" for label, score in criterion.label_scores.items())
    yield f"Scores: {scores}."
    if criterion.power == 0:
        yield "The verdicts do not predict these labels, so the labels alone decide."
    elif criterion.power is not None:
        yield f"The verdicts count with a power of {criterion.power:.2f} (0 to 1)."
    if criterion.weighted:
        yield "Labels are weighted by their inclusion probabilities."
    elif criterion.labels_only.n:
        yield "Labels count equally, which is right only for a simple random sample."
    if criterion.cluster != "id":
        yield f"The labels come from {criterion.clusters:,} cluster(s), by {criterion.cluster}."
    for why, ids in criterion.ids.items():
        yield f"{_GAPS[why]}: {len(ids):,} ({first_ids(ids)})."
    if criterion.failed or criterion.blank:
        yield f"With every verdict, the judge's mean could be {span(criterion.judge_bounds)}."


def fit(result: FitResult) -> Blocks:
    for name, one in result.criteria.items():
        rows = [
            ("shipped", figure(one.kappa_before), span(one.kappa_before_interval)),
            ("fitted, cross-validated", figure(one.kappa_after), span(one.kappa_after_interval)),
            ("change", figure(one.difference, signed=True), span(one.interval, signed=True)),
        ]
        title = f"Kappa with the labels for '{name}': n = {one.n:,}"
        yield Table(title, ("", "kappa", INTERVAL), rows)
        yield Text(one.conclusion, "strong")
        yield Text(
            f"The layer decides {one.fitted_on:,} items, and raters accepted {one.accepted:,}."
        )
        yield Text(f"There are {one.folds} folds, and {resampled(one.cluster, one.clusters)}.")
        if one.reason:
            yield Text(f"Change: {one.reason}.")
        if one.left_out:
            yield Text(f"Left out: {left_out_counts(one.left_out)}.")
        yield from map(Text, one.notes)
        yield Text(
            f"Layer {one.layer} {result.layer[one.layer]}, strength {one.strength:g}", "note"
        )
        yield GAP
    yield from map(Text, result.notes)


def label(result: LabelResult) -> Blocks:
    """No id is shown beside a verdict, since the reader may be the one who labels."""
    drawn = f"{result.drawn:,} of {result.items:,} items"
    title = f"Sample {result.sample}: {drawn}, seed {result.seed}"
    if len(result.strata) > 1:
        yield _sampled_strata(title, result.strata)
    else:
        yield Text(title, "heading")
    if left_out := len(result.nothing_to_label):
        yield Text(f"Drawn but left out, since no criterion applies: {left_out:,}.")
    yield Text(f"Open {result.page} in a browser. It asks {result.questions:,} question(s).")
    if result.sheet:
        yield Text(f"The same sample is in {result.sheet}.")
    commands = "audit" if result.rubric == "claims" else "audit or correct"
    yield Text(f"Pass the labels to {commands} as --human.")


def _sampled_strata(title: str, strata: Sequence[StratumCount]) -> Table:
    names = [*strata[0].verdicts, *strata[0].tags]
    values = [[*one.verdicts.values(), *one.tags.values()] for one in strata]
    varying = [at for at in range(len(names)) if len({row[at] for row in values}) > 1]
    rows = [
        [row[at].replace("(not_applicable)", "(n/a)") for at in varying]
        + [f"{one.items:,}", f"{one.drawn:,}", f"{one.inclusion_probability:.3g}"]
        for one, row in zip(strata, values, strict=True)
    ]
    header = (*(names[at] for at in varying), "items", "drawn", "chance")
    return Table(title, header, rows, text_columns=len(varying), most=_STRATA_SHOWN)


def stress(result: StressResult) -> Blocks:
    yield _probe_kinds(result)
    if result.leniency and result.harshness:
        yield from _error_rate("Leniency", "wrong replies accepted", result.leniency)
        if any(one.expected == "accept" for one in result.kinds.values()):
            yield from _error_rate("Harshness", "right replies rejected", result.harshness)
        for reason, count in list(result.failures.items())[:_FAILURES_SHOWN]:
            yield Text(f"{count} failed: {reason}", "warning")
    yield from _misses(result)
    yield GAP
    yield from _skipped(result)
    if result.forecast:
        yield dry_run(result.forecast)
    if result.escalation:
        yield escalated(result.escalation, f"{result.probes} probes")
    yield from footer(result.usage, result.signature)


def _probe_kinds(result: StressResult) -> Table:
    columns = ["accepted", INTERVAL, "n", "failed"] if result.leniency else ["probes"]
    rows = []
    for kind, one in result.kinds.items():
        cells: list[object] = [one.probes]
        if rate := one.acceptance:
            cells = [*(with_interval(rate.estimate) if rate.n else ("-", "-")), rate.n, rate.failed]
        rows.append([kind, one.expected, *cells, sum(one.skipped.values())])
    title = f"{result.probes} probes from {result.items} items, on '{result.criterion}'"
    return Table(title, ["kind", "should", *columns, "skipped"], rows, text_columns=2)


def _error_rate(name: str, meaning: str, rate: Rate) -> Blocks:
    if rate.rate is None:
        yield Text(f"{name} is {rate.reason}.", "warning")
        return
    value, interval = with_interval(rate.estimate)
    yield Text(f"{name} {value} ({interval}): {rate.count} of {rate.n} {meaning}.", "strong")
    if rate.failed:
        bounds = span(rate.bounds)
        yield Text(f"  With its {rate.failed} failed probe(s), it could be {bounds}.", "warning")
    if rate.not_applicable:
        yield Text(f"  {rate.not_applicable} more were not applicable.")
    if rate.interval_note:
        yield Text(f"  Interval: {rate.interval_note}.", "note")


def _misses(result: StressResult) -> Blocks:
    if result.misses:
        yield Text("Worst misses", "heading")
    for miss in result.misses:
        yield Text(f"{'Rejected' if miss.expected == 'accept' else 'Accepted'} {miss.id}")
        yield from named_texts(
            _LONGEST_REPLY,
            ("prompt", miss.prompt),
            ("reference", " | ".join(miss.reference)),
            ("reply", miss.reply or "(empty)"),
            ("judge", miss.reason),
        )


def _skipped(result: StressResult) -> Blocks:
    kinds = defaultdict(list)
    for kind, one in result.kinds.items():
        for reason, count in one.skipped.items():
            kinds[reason].append(f"{kind} {count}")
    rows = [[reason, ", ".join(counts)] for reason, counts in kinds.items()]
    yield Table("Items skipped", ["because", "kind and count"], rows, text_columns=2)
    title = f"Kinds with no known verdict on '{result.criterion}'"
    yield Table(title, ["kind", "because"], result.left_out.items(), text_columns=2)
