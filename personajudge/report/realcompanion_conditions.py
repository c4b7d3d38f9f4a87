"""The RealCompanion suite's context conditions in the terminal."""

from collections.abc import Mapping

from personajudge.report.footer import print_footer
from personajudge.report.realcompanion import cell, say_failures, say_memory_need, say_provenance
from personajudge.report.terminal import print_table, say
from personajudge.report.wording import signed
from personajudge.suites.realcompanion.results import Change, ConditionsResult, Gain


def print_conditions(result: ConditionsResult) -> None:
    groups = list(result.conditions[result.against].content_match)
    print_table(
        f"Content match (0-1) and misfire of {result.answerer} on {result.items} item(s)",
        ["", "context", *groups, "misfire"],
        [
            [
                *(name, one.context),
                *(cell(one.content_match[group].mean) for group in groups),
                cell(one.misfire.mean),
            ]
            for name, one in result.conditions.items()
        ],
        text_columns=2,
    )
    say_memory_need(result.memory_need)
    say()
    _print_gains(f"Gain over {result.against}, with paired 95% intervals", result.gains)
    if len(result.gains_by_person) > 1:
        print_table(
            "Pooled gain by person",
            ["person", *result.gains],
            [
                [person, *(_change_cell(one.pooled.value) for one in gains.values())]
                for person, gains in result.gains_by_person.items()
            ],
        )
    if result.heading_effect:
        _print_gains('Heading: "Retrieved memories" less "Earlier turns"', result.heading_effect)
    if cut := sum(one.truncated for one in result.conditions.values()):
        say(f"{cut} context(s) were cut to fit the answerer's window.")
    say_failures(result.failures)
    spent = result.answerer_usage
    if spent.requests or spent.cached:
        cost = "unknown" if spent.cost is None else f"${spent.cost:.4f}"
        say(f"The answerer: {spent.requests} request(s), {spent.cached} cached, cost {cost}.")
    say_provenance(result)
    print_footer(result.usage, result.signature)


def _print_gains(title: str, gains: Mapping[str, Gain]) -> None:
    parts = {name: _parts(one) for name, one in gains.items()}
    rows = [
        [name if at == 0 else "", part, one.n, _change_cell(one.value), _interval(one)]
        for name, changes in parts.items()
        for at, (part, one) in enumerate(changes.items())
    ]
    print_table(title, ["", "", "n", "change", "interval"], rows, text_columns=2)
    notes = dict.fromkeys(one.note for changes in parts.values() for one in changes.values())
    if noted := list(filter(None, notes)):
        say(f"Note: {'; '.join(noted)}.\n", "dim")


def _parts(gain: Gain) -> dict[str, Change]:
    return {
        "pooled": gain.pooled,
        "  = from memory items": gain.memory_part,
        "  + from the rest": gain.other_part,
        "on a memory item": gain.on_memory,
        **({"misfire": gain.misfire} if gain.misfire.n else {}),
    }


def _change_cell(value: float | None) -> str:
    return "-" if value is None else signed(value)


def _interval(change: Change) -> str:
    return " to ".join(map(_change_cell, change.interval)) if change.interval else "none"
