"""The RealCompanion suite in the terminal: a corpus's demands, and a submission's scores."""

from collections.abc import Mapping

from personajudge.report.footer import print_footer
from personajudge.report.systems import print_system_run
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.suites.figures import BoundedMean
from personajudge.suites.realcompanion.results import (
    Coverage,
    DemandsResult,
    Scores,
    SuiteRecord,
    SuiteResult,
    TrackDemands,
    TrackScores,
)

_TRACKS = {"chat": "Chat", "qa": "Questions"}


def print_demands(result: DemandsResult) -> None:
    for name, track in result.tracks.items():
        _print_track_demands(_TRACKS[name], track)
    say_provenance(result)
    say(f"Signature {result.signature['id']} (version {result.signature['version']})", "dim")


def print_scores(result: SuiteResult) -> None:
    if result.run:
        print_system_run(result.run)
        say()
    for name, track in result.tracks.items():
        _print_figures(_TRACKS[name], track.pooled)
        _print_retrieval(_TRACKS[name], track.pooled)
        _print_groups(_TRACKS[name], track)
    _say_coverage(result.coverage, result.items)
    say_failures(result.failures)
    say_provenance(result)
    print_footer(result.usage, result.signature)


def say_memory_need(rate: BoundedMean) -> None:
    if rate.mean is None:
        say(f"Memory-need rate: {rate.note}.")
        return
    say(
        f"Memory-need rate: {figure(rate.mean)} of {rate.n} proportional item(s), "
        f"95% interval {span(rate.interval)}" + (f" ({rate.note})." if rate.note else ".")
    )
    if rate.failed:
        say(f"{rate.failed} more have no label; with them the rate is {span(rate.bounds)}.")


def say_failures(failures: Mapping[str, int]) -> None:
    if failures:
        kinds = ", ".join(f"{count} {kind}" for kind, count in failures.items())
        say(f"Failed, and in no mean: {kinds}.")


def say_provenance(result: SuiteRecord) -> None:
    if result.excluded:
        say(f"{result.excluded} item(s) are marked as not scoreable, and are left out.")
    if result.model_labelled:
        say("The items are model-labelled.")
    say("These are our definitions; do not compare them with the paper's numbers.", "dim")


def cell(value: float | None) -> str:
    return "-" if value is None else figure(value)


def _print_track_demands(title: str, track: TrackDemands) -> None:
    strata = ", ".join(f"{count} {name}" for name, count in track.strata.items())
    say(f"{title}: {strata}; {track.memory_dependent} need memory", "bold")
    say_memory_need(track.memory_need)
    say()
    people = {name: one for name, one in track.memory_need_by_person.items() if one.n}
    if len(people) > 1:
        rows = [[name, one.n, cell(one.mean), span(one.interval)] for name, one in people.items()]
        print_table("Memory-need rate by person", ["person", "n", "rate", "95% interval"], rows)
    distances = [
        [which, unit, one.n, *(f"{value:,.1f}" for value in (one.median, one.p90, one.most))]
        for which, units in track.distance.items()
        for unit, one in units.items()
    ]
    if not distances:
        return
    header = ["message", "in", "n", "median", "90th percentile", "most"]
    print_table("Distance to the needed messages", header, distances, text_columns=2)
    print_table(
        "Share covered by the last messages",
        ["window", "proportional items", "memory items", "95% interval", "needed messages"],
        [
            [
                *(one.window, cell(one.proportional.mean), cell(one.memory.mean)),
                *(span(one.memory.interval), cell(one.needed.mean)),
            ]
            for one in track.covered
        ],
    )


def _print_figures(title: str, scores: Scores) -> None:
    figures = {
        "content match (0-1)": scores.content_match,
        "  on memory items": scores.content_match_memory,
        "accuracy": scores.accuracy,
        "misfire": scores.misfire,
        "abstains on controls": scores.abstention,
        "abstains on memory items": scores.false_abstention,
    }
    shown = {name: one for name, one in figures.items() if one.n or one.failed}
    rows = [
        [name, one.n, figure(one.mean), span(one.interval), _bounds(one)]
        for name, one in shown.items()
    ]
    gate = scores.gate
    if gate.auroc is not None:
        name = "gate AUROC" if gate.source == "gate" else "AUROC of abstaining"
        rows.append(
            [name, gate.positives + gate.negatives, figure(gate.auroc), span(gate.interval), ""]
        )
    header = ["", "n", "mean", "95% interval", "with the unscored"]
    print_table(f"{title}: {scores.submitted} of {scores.items} item(s), all strata", header, rows)
    notes = [one.note for one in shown.values()] + [gate.note] * (gate.auroc is not None)
    if noted := list(dict.fromkeys(filter(None, notes))):
        say(f"Note: {'; '.join(noted)}.\n", "dim")


def _bounds(one: BoundedMean) -> str:
    return span(one.bounds) if one.failed or one.missing else ""


def _print_retrieval(title: str, scores: Scores) -> None:
    views = {name: one for name, one in scores.retrieval.items() if one.n}
    if views.get("distant") == views.get("memory"):
        views.pop("distant", None)
    if not views:
        return
    rows: list[list[object]] = []
    for name, one in views.items():
        rows += [
            [name, one.n, k, cell(hit.mean), span(hit.interval), cell(one.recall[k].mean), ""]
            for k, hit in one.hit.items()
        ]
        rows[-1][-1] = cell(one.mrr.mean)
    header = ["items", "n", "k", "hit@k", "95% interval", "recall@k", "MRR"]
    print_table(f"{title}: retrieval", header, rows)
    if lost := scores.retrieval["pooled"].failed:
        say(f"{lost} more item(s) have gold but no ranked list.\n")


def _print_groups(title: str, track: TrackScores) -> None:
    for kind, groups in (("stratum", track.by_stratum), ("person", track.by_person)):
        rows = {name: _group_cells(one) for name, one in groups.items()}
        columns = [
            name
            for name in _group_cells(track.pooled)
            if any(row[name] is not None for row in rows.values())
        ]
        if len(rows) > 1 and columns:
            print_table(
                f"{title} by {kind}",
                [kind, "items", *columns],
                [
                    [name, groups[name].items, *(cell(row[column]) for column in columns)]
                    for name, row in rows.items()
                ],
            )


def _group_cells(scores: Scores) -> dict[str, float | None]:
    return {
        "content": scores.content_match.mean,
        "accuracy": scores.accuracy.mean,
        "misfire": scores.misfire.mean,
        "abstention": scores.abstention.mean,
        "AUROC": scores.gate.auroc,
        **{
            heading: scores.retrieval[view].mrr.mean if scores.retrieval else None
            for view, heading in (("pooled", "MRR"), ("memory", "memory MRR"))
        },
    }


def _say_coverage(coverage: Coverage, items: int) -> None:
    failed = f", {coverage.system_failures} failed" if coverage.system_failures else ""
    say(
        f"Coverage: {coverage.submitted} of {items} item(s); {coverage.with_reply} with a reply, "
        f"{coverage.with_retrieved} with a ranked list{failed}."
    )
