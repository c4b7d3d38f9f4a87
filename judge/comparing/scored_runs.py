"""What a comparison needs of a scored reconstruction, from either of the files of `score`."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.decoding import decode, read_bytes
from personajudge.core.readers.published import validated
from personajudge.core.readers.strict_json import json_values
from personajudge.core.records import FORMAT_VERSION, Label
from personajudge.judge.audit.sides import Side
from personajudge.reconstruction.results import ScoreResult


class Prediction(NamedTuple):
    person: str | None
    group: str | None
    outcome: str


class Gold(NamedTuple):
    id: str
    person: str | None
    group: str | None
    text: str
    outcome: str


@dataclass(frozen=True)
class ScoredRun:
    """Predictions that were rightly marked as past are in no figure, and so not here."""

    name: str
    system: str | None
    predictions: list[Prediction]
    gold: list[Gold]


def saved_result(path: PathArg) -> ScoreResult | None:
    """The output of `score --json`, or None if the file is a table."""
    file, data = os.fspath(path), read_bytes(path)
    if b"{" not in data[:8]:
        return None
    document = next(json_values(decode(data, path), file), (0, None))[1]
    if not isinstance(document, dict) or "id" in document or "format_version" not in document:
        return None
    if "criteria" in document:
        raise InputError(
            "this is a summary, which has no items to pair",
            file=file,
            fix="give the verdict file that `grade --out` writes",
        )
    if "runs" not in document:
        return None
    again = "write it again with `score --gold GOLD RUN --json`"
    if document["format_version"] != FORMAT_VERSION:
        problem = f"this version reads format {FORMAT_VERSION} only"
        raise InputError(problem, file=file, field="format_version", fix=again)
    return validated(ScoreResult, document, file, None, again)


def runs_of_result(result: ScoreResult, file: str | None) -> list[ScoredRun]:
    if not result.runs:
        raise InputError(
            "this was scored without gold, so it has no precision or recall",
            file=file,
            fix="score it again with --gold",
        )
    return [
        ScoredRun(
            run.name,
            run.system,
            [Prediction(one.person, one.group, one.outcome) for one in run.claims],
            [
                Gold(one.id, one.person, one.group, _text(one.field, one.value), one.outcome)
                for one in run.gold
            ],
        )
        for run in result.runs
    ]


def runs_of_rows(side: Side) -> list[ScoredRun]:
    by_run = defaultdict(list)
    for row in side.rows:
        if not (run := _tag(row, "run")) or row.criterion not in ("outcome", "coverage"):
            problem = "this row is not as `score --out` wrote it"
            raise side.error(row, "criterion" if run else "tags", problem, "write the file again")
        by_run[run].append(row)
    return [_run_of_rows(name, rows) for name, rows in by_run.items()]


def _run_of_rows(name: str, rows: Sequence[Label]) -> ScoredRun:
    """A gold row holds only its coverage; it was recovered if a correct claim points back at it."""
    claims = [row for row in rows if row.criterion == "outcome" and row.label != "past"]
    unclaimed = Counter(
        (row.person, _tag(row, "value"), _tag(row, "gold_value"))
        for row in claims
        if row.label == "correct"
    )
    undecided = {row.person for row in claims if row.label is None}
    gold = []
    for row in (row for row in rows if row.criterion == "coverage"):
        pair = (row.person, _tag(row, "claim_value"), _tag(row, "value"))
        outcome = "failed" if row.person in undecided else "not recovered"
        if unclaimed[pair] > 0:
            unclaimed[pair] -= 1
            outcome = "recovered"
        text = _text(_tag(row, "field"), row.tags.get("value"))
        gold.append(Gold(row.id.rpartition(":")[2], row.person, _tag(row, "group"), text, outcome))
    predictions = [
        Prediction(one.person, _tag(one, "group"), one.label or "failed") for one in claims
    ]
    return ScoredRun(name, _tag(rows[0], "system"), predictions, gold)


def _tag(row: Label, name: str) -> str | None:
    return None if row.tags.get(name) is None else str(row.tags[name])


def _text(field: str | None, value: object) -> str:
    return f"{field}: {value}" if field else str(value)
