"""The views of the RealCompanion suite, and of `derive`, which writes items for it."""

import shlex
from collections.abc import Mapping
from functools import partial

from personajudge.core.stats.intervals import Estimate
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import (
    INTERVAL,
    clipped,
    distinct,
    dollars,
    figure,
    span,
    with_interval,
)
from personajudge.report.views.common import footer, next_command
from personajudge.report.views.suites import system_run
from personajudge.suites.derive import DeriveResult
from personajudge.suites.realcompanion.results import (
    Change,
    ConditionsResult,
    DemandsResult,
    Gain,
    Scores,
    SuiteRecord,
    SuiteResult,
    TrackDemands,
    TrackScores,
)

_TRACKS = {"chat": "Chat", "qa": "Questions"}
_FAULTS = ("misfire", "abstains on memory items")
_LONGEST_REASON = 200

# Most figures apply to some strata only, and a dash reads better than a column of "undefined".
_cell = partial(figure, missing="-")
_cells = partial(with_interval, missing="-")


def demands(result: DemandsResult) -> Blocks:
    for name, track in result.tracks.items():
        yield from _track_demands(_TRACKS[name], track)
    yield from _provenance(result)
    signature = result.signature
    yield Text(f"Signature {signature['id']} (version {signature['version']})", "note")


def _track_demands(title: str, track: TrackDemands) -> Blocks:
    strata = ", ".join(f"{count} {name}" for name, count in track.strata.items())
    yield Text(f"{title}: {strata}; {track.memory_dependent} need memory", "heading")
    yield from _memory_need(track.memory_need.estimate)
    yield GAP
    people = {name: one for name, one in track.memory_need_by_person.items() if one.n}
    if len(people) > 1:
        rows = [[name, one.n, *_cells(one.estimate)] for name, one in people.items()]
        yield Table("Memory-need rate by person", ["person", "n", "rate", INTERVAL], rows)
    distances = [
        [which, unit, one.n, *(f"{value:,.1f}" for value in (one.median, one.p90, one.most))]
        for which, units in track.distance.items()
        for unit, one in units.items()
    ]
    if not distances:
        return
    header = ["message", "in", "n", "median", "90th percentile", "most"]
    yield Table("Distance to the needed messages", header, distances, text_columns=2)
    shares = []
    for last in track.covered:
        of_items = _cell(last.proportional.mean), *_cells(last.memory.estimate)
        shares.append([last.window, *of_items, _cell(last.needed.mean)])
    header = ["window", "proportional items", "memory items", INTERVAL, "needed messages"]
    yield Table("Share covered by the last messages", header, shares)


def scores(result: SuiteResult) -> Blocks:
    if result.run:
        yield from system_run(result.run)
    for name, track in result.tracks.items():
        yield from _headlines(_TRACKS[name], track.pooled)
        yield from _retrieval(_TRACKS[name], track.pooled)
        yield from _breakdowns(_TRACKS[name], track)
    yield GAP
    coverage = result.coverage
    failed = f", {coverage.system_failures} failed" if coverage.system_failures else ""
    yield Text(
        f"Coverage: {coverage.submitted} of {result.items} item(s); "
        f"{coverage.with_reply} with a reply, {coverage.with_retrieved} with a ranked list{failed}."
    )
    yield from _failures(result.failures)
    yield from _provenance(result)
    yield from footer(result.usage, result.signature)


def _headlines(title: str, pooled: Scores) -> Blocks:
    figures = {
        "content match (0-1)": pooled.content_match,
        "  on memory items": pooled.content_match_memory,
        "accuracy": pooled.accuracy,
        "misfire": pooled.misfire,
        "abstains on controls": pooled.abstention,
        "abstains on memory items": pooled.false_abstention,
    }
    points = [
        Point(
            name,
            one.estimate,
            (one.n, span(one.bounds) if one.failed or one.missing else ""),
            lower_is_better=name in _FAULTS,
        )
        for name, one in figures.items()
        if one.n or one.failed
    ]
    if (gate := pooled.gate).auroc is not None:
        name = "gate AUROC" if gate.source == "gate" else "AUROC of abstaining"
        n = gate.positives + gate.negatives
        points.append(Point(name, gate.estimate, (n, ""), basis=f"n = {n:,}"))
    title = f"{title}: {pooled.submitted} of {pooled.items} item(s), all strata"
    yield Plot(title, points, ("", "mean", "n", "with the unscored"))
    yield from _note([one.estimate for one in points])


def _retrieval(title: str, pooled: Scores) -> Blocks:
    groups = {name: one for name, one in pooled.retrieval.items() if one.n}
    if groups.get("distant") == groups.get("memory"):
        groups.pop("distant", None)
    if not groups:
        return
    rows: list[list[object]] = []
    for name, one in groups.items():
        rows += [
            [name, one.n, k, *_cells(hit.estimate), _cell(one.recall[k].mean), ""]
            for k, hit in one.hit.items()
        ]
        rows[-1][-1] = _cell(one.mrr.mean)
    header = ["items", "n", "k", "hit@k", INTERVAL, "recall@k", "MRR"]
    yield Table(f"{title}: retrieval", header, rows)
    if unranked := pooled.retrieval["pooled"].failed:
        yield Text(f"{unranked} more item(s) have gold but no ranked list.")


def _breakdowns(title: str, track: TrackScores) -> Blocks:
    for kind, groups in (("stratum", track.by_stratum), ("person", track.by_person)):
        means = {name: _means(one) for name, one in groups.items()}
        columns = [
            name
            for name in _means(track.pooled)
            if any(own[name] is not None for own in means.values())
        ]
        if len(means) > 1 and columns:
            rows = [
                [name, groups[name].items, *(_cell(own[column]) for column in columns)]
                for name, own in means.items()
            ]
            yield Table(f"{title} by {kind}", [kind, "items", *columns], rows)


def _means(group: Scores) -> dict[str, float | None]:
    retrieval = group.retrieval
    return {
        "content": group.content_match.mean,
        "accuracy": group.accuracy.mean,
        "misfire": group.misfire.mean,
        "abstention": group.abstention.mean,
        "AUROC": group.gate.auroc,
        "MRR": retrieval["pooled"].mrr.mean if retrieval else None,
        "memory MRR": retrieval["memory"].mrr.mean if retrieval else None,
    }


def conditions(result: ConditionsResult) -> Blocks:
    groups = list(result.conditions[result.against].content_match)
    matches = []
    for name, one in result.conditions.items():
        figures = *(one.content_match[group] for group in groups), one.misfire
        matches.append([name, one.context, *(_cell(each.mean) for each in figures)])
    title = f"Content match (0-1) and misfire of {result.answerer} on {result.items} item(s)"
    yield Table(title, ["", "context", *groups, "misfire"], matches, text_columns=2)
    yield from _memory_need(result.memory_need.estimate)
    yield from _gains(f"Gain over {result.against}, with paired 95% intervals", result.gains)
    if len(result.gains_by_person) > 1:
        rows = [
            [person, *(_cell(one.pooled.value, signed=True) for one in gains.values())]
            for person, gains in result.gains_by_person.items()
        ]
        yield Table("Pooled gain by person", ["person", *result.gains], rows)
    if result.heading_effect:
        title = 'Heading: "Retrieved memories" less "Earlier turns"'
        yield from _gains(title, result.heading_effect)
    if cut := sum(one.truncated for one in result.conditions.values()):
        yield Text(f"{cut} context(s) were cut to fit the answerer's window.")
    yield from _failures(result.failures)
    spent = result.answerer_usage
    if spent.requests or spent.cached:
        yield Text(
            f"The answerer: {spent.requests} request(s), {spent.cached} cached, "
            f"cost {dollars(spent.cost)}."
        )
    yield from _provenance(result)
    yield from footer(result.usage, result.signature)


def _gains(title: str, gains: Mapping[str, Gain]) -> Blocks:
    parts = {name: _parts_of(one) for name, one in gains.items()}
    rows = [
        ["" if at else name, part, one.n, *_cells(one.estimate, signed=True)]
        for name, changes in parts.items()
        for at, (part, one) in enumerate(changes.items())
    ]
    yield Table(title, ["", "", "n", "change", "interval"], rows, text_columns=2)
    yield from _note([one.estimate for changes in parts.values() for one in changes.values()])


def _parts_of(gain: Gain) -> dict[str, Change]:
    return {
        "pooled": gain.pooled,
        "  = from memory items": gain.memory_part,
        "  + from the rest": gain.other_part,
        "on a memory item": gain.on_memory,
        **({"misfire": gain.misfire} if gain.misfire.n else {}),
    }


def derive(result: DeriveResult, *, history: str = "HISTORY") -> Blocks:
    """`history` is the path that the next command needs."""
    yield Table(
        f"{result.items} model-labelled item(s), from {result.user_messages:,} user message(s)",
        ["stratum", "wanted", "examined", "written", "unlabelled", "need memory", "reference"],
        [[name, *one.model_dump().values()] for name, one in result.strata.items()],
    )
    yield from _memory_need(result.memory_need.estimate)
    if result.unresolved:
        yield Text(
            f"{result.unresolved} more lean on an earlier chat that was not found; "
            "they count as needing none."
        )
    yield Text(f"Stage B removed {result.removed} of {result.proposed} proposed source(s).")
    yield Text(f"Stage E left {result.rejected_references} item(s) without a reference.")
    for stage, kinds in result.failures.items():
        yield Text(f"Stage {stage} failed: {_tally(kinds)}.")
    if result.first_failure:
        yield Text(f"The first failure: {clipped(result.first_failure.reason, _LONGEST_REASON)}")
        yield Text("Run the same command again to ask only for what failed.")
    if result.out:
        arguments = shlex.join([result.out, "--history", history])
        yield next_command(f"suite realcompanion demands {arguments}")
    yield from footer(result.usage, result.signature)


def _memory_need(rate: Estimate) -> Blocks:
    if rate.value is None:
        yield Text(f"Memory-need rate: {rate.note}.")
        return
    value, interval = with_interval(rate)
    note = f" ({rate.note})" if rate.note else ""
    yield Text(
        f"Memory-need rate: {value} of {rate.n} proportional item(s), {INTERVAL} {interval}{note}."
    )
    if rate.failed:
        yield Text(f"{rate.failed} more have no label; with them the rate is {span(rate.bounds)}.")


def _note(estimates: list[Estimate]) -> Blocks:
    if notes := distinct(one.note for one in estimates):
        yield Text(f"Note: {'; '.join(notes)}.", "note")
        yield GAP


def _failures(failures: Mapping[str, int]) -> Blocks:
    if failures:
        yield Text(f"Failed, and in no mean: {_tally(failures)}.")


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def _provenance(result: SuiteRecord) -> Blocks:
    if result.excluded:
        yield Text(f"{result.excluded} item(s) are marked as not scoreable, and are left out.")
    if result.model_labelled:
        yield Text("The items are model-labelled.")
    yield Text("These are our definitions; do not compare them with the paper's numbers.", "note")
