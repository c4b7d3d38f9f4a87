"""A sheet reads as it shows, or is refused before it can fill the memory."""

import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook

from personajudge import InputError, Source
from personajudge.core.readers import limits, read_history, read_items, read_labels

SHEET = "xl/worksheets/sheet1.xml"


def save_workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def workbook_with(path, old, new, **parts):
    """A table of one item, with its XML changed as other programs would write it."""
    book = Workbook()
    book.active.append(["id", "reply"])
    book.active.append([1, "a"])
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in members[SHEET]
    members[SHEET] = members[SHEET].replace(old, new)
    members |= {f"xl/{name}.xml": text for name, text in parts.items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def with_rows(folder, rows, **parts):
    return workbook_with(folder / "a.xlsx", "</sheetData>", f"{rows}</sheetData>", **parts)


def test_a_workbook_keeps_types_and_sheet_rows(tmp_path, caplog):
    path = save_workbook(
        tmp_path / "a.xlsx",
        notes=[["Read me"]],
        labels=[["Round one"], [], ["ID", "Label"], [1, True], [2.0, 1.0], [3]],
    )
    labels = [(label.row, label.id, label.label) for label in read_labels(path)]
    assert labels == [(4, "1", "true"), (5, "2", "1"), (6, "3", None)]
    assert "skipped 'notes'" in caplog.text


def test_a_workbook_gives_times(tmp_path):
    time = datetime(2025, 2, 1, 9, 30)
    path = save_workbook(tmp_path / "a.xlsx", chat=[["role", "text", "time"], ["user", "a", time]])
    assert read_history(path)[0].time == time


def test_two_usable_sheets_are_refused(tmp_path):
    rows = [["id", "label"], [1, 2]]
    with pytest.raises(InputError, match="'ann', 'bo'"):
        read_labels(save_workbook(tmp_path / "a.xlsx", ann=rows, bo=rows))


def test_a_formula_without_a_result_is_not_a_blank_label(tmp_path):
    with pytest.raises(InputError, match=r"row 2.*no saved result"):
        read_labels(save_workbook(tmp_path / "a.xlsx", a=[["id", "label"], [1, "=1+1"]]))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("007", "007"),
        (" a b ", " a b "),
        ("a_x000D_\nb", "a\nb"),
        (3, 3),
        (-2.0, -2),
        (1.5, 1.5),
        (1e20, 1e20),
        (False, False),
        ("#REF!", "#REF!"),
        (date(2025, 3, 14), "2025-03-14"),
        (date(1889, 3, 31), "1889-03-31"),
        (datetime(2025, 3, 14, 9, 30, 5), "2025-03-14T09:30:05"),
        (time(9, 30), "09:30:00"),
        (timedelta(hours=30), "1 day, 6:00:00"),
    ],
)
def test_a_cell_keeps_its_value(tmp_path, cell, value):
    path = save_workbook(tmp_path / "a.xlsx", a=[["id", "reply", "cell"], [1, "a", cell]])
    assert repr(read_items(path)[0].tags) == repr({"cell": value})


def test_the_spaces_between_runs_of_rich_text_are_kept(tmp_path):
    runs = "".join(f"<r><t>{run}</t></r>" for run in ("a ", "b", " ", "c"))
    rows = (
        f'<row><c><v>2</v></c><c t="inlineStr"><is>{runs}</is></c></row>'
        '<row><c><v>3</v></c><c t="s"><v>0</v></c></row>'
    )
    path = with_rows(tmp_path, rows, sharedStrings=f"<sst><si>{runs}</si></sst>")
    assert [item.reply for item in read_items(path)[1:]] == ["a b c"] * 2


def test_a_whole_number_keeps_the_point_that_its_program_wrote(tmp_path):
    (item,) = read_items(
        workbook_with(
            tmp_path / "a.xlsx", "</row></sheetData>", "<c><v>3.0</v></c></row></sheetData>"
        )
    )
    assert repr(item.tags) == "{'column_3': 3.0}"


def test_a_table_away_from_the_corner_keeps_its_rows_and_merged_cells(tmp_path):
    book = Workbook()
    for row in ([], [], [None, "person", "id", "label", None, "x"], [None, "ana", 1, 2, 7]):
        book.active.append(row)
    book.active.append([None, None, 2, 3])
    book.active.append([None, None, 3, 4])
    book.active.merge_cells("B4:B5")
    book.save(tmp_path / "a.xlsx")
    assert [(one.row, one.person, one.tags) for one in read_labels(tmp_path / "a.xlsx")] == [
        (4, "ana", {"column_5": 7}),
        (5, "ana", {}),
        (6, None, {}),
    ]


def test_long_ids_and_the_saved_results_of_formulas_are_read(tmp_path):
    cells = '<c><v>9007199254740993</v></c><c t="str"><f>A1</f><v>{}</v></c>'
    for result in ("b", ""):
        item = read_items(with_rows(tmp_path, f"<row>{cells.format(result)}</row>"))[1]
        assert (item.id, item.reply) == ("9007199254740993", result)


@pytest.mark.parametrize("claim", ["A1:XFD1048576", "A1:A1"])
def test_the_range_that_a_sheet_claims_is_ignored(tmp_path, claim):
    path = workbook_with(tmp_path / "a.xlsx", "A1:B2", claim)
    assert [item.reply for item in read_items(path)] == ["a"]


def test_a_blank_cell_far_away_is_ignored(tmp_path):
    path = with_rows(tmp_path, '<row r="1048576"><c r="XFD1048576" s="0"/></row>')
    assert [item.reply for item in read_items(path)] == ["a"]


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="4000000000"><c><v>1</v></c></row>',
        '<row r="2000"><c r="XFD2000"><v>1</v></c></row>',
        "<row r='3'><c r='xfd1048576'><v>1</v></c></row>",
    ],
    ids=["tall", "wide", "corner"],
)
def test_a_sheet_with_cells_far_away_is_refused(tmp_path, rows):
    with pytest.raises(InputError, match="spans more than the limit"):
        read_items(with_rows(tmp_path, rows))


def test_a_text_counts_for_each_cell_that_shows_it(tmp_path, monkeypatch):
    rows = "".join(f'<row><c><v>{at}</v></c><c t="s"><v>0</v></c></row>' for at in range(2, 12))
    path = with_rows(tmp_path, rows, sharedStrings=f"<sst><si><t>{'x' * 100}</t></si></sst>")
    assert read_items(path)[-1].reply == "x" * 100
    monkeypatch.setattr(limits, "MOST_SHEET_CHARACTERS", 999)
    with pytest.raises(InputError, match="999 characters"):
        read_items(path)


def test_a_sheet_that_is_not_named_is_not_looked_at(tmp_path):
    path = save_workbook(
        tmp_path / "a.xlsx", a=[["id", "label"], [1, 2]], b=[*[[]] * 2000, {"XFD": 1}]
    )
    assert read_labels(Source(path, sheet="a"))[0].label == "2"


def test_a_date_beyond_any_calendar_is_a_clean_error(tmp_path):
    book = Workbook()
    book.active.append(["reply", "time"])
    book.active.append(["a", -1e300])
    book.active["B2"].number_format = "yyyy-mm-dd"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_items(tmp_path / "a.xlsx")


def test_an_old_or_locked_workbook_is_named_as_such(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100))
    with pytest.raises(InputError, match="old xls workbook, or one with a password"):
        read_items(tmp_path / "a.xlsx")
