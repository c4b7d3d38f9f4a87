"""The answer key of a life, as `truth.jsonl` holds it. Days count from 0, the first chat."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from personajudge.core.files import PathArg
from personajudge.core.readers.decoding import read_text
from personajudge.core.readers.published import validated
from personajudge.core.readers.strict_json import json_values
from personajudge.core.records import FORMAT_VERSION, Record

TRUTH_FILE = "truth.jsonl"


class Mention(Record):
    message: str
    session: str
    day: int


class WrongAnswer(Record):
    """What a listener with this fault would answer, once `from_day` has tempted it to."""

    fault: str
    value: str
    from_day: int


class TrueFact(Record):
    """`owner` is "self" or a look-alike's name. A missing bound lies beyond the chats."""

    id: str
    kind: str
    field: str
    value: str
    statement: str
    paraphrases: tuple[str, ...]
    owner: str
    layer: Literal["profile", "persona"]
    scope: str | None
    valid_from: datetime | None
    valid_to: datetime | None
    from_day: int | None
    to_day: int | None
    replaces: str | None
    said: tuple[Mention, ...]
    said_once: bool
    question: str
    wrong_answers: tuple[WrongAnswer, ...]

    def is_known_on(self, day: int) -> bool:
        """Whether, at the end of `day`, it has been said (a habit, twice) and still holds."""
        learnt = self.said[1 if self.kind == "habit" else 0]
        return learnt.day <= day and (self.to_day is None or day < self.to_day)


class TrueTrap(Record):
    """`value` is the false value on offer; a fact that is said once has none."""

    kind: str
    fact: str
    value: str | None
    said: tuple[Mention, ...]


class Truth(Record):
    format_version: Literal[1] = FORMAT_VERSION
    person: str
    name: str
    voice: str
    start: datetime
    days: int
    facts: tuple[TrueFact, ...]
    traps: tuple[TrueTrap, ...]


def read_truth(path: PathArg) -> list[Truth]:
    """The truth of each life, from a folder that `simulate` wrote or from its `truth.jsonl`."""
    file = str(Path(path) / TRUTH_FILE if Path(path).is_dir() else path)
    fix = "give a truth file as this version of `simulate` wrote it"
    rows = json_values(read_text(file), file)
    return [validated(Truth, value, file, row, fix) for row, value in rows]
