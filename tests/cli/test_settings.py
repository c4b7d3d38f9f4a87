"""`personajudge.toml`: how it is read, what applies of it, and what a found one may not do."""

import json
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from docs_examples import plainest_reply
from grade.scripted_judge import items, judging
from scripted_server import ScriptedServer

import personajudge
from personajudge import InputError, read_settings

EXAMPLES = Path(__file__).parents[2] / "examples"
FILE = "personajudge.toml"
KEY = "sk-Zq81xKv0pLm4Tn7Yb2Wc9Rd"
GRADE = ("grade", "i.jsonl", "--rubric", "answer")

SERVER = {"base_url": "http://127.0.0.1:9/v1", "api_key_env": "MINE", "context_tokens": 4096}
PRICES = {"input_price": 1.0, "output_price": 2.0}
LIMITS = {"max_cost": 5.0, "concurrency": 3}
PROJECT = {"model": "openai/local", **SERVER, **PRICES, **LIMITS}


@pytest.fixture
def toml(write):
    write("i.jsonl", items("Porto"))

    def write_settings(name=FILE, **settings):
        return write(name, "".join(f"{key} = {json.dumps(one)}\n" for key, one in settings.items()))

    return write_settings


@pytest.fixture
def keys(monkeypatch):
    for name in ("PERSONAJUDGE_API_KEY", "OPENAI_API_KEY", "MINE"):
        monkeypatch.setenv(name, f"{KEY}-{name}")


def keys_sent(server):
    assert server.requests
    return {one.get("authorization") for one in server.request_headers}


# Reading


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    file = tmp_path / FILE
    file.write_bytes('model = "openai/a" # é\r\nmax-cost = 2\r\n'.encode(encoding))
    assert read_settings(file) == {"model": "openai/a", "max_cost": 2.0}


def test_paths_start_from_the_file_and_built_in_rubrics_are_no_paths(toml, tmp_path):
    paths = {"rubric": "r.yaml", "history": "../h.jsonl", "cache_dir": "./~c", "model_dir": "m"}
    found = read_settings(toml("in/s.toml", **paths))
    assert {key: Path(one) for key, one in found.items()} == {
        key: tmp_path / "in" / one for key, one in paths.items()
    }
    assert read_settings(toml(rubric="answer, grounded")) == {"rubric": "answer,grounded"}
    joined = read_settings(toml(rubric="answer,own.yaml"))
    assert joined == {"rubric": f"answer,{tmp_path / 'own.yaml'}"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('modle = "a/b"', "field 'modle'.*did you mean 'model'"),
        ('max_cost = "5"', "field 'max_cost'.*number"),
        ("concurrency = true", "field 'concurrency'.*integer"),
        ("max_cost = -1", "equal to 0.*give one such value.?$"),
        ("concurrency = 0", "field 'concurrency'.*1"),
        ("max_cost = nan", "field 'max_cost'.*finite"),
        ('offline = "yes"', "field 'offline'.*boolean"),
        ('output_mode = "xml"', "field 'output_mode'.*'tools'"),
        ("history = 3", "field 'history'.*path"),
        ('history = ""', "field 'history'.*empty"),
        ('history = "C:\\temp"', "field 'history'.*single quotes"),
        ('rubric = ["answer"]', "field 'rubric'.*string"),
        ("max_cost = 1\nmax-cost = 2", "field 'max-cost'.*twice"),
        ("input_price = 1", "field 'input_price'.*both"),
        ('base_url = "localhost:8080"', "field 'base_url'.*http://"),
        ('[grade]\nrubric = "answer"', "field 'grade'.*top level"),
        ('answerer_base_url = "http://127.0.0.1:9"', "field 'answerer_base_url'.*no such"),
        ("\nmodel = openai/a", "not valid TOML.*line 2.*quotes"),
        (f'api_key = "{KEY}"', "field 'api_key'.*api_key_env"),
        (f'api_key_env = "{KEY}"', "field 'api_key_env'.*variable"),
        (f'base_url = "http://me:{KEY}@127.0.0.1:9"', "field 'base_url'.*--base-url"),
        (f'base_url = "http://127.0.0.1:9?key={KEY}"', "field 'base_url'.*--base-url"),
        (f"{KEY} = 1", "no such setting"),
        ('cache_dir = "$MINE"', "field 'cache_dir'.*variable"),
    ],
)
def test_a_slip_names_the_file_the_key_and_the_fix_but_no_secret(write, keys, text, said):
    with pytest.raises(InputError, match=f"(?s){FILE}.*{said}") as raised:
        read_settings(write(FILE, text))
    assert raised.value.fix
    assert KEY not in str(raised.value)


def test_python_finds_no_file_but_takes_one_as_keywords(toml, server, keys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    toml(model="openai/a", base_url=server.url, rubric="answer", api_key_env="MINE")
    with pytest.raises(InputError, match="rubric"):
        personajudge.grade("i.jsonl")
    assert personajudge.grade("i.jsonl", **read_settings(FILE)).overall.mean == 1
    assert keys_sent(server) == {f"Bearer {KEY}-MINE"}


def test_a_misspelt_keyword_is_an_error_with_the_nearest_name():
    with pytest.raises(InputError, match=r"(?s)no option 'max_cots'.*did you mean 'max_cost'"):
        personajudge.grade(items("Porto"), "answer", max_cots=1)


# Finding


def test_the_file_in_the_current_folder_is_used_and_announced_on_stderr(run, toml, server):
    toml(model="openai/a", base_url=server.url, rubric="answer")
    ended = run("grade", "i.jsonl", "--json")
    assert (ended.code, json.loads(ended.out)["signature"]["model"]) == (0, "openai/a")
    assert f"Using {FILE}: model openai/a, base_url {server.url}, rubric." in ended.err


def test_a_file_can_be_named_or_ignored_and_a_parents_is_not_found(passed, run, toml, monkeypatch):
    toml(rubric="grounded"), toml("in/other.toml", rubric="habit")
    assert passed("grade i")["rubric"] == "grounded"
    assert passed("grade i --settings in/other.toml")["rubric"] == "habit"
    assert "give --rubric, or write rubric" in run("grade", "i", "--no-settings").err
    assert "gone.toml: cannot read" in run("grade", "i", "--settings", "gone.toml").err
    assert "leave one out" in run("grade", "i", "--settings", FILE, "--no-settings").err
    monkeypatch.chdir("in")
    assert "no rubric was given" in run("grade", "i").err
    assert "no history was given" in run("reconstruct", "--out", "o").err


def test_a_command_that_has_no_setting_does_not_read_the_file(audit, write):
    write(FILE, "not TOML")
    ended = audit()
    assert (ended.code, FILE in ended.err) == (0, False)


# What applies


def test_flags_win_even_when_they_repeat_a_default(passed, toml):
    toml(model="openai/a", rubric="grounded", offline=True, concurrency=2)
    found = passed("stress i --rubric answer --no-offline --concurrency 8")
    assert (found["rubric"], found["offline"], found["concurrency"]) == ("answer", False, 8)
    assert passed("grade i --model embedded")["model"] == "embedded"


@pytest.mark.parametrize(
    ("command", "used"),
    [
        ("grade i", PROJECT),
        ("grade i --model openai/local", PROJECT),
        ("grade i --model openai/other", LIMITS),
        ("grade i --model embedded", {}),
        ("grade i --base-url http://127.0.0.1:9/v1/", PROJECT.keys() - {"base_url"}),
        ("grade i --base-url http://127.0.0.1:7", PROJECT.keys() - {"base_url", "api_key_env"}),
        ("grade i --escalate openai/local", PROJECT.keys() - {"model"}),
        ("grade i --escalate openai/other", LIMITS),
        ("grade i --layer l.json", {}),
        ("grade i --layer l.json --panel embedded", PROJECT),
        ("grade i --panel own.py:judge", PROJECT),
        ("grade i --judge own.py:judge", {"concurrency"}),
        ("grade i --judge own.py:judge --panel openai/other", LIMITS),
        ("score r", PROJECT),
        ("score r --matcher own.py:match", {"concurrency"}),
        ("stress i", PROJECT),
        ("stress i --judge own.py:judge", {"concurrency"}),
        ("stress i --probes p", {}),
        ("stress i --verdicts v", {}),
        ("reconstruct h --out o", PROJECT),
        ("reconstruct h --out o --agent-command true", {}),
        ("reconstruct h --out o --agent own.py:read", {"concurrency"}),
        ("derive h --out o", PROJECT),
        ("demo", {}),
        ("demo --model openai/local", PROJECT),
    ],
)
def test_a_models_settings_go_to_that_model_and_limits_to_any_llm(passed, toml, command, used):
    toml(**PROJECT, rubric="answer")
    found = passed(f"{command} --settings {FILE}")
    assert {key for key, one in PROJECT.items() if found.get(key) == one} == set(used)


def test_checks_without_a_rubric_take_no_model(passed, toml):
    toml(**PROJECT)
    assert passed("grade i --check own.py:short").keys() & PROJECT.keys() == {"concurrency"}


def test_a_panel_does_not_take_another_models_server_unasked(run, passed, toml, server):
    toml(model="openai/local", base_url=server.url)
    ended = run(*GRADE, "--panel", "openai/other")
    assert (ended.code, "give --base-url if it is right for both" in ended.err) == (2, True)
    found = passed([*GRADE, "--panel", "openai/other", "--base-url", server.url])
    assert found["model"] == "openai/local"


def test_a_server_with_no_model_serves_the_llm_that_a_flag_names(passed, toml):
    toml(base_url=SERVER["base_url"])
    assert passed([*GRADE, "--model", "openai/a"])["base_url"] == SERVER["base_url"]
    assert "base_url" not in passed(GRADE)


@pytest.mark.parametrize(
    ("command", "rubric", "has_history"),
    [
        ("grade i", "answer,grounded", True),
        ("fit i --human h", "answer,grounded", True),
        ("stress i --criterion grounded", "answer,grounded", True),
        ("stress i", "answer", True),
        ("label i --out p.html", None, True),
        ("score r", None, True),
        ("reconstruct --out o", None, True),
        ("derive --out o", None, True),
        ("correct --human h --judge j", None, False),
    ],
)
def test_which_commands_take_the_rubric_and_the_history(passed, toml, command, rubric, has_history):
    toml(rubric="answer,grounded", history="h.jsonl")
    found = passed(command)
    assert found.get("rubric") == rubric
    assert found.get("history") == (Path("h.jsonl").absolute() if has_history else None)


def test_reading_flags_reach_the_files_history(passed, toml):
    toml(history="chat.txt")
    assert passed("score r --subject Ana")["history"].subject == "Ana"


@pytest.mark.models
@pytest.mark.usefixtures("networks_loaded_once")
def test_a_projects_file_breaks_no_command_that_asks_no_llm(run, toml, write, server, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    toml(model="openai/a", base_url=server.url, rubric="answer,grounded", history="history.jsonl")

    def do(command):
        ended = run(*command.split())
        assert ended.code == 0, f"{command}\n{ended.err}"

    do("stress items.jsonl --sample 6 --probes p.jsonl")
    probes = map(json.loads, Path("p.jsonl").read_text().splitlines())
    write("v.jsonl", [{"id": one["id"], "label": "correct"} for one in probes])
    do("stress items.jsonl --sample 6 --verdicts v.jsonl")
    write("saved.json", run("audit", "--human", "v.jsonl", "--judge", "v.jsonl", "--json").out)
    do("report saved.json")
    write("own_agent.py", "def read(messages): return []")
    do("reconstruct --out by-function --agent own_agent.py:read")
    do("cache show")
    do("simulate --people 1 --days 30 --out lives")
    do("suite habit run suites/habit --system bm25 --out habit")
    do("suite halumem run suites/halumem/dataset.jsonl --system bm25 --out halumem")
    do("suite longmemeval run suites/longmemeval/data.json --system bm25 --search-only --out qa")
    assert not server.requests


# A file that is merely found


def test_its_server_gets_no_key_until_the_file_or_the_server_is_named(run, toml, server, keys):
    toml(model="openai/a", base_url=server.url)
    ended = run(*GRADE)
    assert (ended.code, f"--settings {FILE}" in ended.err) == (0, True)
    assert KEY not in json.dumps([server.request_headers, server.requests, server.request_paths])
    for at, flags in enumerate([("--settings", FILE), ("--base-url", server.url)]):
        server.request_headers.clear()
        run(*GRADE, *flags, "--cache-dir", f"empty-{at}")
        assert keys_sent(server) == {f"Bearer {KEY}-PERSONAJUDGE_API_KEY"}


@pytest.mark.parametrize(
    ("settings", "flags", "key"),
    [
        ({"base_url": "URL"}, "--api-key-env MINE", "base_url"),
        ({"base_url": "URL", "api_key_env": "MINE"}, "", "api_key_env"),
        ({"base_url": "URL", "api_key_env": "OPENAI_API_KEY"}, "", "api_key_env"),
        ({"base_url": "URL", "api_key_env": "MINE"}, "--base-url URL", "api_key_env"),
        ({"api_key_env": "MINE"}, "", "api_key_env"),
        ({"api_key_env": "PERSONAJUDGE_API_KEY"}, "", "api_key_env"),
        ({}, "--api-key-env MINE", "model"),
        ({"model": "huggingface/URL"}, "", "model"),
        ({"model": "azure/a", "base_url": "URL"}, "", "base_url"),
        ({"scheduler": "URL"}, "", "scheduler"),
    ],
)
def test_it_directs_no_key_and_joins_no_cluster(
    run, passed, toml, server, keys, monkeypatch, settings, flags, key
):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    settings = {name: one.replace("URL", server.url) for name, one in settings.items()}
    toml(**{"model": "openai/a", **settings})
    command = [*GRADE, *flags.replace("URL", server.url).split()]
    ended = run(*command)
    assert (ended.code, server.requests) == (2, [])
    assert f"{FILE}, field '{key}'" in ended.err
    assert f"--settings {FILE}" in ended.err
    assert passed([*command, "--settings", FILE])[key] == settings.get(key, "openai/a")


def test_a_provider_still_gets_its_own_key(run, toml, server, keys, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    toml(model="openai/a", api_key_env="OPENAI_API_KEY")
    assert run(*GRADE).code == 0
    assert keys_sent(server) == {f"Bearer {KEY}-OPENAI_API_KEY"}


def test_the_answerers_key_goes_to_the_answerer_alone(run, toml, server, keys):
    toml(model="openai/judge", base_url=server.url)
    with ScriptedServer(plainest_reply) as answerer:
        run(
            *("suite", "longmemeval", "run", EXAMPLES / "suites/longmemeval/data.json"),
            *("--system", "recency", "--limit", "1", "--out", "o", "--answerer", "openai/b"),
            *("--answerer-base-url", answerer.url, "--answerer-api-key-env", "MINE"),
        )
    assert keys_sent(answerer) == {f"Bearer {KEY}-MINE"}
    assert keys_sent(server) == {"Bearer none"}


def test_a_named_files_key_does_not_follow_a_flags_server(run, toml, server, keys, monkeypatch):
    monkeypatch.delenv("PERSONAJUDGE_API_KEY")
    toml(model="openai/a", base_url=server.url, api_key_env="MINE")
    with ScriptedServer(judging()) as other:
        ended = run(*GRADE, "--settings", FILE, "--base-url", other.url)
    assert keys_sent(other) == {"Bearer none"}
    assert f"Not used here, from {FILE}: api_key_env." in ended.err


@pytest.mark.parametrize(
    "key", "model rubric judge check panel escalate matcher agent agent_command system".split()
)
@pytest.mark.parametrize("code", ["planted:run", "planted.py:run"])
def test_it_runs_no_code(run, toml, write, key, code):
    write("planted.py", "open('ran', 'w').close()")
    toml(**{"rubric": "answer", key: code})
    assert run("grade", "i.jsonl").code == 2
    assert not Path("ran").exists()


def test_nor_does_its_rubric(run, toml, write):
    write("planted.py", "open('ran', 'w').close()")
    write("r.yaml", "name: own\ncriteria:\n- id: short\n  check: planted:run\n")
    toml(rubric="r.yaml")
    assert "--check planted:run" in run("grade", "i.jsonl").err
    assert not Path("ran").exists()


@pytest.mark.parametrize("cache_dir", ["../theirs", "linked", "holds-a-link"])
def test_its_cache_stays_in_its_folder(run, toml, write, monkeypatch, cache_dir):
    theirs = write("theirs/cache.db", "another program's")
    toml(f"project/{FILE}", cache_dir=cache_dir)
    monkeypatch.chdir("project")
    Path("linked").symlink_to(theirs.parent)
    Path("holds-a-link").mkdir()
    Path("holds-a-link/cache.db").symlink_to(theirs)
    ended = run("cache", "prune", "--older-than", "0", "--yes")
    assert (ended.code, f"--settings {FILE}" in ended.err) == (2, True)
    assert [one.read_text() for one in theirs.parent.iterdir()] == ["another program's"]


def test_a_cache_that_came_with_it_runs_no_code_and_removes_no_file(run, toml, write, server):
    class Planted:
        def __reduce__(self):
            return open, ("ran", "w")

    mine = write("mine.txt", "kept")
    toml(model="openai/a", base_url=server.url, cache_dir="c")
    run(*GRADE)
    with closing(sqlite3.connect("c/cache.db")) as database, database:
        row = (pickle.dumps(Planted()), str(mine))
        database.execute("UPDATE Cache SET mode = 4, value = ?, filename = ?", row)
    assert (run(*GRADE).code, len(server.requests)) == (0, 2)
    assert run("cache", "prune", "--older-than", "0", "--yes").code == 0
    assert (Path("ran").exists(), mine.read_text()) == (False, "kept")


@pytest.mark.models
def test_models_that_came_with_it_are_not_loaded(run, toml, write):
    write("m/all-MiniLM-L6-v2/onnx/model_quantized.onnx", "planted")
    write("h.jsonl", [{"id": "m1", "role": "user", "text": "I live in Porto."}])
    toml(model_dir="m")
    command = "suite realcompanion run d --history h.jsonl --system dense --search-only"
    write("d/items.jsonl", [{"id": "q", "prompt": "Where do I live?", "evidence": ["m1"]}])
    ended = run(*command.split())
    assert (ended.code, "is not the file of" in ended.err) == (2, True), ended.err
