"""Every command replaces its own earlier output, and nothing else."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from grade.scripted_judge import items
from scripted_server import content

EXAMPLES = Path(__file__).parents[2] / "examples"
SAVED = Path(__file__).parents[1] / "report" / "saved"
GRADE = "grade i.jsonl --rubric answer"
LABELS = {
    "csv": "id,label\nq1,correct\n",
    "jsonl": '{"format_version": 1, "id": "q1", "criterion": "answer", "label": "correct"}\n',
}
COMMANDS = [
    f"{GRADE} --out o/v.jsonl --html o/r.html --markdown o/r.md --csv o/r.csv",
    "score --gold g.json g.json --out o/d.jsonl --csv o/r.csv",
    "stress i.jsonl --probes o/p.jsonl",
    "label i.jsonl --rubric answer --out o/p.html --sheet o/s.csv",
    "label i.jsonl --rubric answer --out o/p.html --sheet o/s.xlsx",
    f"report {SAVED / 'old.jsonl'} --out o/r.html",
]
SLOW_COMMANDS = [
    "simulate --people 2 --days 30 --out o",
    "suite habit run suites/habit --system bm25 --out o",
    "suite habit answer suites/habit suites/habit/memory_contexts.jsonl --out o",
    "suite habit score suites/habit suites/habit/predictions.jsonl --out o",
]
MODEL_COMMANDS = [
    "suite halumem run suites/halumem/dataset.jsonl --system bm25 --score --out o",
    "suite locomo score suites/locomo/answers.json --out o",
    "suite longmemeval run suites/longmemeval/data.json --system bm25 --out o",
    "suite realcompanion run suites/realcompanion --history h.jsonl --system bm25 --search-only "
    "--out o",
    "suite simlife run --system bm25 --people 1 --repeats 1 --out o",
]

pytestmark = pytest.mark.usefixtures("networks_loaded_once")


@pytest.fixture
def do(run, write, tmp_path):
    write("i.jsonl", items("Porto", ""))
    write("g.json", {"person": "ana", "claims": ["Likes tea"]})
    shutil.copytree(EXAMPLES / "suites", tmp_path / "suites")
    shutil.copy(EXAMPLES / "history.jsonl", tmp_path / "h.jsonl")
    return lambda command, *more: run(*command.split(), *more)


def contents(folder="o"):
    return {one: one.read_bytes() for one in Path(folder).rglob("*") if one.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        *COMMANDS,
        *(pytest.param(one, marks=pytest.mark.slow) for one in SLOW_COMMANDS),
        *(pytest.param(one, marks=pytest.mark.models) for one in MODEL_COMMANDS),
    ],
    ids=lambda command: command[:24],
)
def test_only_an_earlier_output_is_replaced(do, command):
    assert [do(command).code, do(command).code] == [0, 0]
    ours = contents()
    assert ours
    for path, written in ours.items():
        for theirs in LABELS.values():
            path.write_text(theirs)
            before, ended = contents(), do(command)
            assert (ended.code, contents()) == (2, before), path
            assert "--force" in ended.err
        path.write_bytes(written)
    for path in ours:
        path.write_text("mine")
    assert do(command, "--force").code == 0
    assert b"mine" not in contents().values()


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (f"{GRADE} --out o/x.jsonl", "score --gold g.json g.json --out o/x.jsonl"),
        ("stress i.jsonl --probes o/x.jsonl", f"{GRADE} --out o/x.jsonl"),
        (f"{GRADE} --out o/x.jsonl", "cache export o/x.jsonl"),
        ("label i.jsonl --rubric answer --out o/x.html", f"{GRADE} --html o/x.html"),
        ("label i.jsonl --rubric answer --out o/p.html --sheet o/x.csv", f"{GRADE} --csv o/x.csv"),
    ],
)
def test_an_output_of_another_kind_is_not_replaced(do, first, then):
    do(first)
    before = contents()
    assert ("would be lost" in do(then).err, contents()) == (True, before)


@pytest.mark.parametrize(
    ("command", "file", "old", "new"),
    [
        (f"{GRADE} --out o/v", "o/v", '"label": "omission"', '"label": "correct"'),
        (f"{GRADE} --out o/v", "o/v", '{"format', '{"human": "yes", "format'),
        (f"{GRADE} --csv o/v", "o/v", '"scored","omission"', '"scored","correct"'),
        (f"{GRADE} --csv o/v", "o/v", '"', ""),
        (f"{GRADE} --markdown o/v", "o/v", "0.500", "0.500 (checked)"),
        ("stress i.jsonl --probes o/v", "o/v", '{"format', '{"label": "yes", "format'),
        (
            "simulate --people 2 --days 30 --out o",
            "o/gold/p002.json",
            '"value": "',
            '"value": "No ',
        ),
        ("simulate --people 2 --days 30 --out o", "o/items.jsonl", '"reply": "', '"reply": "No '),
        (
            "label i.jsonl --rubric answer --out o/p.html --sheet o/s.csv",
            "o/s.csv",
            '","","","",',
            '","correct","","",',
        ),
    ],
)
def test_a_persons_edits_are_not_lost(do, command, file, old, new):
    do(command)
    text = Path(file).read_bytes().decode()
    assert old in text
    Path(file).write_bytes(text.replace(old, new).encode())
    before = contents()
    assert (do(command).code, contents()) == (2, before)


def test_a_smaller_simulation_removes_no_edited_gold(do):
    do("simulate --people 2 --days 30 --out o")
    Path("o/gold/p002.json").write_text('["Likes tea"]')
    assert do("simulate --people 1 --days 30 --out o").code == 2
    assert Path("o/gold/p002.json").exists()


def test_outputs_of_the_first_format_version_are_replaced(do):
    shutil.copytree(SAVED, "o")
    assert do(f"{GRADE} --out o/old.jsonl --csv o/old.csv").code == 0
    assert "item_hash" in Path("o/old.jsonl").read_text()


@pytest.mark.parametrize("name", ["cache.db", "cache.db-wal"])
def test_not_even_force_replaces_the_cache_or_an_input(do, name):
    assert "the cache's" in do(f"{GRADE} --cache-dir c --out c/{name} --force").err
    assert "also an input" in do(f"{GRADE} --out i.jsonl --force").err


def test_it_refuses_before_a_request_is_paid_for(do, write, server):
    write("labels.csv", LABELS["csv"])
    for flag in ("--out", "--csv", "--html", "--markdown"):
        assert do(f"{GRADE} --model openai/m --base-url {server.url} {flag} labels.csv").code == 2
    assert not server.requests


def test_a_run_that_judged_nothing_replaces_nothing(do, write, server):
    write("i.jsonl", items("Porto", "Leeds"))
    command = f"{GRADE} --out o/v.jsonl --html o/r.html --csv o/r.csv --base-url {server.url}"
    do(command, "--model", "openai/good")
    before, server.script = contents(), lambda _body: content("no verdict")
    ended = do(command, "--model", "openai/bad")

    assert (ended.code, contents()) == (1, before)
    assert ("stays as it was" in ended.err, "Wrote" in ended.err) == (True, False)
    assert (do(command, "--model", "openai/bad", "--dry-run").code, contents()) == (0, before)
    do(command, "--model", "openai/bad", "--force")
    assert json.loads(Path("o/v.jsonl").read_text().splitlines()[0])["status"] == "failed"


@pytest.mark.slow
def test_the_next_run_clears_the_drafts_of_a_killed_one_and_of_no_live_one(do):
    writing = (
        "import sys; from personajudge.core import outputs\n"
        "with outputs.Output('o/x.jsonl', outputs.VERDICTS).open():\n"
        "    print(flush=True); sys.stdin.read()"
    )
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", writing], **pipes) as writer:
        writer.stdout.readline()
        do(f"{GRADE} --out o/v.jsonl")
        assert len(contents()) == 2
        writer.kill()
    do(f"{GRADE} --out o/v.jsonl")
    assert list(contents()) == [Path("o/v.jsonl")]
