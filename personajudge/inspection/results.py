"""What `inspect` understood of a file."""

from datetime import datetime
from typing import Literal

from personajudge.core.flat_tables import Table
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result

FileKind = Literal["history", "personas", "items", "labels", "verdicts"]


class PersonSummary(Record):
    """`records` counts the messages in their history, or their claims or rows.

    `own` counts the messages that they wrote.
    """

    person: str
    records: int
    own: int | None = None
    sessions: int | None = None
    first: datetime | None = None
    last: datetime | None = None


class Sample(Record):
    """`about` is a message's speaker, a claim's field, an item's person or a label's criterion."""

    id: str | None
    about: str | None
    text: str


class InspectResult(Result):
    """`records` counts messages, claims, items, labels or verdicts, each once.

    `messages` is the same for a history, and 0 for the other kinds. `columns` has the column that
    was read as each field, and `tags` the other columns. `counts` has tallies such as `speaker`.
    """

    format_version: int = FORMAT_VERSION
    file: str | None = None
    kind: FileKind
    format: str
    records: int
    messages: int = 0
    people: list[str]
    between_people: bool = False
    sessions: int = 0
    first: datetime | None = None
    last: datetime | None = None
    by_person: tuple[PersonSummary, ...]
    counts: dict[str, dict[str, int]]
    columns: dict[str, str] = {}
    tags: tuple[str, ...] = ()
    skipped: dict[str, int] = {}
    warnings: tuple[str, ...] = ()
    samples: tuple[Sample, ...]

    _HEADLINES = {"people": "person records own sessions first last", "counts": "of value n"}

    def _tables(self) -> dict[str, Table]:
        counts = [
            {"of": of, "value": value, "n": n}
            for of, tally in self.counts.items()
            for value, n in tally.items()
        ]
        return {
            "people": Table(PersonSummary, self.by_person),
            "counts": Table(None, counts),
            "skipped": Table(None, [{"reason": why, "n": n} for why, n in self.skipped.items()]),
            "samples": Table(Sample, self.samples),
        }
