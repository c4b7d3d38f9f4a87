"""Large inputs wait on disk, and read as they would whole."""

import gc
import json
import os
import pickle
import stat
import tempfile
import threading
import tracemalloc

import pandas as pd
import pytest

from personajudge import InputError, SetupError, Source
from personajudge.core import temporary as spool
from personajudge.core.readers import (
    files,
    read_histories,
    read_history,
    read_items,
    spool_items,
)
from personajudge.core.temporary import Spool

ROWS = [{"id": f"q{at}", "reply": f"Olá, {'é' * at}", "topic": "a"} for at in range(40)]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = "id,reply\n" + "".join(f'{row["id"]},"{row["reply"]}\nand more"\n' for row in ROWS)
TSV = "id\treply\n" + "".join(f'{row["id"]}\t"{row["reply"]}" he said\n' for row in ROWS)
FILES = {
    "plain.jsonl": JSONL.encode(),
    "windows.jsonl": ("\ufeff" + JSONL.replace("\n", "\r\n") + "\x1a").encode(),
    "fenced.jsonl": f"```json\n{JSONL}```\n".encode(),
    "broken_lines.jsonl": JSONL.replace("Olá, ", "Olá,\n").encode(),
    "indented.json": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "list.json": json.dumps(ROWS, indent=1).encode(),
    "total.csv": f"sep=,\nA title\n{CSV}Total,40\n".encode(),
    "unquoted.tsv": TSV.encode(),
}
FAULTS = {
    "cut.jsonl": (JSONL + '{"id": "x", "reply": "a"\n' + JSONL, 41, "ends too soon"),
    "comma.jsonl": (JSONL + '  {"id": x}\n', 41, "column 10"),
    "key.jsonl": (JSONL + '{"id": 1,\n"id": 2}\n', 42, "appears twice"),
    "nul.jsonl": (JSONL + "\0\n", 41, "NUL"),
    "again.jsonl": (JSONL + JSONL, 41, "row 1 and row 41 repeat"),
    "two_faults.jsonl": ("{}\n3\n" + JSONL + "{", 43, "not valid JSON"),
    "open.csv": (CSV + 'x,"never closed\n', 82, "quoted cell"),
    "long.csv": (CSV + "x,y,z\n", 82, "more cells"),
}


@pytest.fixture
def shrink(monkeypatch):
    """Makes a few kilobytes a large input."""

    def apply(chunk=256):
        monkeypatch.setattr(files, "CHUNK_BYTES", chunk)
        monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 256)

    return apply


def chats(people, each):
    for at in range(each):
        for person in people:
            yield {"id": f"m{at}", "person": person, "role": "user", "text": f"{at} " * 2000}


@pytest.mark.parametrize("name", FILES)
def test_a_file_in_pieces_reads_as_it_does_whole(name, tmp_path, shrink):
    path = tmp_path / name
    path.write_bytes(FILES[name])
    whole = read_items(path)
    assert [item.id for item in whole] == [row["id"] for row in ROWS]
    for chunk in (256, 301, 333):
        shrink(chunk)
        assert list(spool_items(path)) == whole


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gb18030"])
def test_pieces_are_decoded_as_named_or_not_at_all(encoding, tmp_path, shrink):
    (path := tmp_path / "a.jsonl").write_bytes(JSONL.encode(encoding))
    shrink(301)
    items = spool_items(Source(path, encoding=encoding))
    assert [item.reply for item in items] == [row["reply"] for row in ROWS]
    with pytest.raises(InputError, match="row 1: this is not UTF-8"):
        spool_items(path)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_in_a_later_piece_names_its_row(name, write, shrink):
    text, row, problem = FAULTS[name]
    shrink()
    with pytest.raises(InputError, match=problem) as raised:
        spool_items(write(name, text))
    assert raised.value.row == row


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_long_pipe_can_be_read_twice_through_one_source(tmp_path, shrink):
    shrink()
    os.mkfifo(pipe := tmp_path / "items")
    threading.Thread(target=pipe.write_bytes, args=[JSONL.encode()], daemon=True).start()
    source = Source(pipe)
    assert [item.reply for item in spool_items(source)] == [row["reply"] for row in ROWS]
    assert len(read_items(source)) == len(ROWS)


@pytest.mark.parametrize("as_file", [True, False])
def test_reading_a_history_takes_a_small_part_of_its_size(as_file, write, shrink):
    people = [f"p{at}" for at in range(20)]
    source = chats(people, 10)
    source = Source(write("history.jsonl", list(source)), format="jsonl") if as_file else source
    shrink(4096)
    tracemalloc.start()
    histories = read_histories(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(len(one.text) for own in histories.values() for one in own) / 3
    assert list(histories) == people
    assert histories["p7"] == read_history(chats(["p7"], 10))


def test_a_chat_between_people_is_in_each_of_their_histories():
    rows = [{"speaker": "Ana", "text": "Hi"}, {"speaker": "Bo", "text": "Hello"}]
    histories = read_histories(rows)
    assert [one.role for one in histories["Bo"]] == ["assistant", "user"]
    assert [*histories["Ana"], *histories["Bo"]] == read_history(rows)
    assert list(read_histories(rows, people=["Bo"])) == ["Bo"]


def test_histories_go_by_the_names_that_were_asked_for():
    found = read_histories(chats(["Ana", "Bo"], 2)).renamed({"ana": "Ana"})
    assert {name: [one.person for one in own] for name, own in found.items()} == {
        "ana": ["Ana", "Ana"]
    }


def test_a_spool_stands_in_for_a_tuple(shrink):
    shrink()
    values = tuple(str(at) * 30 for at in range(50))
    kept = Spool(values)
    assert (kept, kept[-1], kept[3:40:7]) == (values, values[-1], values[3:40:7])
    assert kept != values[::-1]
    assert pickle.loads(pickle.dumps(kept)) == values
    with pytest.raises(IndexError):
        kept[50]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
def test_a_temporary_file_is_private_nameless_and_closed_with_its_spool(shrink):
    shrink()
    kept = Spool(["a secret" * 100])
    file = kept._file
    status = os.fstat(file.fileno())
    assert (stat.S_IMODE(status.st_mode), status.st_nlink) == (0o600, 0)
    del kept
    gc.collect()
    assert file.closed


def test_a_temporary_folder_that_cannot_be_written_names_the_way_out(shrink, tmp_path, monkeypatch):
    shrink()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(SetupError, match="TMPDIR"):
        spool_items(ROWS)


def test_a_data_frame_inside_a_list_is_refused():
    with pytest.raises(InputError, match="pass the frame itself"):
        read_items([pd.DataFrame({"reply": ["a"], "tolist": [1], "to_timestamp": [2]})])
    with pytest.raises(InputError, match="pass the frame itself"):
        read_items([pd.DataFrame(ROWS)])
