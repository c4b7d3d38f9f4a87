"""What a rater sees of an item: all that a judge is shown, and nothing that it said.

It comes in two forms. The page is one file, which can load nothing and send nothing. The sheet has
a row for each item and criterion, and once filled in is a label file.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.outputs import Kind
from personajudge.core.pages import page_environment
from personajudge.core.readers import read_labels
from personajudge.core.records import FORMAT_VERSION, Message, Record
from personajudge.core.spreadsheets import (
    Cell,
    Choice,
    Column,
    looks_like_a_formula,
    write_csv,
    write_xlsx,
)
from personajudge.judge.cases import Case, why_not_applicable
from personajudge.judge.pairwise.pairs import B
from personajudge.judge.pairwise.questions import FIRST, SECOND, PairCase
from personajudge.metaeval.labels import SHOWN_FIRST
from personajudge.rubrics import Criterion, Rubric
from personajudge.rubrics.schema import NOT_APPLICABLE, filled

_FEW_PASSAGES = 20
_COLUMNS = (
    Column("id", 12),
    Column("criterion"),
    Column("character", 40),
    Column("persona", 40),
    Column("nearest", 56),
    Column("evidence", 56),
    Column("context", 36),
    Column("prompt", 26),
    Column("columns", 26),
    Column("reference", 24),
    Column("reply", 36),
    Column("first", 36),
    Column("second", 36),
    Column("claim", 36),
    Column("rubric", 56),
    Column("label"),
    Column("status"),
    Column("rater"),
)


class Passage(Record):
    heading: str = ""
    text: str
    cited: bool = False


class Card(Record):
    """`criteria` are those that the rubric's own rules do not exclude.

    `replies` has one, or the two of a pair. Each is one passage, or a conversation's turns.
    `nearest` repeats what was cited, or what the search ranks best, if the evidence is long.
    """

    prompt: str | None
    replies: tuple[tuple[Passage, ...], ...]
    reference: tuple[str, ...]
    context: tuple[Passage, ...]
    evidence: tuple[Passage, ...]
    is_excerpt: bool
    nearest: tuple[Passage, ...]
    persona: tuple[Passage, ...]
    character: tuple[Passage, ...]
    columns: tuple[Passage, ...]
    criteria: tuple[str, ...]


class Entry(NamedTuple):
    """The probability and the tags are for the label file alone: they can betray a verdict."""

    id: str
    card: Card
    person: str | None
    inclusion_probability: float
    tags: dict[str, str]
    first: str | None = None


class Questionnaire(NamedTuple):
    """The drawn items as they go to raters."""

    name: str
    rubric: Rubric
    entries: Sequence[Entry]
    of_claims: bool

    def hidden_fields(self, entry: Entry) -> dict[str, Any]:
        """The fields of an entry's rows that raters neither fill in nor see."""
        return {
            "format_version": FORMAT_VERSION,
            "person": entry.person,
            "tags": {**entry.tags, "sample": self.name},
            "inclusion_probability": entry.inclusion_probability,
        }


def card_of(case: Case, rubric: Rubric, first: str | None = None) -> Card:
    """Of a pair, `first` is the side to show first."""
    criteria = [one for one in rubric.criteria if not why_not_applicable(one, case)]
    inputs = {name for one in criteria for name in one.inputs}
    past = {
        message.id for name in inputs & {"evidence", "history"} for message in case.quotable(name)
    }
    if case.is_searched and "evidence" in inputs:
        past |= {one.id for one in case.history}
    recent = () if case.item.context else case.recent
    past -= {one.id for one in recent}
    columns = dict.fromkeys(name for one in criteria for name in one.columns)
    replies = [case.reply]
    if isinstance(case, PairCase):
        replies = [case.second, case.first] if first == B else [case.first, case.second]
    return Card(
        prompt=case.prompt,
        replies=tuple(_turns(case, text) for text in replies),
        reference=case.item.reference if "reference" in inputs else (),
        context=(
            *(Passage(text=text) for text in case.item.context),
            *(_passage(one, case) for one in recent),
        ),
        evidence=tuple(
            _passage(one, case) if case.order else Passage(text=one.text)
            for one in case.past()
            if one.id in past
        ),
        is_excerpt=bool(past)
        and case.is_searched
        and len(past) + len(recent) < (case.earlier or 0),
        nearest=tuple(_passage(one, case) for one in case.evidence if len(past) > _FEW_PASSAGES),
        persona=tuple(Passage(text=one.source.text) for one in case.facts if "persona" in inputs),
        character=tuple(
            Passage(text=one.text) for one in case.quotable("character") if "character" in inputs
        ),
        columns=tuple(
            Passage(heading=name, text=one.text) for name in columns for one in case.quotable(name)
        ),
        criteria=tuple(one.id for one in criteria),
    )


def _turns(case: Case, reply: str) -> tuple[Passage, ...]:
    turns = replace(case, reply=reply).turns()
    return tuple(Passage(heading=one.role, text=one.text) for one in turns) or (
        Passage(text=reply),
    )


def _passage(message: Message, case: Case) -> Passage:
    cited = message.id in case.item.evidence
    notes = (
        f"{message.speaker} ({message.role})" if message.speaker else message.role,
        f"{message.time:%Y-%m-%d}" if message.time else "",
        "cited" if cited else "",
    )
    return Passage(heading=" · ".join(filter(None, notes)), text=message.text, cited=cited)


def render_page(sample: Questionnaire) -> str:
    criteria = [
        {
            "id": one.id,
            "question": _worded(one.question),
            "levels": [
                {"label": level.label, "description": _worded(level.description)}
                for level in one.levels
            ],
            "guidance": [*map(_worded, _guidance(one))],
            "otherwise": one.applies_when.otherwise,
        }
        for one in sample.rubric.criteria
    ]
    unseen = [
        {"id": entry.id, **sample.hidden_fields(entry), "first": entry.first}
        for entry in sample.entries
    ]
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


def _worded(text: str) -> str:
    """A placeholder points at the passage of that name."""
    return filled(text, lambda name: f"[{name}]")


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


def write_sheet(sample: Questionnaire, path: PathArg, stream: TextIO) -> None:
    is_csv = Path(path).suffix.lower() == ".csv"
    if is_csv and (ids := [one.id for one in sample.entries if looks_like_a_formula(one.id)]):
        problem = f"the id '{ids[0]}' would be run as a formula, and CSV cannot guard it unchanged"
        raise InputError(problem, file=path, fix="name an .xlsx sheet, or change the id")
    rows = list(_rows(sample, is_csv))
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


def _rows(sample: Questionnaire, is_csv: bool) -> Iterator[dict[str, Cell]]:
    criteria = {one.id: one for one in sample.rubric.criteria}
    for entry in sample.entries:
        card, hidden = entry.card, sample.hidden_fields(entry)
        titles = (FIRST, SECOND) if entry.first else ("claim" if sample.of_claims else "reply",)
        replies = {
            title: _joined(one) or "" for title, one in zip(titles, card.replies, strict=True)
        }
        if entry.first:
            hidden["tags"] |= {SHOWN_FIRST: entry.first}
        for name in card.criteria:
            yield {
                "id": entry.id,
                "criterion": name,
                "character": _joined(card.character),
                "persona": _joined(card.persona),
                "nearest": _joined(card.nearest),
                "evidence": _joined(card.evidence),
                "context": _joined(card.context),
                "prompt": card.prompt,
                "columns": _joined(card.columns),
                "reference": "\nOR\n".join(card.reference) or None,
                **replies,
                "rubric": _described(criteria[name]),
                "label": Choice(criteria[name].labels),
                "status": Choice((NOT_APPLICABLE,)),
                "rater": "",
                **_hidden({"scale": [*criteria[name].labels], **hidden}, is_csv),
            }


def _hidden(fields: dict[str, Any], is_csv: bool) -> dict[str, Cell]:
    if is_csv:
        # CSV cannot hide a column, and one of bare probabilities would show the judge's labels.
        # At the far end of a long cell they are out of sight, and the readers still find them.
        rest = {name: value for name, value in fields.items() if value is not None}
        visible, tags = {n: rest.pop(n) for n in ("format_version", "scale")}, rest.pop("tags")
        fields = {**visible, "tags": {"sample": tags["sample"], **tags, **rest}}
    return {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
        for name, value in fields.items()
    }


def _joined(passages: Iterable[Passage]) -> str | None:
    texts = (f"[{one.heading}] {one.text}" if one.heading else one.text for one in passages)
    return "\n".join(texts) or None


def _described(criterion: Criterion) -> str:
    levels = (f"{level.label}: {level.description}" for level in criterion.levels)
    return _worded("\n".join([criterion.question, *levels, *_guidance(criterion)]))
