"""The sample as a spreadsheet, a row for each item and criterion. Filled in, it is a label file."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.outputs import Kind
from personajudge.core.readers import read_labels
from personajudge.core.records import Tags
from personajudge.core.spreadsheets import (
    Cell,
    Choice,
    Column,
    looks_like_a_formula,
    write_csv,
    write_xlsx,
)
from personajudge.metaeval.label.cards import Passage, Sample, guidance
from personajudge.rubrics import Criterion
from personajudge.rubrics.schema import NOT_APPLICABLE

_COLUMNS = (
    Column("id", 12),
    Column("criterion"),
    Column("persona", 40),
    Column("evidence", 56),
    Column("context", 36),
    Column("prompt", 26),
    Column("reference", 24),
    Column("reply", 36),
    Column("claim", 36),
    Column("rubric", 56),
    Column("label"),
    Column("status"),
    Column("rater"),
)
_Row = dict[str, Cell]


def _is_unfilled(sheet: Path) -> bool:
    return all(
        "sample" in row.tags and (row.label, row.rater, row.status) == (None, None, "scored")
        for row in read_labels(sheet)
    )


UNFILLED_SHEET = Kind("an unfilled labelling sheet", _is_unfilled)


def sheet_format(path: PathArg) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".xlsx", ".csv"):
        raise InputError("a sheet is xlsx or CSV", file=path, fix="end its name in .xlsx or .csv")
    return suffix


def write_sheet(sample: Sample, path: PathArg, stream: TextIO) -> None:
    is_csv = sheet_format(path) == ".csv"
    if is_csv:
        _refuse_what_csv_would_alter(sample, path)
    rows = list(_rows(sample, _packed if is_csv else _spread))
    known = {one.name: one for one in _COLUMNS}
    columns = [
        known.get(name) or Column(name, hidden=True)
        for name in rows[0]
        if any(row[name] is not None for row in rows)
    ]
    cells = [[row[one.name] for one in columns] for row in rows]
    if is_csv:
        write_csv(stream, columns, cells)
    else:
        write_xlsx(stream.buffer, "labels", columns, cells)


def _rows(sample: Sample, out_of_sight: Callable[[Tags], _Row]) -> Iterator[_Row]:
    criteria = {one.id: one for one in sample.rubric.criteria}
    for entry in sample.entries:
        card = entry.card
        for name in card.criteria:
            yield {
                "id": entry.id,
                "criterion": name,
                "persona": _joined(card.persona),
                "evidence": _joined(card.evidence),
                "context": _joined(card.context),
                "prompt": card.prompt,
                "reference": "\nOR\n".join(card.reference) or None,
                "claim" if sample.of_claims else "reply": card.reply,
                "rubric": _described(criteria[name]),
                "label": Choice(criteria[name].labels),
                "status": Choice((NOT_APPLICABLE,)),
                "rater": "",
                **out_of_sight({"scale": [*criteria[name].labels], **sample.unseen(entry)}),
            }


def _spread(fields: Tags) -> _Row:
    return {name: _cell(value) for name, value in fields.items()}


def _packed(fields: Tags) -> _Row:
    """CSV cannot hide a column, and one of bare probabilities would show the judge's labels.

    At the far end of a long cell they are out of sight, and the readers still find them.
    """
    rest = {name: value for name, value in fields.items() if value is not None}
    in_view = {name: rest.pop(name) for name in ("format_version", "scale")}
    tags = rest.pop("tags")
    assert isinstance(tags, dict)
    return _spread({**in_view, "tags": {"sample": tags["sample"], **tags, **rest}})


def _cell(value: object) -> Cell:
    if value is None or isinstance(value, str | int | float):
        return value
    return json.dumps(value, ensure_ascii=False)


def _joined(passages: Iterable[Passage]) -> str | None:
    texts = (f"[{one.heading}] {one.text}" if one.heading else one.text for one in passages)
    return "\n".join(texts) or None


def _described(criterion: Criterion) -> str:
    levels = (f"{level.label}: {level.description}" for level in criterion.levels)
    return "\n".join([criterion.question, *levels, *guidance(criterion)])


def _refuse_what_csv_would_alter(sample: Sample, path: PathArg) -> None:
    for entry in sample.entries:
        if looks_like_a_formula(entry.id):
            raise InputError(
                f"the id '{entry.id}' would be run as a formula, and CSV cannot guard it unchanged",
                file=path,
                fix="name an .xlsx sheet, or change the id",
            )
