import csv

import pytest
from openpyxl import load_workbook

from personajudge import InputError, audit, correct, label
from personajudge.core.readers import read_labels

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1+1"]


def grid(path):
    if path.suffix == ".xlsx":
        return [list(row) for row in load_workbook(path).active.values]
    with path.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.reader(stream))


def fill(path, column, values):
    rows = grid(path)
    at = rows[0].index(column)
    if path.suffix == ".xlsx":
        book = load_workbook(path)
        for number, row in enumerate(rows[1:], 2):
            book.active.cell(number, at + 1).value = values.get(row[0])
        book.save(path)
        return
    for row in rows[1:]:
        row[at] = values.get(row[0], "")
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)


@pytest.fixture(params=["sheet.xlsx", "sheet.csv"])
def sheet(request, tmp_path):
    return tmp_path / request.param


def test_a_filled_sheet_reads_back_with_its_weights(items, verdicts, sheet, tmp_path):
    result = label(items, "answer", out=tmp_path / "p.html", verdicts=verdicts, n=12, sheet=sheet)
    exempt, blank, *rest = result.inclusion_probabilities
    fill(sheet, "label", {row["id"]: row["label"] for row in verdicts if row["id"] in rest})
    fill(sheet, "status", {exempt: "not_applicable"})
    chances = [(row.id, float(row.tags["inclusion_probability"])) for row in read_labels(sheet)]
    assert chances == list(result.inclusion_probabilities.items())
    audited = audit(sheet, verdicts).criteria["answer"]
    assert (audited.n, audited.agreement) == (10, 1)
    found = correct(sheet, verdicts).criteria["answer"]
    assert found.ids == {"human_blank": (blank,), "human_not_applicable": (exempt,)}
    assert (found.weighted, found.cluster) == (True, "person")


def test_no_column_in_view_gives_the_stratum_away(items, verdicts, sheet, tmp_path):
    label(items, "answer", out=tmp_path / "p.html", verdicts=verdicts, n=12, sheet=sheet)
    header, *rows = grid(sheet)
    if sheet.suffix == ".csv":
        assert "inclusion_probability" not in header
        assert all(row[-1].index("inclusion_probability") > 25 for row in rows)
    else:
        book = load_workbook(sheet).active
        letter = book.cell(1, header.index("inclusion_probability") + 1).column_letter
        assert book.column_dimensions[letter].hidden


def test_text_is_never_a_formula(sheet, tmp_path):
    rows = [
        {"id": at, "reply": "x", "reference": "x", "prompt": one} for at, one in enumerate(FORMULAS)
    ]
    label(rows, "answer", out=tmp_path / "p.html", sheet=sheet)
    header, *cells = grid(sheet)
    prompts = {row[header.index("prompt")] for row in cells}
    if sheet.suffix == ".csv":
        assert prompts == {f"'{one}" for one in FORMULAS}
    else:
        assert prompts == set(FORMULAS)
        assert "f" not in {cell.data_type for row in load_workbook(sheet).active for cell in row}


def test_an_id_like_a_formula_survives_xlsx_and_is_refused_in_csv(tmp_path):
    rows = [{"id": "=a", "reply": "bell\x07" + "x" * 40_000, "reference": "x"}]
    with pytest.raises(InputError, match="xlsx"):
        label(rows, "answer", out=tmp_path / "p.html", sheet=tmp_path / "s.csv")
    assert not list(tmp_path.glob("[ps].*"))
    label(rows, "answer", out=tmp_path / "p.html", sheet=tmp_path / "s.xlsx")
    assert read_labels(tmp_path / "s.xlsx")[0].id == "=a"


def test_each_row_has_the_drop_down_of_its_criterion(items, tmp_path):
    criteria = [
        {"id": name, "question": "?", "scale": "binary", "levels": dict.fromkeys(labels, "So.")}
        for name, labels in (("plain", ["no", "yes"]), ("odd", ["=bad", 'so, "so"']))
    ]
    rubric = {"name": "r", "criteria": criteria}
    label(items, rubric, out=tmp_path / "p.html", n=1, sheet=tmp_path / "s.xlsx")
    book = load_workbook(tmp_path / "s.xlsx")
    letter = next(cell.column_letter for cell in book.active[1] if cell.value == "label")
    lists = {str(one.sqref): one.formula1 for one in book.active.data_validations.dataValidation}
    assert lists[f"{letter}2"] == '"no,yes"'
    name, cells = lists[f"{letter}3"].split("!")
    assert [row[0].value for row in book[name][cells]] == ["=bad", 'so, "so"']


def test_only_a_sheet_with_labels_in_it_is_safe_from_overwriting(items, sheet, tmp_path):
    for _ in range(2):
        label(items, "answer", out=tmp_path / "p.html", sheet=sheet)
    fill(sheet, "label", {"i0": "correct"})
    before = sheet.read_bytes()
    with pytest.raises(InputError, match="would be lost"):
        label(items, "answer", out=tmp_path / "p.html", sheet=sheet)
    assert sheet.read_bytes() == before
