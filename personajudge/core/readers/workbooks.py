"""The table in an xlsx workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import IO, Any, cast

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers import limits
from personajudge.core.readers.archives import open_zip
from personajudge.core.readers.columns import Columns, field_called
from personajudge.core.readers.decoding import CHUNK_BYTES
from personajudge.core.readers.grids import Line, filled, find_header, header_fit
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.plain import plain
from personajudge.core.readers.source import Source

_MERGED = re.compile(rb"<(?:\w{1,9}:)?mergeCell ref=\"([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})\"")
_LONGER_THAN_A_MERGE = 64


@dataclass
class _Sheet:
    """Only the cells that hold something, by row and then column, both counted from 1."""

    cells: dict[int, dict[int, JsonValue]] = field(default_factory=dict)
    formulas: dict[tuple[int, int], object] = field(default_factory=dict)


def workbook_lines(source: Source, columns: Columns) -> list[Line]:
    """The rows of the sheet that the Source names, or else of the one with the required columns."""
    file = str(source)
    sheets = _load(source)
    tables = {name: lines for name, sheet in sheets.items() if (lines := _lines(sheet))}
    fits = {name: header_fit(find_header(tables[name], columns), columns) for name in tables}
    usable = [name for name, (satisfied, _) in fits.items() if satisfied]
    if len(usable) > 1 and (columns.required or len(set(fits.values())) == 1):
        raise InputError(
            f"the sheets {listed(usable)} could each be the table",
            file=file,
            fix="name the one you mean with --sheet",
        )
    if not tables:
        return []
    chosen = max(fits, key=fits.__getitem__)
    if uncomputed := sheets[chosen].formulas:
        (row, _), formula = next(iter(uncomputed.items()))
        raise InputError(
            f"the formula {shown(formula)} has no saved result",
            file=file,
            row=row,
            fix="open and save the workbook in a spreadsheet program, or use CSV",
        )
    if others := [name for name in tables if name != chosen]:
        warn(file, f"read the sheet {shown(chosen)}, and skipped {listed(others)}; see --sheet")
    return _padded(tables[chosen], file)


def _load(source: Source) -> dict[str, _Sheet]:
    """The sheets, in which the only formulas left are those without a result."""
    file = str(source)
    sheets: dict[str, _Sheet] = {}
    with _opened(source, formula_results=False) as (worksheets, archive):
        for worksheet in worksheets:
            sheet = sheets[worksheet.title] = _Sheet()
            for row, column, cell in _cells(worksheet, file):
                if cell.data_type == "f":
                    sheet.formulas[row, column] = cell.value
                elif cell.value is not None:
                    sheet.cells.setdefault(row, {})[column] = _value(cell.value, file, row)
        if any(sheet.formulas for sheet in sheets.values()):
            _add_results(sheets, source)
        for worksheet in worksheets:
            # Merged ranges follow the cells, and openpyxl's streaming reader leaves them out.
            with archive.open(worksheet._worksheet_path) as stream:
                _fill_merged(sheets[worksheet.title], stream, file)
    return sheets


def _add_results(sheets: dict[str, _Sheet], source: Source) -> None:
    with _opened(source, formula_results=True) as (worksheets, _):
        for worksheet in worksheets:
            sheet = sheets[worksheet.title]
            for row, column, cell in _cells(worksheet, str(source)) if sheet.formulas else ():
                if (row, column) in sheet.formulas and (cell.value, cell.data_type) != (None, "n"):
                    del sheet.formulas[row, column]
                    sheet.cells.setdefault(row, {})[column] = _value(cell.value, str(source), row)


@contextmanager
def _opened(source: Source, *, formula_results: bool) -> Iterator[tuple[list[Any], Any]]:
    from openpyxl.reader.excel import ExcelReader

    try:
        with open_zip(source) as archive, warnings.catch_warnings(action="ignore"):
            reader: Any = ExcelReader(
                cast("IO[bytes]", archive.fp),
                read_only=True,
                data_only=formula_results,
                keep_links=False,
            )
            reader.archive = archive  # Its own would keep to no limits.
            reader.read()
            yield _named(reader.wb.worksheets, source), archive
    except InputError:
        raise
    except Exception:  # A damaged workbook fails in the XML parser or in openpyxl itself.
        raise InputError(
            "this is not a readable xlsx workbook", file=source, fix="save it again as xlsx or CSV"
        ) from None


def _named(worksheets: list[Any], source: Source) -> list[Any]:
    if source.sheet is None:
        return worksheets
    wanted, titles = str(source.sheet), [worksheet.title for worksheet in worksheets]
    by_place = {str(place): title for place, title in enumerate(titles, 1)}
    title = wanted if wanted in titles else field_called(wanted, titles) or by_place.get(wanted)
    if title is None:
        raise InputError(
            f"there is no sheet {shown(wanted)}; found {listed(titles)}",
            file=source,
            fix="give --sheet one of these names",
        )
    return [worksheets[titles.index(title)]]


def _cells(worksheet: Any, file: str) -> Iterator[tuple[int, int, Any]]:
    # The size that a sheet claims may hide rows, or be vast.
    worksheet.reset_dimensions()
    seen = 0
    for row, cells in enumerate(worksheet.rows, 1):
        seen += len(cells)
        if row > limits.MOST_SHEET_ROWS or seen > limits.MOST_SHEET_CELLS:
            raise _too_large(file)
        for column, cell in enumerate(cells, 1):
            if cell.value is not None or cell.data_type != "n":
                yield row, column, cell


def _value(value: object, file: str, row: int) -> JsonValue:
    if isinstance(value, str):
        # Excel's spelling of a carriage return.
        value = value.replace("_x000D_\n", "\n").replace("_x000D_", "\n")
    if isinstance(value, datetime) and value.time() == time.min:
        value = value.date()  # A sheet keeps a bare day as its midnight.
    return plain("" if value is None else value, file, row)


def _fill_merged(sheet: _Sheet, stream: Any, file: str) -> None:
    """A cell that is merged over several rows holds for each of them."""
    from openpyxl.utils import column_index_from_string

    tail, steps, last = b"", 0, max(sheet.cells, default=0)
    while chunk := stream.read(CHUNK_BYTES):
        for letters, top, bottom in _MERGED.findall(tail + chunk):
            column = column_index_from_string(letters.decode())
            value = sheet.cells.get(int(top), {}).get(column)
            rows = range(int(top) + 1, min(int(bottom), last) + 1)
            if (steps := steps + len(rows)) > limits.MOST_SHEET_CELLS:
                raise _too_large(file)
            for row in rows:
                if value is not None and row in sheet.cells:
                    sheet.cells[row].setdefault(column, value)
        tail = chunk[-_LONGER_THAN_A_MERGE:]


def _lines(sheet: _Sheet) -> list[Line]:
    for (row, column), formula in sheet.formulas.items():
        sheet.cells.setdefault(row, {})[column] = str(formula)
    return filled(
        (row, [cells.get(column, "") for column in range(1, max(cells) + 1)])
        for row, cells in sorted(sheet.cells.items())
    )


def _padded(lines: list[Line], file: str) -> list[Line]:
    """A sheet does not store the blank cells that end a row, but they are blank, not missing."""
    width = max(len(cells) for _, cells in lines)
    if width * len(lines) > limits.MOST_SHEET_CELLS:
        raise _too_large(file)
    return [(row, [*cells, *[""] * (width - len(cells))]) for row, cells in lines]


def _too_large(file: str) -> InputError:
    return InputError(
        f"a sheet spans more than the limit of {limits.MOST_SHEET_ROWS:,} rows or "
        f"{limits.MOST_SHEET_CELLS:,} cells",
        file=file,
        fix="delete stray cells far from the table, or save it as CSV",
    )
