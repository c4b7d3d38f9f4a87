"""The rows of a table, and their cells as the types that records need."""

import ast
import json
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import Columns, Layout, field_called
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.objects import as_json
from personajudge.core.readers.source import DateOrder
from personajudge.core.readers.validation import validated
from personajudge.core.records import FORMAT_VERSION, Tags
from personajudge.core.temporary import Lazy
from personajudge.core.text import fold

Cells = dict[str, JsonValue]
NumberedCells = tuple[int | None, Cells]
_T = TypeVar("_T")
_Model = TypeVar("_Model", bound=BaseModel)

# How people, spreadsheets and programs write that a value is missing.
_GAPS = {
    *("n/a", "n.a.", "n.a", "n\\a", "na", "#n/a", "#n/a n/a", "#na", "<na>", "#nv"),
    *("nan", "-nan", "nat", "none", "null", "(null)", "<null>", "nil", "<nil>", "undefined", "\\n"),
    *("(blank)", "(none)", "-", "--", "---", "–", "—", "−", "?", "."),
}
_LONGEST_GAP = max(map(len, _GAPS))
# `NaN` is a gap, but Nan is someone.
_ALSO_NAMES = {"Na", "na", "Nan", "Nat", "nat", "Nil", "nil"}
_NOT_KNOWN = ("unknown", "not mentioned")
# An id is whatever a file calls a thing. These only refer to one, and may be left open.
_OPTIONAL_NAMES = {"person", "speaker", "session", "probe", "decided_by", "format_version"}
_OPTIONAL_LISTS = {
    *("evidence", "exceptions", "quotes", "votes", "scale", "signature", "tags"),
    *("required_context", "recent_context", "profile_refs", "episode_refs"),
}
SPREADSHEET_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#ERROR!"}
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}

_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_WHOLE_WITH_COMMA = re.compile(r"(-?(?:0|[1-9][0-9]*)),0{1,2}")
DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?([eE][+-]?\d\d?)?")

_MEANT_AS_STRUCTURE = re.compile(r"""[\[{]\s*["']""")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'?+|"(?:[^"\\]|\\.)*+"?+""")
_ARRAY = re.compile(rf"\[(?:(?:{_QUOTED.pattern})\s*+)++\]")
_PYTHON_LITERAL = re.compile(
    rf"(?:u?(?:{_QUOTED.pattern})|[][{{}}(),:\s\d.eE+-]|True|False|None)*+"
)
_PYTHON_ESCAPE = re.compile(r"""(\\[\n\\'"abfnrtvxNuU0-3])|\\""")

_NAME_FIELDS = ("person", "rater")
_TEXT_FIELDS = ("reply", "prompt", "reference", "text", "value")
_BUCKETS = 256


def scalar_text(value: JsonValue) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_id(value: JsonValue) -> str:
    """1, 1.0 and "1.0" are one id, since spreadsheets turn each into the others; "007" is not 7."""
    text = (value if isinstance(value, str) else scalar_text(value)).strip()
    if not text.isascii():
        return unicodedata.normalize("NFC", text)
    whole = "." in text and _WHOLE_NUMBER_WITH_ZEROS.fullmatch(text)
    return whole[1] if whole else text


def as_label(value: JsonValue) -> str:
    """Like an id, except that a number has one spelling: 0.50 and 5e-1 are 0.5."""
    text = as_id(value)
    if not _NUMBER.fullmatch(text) or (text.isascii() and text.isdigit()):
        return text
    return scalar_text(float(text))


def is_blank(value: JsonValue) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_gap(value: object) -> bool:
    """Whether this marks a missing label, number, time or the like. Not for free text."""
    text = value.strip() if isinstance(value, str) else ""
    return len(text) <= _LONGEST_GAP and unicodedata.normalize("NFKC", text).lower() in _GAPS


@dataclass(frozen=True)
class Origin:
    """Where rows come from. In a `grid` (CSV, a sheet or a frame), a list is written as text."""

    file: str | None = None
    date_order: DateOrder | None = None
    grid: bool = False
    decimal_comma: bool = False


@dataclass(slots=True)
class Row:
    """`cells` are as the file has them; `columns` names the cell that holds each field."""

    origin: Origin
    number: int | None
    cells: Cells
    columns: Mapping[str, str]

    def error(self, field: str | None, problem: str, fix: str) -> InputError:
        column = None if field is None else self.columns.get(field, field)
        return InputError(problem, fix=fix, file=self.origin.file, row=self.number, field=column)

    def missing(self, field: str) -> InputError:
        return self.error(field, f"the {field} is missing", "fill it in, or remove the row")

    def get(self, field: str) -> JsonValue:
        column = self.columns.get(field)
        return None if column is None else self.cells[column]

    def text(self, field: str) -> str | None:
        """The cell word for word; None if it is absent or null."""
        value = self.get(field)
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, list | dict):
            raise self.error(field, f"expected one value, found {shown(value)}", "write it as text")
        return scalar_text(value)

    def required_text(self, field: str) -> str:
        if (text := self.text(field)) is None:
            raise self.missing(field)
        return text

    def name(self, field: str) -> str | None:
        """The cell as an id; None if it is blank."""
        if field not in self.columns or not (text := self.text(field)):
            return None
        if self.origin.grid and text in SPREADSHEET_ERRORS:
            raise self.error(field, f"{text} is a spreadsheet's error", "mend the cell's formula")
        if self.origin.decimal_comma and (whole := _WHOLE_WITH_COMMA.fullmatch(text.strip())):
            return whole[1]
        is_nobody = field in _OPTIONAL_NAMES and is_gap(text) and text not in _ALSO_NAMES
        return None if is_nobody else as_id(text) or None

    def known(self, field: str) -> str | None:
        """A cell that holds a number, a time or one of a few words; None if it marks a gap."""
        name = self.name(field)
        return None if name is None or is_gap(name) or name.lower() in _NOT_KNOWN else name

    def required_name(self, field: str) -> str:
        if (name := self.name(field)) is None:
            raise self.missing(field)
        return name

    def label(self, field: str, scale: Iterable[str] = ()) -> str | None:
        """None for a gap such as N/A, unless the scale has that for a label."""
        name = self.name(field)
        if name and is_gap(name) and name.lower() not in map(str.lower, scale):
            return None
        if name and self.origin.decimal_comma and DECIMAL_COMMA.fullmatch(name):
            name = name.replace(",", ".")
        return None if name is None else as_label(name)

    def flag(self, field: str) -> bool | None:
        name = self.known(field)
        if name is not None and name.lower() not in _FLAGS:
            raise self.error(field, f"{shown(name)} is not yes or no", "write true or false")
        return None if name is None else _FLAGS[name.lower()]

    def fraction(self, field: str) -> float | None:
        text = self.known(field)
        if text is None:
            return None
        with suppress(ValueError):
            number = float(unicodedata.normalize("NFKC", text).removesuffix("%").replace(",", "."))
            number /= 100 if text.endswith("%") else 1
            if 0 <= number <= 1:
                return number
        problem = f"{shown(text)} is not a number from 0 to 1"
        raise self.error(field, problem, "write it like 0.8 or 80%")

    def structure(self, field: str) -> JsonValue:
        """The cell, with a list or object that a grid holds as text parsed."""
        value = self.get(field)
        if field in _OPTIONAL_LISTS and is_gap(value):
            return None
        if not (self.origin.grid and isinstance(value, str)):
            return value
        text = value.strip()
        if not text.startswith(("[", "{")):
            return value
        parsed = _parse_structure(text)
        if parsed is not None:
            return as_json(parsed, self.origin.file, self.number)
        if _MEANT_AS_STRUCTURE.match(text):
            raise self.error(field, f"{shown(text)} is not valid JSON", 'write it like ["a", "b"]')
        return value

    def members(self, field: str) -> list[JsonValue]:
        """One value or a list of them, less the blank ones."""
        value = self.structure(field)
        return [one for one in (value if isinstance(value, list) else [value]) if not is_blank(one)]

    def texts(self, field: str) -> tuple[str, ...]:
        if field not in self.columns:
            return ()
        members = self.members(field)
        if nested := [member for member in members if isinstance(member, list | dict)]:
            problem = f"expected text, found {shown(nested[0])}"
            raise self.error(field, problem, "give text or a list of texts")
        return tuple(map(scalar_text, members))

    def tags(self) -> Tags:
        """The `tags` cell, then the columns that hold no field."""
        tags = self._listed_tags() if "tags" in self.columns else {}
        taken = self.columns.values()
        for column, value in self.cells.items():
            if column in taken or (self.origin.grid and is_blank(value)):
                continue
            if column in tags and tags[column] != value:
                tags[f"tags.{column}"] = tags[column]
            tags[column] = value
        return tags

    def _listed_tags(self) -> Tags:
        value = self.structure("tags")
        if isinstance(value, dict):
            return dict(value)
        names = re.split("[,;]", value) if isinstance(value, str) else self.texts("tags")
        return {name.strip(): True for name in names if name.strip()}

    def parse(self, model: type[_Model], fix: str) -> _Model:
        """The cells that are named for the model's fields, as that model.

        A null is a key left out. So is a blank cell of a grid, unless the field is a `str`.
        """
        fields = model.model_fields
        spelt = {field_called(name, fields) or name: name for name in self.cells}
        exact = {name: name for name in self.cells if name in fields}
        row = replace(self, columns={**spelt, **exact, **self.columns})
        values = {}
        for field, info in fields.items():
            cell = row.get(field)
            if cell is None or (self.origin.grid and is_blank(cell) and info.annotation is not str):
                continue
            values[field] = cell if info.annotation in (str, str | None) else row.structure(field)
        return row.validate(model, values, fix)

    def without(self, *fields: str) -> "Row":
        """The row, in which the columns of these fields are tags."""
        return replace(self, columns={f: c for f, c in self.columns.items() if f not in fields})

    def validate(self, shape: type[_T], value: object, fix: str, field: str = "") -> _T:
        """`value`, which was found at `field` of this row, as that type."""
        try:
            return validated(shape, value, self.origin.file, self.number, fix, field)
        except InputError as error:
            raise self.error(error.field, error.problem, fix) from None

    def build(self, record: type[_Model], **fields: object) -> _Model:
        """One of our own records, from values that were read from this row."""
        fix = "correct this row; docs/formats.md describes the fields"
        return self.validate(record, fields, fix)

    def check_version(self) -> None:
        version = self.name("format_version")
        if version is None:
            return
        if not re.fullmatch("[0-9]{1,9}", version):
            problem = f"{shown(version)} is not a format version"
            raise self.error("format_version", problem, f"write {FORMAT_VERSION}, or leave it out")
        if int(version) > FORMAT_VERSION:
            problem = f"format version {version} is newer than {FORMAT_VERSION}, which we read"
            raise self.error("format_version", problem, "upgrade personajudge")


def _parse_structure(text: str) -> object:
    # Data frames write their lists in Python's spelling, and their arrays without commas.
    if _ARRAY.fullmatch(text):
        text = f"[{', '.join(_QUOTED.findall(text))}]"
    for parse in (json.loads, _python_literal):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(parsed := parse(text), list | dict):
                return parsed
    return None


def _python_literal(text: str) -> object:
    """Python's parser warns of a stray backslash and of some prose, so it is shown neither."""
    if not _PYTHON_LITERAL.fullmatch(text):
        return None
    return ast.literal_eval(_PYTHON_ESCAPE.sub(lambda found: found[1] or r"\\", text))


class Rows(Lazy[Row]):
    """The rows of one table. What each column means is decided over all of them.

    `fields` are those that any row has a column for.
    """

    def __init__(self, entries: Sequence[NumberedCells], columns: Columns, origin: Origin) -> None:
        first_rows: dict[Layout, int | None] = {}
        for number, cells in entries:
            first_rows.setdefault(tuple(cells), number)
        self._entries = entries
        self._assigned = columns.assign(first_rows, origin.file)
        self.origin = origin
        self.fields = {field for held in self._assigned.values() for field in held}
        self._check()

    def __len__(self) -> int:
        return len(self._entries)

    def _at(self, position: int) -> Row:
        number, cells = self._entries[position]
        return Row(self.origin, number, cells, self._assigned[tuple(cells)])

    def having(self, field: str) -> Iterable[Row]:
        """Spares a long table a pass for a column that it does not have."""
        return self if field in self.fields else ()

    def _check(self) -> None:
        names = {field: set[str]() for field in _NAME_FIELDS if field in self.fields}
        texts = [field for field in _TEXT_FIELDS if field in self.fields and self.origin.grid]
        lost = []
        for row in self:
            row.check_version()
            for field, found in names.items():
                if isinstance(cell := row.get(field), str):
                    found.add(cell)
            # A spreadsheet takes a text that starts with = or - for a formula, and saves the error.
            for cell in map(row.get, texts):
                if isinstance(cell, str) and cell in SPREADSHEET_ERRORS:
                    lost.append(row.number)
        for field, found in names.items():
            _warn_of_similar_names(found, field, self.origin.file)
        if lost:
            problem = "a spreadsheet's error, such as #NAME?, stands for a text"
            warn(self.origin.file, f"{problem}: row {listed(lost)}")


def _warn_of_similar_names(names: set[str], field: str, file: str | None) -> None:
    """'Ana' and 'ana.' are probably a slip, but merging them would be a guess."""
    seen: dict[str, str] = {}
    for name in sorted(map(as_id, names)):
        twin = seen.setdefault(fold(name), name)
        if twin != name:
            warn(file, f"{shown(twin)} and {shown(name)} are read as different values of {field}")


def refuse_repeats(keyed: Iterable[tuple[Row, Hashable]], field: str, fix: str) -> None:
    first_rows: dict[Hashable, Row] = {}
    for row, key in keyed:
        first = first_rows.setdefault(key, row)
        if first is not row:
            both = f"row {first.number} and row {row.number}"
            raise row.error(field, f"{both} repeat {field} {shown(row.name(field))}", fix)


def refuse_repeats_among_many(
    keyed: Callable[[], Iterable[tuple[Row, Hashable]]], field: str, fix: str
) -> None:
    """As `refuse_repeats`, at 8 bytes a row: only rows whose keys share a hash are compared."""
    buckets: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for _, key in keyed():
        buckets[hash(key) % _BUCKETS].append(hash(key))
    shared = {one for hashes in buckets.values() for one, n in Counter(hashes).items() if n > 1}
    if shared:
        refuse_repeats((pair for pair in keyed() if hash(pair[1]) in shared), field, fix)
