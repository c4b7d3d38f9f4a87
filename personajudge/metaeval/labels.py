"""One source's labels, people's or a judge's: reading them, and bringing them to one spelling."""

import json
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Self

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import LabelSource, read_json_values, read_labels
from personajudge.core.readers.columns import PERSON_NAMES, folded
from personajudge.core.readers.files import read_bytes
from personajudge.core.readers.labels import LABEL_COLUMN, Scales
from personajudge.core.readers.notices import listed
from personajudge.core.readers.rows import scalar_text
from personajudge.core.readers.validation import validated
from personajudge.core.records import FORMAT_VERSION, Item, Label, Verdict
from personajudge.core.results import Result
from personajudge.core.signature import Signature, not_the_judged, other_replies
from personajudge.core.spreadsheets import unguarded
from personajudge.judge.pairwise.pairs import A, B
from personajudge.judge.pairwise.questions import TIE
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.results import ScoreResult
from personajudge.rubrics import Criterion, Rubric

# What a criterion is called if the rows name none.
UNNAMED = "label"

JudgeSource = LabelSource | Result
"""Labels, or a result that holds verdicts."""

_NUMBER = re.compile(r"[+-]?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)")
_SIDE = re.compile(
    r"(?:prefers?)?(?:the)?(?:model|reply|response|answer|output|option|system|assistant)?"
    r"(?:(?P<a>a|1|first|left)|(?P<b>b|2|second|right))"
    r"(?:reply|response|one)?(?:(?:is)?(?:slightly|much)?better|wins?|preferred)?"
    r"|(?P<a_>a>+b|b<+a|win)|(?P<b_>b>+a|a<+b|loss|lose)"
    r"|(?P<tie>tied?(?:both(?:bad|good))?|draw|(?:aboutthe|the)?same|equal(?:ly(?:good|bad))?|even"
    r"|both(?:are)?(?:good|bad)?|neither|no(?:preference|difference)|a=b|=)"
)
# The tag by which a sheet of pairs says which side it showed first.
SHOWN_FIRST = "shown_first"
_PERSON_COLUMNS = {folded(name) for name in ("person", *PERSON_NAMES)}


@dataclass(frozen=True)
class LabelSet:
    """One source's rows. They stay as they were read, so that errors can quote them."""

    source: str
    rows: list[Label]
    renames: tuple[Mapping[str, str], ...] = ()

    def label_of(self, row: Label) -> str | None:
        return None if row.label is None else self.normalise(row.label) or None

    def normalise(self, label: str) -> str:
        """The label in its normal form, and under its new name if it was given one."""
        label = normal_form(label)
        for names in self.renames:
            label = names.get(label, label)
        return label

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, renames=(*self.renames, names))

    @cached_property
    def labels(self) -> set[str]:
        """The labels in use."""
        return {label for row in self.rows if (label := self.label_of(row))}

    @cached_property
    def vocabulary(self) -> set[str]:
        """The labels in use, and those that the rows' scales allow."""
        scales = {row.scale for row in self.rows}
        return self.labels | {self.normalise(label) for scale in scales for label in scale}

    @cached_property
    def criteria(self) -> set[str]:
        """Those that the rows name."""
        return {row.criterion for row in self.rows if row.criterion}

    @cached_property
    def by_id(self) -> dict[str, list[Label]]:
        rows = defaultdict(list)
        for row in self.rows:
            rows[row.id].append(row)
        return dict(rows)

    def by_criterion(self, default: str = UNNAMED) -> dict[str, Self]:
        """Rows that name no criterion go under `default`."""
        rows = defaultdict(list)
        for row in self.rows:
            rows[row.criterion or default].append(row)
        return {name: replace(self, rows=own) for name, own in rows.items()}

    def votes(self, item: str) -> Counter[str]:
        """How many raters gave the item each label."""
        return Counter(label for row in self.by_id.get(item, ()) if (label := self.label_of(row)))

    def verdict(self, item: str) -> Label | None:
        """A judge's row for the item. Raises InputError if it has rows that differ."""
        rows = self.by_id.get(item, [])
        for row in rows[1:]:
            if (row.status, self.label_of(row)) != (rows[0].status, self.label_of(rows[0])):
                fix = "keep one verdict for each item and criterion; raters belong in --human"
                raise self.error(row, "id", f"'{item}' has two different verdicts", fix)
        return rows[0] if rows else None

    def signatures(self, key: str = "signature") -> list[Signature]:
        """The rows' distinct signatures: {} for none, and under `key` one that is only a name."""
        found: dict[str, Signature] = {}
        for row in self.rows:
            given = structured_tag(row, "signature") or {}
            signature: Signature = given if isinstance(given, dict) else {key: given}
            found.setdefault(json.dumps(signature, sort_keys=True), signature)
        return list(found.values())

    @property
    def are_preferences(self) -> bool:
        """Whether these are verdicts of `pairwise`."""
        return any(one.get("task") == "pairwise" for one in self.signatures())

    def require_same_replies(self, items: Mapping[str, Item], file: str | None) -> None:
        """Raises InputError if an item has another reply than these rows are about."""
        hashes = ((row.id, row.tags.get("item_hash")) for row in self.rows)
        if others := other_replies(items, hashes):
            raise not_the_judged(others, file)

    def error(self, row: Label, field: str, problem: str, fix: str) -> InputError:
        if field == "label":
            field = str(row.tags.get(LABEL_COLUMN, field))
        return InputError(problem, fix=fix, file=self.source, row=row.row, field=field)


def criterion_of(rubric: Rubric, name: str | None, *, fix: str) -> Criterion:
    """The criterion of this name, or with None the only one."""
    by_id = {one.id: one for one in rubric.criteria}
    if name is None and len(by_id) == 1:
        return rubric.criteria[0]
    if name in by_id:
        return by_id[name]
    problem = "has several criteria" if name is None else f"has no criterion '{name}'"
    raise InputError(f"the rubric '{rubric.name}' {problem}; it has {listed([*by_id])}", fix=fix)


def declared_labels(
    scale: Iterable[str] = (),
    label_map: Mapping[str, str] | None = None,
    rubric: Rubric | None = None,
) -> Scales:
    """The labels that the user named, so that one such as `none` is not read as a missing value."""
    mapped = (str(label).strip() for pair in (label_map or {}).items() for label in pair)
    criteria = rubric.criteria if rubric else ()
    return {None: [*scale, *mapped], **{one.id: one.labels for one in criteria}}


def read_label_set(
    source: JudgeSource,
    role: str,
    *,
    raters: Sequence[str] = (),
    criteria: Sequence[str] = (),
    scales: Scales | None = None,
) -> LabelSet:
    """`role` names a source that is no file. The keywords are those of `read_labels`."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} labels"
    if isinstance(source, Result):
        problem = f"this {type(source).__name__} holds no verdicts"
        if isinstance(source, ScoreResult):
            source = list(as_verdicts(source))
        else:
            source = getattr(source, "verdicts", ())
        if not source:
            fix = "give labels, a `grade` that is no dry run, or a `score` with gold or a history"
            raise InputError(problem, fix=fix)
    rows = read_labels(source, raters=raters, criteria=criteria, scales=scales)
    return LabelSet(name, [_by_side(_from_csv(row)) for row in rows])


def read_human_labels(
    source: LabelSource,
    judges: Sequence[LabelSet],
    *,
    raters: Sequence[str] = (),
    scales: Scales | None = None,
) -> LabelSet:
    """People's labels, on the judges' scales. A wide file may have a column for each criterion."""
    criteria = sorted({name for judge in judges for name in judge.criteria})
    known = {name: set(labels) for name, labels in (scales or {}).items()}
    for name, scale in {(row.criterion, row.scale) for judge in judges for row in judge.rows}:
        known.setdefault(name, set()).update(scale)
    return read_label_set(source, "human", raters=raters, criteria=criteria, scales=known)


def read_saved_score(path: PathArg) -> ScoreResult | None:
    """The output of `score --json`, or None if the file is a table."""
    file = os.fspath(path)
    if b"{" not in read_bytes(path, 8):
        return None
    document = next(read_json_values(path), (0, None))[1]
    if not isinstance(document, dict) or "id" in document or "format_version" not in document:
        return None
    if "criteria" in document:
        fix = "give the verdict file that `grade --out` writes"
        raise InputError("this is a summary, which has no items to pair", file=file, fix=fix)
    if "runs" not in document:
        return None
    again = "write it again with `score --json`"
    if document["format_version"] != FORMAT_VERSION:
        problem = f"this version reads format {FORMAT_VERSION} only"
        raise InputError(problem, file=file, field="format_version", fix=again)
    return validated(ScoreResult, document, file, None, again)


def _from_csv(row: Label) -> Label:
    """Undo what writing to CSV did to one of our verdicts, which its signature cell gives away."""
    signed = structured_tag(row, "signature")
    if not (isinstance(signed, dict) and isinstance(row.tags["signature"], str)):
        return row
    tags = {name: unguarded(tag) if isinstance(tag, str) else tag for name, tag in row.tags.items()}
    with suppress(KeyError, ValueError):
        tags["confidence"] = float(str(tags["confidence"]))
    names = {field: getattr(row, field) for field in ("id", "label", "person")}
    update = {field: unguarded(name) for field, name in names.items() if name}
    return row.model_copy(update={**update, "tags": {**tags, "signature": signed}})


def side_named(label: str) -> str | None:
    """`a`, `b` or `tie`, for a preference in one of its usual spellings."""
    found = _SIDE.fullmatch(re.sub(r"[\s_()\[\],.:-]", "", normal_form(label)))
    return found.lastgroup.rstrip("_") if found and found.lastgroup and label[0] != "-" else None


def _by_side(row: Label) -> Label:
    """A sheet's rater names a place, and never knew which side stood there."""
    first = row.tags.get(SHOWN_FIRST)
    if first not in (A, B) or "sample" not in row.tags:
        return row
    sides = {"a": first, "b": A if first == B else B, "tie": TIE}
    label = row.label and sides.get(side_named(row.label) or "", row.label)
    return row.model_copy(update={"label": label, "scale": (B, TIE, A)})


def rename_labels(
    human: LabelSet, judge: LabelSet, label_map: Mapping[str, str] | None
) -> tuple[LabelSet, LabelSet, list[str]]:
    """Rename the judge's labels, and the people's only where the judge has no such label.

    Renaming both would undo a map such as 0=1, 1=0, for sides that use the same labels apart.
    """
    names: dict[str, str] = {}
    for written_old, written_new in (label_map or {}).items():
        old, new = normal_form(str(written_old)), normal_form(str(written_new))
        if not old or not new:
            problem = f"the map '{written_old}={written_new}' has an empty label"
            raise InputError(problem, fix="write FROM=TO, such as --map correct=yes")
        if names.setdefault(old, new) != new:
            raise InputError(f"the map renames '{old}' twice", fix="give each label one new name")
    of_judge = {old: new for old, new in names.items() if old in judge.vocabulary}
    others = {old: new for old, new in names.items() if old not in of_judge}
    of_human = {old: new for old, new in others.items() if old in human.vocabulary}
    notes = [
        f"Renamed {whose} labels: {', '.join(f'{old} to {new}' for old, new in used.items())}."
        for whose, used in (("the judge's", of_judge), ("the raters'", of_human))
        if used
    ]
    if unused := [old for old in others if old not in of_human]:
        notes.append(f"The map names {listed(unused)}, which neither side uses.")
    return human.renamed(of_human), judge.renamed(of_judge), notes


def nothing_in_common(what: str, *sides: tuple[str, Iterable[str]], fix: str) -> InputError:
    """Each side is a source's name, and the criteria, ids or labels that it has."""
    had = (f"{listed([*dict.fromkeys(own)]) or 'none is named'} in {name}" for name, own in sides)
    return InputError(f"no {what} in common: {'; '.join(had)}", fix=fix)


def cell(row: Label, column: str) -> str | None:
    """A row's value in a column or tag, as text; None if it is blank."""
    if column == "id":
        return row.id
    wanted = folded(column)
    for name, value in row.tags.items():
        if value is not None and folded(name) == wanted:
            return scalar_text(value).strip() or None
    # The reader has already taken a column such as `user_id` for the person.
    return row.person if wanted in _PERSON_COLUMNS else None


def structured_tag(row: Label, name: str) -> JsonValue:
    """A tag, with the list or object that a CSV cell holds as text parsed."""
    value = row.tags.get(name)
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    try:
        parsed: JsonValue = json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return value
    return parsed


def claim_text(row: Label | Verdict) -> str | None:
    """What a row of `score --out` is about, since its id is a hash."""
    if not {"run", "field", "value"} <= row.tags.keys():
        return None
    field, value = row.tags["field"], row.tags["value"]
    return f"{field}: {value}" if field else str(value)


@lru_cache(maxsize=4096)
def normal_form(label: str) -> str:
    """Lower case, single spaces, no invisible characters, and `2.0` as `2`."""
    letters = unicodedata.normalize("NFKC", label).casefold()
    visible = "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
    words = " ".join(visible.split())
    return format(Decimal(words).normalize() + 0, "f") if is_number(words) else words


def is_number(label: str) -> bool:
    return _NUMBER.fullmatch(label) is not None


def as_fraction(value: object) -> float | None:
    """The number that a label or a tag stands for, if it is one from 0 to 1."""
    try:
        number = float(normal_form(str(value)))
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None
