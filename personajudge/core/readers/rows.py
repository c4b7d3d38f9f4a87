"""One row of a table, and its cells as the types that records need."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import field_called
from personajudge.core.readers.gaps import is_gap, is_nobody
from personajudge.core.readers.notices import shown
from personajudge.core.readers.plain import plain
from personajudge.core.readers.source import DateOrder
from personajudge.core.readers.validation import validated
from personajudge.core.records import FORMAT_VERSION, Record, Tags

Cells = dict[str, JsonValue]
_T = TypeVar("_T")
_Model = TypeVar("_Model", bound=BaseModel)
_RecordT = TypeVar("_RecordT", bound=Record)

_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_WHOLE_WITH_COMMA = re.compile(r"(-?(?:0|[1-9][0-9]*)),0{1,2}")
DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?([eE][+-]?\d\d?)?")
_MEANT_AS_STRUCTURE = re.compile(r"""[\[{]\s*["']""")
_NOT_KNOWN = ("unknown", "not mentioned")
# An id is whatever a file calls a thing. These only refer to one, and may be left open.
_OPTIONAL_NAMES = {"person", "speaker", "session", "probe", "decided_by", "format_version"}
_OPTIONAL_LISTS = {
    *("evidence", "exceptions", "quotes", "votes", "scale", "signature", "tags"),
    *("required_context", "recent_context", "profile_refs", "episode_refs"),
}
SPREADSHEET_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#ERROR!"}
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'?+|"(?:[^"\\]|\\.)*+"?+""")
_ARRAY = re.compile(rf"\[(?:(?:{_QUOTED.pattern})\s*+)++\]")
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}


@dataclass(frozen=True)
class Origin:
    """Where rows come from. In a `grid` (CSV or a sheet) a cell spells a list as text."""

    file: str | None = None
    grid: bool = False
    decimal_comma: bool = False
    date_order: DateOrder | None = None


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
        text = self.text(field)
        if text is None:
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
        return None if field in _OPTIONAL_NAMES and is_nobody(text) else as_id(text) or None

    def known(self, field: str) -> str | None:
        """A cell that holds a number, a time or one of a few words; None if it marks a gap."""
        name = self.name(field)
        return None if name is None or is_gap(name) or name.lower() in _NOT_KNOWN else name

    def required_name(self, field: str) -> str:
        name = self.name(field)
        if name is None:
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
        refusal = f"{shown(text)} is not a number from 0 to 1", "write it like 0.8 or 80%"
        try:
            number = float(unicodedata.normalize("NFKC", text).removesuffix("%").replace(",", "."))
        except ValueError:
            raise self.error(field, *refusal) from None
        number /= 100 if text.endswith("%") else 1
        if not 0 <= number <= 1:
            raise self.error(field, *refusal)
        return number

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
            return plain(parsed, self.origin.file, self.number)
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
        for member in members:
            if isinstance(member, list | dict):
                raise self.error(
                    field, f"expected text, found {shown(member)}", "give text or a list of texts"
                )
        return tuple(scalar_text(member) for member in members)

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

    def validate(self, shape: type[_T], value: object, fix: str, field: str = "") -> _T:
        """`value`, which was found at `field` of this row, as that type."""
        return validated(shape, value, self.origin.file, self.number, fix, field)

    def build(self, record: type[_RecordT], **fields: object) -> _RecordT:
        try:
            return record.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            raise self.error(
                ".".join(map(str, first["loc"])) or None,
                first["msg"].removeprefix("Value error, "),
                "correct this row; docs/formats.md describes the fields",
            ) from None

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
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(parsed, list | dict):
            return parsed
    return None


def refuse_repeats(keyed: Iterable[tuple[Row, Hashable]], field: str, fix: str) -> None:
    first_rows: dict[Hashable, Row] = {}
    for row, key in keyed:
        first = first_rows.setdefault(key, row)
        if first is not row:
            repeated = f"{field} {shown(row.name(field))}"
            raise row.error(
                field, f"row {first.number} and row {row.number} repeat {repeated}", fix
            )
