"""An input beyond a limit is refused by name, and one within them is read."""

import io
import struct
import zipfile

import pytest

from personajudge import InputError
from personajudge.core.readers import limits, load_document, read_history, read_items

SHEET = "xl/worksheets/sheet1.xml"
# Where a zip's directory keeps a member's flags, method and size.
FLAGS, METHOD, SIZE = 8, 10, 24


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return bytearray(content.getvalue())


def test_a_file_beyond_the_size_limit_is_refused(tmp_path, monkeypatch):
    assert limits.MOST_FILE_BYTES > 2**30
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", 11)
    (tmp_path / "a.csv").write_text("id,reply\n1,a")
    with pytest.raises(InputError, match="larger than the limit"):
        read_items(tmp_path / "a.csv")


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_giant_cell_is_refused_with_its_row(tmp_path, monkeypatch, delimiter):
    (tmp_path / "a.csv").write_text(f"id{delimiter}reply\n1{delimiter}{'x' * 200_000}")
    assert len(read_items(tmp_path / "a.csv")[0].reply) == 200_000
    monkeypatch.setattr(limits, "MOST_CELL_CHARACTERS", 1000)
    with pytest.raises(InputError, match="row 2: a cell is longer than the limit"):
        read_items(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "too many values",
        ),
        (f"a: &a {'x' * 20_000}\nb: &b [{'*a,' * 100}]\nc: [{'*b,' * 100}]", "too much text"),
        ("&a [*a]", "levels deep"),
        ("[" * 70 + "]" * 70, "levels deep"),
    ],
    ids=["values", "text", "cycle", "depth"],
)
def test_yaml_that_expands_without_bound_is_refused(tmp_path, text, says):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=says):
        load_document(tmp_path / "a.yaml")


def test_an_archive_that_expands_too_far_is_refused_unread(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(zipped({SHEET: bytes(limits.ALWAYS_UNZIPPED_BYTES + 1)}))
    with pytest.raises(InputError, match="more than 200 times its size"):
        read_items(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("place", "value", "says"),
    [(FLAGS, 1, "encrypted"), (METHOD, 12, "not packed with deflate"), (SIZE, 10, "damaged")],
)
def test_a_member_that_cannot_be_trusted_is_refused(tmp_path, place, value, says):
    content = zipped({"a.txt": "14/03/2025, 09:30 - Ana: " + "a" * 50_000})
    (tmp_path / "a.zip").write_bytes(content)
    assert read_history(tmp_path / "a.zip")[0].text == "a" * 50_000
    struct.pack_into("<H", content, content.index(b"PK\x01\x02") + place, value)
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(InputError, match=says):
        read_history(tmp_path / "a.zip")
