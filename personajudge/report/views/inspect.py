"""The view of `inspect`."""

from personajudge.inspection import InspectResult
from personajudge.report.blocks import GAP, Blocks, Table, Text
from personajudge.report.formatting import clipped
from personajudge.report.views.common import named_texts

_MOST_ROWS = 15
_LONGEST_NAME = 40
_LONGEST_VALUE = 48
_LONGEST_SAMPLE = 140
_LONGEST_TAG_LIST = 400
_UNITS = {"history": "messages", "personas": "claims"}


def inspect(result: InspectResult) -> Blocks:
    unit = _UNITS.get(result.kind, result.kind)
    yield Text(f"Read as {result.kind}, in the format {result.format}.", "heading")
    sizes = {unit: result.records, "people": len(result.people), "sessions": result.sessions}
    counts = (f"{name}: {n:,}" for name, n in sizes.items() if n or name == unit)
    yield Text(", ".join(counts).capitalize())
    if result.first and result.last:
        first, last = (time.isoformat(" ", "minutes") for time in (result.first, result.last))
        yield Text(f"From {first} to {last}")
    yield _people(result, unit)
    for of, tally in result.counts.items():
        rows = [(clipped(value, _LONGEST_VALUE), f"{n:,}") for value, n in tally.items()]
        yield Table("Having" if of == "having" else f"By {of}", [of, unit], rows, most=_MOST_ROWS)
    if result.columns:
        read = (name if name == key else f"{name} as {key}" for key, name in result.columns.items())
        yield Text("Columns", "heading")
        yield Text(f"  Read: {', '.join(read)}")
        yield from named_texts(_LONGEST_TAG_LIST, ("Kept as tags", ", ".join(result.tags)))
    skipped = [(why, f"{n:,}") for why, n in result.skipped.items()]
    yield Table("Skipped", ["what", "n"], skipped, most=_MOST_ROWS)
    if result.samples:
        yield Text("Samples", "heading")
    for one in result.samples:
        lead = " ".join(clipped(part, _LONGEST_NAME) for part in (one.id, one.about) if part)
        yield Text(f"  {lead}{': ' if lead else ''}{clipped(one.text, _LONGEST_SAMPLE)}")
    yield GAP
    for warning in result.warnings:
        yield Text(f"Note: {warning}")
    if result.between_people and len(result.people) > 1:
        yield Text("Each of these people has a history of their own. --subject NAME chooses one.")
    elif result.kind != "history":
        yield Text("If this is another kind of file, name the kind with --as.")


def _people(result: InspectResult, unit: str) -> Table:
    header = ["person", unit]
    if result.kind == "history":
        header += ["own", "sessions", "from", "to"]
    rows = [
        [
            one.person,
            *(f"{n or 0:,}" for n in (one.records, one.own, one.sessions)),
            *(time.date() if time else "-" for time in (one.first, one.last)),
        ][: len(header)]
        for one in result.by_person
    ]
    return Table("People", header, rows, most=_MOST_ROWS)
