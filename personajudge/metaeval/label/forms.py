"""The two forms that raters fill in.

The page is one file, which can load nothing and send nothing. The sheet has a row for each item
and criterion, and once filled in is a label file.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.outputs import Kind
from personajudge.core.pages import page_environment
from personajudge.core.readers import read_labels
from personajudge.core.records import FORMAT_VERSION, Tags
from personajudge.core.spreadsheets import (
    Cell,
    Choice,
    Column,
    looks_like_a_formula,
    write_csv,
    write_xlsx,
)
from personajudge.metaeval.label.cards import Passage, Questionnaire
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


def render_page(sample: Questionnaire) -> str:
    criteria = [
        {
            "id": one.id,
            "question": one.question,
            "levels": [level.model_dump(include={"label", "description"}) for level in one.levels],
            "guidance": list(_guidance(one)),
            "otherwise": one.applies_when.otherwise,
        }
        for one in sample.rubric.criteria
    ]
    unseen = [{"id": entry.id, **sample.hidden_fields(entry)} for entry in sample.entries]
    environment = page_environment("personajudge.metaeval.label", ["page.css"], ["page.js"])
    return environment.get_template("page.html").render(
        format_version=FORMAT_VERSION,
        rubric=sample.rubric.name,
        data={
            "sample": sample.name,
            "ofClaims": sample.of_claims,
            "criteria": criteria,
            "cards": [entry.card.model_dump() for entry in sample.entries],
            # Encoded, so that a look at the source does not show the strata either.
            "unseen": b64encode(json.dumps(unseen).encode()).decode(),
        },
    )


def _guidance(criterion: Criterion) -> Iterator[str]:
    """What the rubric says besides the question and the levels."""
    when = criterion.applies_when
    if when.situation:
        yield f"Applies when: {when.situation} Otherwise: {when.otherwise or 'not applicable'}."
    for example in criterion.examples:
        parts = ("evidence", "prompt", "reference", "reply", "label", "reason")
        given = (f"{name}: {text}" for name in parts if (text := getattr(example, name)))
        yield f"Example. {' | '.join(given)}"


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


def write_sheet(sample: Questionnaire, path: PathArg, stream: TextIO) -> None:
    is_csv = sheet_format(path) == ".csv"
    if is_csv:
        _refuse_formula_ids(sample, path)
    rows = list(_rows(sample, _in_tags_cell if is_csv else _as_columns))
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


def _rows(sample: Questionnaire, hide: Callable[[Tags], _Row]) -> Iterator[_Row]:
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
                **hide({"scale": [*criteria[name].labels], **sample.hidden_fields(entry)}),
            }


def _as_columns(fields: Tags) -> _Row:
    return {name: _cell(value) for name, value in fields.items()}


def _in_tags_cell(fields: Tags) -> _Row:
    """CSV cannot hide a column, and one of bare probabilities would show the judge's labels.

    At the far end of a long cell they are out of sight, and the readers still find them.
    """
    rest = {name: value for name, value in fields.items() if value is not None}
    visible = {name: rest.pop(name) for name in ("format_version", "scale")}
    tags = rest.pop("tags")
    assert isinstance(tags, dict)
    return _as_columns({**visible, "tags": {"sample": tags["sample"], **tags, **rest}})


def _cell(value: object) -> Cell:
    if value is None or isinstance(value, str | int | float):
        return value
    return json.dumps(value, ensure_ascii=False)


def _joined(passages: Iterable[Passage]) -> str | None:
    texts = (f"[{one.heading}] {one.text}" if one.heading else one.text for one in passages)
    return "\n".join(texts) or None


def _described(criterion: Criterion) -> str:
    levels = (f"{level.label}: {level.description}" for level in criterion.levels)
    return "\n".join([criterion.question, *levels, *_guidance(criterion)])


def _refuse_formula_ids(sample: Questionnaire, path: PathArg) -> None:
    for entry in sample.entries:
        if looks_like_a_formula(entry.id):
            raise InputError(
                f"the id '{entry.id}' would be run as a formula, and CSV cannot guard it unchanged",
                file=path,
                fix="name an .xlsx sheet, or change the id",
            )
