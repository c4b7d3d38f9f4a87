import json
import os
import pickle
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import diskcache
import pytest

from personajudge.cache import Cache, CacheError, default_directory, digest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and limits")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def cache(folder):
    with Cache(folder) as opened:
        yield opened


def sql(folder, statement, *parameters):
    with closing(sqlite3.connect(folder / "cache.db", isolation_level=None)) as database:
        return database.execute(statement, parameters).fetchall()


def python(code, *arguments):
    prelude = "import sys, pathlib; from personajudge.cache import Cache, CacheError\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    "value",
    [{"a": [1, 2.5, None, True]}, "", 0, False, "成都 \ud83d \x00", "line\r\n" * 20_000],
    ids=["nested", "empty", "zero", "false", "odd characters", "large"],
)
def test_a_value_comes_back_unchanged_and_is_stored_as_inline_json(folder, value):
    with Cache(folder) as cache:
        cache.set("kind:1", value)
    with Cache(folder) as cache:
        assert repr(cache.get("kind:1")) == repr(value)
        assert cache.get("kind:2") is None
    [(text, file)] = sql(folder, "SELECT value, filename FROM Cache WHERE key = 'kind:1'")
    assert (json.loads(text), file) == (value, None)


@pytest.mark.parametrize("value", [{1, 2}, b"bytes", Path("x"), float("nan"), [float("inf")]])
def test_a_batch_with_a_value_that_is_not_json_stores_nothing(cache, value):
    with pytest.raises((TypeError, ValueError)):
        cache.set_many({"kind:good": 1, "kind:bad": value})
    assert (cache.get("kind:good"), cache.get("kind:bad")) == (None, None)


@pytest.mark.parametrize("size", [1, 100_000], ids=["inline", "in a file"])
def test_a_pickle_row_is_a_miss_and_is_never_unpickled(folder, monkeypatch, caplog, size):
    with diskcache.Cache(folder) as ordinary:
        ordinary["kind:1"] = {"label": "x" * size}
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_: pytest.fail("a row was unpickled"))
    with Cache(folder) as cache:
        assert cache.get("kind:1") is None
        assert "not JSON" in caplog.text
        cache.set("kind:1", "mended")
        assert cache.get("kind:1") == "mended"


@pytest.mark.parametrize("row", ['{"cut', "NaN", "[" * 9999, b"1", 7], ids=lambda row: str(row)[:5])
def test_a_row_that_is_not_json_text_is_a_miss(cache, folder, row):
    cache.set("kind:1", 1)
    sql(folder, "UPDATE Cache SET value = ? WHERE key = 'kind:1'", row)
    assert cache.get("kind:1") is None


def test_replacing_a_row_does_not_delete_the_file_that_it_names(cache, folder, write):
    notes = write("notes.txt", "mine")
    cache.set("kind:1", 1)
    sql(folder, "UPDATE Cache SET filename = ? WHERE key = 'kind:1'", str(notes))
    cache.set("kind:1", 2)
    assert notes.read_text() == "mine"


def test_nothing_is_evicted_whatever_the_folder_was_set_to(folder):
    diskcache.Cache(folder, size_limit=50_000, eviction_policy="least-recently-stored").close()
    values = {f"kind:{number}": "x" * 2000 for number in range(300)}
    with Cache(folder) as cache:
        cache.set_many(values)
        assert {key: cache.get(key) for key in values} == values


@posix_only
@pytest.mark.parametrize("name", ["store", "$STORE_NAME"])
def test_only_the_owner_can_read_the_store(tmp_path, monkeypatch, name):
    monkeypatch.setenv("STORE_NAME", "store")
    umask = os.umask(0)
    try:
        with Cache(tmp_path / name) as cache:
            cache.set("kind:1", "private")
            modes = {one.name: stat.S_IMODE(one.stat().st_mode) for one in tmp_path.rglob("*")}
    finally:
        os.umask(umask)
    files = ["cache.db", "cache.db-wal", "cache.db-shm"]
    assert modes == {"store": 0o700, **dict.fromkeys(files, 0o600)}


def test_a_named_folder_wins_over_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONAJUDGE_CACHE", str(tmp_path / "variable"))
    Cache(tmp_path / "named").close()
    assert [one.parent.name for one in tmp_path.rglob("cache.db")] == ["named"]
    Cache().close()
    assert (tmp_path / "variable" / "cache.db").is_file()


def test_an_empty_variable_does_not_mean_the_working_folder(monkeypatch):
    monkeypatch.setenv("PERSONAJUDGE_CACHE", "")
    assert default_directory().is_absolute()
    assert "personajudge" in default_directory().parts


def test_a_relative_folder_stays_put_when_the_process_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Cache(Path("store")) as cache:
        cache.set("kind:1", 1)
        cache.close()  # The next call connects again, as a new thread would.
        monkeypatch.chdir("store")
        assert cache.get("kind:1") == 1


@pytest.mark.parametrize("name", ["file", "file/below", "x" * 300], ids=lambda name: name[:10])
def test_a_folder_that_cannot_be_made_is_an_error_that_names_it(tmp_path, write, name):
    write("file", "")
    with pytest.raises(CacheError) as caught:
        Cache(tmp_path / name)
    assert str(tmp_path / name) in str(caught.value)


@posix_only
def test_a_write_that_does_not_fit_is_an_error_and_keeps_earlier_results(folder):
    code = """
import resource
cache = Cache(pathlib.Path(sys.argv[1]))
cache.set("kind:paid", 1)
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
try:
    cache.set("kind:large", "x" * 5_000_000)
except CacheError as error:
    print(error)
"""
    assert "disk" in python(code, folder).communicate()[0].partition(str(folder))[2]
    with Cache(folder) as cache:
        assert (cache.get("kind:paid"), cache.get("kind:large")) == (1, None)


def test_a_store_that_turns_read_only_is_an_error_not_an_endless_retry(cache):
    cache._rows.reset("sqlite_query_only", 1, update=False)  # File modes would not stop root.
    with pytest.raises(CacheError, match="readonly"):
        cache.set("kind:1", 1)


def test_a_corrupt_store_is_named_and_left_as_it_is(folder, write):
    database = write("store/cache.db", "not a database " * 100)
    with pytest.raises(CacheError, match="damaged") as caught:
        Cache(folder)
    assert str(database) in str(caught.value)
    assert database.read_text() == "not a database " * 100


@pytest.mark.slow
def test_a_corrupt_store_gives_exit_2_and_a_fix(cli, write, folder):
    write("store/cache.db", "not a database " * 100)
    gold = write("gold.json", ["Mina keeps bees."])
    done = cli("score", "--gold", gold, gold, "--cache-dir", folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--cache-dir" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_store_of_a_newer_format_is_refused(cache, folder):
    cache.set("format_version", cache.get("format_version") + 1)
    with pytest.raises(CacheError, match="newer"):
        Cache(folder)


def test_two_processes_can_create_and_fill_one_store_at_once(folder):
    code = """
print("ready", flush=True)
sys.stdin.readline()
with Cache(pathlib.Path(sys.argv[1])) as cache:
    for number in range(200):
        cache.set_many({f"{sys.argv[2]}:{number}": number, "both:last": number})
"""
    with python(code, folder, "a") as first, python(code, folder, "b") as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        first.stdin.close()
        second.stdin.close()
    assert (first.returncode, second.returncode) == (0, 0)
    with Cache(folder) as cache:
        for name in "ab":
            assert [cache.get(f"{name}:{number}") for number in range(200)] == list(range(200))
        assert cache.get("both:last") == 199


def test_a_result_outlives_a_process_that_dies_without_closing(folder):
    code = (
        "cache = Cache(pathlib.Path(sys.argv[1])); cache.set('kind:1', 1); import os; os._exit(9)"
    )
    python(code, folder).communicate()
    with Cache(folder) as cache:
        assert cache.get("kind:1") == 1


def test_a_digest_ignores_the_order_of_keys_and_nothing_else():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    different = [["a", "b"], ["b", "a"], ["ab"], "ab", "AB", 1, "1", True, None, "\ud83d", "\ud83e"]
    assert len({digest(one) for one in different}) == len(different)


def test_digests_do_not_change_between_versions():
    assert digest({}) == "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
    assert (
        digest({"b": "é", "a": [1, None]})
        == "fdaff1fbea8b4eb51e48128b1db50baa5f3ff6285a4d66f88d8573babc400fd4"
    )
