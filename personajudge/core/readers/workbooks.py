"""The table in an xlsx workbook.

calamine reads the cells. It builds a sheet's whole grid at once, and takes a formula with no saved
result for a blank, so each sheet's XML is checked before calamine is given it.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import lru_cache
from xml.etree import ElementTree

from pydantic import JsonValue
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from personajudge.core.errors import InputError
from personajudge.core.readers import limits
from personajudge.core.readers.columns import Columns, field_called
from personajudge.core.readers.files import open_bytes, open_zip, read_bytes
from personajudge.core.readers.grids import Line, find_header, header_fit, is_filled
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.objects import as_json
from personajudge.core.readers.source import Source
from personajudge.core.readers.times import SPREADSHEET_DAY_ZERO

_Place = tuple[int, int]
"""A row and a column, both counted from 1."""

_CELL_NAME = re.compile("([A-Z]*)(.*)")
# A float holds these exactly.
_SHORT_INTEGER = re.compile("[0-9]{1,15}")
# Beside the sheets, calamine needs only these parts.
_SHARED_PARTS = (".rels", "styles.xml", "sharedstrings.xml")
# calamine trims a text that lacks this mark. openpyxl leaves it off the space between two words.
_UNMARKED_TEXT = re.compile(rb"(>\s*+<(?:\w++:)?t)>")
_KEEPING_SPACES = rb'\1 xml:space="preserve">'
_DAMAGE = (CalamineError, ElementTree.ParseError, LookupError, ValueError, OverflowError)


@dataclass
class _Sheet:
    """`numbers` has, as they are stored, the numbers that calamine's floats would change.

    Those are long ids, `3.0` as against `3`, and the negative ones, which may be early dates.
    """

    first_day: datetime
    unsaved_formula: tuple[int, str] | None = None
    numbers: dict[_Place, str] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)


def workbook_lines(source: Source, columns: Columns) -> list[Line]:
    """The rows of the sheet that the Source names, or else of the one with the required columns."""
    file = str(source)
    sheets = {name: one for name, one in _load(source).items() if one.lines or one.unsaved_formula}
    fits = {name: header_fit(find_header(s.lines, columns), columns) for name, s in sheets.items()}
    usable = [name for name, (satisfied, _) in fits.items() if satisfied]
    if len(usable) > 1 and (columns.required or len(set(fits.values())) == 1):
        raise InputError(
            f"the sheets {listed(usable)} could each be the table",
            file=file,
            fix="name the one you mean with --sheet",
        )
    if not sheets:
        return []
    chosen = max(fits, key=fits.__getitem__)
    if unsaved := sheets[chosen].unsaved_formula:
        raise InputError(
            f"the formula {shown(unsaved[1])} has no saved result",
            file=file,
            row=unsaved[0],
            fix="open and save the workbook in a spreadsheet program, or use CSV",
        )
    if others := [name for name in sheets if name != chosen]:
        warn(file, f"read the sheet {shown(chosen)}, and skipped {listed(others)}; see --sheet")
    return sheets[chosen].lines


def _load(source: Source) -> dict[str, _Sheet]:
    try:
        sheets, checked = _checked_copy(source)
        with CalamineWorkbook.from_filelike(checked) as book:
            for name, sheet in sheets.items():
                cells = book.get_sheet_by_name(name, load_merged_cells=True)
                sheet.lines = _lines(cells, sheet, str(source))
                del cells  # Or two grids are in memory at once.
    except BaseException as error:
        # A panic in calamine's Rust, as on a date far out of range, has no class to import.
        if not (isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException"):
            raise
        raise InputError(
            "this is not a readable xlsx workbook", file=source, fix="save it again as xlsx or CSV"
        ) from None
    return sheets


def _lines(cells: CalamineSheet, sheet: _Sheet, file: str) -> list[Line]:
    if cells.start is None:
        return []
    rows: dict[int, list[JsonValue]] = {}
    # calamine gives the blank rows above the first cell, but not the blank columns to its left.
    margin: list[JsonValue] = [""] * cells.start[1]
    grid: Iterator[Sequence[object]] = cells.iter_rows(preserve_errors=True)
    for row, values in enumerate(grid, 1):
        if values.count("") < len(values):
            rows[row] = margin + [
                as_json(_value(value, sheet, (row, column)), file, row)
                for column, value in enumerate(values, len(margin) + 1)
            ]
    _fill_merged(rows, cells.merged_cell_ranges, file)
    return list(filter(is_filled, rows.items()))


def _value(value: object, sheet: _Sheet, place: _Place) -> object:
    stored = sheet.numbers.get(place, "")
    if stored.startswith("-") and isinstance(value, time):
        value = sheet.first_day + timedelta(seconds=round(float(stored) * 86400, 3))
    match value:
        case str():
            return value.replace("\r\n", "\n").replace("\r", "\n")
        case CellError():
            return value.value
        case float() if stored:
            return int(stored) if stored.removeprefix("-").isdecimal() else value
        case float() if value.is_integer():
            return int(value)
        case datetime() if value.time() == time.min:
            return value.date()  # A sheet keeps a bare day as its midnight.
    return value


def _fill_merged(
    rows: dict[int, list[JsonValue]], ranges: Iterable[tuple[_Place, _Place]], file: str
) -> None:
    """A cell that is merged over several rows holds for each of them. Ranges count from 0."""
    steps, last = 0, max(rows, default=0)
    for (top, column), (bottom, _) in ranges:
        first, below = rows.get(top + 1, []), range(top + 2, min(bottom + 1, last) + 1)
        if (steps := steps + len(below)) > limits.MOST_SHEET_CELLS:
            raise _too_large(file)
        for row in below if column < len(first) else ():
            if row in rows and rows[row][column] == "":
                rows[row][column] = first[column]


def _checked_copy(source: Source) -> tuple[dict[str, _Sheet], io.BytesIO]:
    """The wanted sheets, and a workbook of only them, since calamine's unzipping has no limits."""
    with open_zip(source) as members:
        parts = {f"/{name.lower()}": member for name, member in members.items()}
        (main,) = _related(parts, "/", "officeDocument").values()
        book = ElementTree.fromstring(read_bytes(parts[main]))
        paths = _wanted_sheets(book, _related(parts, main, "worksheet"), source)
        is_1904 = any(one.get("date1904") in ("1", "true") for one in book)
        first_day = datetime(1904, 1, 1) if is_1904 else SPREADSHEET_DAY_ZERO
        text_lengths = [
            sum(map(len, text.itertext()))
            for path in parts
            if path.endswith("sharedstrings.xml")
            for text in _elements(parts[path], "si")
        ]
        sheets = {
            name: _checked_sheet(parts[path], _Sheet(first_day), text_lengths, str(source))
            for name, path in paths.items()
        }
        needed = {main, *paths.values(), *(one for one in parts if one.endswith(_SHARED_PARTS))}
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in members:
                if (path := f"/{name.lower()}") in needed:
                    xml = read_bytes(parts[path])
                    archive.writestr(name, _UNMARKED_TEXT.sub(_KEEPING_SPACES, xml))
    copy.seek(0)
    return sheets, copy


def _related(parts: Mapping[str, Source], path: str, kind: str) -> dict[str, str]:
    """By id, the paths of the parts of one kind that the part at `path` refers to."""
    folder, name = posixpath.split(path)
    relations = _elements(parts[posixpath.join(folder, "_rels", f"{name}.rels")], "Relationship")
    return {
        one.attrib["Id"]: posixpath.normpath(posixpath.join(folder, one.attrib["Target"])).lower()
        for one in relations
        if one.attrib["Type"].endswith(f"/{kind}")
    }


def _wanted_sheets(
    book: ElementTree.Element, by_id: Mapping[str, str], source: Source
) -> dict[str, str]:
    """By title, the path of the sheet that the Source names, or else of every sheet."""
    paths = {
        sheet.attrib["name"]: by_id[value]
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if _local_name(key) == "id" and value in by_id
    }
    if source.sheet is None:
        return paths
    wanted, titles = str(source.sheet), list(paths)
    by_place = {str(place): title for place, title in enumerate(titles, 1)}
    title = wanted if wanted in titles else field_called(wanted, titles) or by_place.get(wanted)
    if title is None:
        raise InputError(
            f"there is no sheet {shown(wanted)}; found {listed(titles)}",
            file=source,
            fix="give --sheet one of these names",
        )
    return {title: paths[title]}


def _checked_sheet(part: Source, sheet: _Sheet, text_lengths: Sequence[int], file: str) -> _Sheet:
    height = width = characters = 0
    for (row, column), cell in _cells(part):
        held = {_local_name(child.tag): child.text or "" for child in cell}
        kind, stored = cell.get("t", "n"), held.get("v")
        if kind == "s" and stored:
            characters += text_lengths[int(stored)]
        elif kind == "n" and stored and not _SHORT_INTEGER.fullmatch(stored):
            if float(stored) < 0 or float(stored).is_integer():
                sheet.numbers[row, column] = stored
        elif kind == "n" and not stored and "f" in held:
            sheet.unsaved_formula = sheet.unsaved_formula or (row, f"={held['f']}")
        if held:
            height, width = max(height, row), max(width, column)
        if (
            height > limits.MOST_SHEET_ROWS
            or height * width > limits.MOST_SHEET_CELLS
            or characters > limits.MOST_SHEET_CHARACTERS
        ):
            raise _too_large(file)
    return sheet


def _cells(part: Source) -> Iterator[tuple[_Place, ElementTree.Element]]:
    """A row or a cell that does not state its place follows the one before it."""
    row = 0
    for cells in _elements(part, "row"):
        row, column = int(cells.get("r", row + 1)), 0
        for cell in cells:
            letters, digits = _CELL_NAME.findall(cell.get("r", "").upper())[0]
            column = _column_number(letters) if letters else column + 1
            yield (int(digits or row), column), cell


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return sum(26**at * (ord(letter) - ord("A") + 1) for at, letter in enumerate(letters[:8][::-1]))


def _elements(part: Source, name: str) -> Iterator[ElementTree.Element]:
    """Each element of that name, which is emptied when the next is asked for."""
    with open_bytes(part) as stream:
        for _, element in ElementTree.iterparse(stream):
            if _local_name(element.tag) == name:
                yield element
                element.clear()


def _local_name(name: str) -> str:
    return name.rpartition("}")[2]


def _too_large(file: str) -> InputError:
    return InputError(
        f"a sheet spans more than the limit of {limits.MOST_SHEET_ROWS:,} rows, "
        f"{limits.MOST_SHEET_CELLS:,} cells or {limits.MOST_SHEET_CHARACTERS:,} characters",
        file=file,
        fix="delete stray cells far from the table, or save it as CSV",
    )
