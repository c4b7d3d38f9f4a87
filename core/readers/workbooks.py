"""The table in an xlsx workbook."""

import io
import warnings
from typing import Any

from personajudge.core.errors import InputError
from personajudge.core.readers.archives import open_zip
from personajudge.core.readers.columns import Columns
from personajudge.core.readers.decoding import read_bytes
from personajudge.core.readers.grids import Line, filled, find_header, header_fit
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.plain import plain
from personajudge.core.readers.source import Source

# Each cell as its value and openpyxl's letter for its type.
_Sheet = list[list[tuple[Any, str]]]


def workbook_lines(source: Source, columns: Columns) -> list[Line]:
    """The rows of the one sheet that has the required columns."""
    file, data = str(source), read_bytes(source)
    open_zip(source).close()
    written = _load(data, file, formula_results=False)
    has_formulas = any(kind == "f" for s in written.values() for row in s for _, kind in row)
    computed = _load(data, file, formula_results=True) if has_formulas else written
    tables = {name: lines for name, sheet in computed.items() if (lines := _lines(sheet, file))}
    if source.sheet is not None:
        tables = {name: lines for name, lines in tables.items() if name == source.sheet}
    if not tables:
        return []
    fits = {name: header_fit(find_header(tables[name], columns), columns) for name in tables}
    usable = [name for name, (satisfied, _) in fits.items() if satisfied]
    if len(usable) > 1:
        raise InputError(
            f"the sheets {listed(usable)} could each be the table",
            file=file,
            fix="save the one you mean as a file of its own",
        )
    chosen = max(fits, key=fits.__getitem__)
    _refuse_uncomputed(written[chosen], computed[chosen], file)
    if others := [name for name in tables if name != chosen]:
        warn(file, f"read the sheet {shown(chosen)}, and skipped {listed(others)}")
    return tables[chosen]


def _load(data: bytes, file: str, *, formula_results: bool) -> dict[str, _Sheet]:
    from openpyxl import load_workbook

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=formula_results)
            for sheet in book.worksheets:
                # Some writers state a size smaller than the sheet, which would hide rows.
                sheet.reset_dimensions()
                sheets[sheet.title] = [[(c.value, c.data_type) for c in row] for row in sheet.rows]
    except Exception:  # A damaged workbook fails in zipfile, the XML parser or openpyxl itself.
        raise InputError(
            "this is not a readable xlsx workbook", file=file, fix="save it again as xlsx or CSV"
        ) from None
    return sheets


def _lines(sheet: _Sheet, file: str) -> list[Line]:
    # A sheet does not store the blank cells that end a row, but they are blank, not missing.
    width = max(map(len, sheet), default=0)
    return filled(
        (
            number,
            [plain("" if value is None else value, file, number) for value, _ in row]
            + [""] * (width - len(row)),
        )
        for number, row in enumerate(sheet, 1)
    )


def _refuse_uncomputed(written: _Sheet, computed: _Sheet, file: str) -> None:
    for number, (formulas, results) in enumerate(zip(written, computed, strict=True), 1):
        for (formula, kind), result in zip(formulas, results, strict=True):
            if kind == "f" and result == (None, "n"):
                raise InputError(
                    f"the formula {shown(formula)} has no saved result",
                    file=file,
                    row=number,
                    fix="open and save the workbook in a spreadsheet program, or use CSV",
                )
