import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from personajudge.core.temporary import private_folder

HOLDER = """
from personajudge.core.temporary import private_folder
with private_folder() as folder:
    (folder / "history.jsonl").write_text("private")
    print(folder, flush=True)
    input()
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_the_folder_is_private_and_goes_even_after_an_error(temporary):
    with pytest.raises(LookupError), private_folder() as folder:
        assert (list(folder.iterdir()), stat.S_IMODE(folder.stat().st_mode)) == ([], 0o700)
        raise LookupError
    assert list(temporary.iterdir()) == []


def test_another_process_keeps_its_folder_until_it_is_killed(temporary):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder:
        holder.stdout.readline()
        with private_folder():
            assert len(list(temporary.rglob("history.jsonl"))) == 1
        holder.kill()
    with private_folder():
        assert list(temporary.rglob("history.jsonl")) == []
    assert list(temporary.iterdir()) == []


@pytest.mark.slow
def test_runs_of_one_process_leave_each_other_alone(temporary):
    def use(number):
        with private_folder() as folder:
            (folder / "own").write_text(str(number))
            with private_folder():
                return int((folder / "own").read_text())

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(use, range(200))) == list(range(200))
    assert list(temporary.rglob("own")) == []


def test_a_link_that_is_named_like_a_leftover_is_not_followed(temporary, tmp_path):
    (tmp_path / "mine" / "files").mkdir(parents=True)
    (temporary / "personajudge-private-link").symlink_to(tmp_path / "mine")
    with private_folder():
        assert (tmp_path / "mine" / "files").is_dir()
