"""However a table was saved, it reads the same, or the error says where and why."""

import csv
import json

import numpy as np
import pytest

from personajudge import InputError, Source
from personajudge.core.readers import read_items

CLEAN = "id,reply\n1,café\n2,no\n"
ROWS = [{"id": 1, "reply": "café"}, {"id": 2.0, "reply": "no"}]
SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode(),
    "old-mac.csv": CLEAN.replace("\n", "\r").encode(),
    "semicolons.csv": "id;reply\n1,0;café\n2,0;no\n".encode(),
    "hint.csv": "sep=|\nid|reply\n1|café\n2|no\n".encode(),
    "tabs.txt": CLEAN.replace(",", "\t").encode(),
    "title.csv": f"Answer\nExported; today, by me\n\n{CLEAN}".encode(),
    "blank-rows.csv": "\nid,reply,\n,,\n1,café,\n\n2,no,\n".encode(),
    "padded.csv": 'ID , Response\n1.0, "café"\n 2, no\n'.encode(),
    "joined.csv": "id,reply\n1,café\nid,reply\n2,no\n".encode(),
    "total.csv": f"{CLEAN}Total,2\n".encode(),
    "fenced.json": f"```json\n{json.dumps(ROWS)}\n```\n".encode(),
    "list.json": json.dumps(ROWS).encode(),
    "wrapped.json": json.dumps({"format_version": 1, "items": ROWS}).encode(),
    "lines.json": "\n".join(map(json.dumps, ROWS)).encode(),
    "indented.jsonl": "\n".join(json.dumps(row, indent=1) for row in ROWS).encode(),
    "mixed-names.jsonl": '{"id": 1, "reply": "café"}\n{"Id": 2, "output": "no"}'.encode(),
    "list.yaml": "- {id: 1, reply: café}\n- {id: 2, reply: no}".encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_items(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    items = read_items(tmp_path / name)
    assert [(i.id, i.reply, i.tags) for i in items] == [("1", "café", {}), ("2", "no", {})]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("我住在北京，我的妹妹是一名医生。她每天早上都喝茶。", "gbk"),
        ("Я живу в Москве и работаю врачом. Моя сестра любит чай.", "cp1251"),
        ("She said “déjà vu” – it cost £5…", "cp1252"),
        ("Mieszkam w Łodzi", "cp1250"),
        ("café", "utf-16"),
        ("plain", "utf-16-be"),
    ],
)
def test_text_that_is_not_utf8_needs_its_encoding_named(tmp_path, text, encoding):
    (path := tmp_path / "a.csv").write_bytes(f"id,reply\n1,{text}\n".encode(encoding))
    with pytest.raises(InputError, match=r"save as CSV UTF-8.*--encoding"):
        read_items(path)
    assert read_items(Source(path, encoding=encoding))[0].reply == text


def test_a_file_marked_as_utf8_is_that_whatever_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8-sig")
    assert read_items(Source(tmp_path / "a.csv", encoding="cp1252"))[0].reply == "café"


@pytest.mark.parametrize(
    ("name", "content", "row", "says"),
    [
        ("a.csv", b"id,reply\n1,a\n2,b,c\n", 3, "more cells"),
        ("a.csv", b'id,reply\n1,"a\n2,b\n', 2, "quoted cell"),
        ("a.csv", b'id,reply\n1,"a\nb"\n2\n', 4, "reply is missing"),
        ("a.csv", b"id,reply,Reply\n1,a,b\n", 1, "two columns"),
        ("a.csv", b"id,words\n1,a\n", 1, "found 'id', 'words'"),
        ("a.csv", b"id,answer,response\n1,a,b\n", 2, "could each be the reply"),
        ("a.csv", "id,reply\n1,éé\n2,".encode() + b"\xe9\n", 3, "not UTF-8"),
        ("a.csv", b"id,reply\n", None, "empty"),
        ("a.csv", b"PNG\r\n\0\0\0\0", 2, "not a text file"),
        ("a.xlsx", b"PK\x03\x04cut", None, "damaged or cut short"),
        ("a.jsonl", b"", None, "empty"),
        ("a.jsonl", b'{"id":1,"reply":"a"}\n\n{"id":2,\n{"id":3}', 3, "not valid JSON"),
        ("a.jsonl", b'{"id":1,"reply":"a"}\n7', 2, "expected an object"),
        ("a.jsonl", b'{"id":1,"reply":"a","reply":"b"}', 1, "appears twice"),
        ("a.jsonl", b'{"id":1,"reply":"a","format_version":2}', 1, "upgrade"),
        ("a.jsonl", b'{"id":1,"reply":NaN}', 1, "reply is missing"),
        ("a.jsonl", b'{"id":' + b"9" * 5000 + b"}", 1, "too long"),
        ("a.json", b"[" * 5000, 1, "levels deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_the_row_and_a_fix(tmp_path, name, content, row, says):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=says) as caught:
        read_items(tmp_path / name)
    assert (caught.value.file, caught.value.row) == (str(tmp_path / name), row)
    assert caught.value.fix


@pytest.mark.parametrize("source", ["absent.csv", ".", "nul\0.csv", 7, None, b"a.csv", [object()]])
def test_a_source_that_is_no_table_is_an_input_error(source):
    with pytest.raises(InputError):
        read_items(source)


def test_a_beaten_column_never_fills_a_gap():
    with pytest.raises(InputError, match=r"row 2.*reply is missing"):
        read_items([{"id": 1, "reply": "a", "answer": "b"}, {"id": 2, "answer": "b"}])


def test_a_row_of_data_is_not_taken_for_the_header(write):
    path = write("a.csv", "id,reply,kind,use\nid,answer,question,reference\n")
    assert read_items(path)[0].reply == "answer"


def test_tsv_without_quoting_keeps_its_quotes(write):
    assert read_items(write("a.tsv", 'id\treply\n1\t"Hi" she said\n'))[0].reply == '"Hi" she said'


def test_a_very_long_cell_is_read_and_the_limit_of_csv_stays_as_it_was(write):
    limit = csv.field_size_limit()
    text = "x" * (limit + 1)
    assert read_items(write("a.csv", f"id,reply\n1,{text}"))[0].reply == text
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("cell", "read"), [(r"['C:\dir', 'a\nb']", ("C:\\dir", "a\nb")), ("[1or 2]", ("[1or 2]",))]
)
def test_a_list_as_python_prints_it_gives_no_warning(write, recwarn, cell, read):
    assert read_items(write("a.tsv", f"id\treply\tgold\n1\tx\t{cell}"))[0].reference == read
    assert not recwarn.list


def test_utf16_needs_no_mark_once_it_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes(CLEAN.encode("utf-16-le"))
    assert read_items(Source(tmp_path / "a.csv", encoding="utf-16"))[0].reply == "café"


def test_a_stray_byte_far_down_is_named_by_its_row(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"reply\n" + "é\n".encode() * 9000 + b"\xe9\na\n")
    with pytest.raises(InputError, match="row 9002: this is not UTF-8"):
        read_items(tmp_path / "a.csv")


def test_values_that_json_cannot_hold_are_made_writable(write, caplog):
    path = write("a.jsonl", '{"id":1,"reply":"hi \\ud83d\u2028!","a":NaN,"b":[-Infinity]}')
    written = json.loads(read_items(path)[0].model_dump_json())
    assert written["reply"] == "hi \ufffd\u2028!"
    assert written["tags"] == {"a": None, "b": ["-Infinity"]}
    assert "half of a character" in caplog.text


def test_numpy_values_are_read():
    (item,) = read_items([{"id": np.int64(1), "reply": "a", "reference": np.array([2.0, 2.5])}])
    assert (item.id, item.reference) == ("1", ("2", "2.5"))
