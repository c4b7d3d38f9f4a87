"""Writing CSV and xlsx in which users' text stays text, and is never run as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A workbook's readers take _x0041_ for the letter A, unless its first mark is so spelt too.
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST_CELL = 32_767
_LONGEST_LIST = 255
_CUT = " [cut: a cell holds no more]"


@dataclass(frozen=True)
class Choice:
    """An empty cell; in xlsx it has a drop-down."""

    options: tuple[str, ...]


@dataclass(frozen=True)
class Column:
    name: str
    width: int = 14
    hidden: bool = False


Cell = str | int | float | Choice | None


def looks_like_a_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def unguarded(text: str) -> str:
    """The text that `write_csv` was given."""
    return text[1:] if text.startswith("'") and looks_like_a_formula(text[1:]) else text


def write_csv(stream: IO[str], columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> None:
    """CSV has no types, so text that looks like a formula gets an apostrophe before it."""
    stream.write("\ufeff")  # Without the mark, Excel does not read UTF-8.
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    writer.writerow(_csv_text(column.name) for column in columns)
    writer.writerows(map(_csv_text, row) for row in rows)


def _csv_text(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None or isinstance(cell, Choice) else str(cell)
    # Excel would spill the end of a longer text into the next row, where it could be a formula.
    return _fitting(f"'{cell}" if looks_like_a_formula(cell) else cell)


def _fitting(text: str) -> str:
    text = _NOT_XML.sub("\ufffd", text)
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - len(_CUT)] + _CUT


def write_xlsx(
    stream: IO[bytes], title: str, columns: Sequence[Column], rows: Iterable[Sequence[Cell]]
) -> None:
    """Text is typed as text, and so is kept word for word, as far as a cell can hold it."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill

    book: Any = Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = title, "A2"
    wrapped, to_fill = Alignment(wrap_text=True, vertical="top"), PatternFill("solid", "FFF6D6")
    for place, column in enumerate(columns, 1):
        head = _put(sheet.cell(1, place), column.name)
        head.font = Font(bold=True)
        shape = sheet.column_dimensions[head.column_letter]
        shape.width, shape.hidden = column.width, column.hidden
    drop_downs: dict[Choice, Any] = {}
    for number, row in enumerate(rows, 2):
        for place, (column, value) in enumerate(zip(columns, row, strict=True), 1):
            cell = sheet.cell(number, place)
            if not column.hidden:
                cell.alignment = wrapped
            if isinstance(value, Choice):
                if value not in drop_downs:
                    drop_downs[value] = _drop_down(book, value.options)
                    sheet.add_data_validation(drop_downs[value])
                drop_downs[value].add(cell)
                cell.fill, cell.number_format = to_fill, "@"
            else:
                _put(cell, value)
    book.save(stream)


def _put(cell: Any, value: str | float | None) -> Any:
    if not isinstance(value, str):
        cell.value = value
        return cell
    cell.value = text = _fitting(_LIKE_AN_ESCAPE.sub("_x005F_", value))
    cell.data_type = "s"
    # Keeps it text when someone edits the cell, too.
    cell.quotePrefix = looks_like_a_formula(text)
    return cell


def _drop_down(book: Any, options: tuple[str, ...]) -> Any:
    from openpyxl.worksheet.datavalidation import DataValidation

    inline = ",".join(options)
    is_plain = all(re.fullmatch(r"\w[\w .-]*", one) for one in options)
    if is_plain and len(inline) <= _LONGEST_LIST:
        source = f'"{inline}"'
    else:
        # An inline list has no way to spell a comma or a quote.
        lists = book.create_sheet(f"choices{len(book.worksheets)}")
        lists.sheet_state = "hidden"
        for number, option in enumerate(options, 1):
            _put(lists.cell(number, 1), option)
        source = f"{lists.title}!$A$1:$A${len(options)}"
    return DataValidation(type="list", formula1=source, allow_blank=True, showErrorMessage=True)
