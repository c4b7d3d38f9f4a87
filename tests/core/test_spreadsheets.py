from personajudge import label
from personajudge.core.readers import read_labels


def test_an_id_like_a_workbooks_own_escape_survives_the_sheet(tmp_path):
    rows = [{"id": "a_x0041_x0042_b", "prompt": "Where?", "reply": "Porto", "reference": "Porto"}]
    label(rows, "answer", out=tmp_path / "p.html", sheet=tmp_path / "s.xlsx")
    assert read_labels(tmp_path / "s.xlsx")[0].id == rows[0]["id"]
