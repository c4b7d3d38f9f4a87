"""The check-up in the terminal."""

from collections.abc import Mapping

from personajudge.report.failures import print_failures
from personajudge.report.footer import print_footer
from personajudge.report.systems import print_system_run
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.suites.simlife import Measure, SimLifeResult


def print_simlife(result: SimLifeResult) -> None:
    say(
        f"simlife: {result.system} on {result.people:,} person(s), "
        f"{result.checks:,} checks, {result.repeats} time(s) over\n",
        "bold",
    )
    delays = {
        f"after {delay} days" if delay.isdigit() else delay: one
        for delay, one in result.recall_by_delay.items()
    }
    faults = {
        "staleness": result.staleness,
        "over-generalisation": result.over_generalisation,
        "identity confusion": result.identity_confusion,
        "said-once loss": result.said_once_loss,
        "false memories": result.false_memories,
    }
    _print_measures("Recall", {**delays, "all": result.recall})
    _print_measures("Faults (lower is better)", faults)
    _print_measures("Right answers", {**result.right, "health": result.health})
    say(f"health = {result.health_formula}", "dim")
    say("Guessing gives 0.25 on habit, and on over-generalisation.", "dim")
    if result.health.interval_note:
        say(f"Intervals: {result.health.interval_note}.", "dim")
    say()
    if result.naturalness.bounds:
        _print_measures("Chat replies", {"naturalness": result.naturalness})
    else:
        say(f"Naturalness is {result.naturalness.reason}.\n")
    print_failures(result.failures, result.outcomes)
    if result.health.failed:
        say(f"With its failed answers, health could be {span(result.health.bounds)}.\n", "yellow")
    if result.repeats > 1:
        say("The first repeat's work follows; the JSON has each one's.", "dim")
    print_system_run(result.runs[0])
    print_footer(sum((one.answerer_usage for one in result.runs), result.usage), result.signature)


def _print_measures(title: str, measures: Mapping[str, Measure]) -> None:
    rows = [
        [name, one.n, one.failed, figure(one.mean), span(one.interval), _spread(one)]
        for name, one in measures.items()
    ]
    print_table(title, ["", "n", "failed", "mean", "95% interval", "repeat spread"], rows)


def _spread(measure: Measure) -> str:
    return "" if measure.spread is None else figure(measure.spread)
