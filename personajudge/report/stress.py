"""A stress test in the terminal."""

from collections import defaultdict

from personajudge.metaeval.stress.results import Rate, StressResult
from personajudge.report.footer import print_footer
from personajudge.report.grade import print_forecast
from personajudge.report.terminal import clipped, figure, print_table, say, span

_MOST_FAILURES = 3
_WIDEST_REPLY = 700


def print_stress(result: StressResult) -> None:
    _print_kinds(result)
    if result.leniency and result.harshness:
        _print_pooled("Leniency", "wrong replies accepted", result.leniency)
        _print_pooled("Harshness", "right replies rejected", result.harshness)
        for reason, count in list(result.failures.items())[:_MOST_FAILURES]:
            say(f"{count} failed: {reason}", "yellow")
        say()
    _print_misses(result)
    _print_skipped(result)
    if result.forecast:
        print_forecast(result.forecast)
    if result.escalation:
        escalated, saved = result.escalation.escalated, result.escalation.calls_saved
        say(f"{escalated} of {result.probes} probes go to the LLM; {saved} call(s) saved.")
    print_footer(result.usage, result.signature)


def _print_kinds(result: StressResult) -> None:
    columns = ["accepted", "95% interval", "n", "failed"] if result.leniency else ["probes"]
    rows = []
    for kind, one in result.kinds.items():
        cells: list[object] = [one.probes]
        if rate := one.acceptance:
            shown = [figure(rate.rate), span(rate.interval)] if rate.n else ["-", "-"]
            cells = [*shown, rate.n, rate.failed]
        rows.append([kind, one.expected, *cells, sum(one.skipped.values())])
    print_table(
        f"{result.probes} probes from {result.items} items, on '{result.criterion}'",
        ["kind", "should", *columns, "skipped"],
        rows,
        text_columns=2,
    )


def _print_pooled(name: str, meaning: str, rate: Rate) -> None:
    if rate.rate is None:
        say(f"{name} is {rate.reason}.", "yellow")
        return
    counts = f"{rate.count} of {rate.n} {meaning}"
    say(f"{name} {figure(rate.rate)} ({span(rate.interval)}): {counts}.", "bold")
    if rate.failed:
        say(f"  With its {rate.failed} failed probe(s), it could be {span(rate.bounds)}.", "yellow")
    if rate.not_applicable:
        say(f"  The criterion did not apply to {rate.not_applicable} more.")
    if rate.interval_note:
        say(f"  Interval: {rate.interval_note}.", "dim")


def _print_misses(result: StressResult) -> None:
    if not result.misses:
        return
    say("Worst misses", "bold")
    for miss in result.misses:
        say(f"{'Rejected' if miss.expected == 'accept' else 'Accepted'} {miss.id}")
        lines = {"prompt": miss.prompt, "reference": " | ".join(miss.reference)}
        for name, text in {**lines, "reply": miss.reply or "(empty)", "judge": miss.reason}.items():
            if text:
                say(f"  {name}: {clipped(text, _WIDEST_REPLY)}")
    say()


def _print_skipped(result: StressResult) -> None:
    kinds = defaultdict(list)
    for kind, one in result.kinds.items():
        for reason, count in one.skipped.items():
            kinds[reason].append(f"{kind} {count}")
    if kinds:
        rows = [[reason, ", ".join(counts)] for reason, counts in kinds.items()]
        print_table("Items skipped", ["because", "kind and count"], rows, text_columns=2)
    if result.left_out:
        print_table(
            f"Kinds with no known verdict on '{result.criterion}'",
            ["kind", "because"],
            result.left_out.items(),
            text_columns=2,
        )
