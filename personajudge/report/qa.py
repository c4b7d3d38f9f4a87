"""LoCoMo and LongMemEval in the terminal."""

from collections.abc import Mapping

from personajudge.report.failures import print_failures
from personajudge.report.footer import print_footer
from personajudge.report.systems import print_rankings, print_system_run
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.suites.qa import QAResult, Scores

_MOST_PEOPLE = 20


def print_qa(result: QAResult) -> None:
    total = result.questions + sum(result.exclusions.values())
    say(f"{result.suite}: {result.questions:,} of {total:,} questions", "bold")
    for reason, count in result.exclusions.items():
        say(f"Excluded: {count:,} {reason}.", "yellow")
    say()
    if result.overall:
        _print_answers(result, result.overall)
    for level, found in result.retrieval.items():
        groups = {**found.by_category, "all": found.overall}
        if ranked := {name: one for name, one in groups.items() if one.n}:
            print_rankings(f"Retrieval of {level}", ranked)
        if found.overall.no_gold:
            say(f"{found.overall.no_gold:,} question(s) have no {level} to find.\n", "dim")
    if result.run:
        if not result.retrieval:
            say("Retrieval is not scored: nothing was ranked, or no memory cites a known source.\n")
        print_system_run(result.run)
    print_footer(result.usage, result.signature)


def _print_answers(result: QAResult, overall: Scores) -> None:
    kinds = {}
    if result.answerable and result.abstention:
        kinds = {"answerable": result.answerable, "abstention": result.abstention}
    _print_scores("By category", {**result.by_category, **kinds, "all": overall})
    if 1 < len(result.by_person) <= _MOST_PEOPLE:
        _print_scores("By conversation", result.by_person)
    accuracy = overall.accuracy
    say("Verdicts: " + ", ".join(f"{count:,} {name}" for name, count in accuracy.labels.items()))
    say(f"Mean of the categories: {figure(result.category_mean)}")
    if overall.recorded.n:
        say("'recorded' is the share that the file's own judge passed.", "dim")
    if accuracy.n and accuracy.interval_note:
        say(f"Intervals: {accuracy.interval_note}.", "dim")
    print_failures(result.failures, result.verdicts)
    if result.failed:
        say(f"With its failed rows, accuracy could be {span(accuracy.bounds)}.", "yellow")
    say()


def _print_scores(title: str, groups: Mapping[str, Scores]) -> None:
    columns: dict[str, list[object]] = {
        "n": [one.accuracy.n for one in groups.values()],
        "failed": [one.accuracy.failed or "" for one in groups.values()],
        "accuracy": [figure(one.accuracy.mean) for one in groups.values()],
        "95% interval": [span(one.accuracy.interval) for one in groups.values()],
        "token F1": [
            figure(one.token_f1.mean) if one.token_f1.n else "" for one in groups.values()
        ],
        "recorded": [
            figure(one.recorded.mean) if one.recorded.n else "" for one in groups.values()
        ],
    }
    filled = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    print_table(title, ["", *filled], zip(groups, *filled.values(), strict=True))
