import errno
import json
import os
import stat

import pytest

from personajudge.core.errors import InputError
from personajudge.core.files import json_line
from personajudge.core.outputs import Kind, output_file, refuse_inputs
from personajudge.core.records import Message

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")
OLD = Kind("an old file", lambda path: path.read_text() == "old")


def whole_file(path):
    return output_file(path, OLD, force=False).open()


def write_json(path, data):
    output_file(path, OLD, force=False).write_json(data)


@pytest.mark.parametrize("name", ["out.txt", "x" * 250], ids=["short name", "long name"])
def test_a_file_appears_only_when_it_is_whole(tmp_path, name):
    out = tmp_path / "new" / "folder" / name
    with whole_file(out) as stream:
        stream.write("成都\n")
        stream.flush()
        assert not out.exists()
    assert out.read_bytes() == "成都\n".encode()
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt, FileNotFoundError])
def test_an_error_keeps_the_old_file_and_leaves_no_draft(tmp_path, write, error):
    out = write("out.txt", "old")
    with pytest.raises(error), whole_file(out) as stream:
        stream.write("half")
        raise error
    assert out.read_text() == "old"
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    "name", [".", "file/out.txt", "x" * 300, "nul\0", "loop"], ids=lambda name: repr(name[:12])
)
@posix_only
def test_a_bad_path_is_refused_before_any_work(tmp_path, write, name):
    write("file", "")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError) as caught, whole_file(tmp_path / name):
        pytest.fail("the work was started")
    assert caught.value.file == str(tmp_path / name)


def test_a_full_disk_is_an_error_that_names_the_file(tmp_path):
    with pytest.raises(InputError, match=r"out\.txt.*No space"), whole_file(tmp_path / "out.txt"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_was_taken_meanwhile_is_an_error_that_names_it(tmp_path):
    with pytest.raises(InputError, match=r"out\.txt"), whole_file(tmp_path / "out.txt"):
        (tmp_path / "out.txt").mkdir()


@posix_only
def test_a_private_file_stays_private_when_it_is_replaced(write):
    out = write("out.json", "old")
    out.chmod(0o600)
    write_json(out, 1)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


@posix_only
def test_a_link_is_written_through(tmp_path, write):
    real = write("real.json", "old")
    (tmp_path / "link.json").symlink_to(real)
    write_json(tmp_path / "link.json", 1)
    assert real.read_text() == "1\n"


def test_json_stays_readable_and_survives_half_an_emoji(tmp_path):
    data = {"text": "成都 \ud83d\nnext"}
    write_json(tmp_path / "out.json", data)
    text = (tmp_path / "out.json").read_text(encoding="utf-8")
    assert json.loads(text) == data
    assert "成都" in text
    assert json_line(data).count("\n") == 1


def test_half_of_a_character_does_not_lose_a_result(tmp_path):
    message = Message.model_construct(id="1", role="user", text="é \ud83d")
    write_json(tmp_path / "result.json", message)
    assert json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))["text"] == "é \ud83d"


def test_nan_is_never_written(tmp_path):
    with pytest.raises(ValueError, match="JSON"):
        write_json(tmp_path / "out.json", [float("nan")])
    with pytest.raises(ValueError, match="JSON"):
        json_line(float("inf"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("given", ["gold/mina.json", "gold/../gold/mina.json", "gold"])
def test_an_input_is_not_overwritten_however_it_was_named(tmp_path, write, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    out = write("gold/mina.json", [])
    with pytest.raises(InputError, match="input"):
        refuse_inputs(out, None, given)


def test_only_inputs_are_protected(tmp_path, write):
    write("gold/mina.json", [])
    inputs = [tmp_path / "gold", {"in": "memory"}, "a long sentence " * 50, "nul\0", None]
    refuse_inputs(write("earlier.jsonl", []), *inputs)
    refuse_inputs(tmp_path / "gold" / "new.txt", *inputs)
    with pytest.raises(InputError):
        refuse_inputs(tmp_path / "gold" / "mina.json", *inputs)
