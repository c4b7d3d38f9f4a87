"""`inspect` in the terminal."""

from collections.abc import Sequence
from datetime import datetime

from personajudge.inspection import InspectResult
from personajudge.report.terminal import clipped, print_table, say

_MOST_ROWS = 15
_LONGEST_NAME = 24
_LONGEST_SAMPLE = 140
_UNITS = {"history": "messages", "personas": "claims"}


def print_inspection(result: InspectResult) -> None:
    unit = _UNITS.get(result.kind, result.kind)
    say(f"Read as {result.kind}, in the format {result.format}.", "bold")
    sizes = {unit: result.records, "people": len(result.people), "sessions": result.sessions}
    say(", ".join(f"{name}: {n:,}" for name, n in sizes.items() if n or name == unit).capitalize())
    if result.first and result.last:
        say(f"From {_minute(result.first)} to {_minute(result.last)}")
    say()
    _print_people(result, unit)
    for of, tally in result.counts.items():
        rows = [(clipped(value, 2 * _LONGEST_NAME), f"{n:,}") for value, n in tally.items()]
        _print_some(f"By {of}" if of != "having" else "Having", [of, unit], rows)
    _print_columns(result)
    _print_some("Skipped", ["what", "n"], [(why, f"{n:,}") for why, n in result.skipped.items()])
    if result.samples:
        say("Samples", "bold")
    for one in result.samples:
        lead = " ".join(clipped(part, 40) for part in (one.id, one.about) if part)
        say(f"  {lead}{': ' * bool(lead)}{clipped(one.text, _LONGEST_SAMPLE)}")
    say()
    for warning in result.warnings:
        say(f"Note: {warning}")
    if result.between_people and len(result.people) > 1:
        say("Each of these people has a history of their own. --subject NAME chooses one.")
    elif result.kind != "history":
        say("If this is another kind of file, name the kind with --as.")


def _print_people(result: InspectResult, unit: str) -> None:
    is_history = result.kind == "history"
    header = ["person", unit, *["own", "sessions", "from", "to"] * is_history]
    rows = [
        [
            one.person,
            *(f"{n or 0:,}" for n in (one.records, one.own, one.sessions)),
            *(time.date() if time else "-" for time in (one.first, one.last)),
        ][: len(header)]
        for one in result.by_person
    ]
    _print_some("People", header, rows)


def _print_columns(result: InspectResult) -> None:
    read = [
        name if name == field else f"{name} as {field}" for field, name in result.columns.items()
    ]
    if read:
        say("Columns", "bold")
        say(f"  Read: {', '.join(read)}")
        if result.tags:
            say(f"  Kept as tags: {clipped(', '.join(result.tags), 400)}")
        say()


def _print_some(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if len(rows) > _MOST_ROWS:
        title = f"{title} ({_MOST_ROWS} of {len(rows):,}; --json has all)"
    if rows:
        print_table(title, header, rows[:_MOST_ROWS])


def _minute(time: datetime) -> str:
    return time.isoformat(" ", "minutes")
