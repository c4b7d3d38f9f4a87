"""What the command does with its process: users' code, its streams, and a quick start."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from grade.scripted_judge import chat, items

QUESTIONS = Path(__file__).parents[2] / "examples/suites/longmemeval/data.json"
OWN = """
print("on import")

def judge(item, criterion):
    from neighbour import LABEL
    print("on a call")
    return LABEL

def match(gold, predicted):
    print("on a call")
    return "same"

def read(messages):
    print("on a call")
    return ["Likes tea"]

def short(item):
    return len(item.reply) < 6
"""


@pytest.fixture
def own(write):
    write("i.jsonl", items("Porto", "Somewhere else"))
    write("code/own.py", OWN)
    write("code/neighbour.py", "LABEL = 'omission'")
    yield
    for name in ("own", "neighbour"):
        sys.modules.pop(name, None)


@pytest.mark.usefixtures("own")
class TestUsersCode:
    def test_a_judge_imports_its_neighbours_and_prints_to_stderr(self, run):
        path = list(sys.path)
        ended = run(*"grade i.jsonl --rubric answer --judge code/own.py:judge --json".split())
        assert json.loads(ended.out)["criteria"]["answer"]["labels"]["omission"] == 2
        assert ("on import" in ended.err, "on a call" in ended.err) == (True, True)
        assert sys.path == path

    @pytest.mark.parametrize(
        "command",
        [
            "stress i.jsonl --judge code/own.py:judge --accept omission",
            "score --gold gold.json run.json --matcher code/own.py:match",
            "reconstruct chat.jsonl --out runs --agent code/own.py:read",
        ],
    )
    def test_every_command_that_takes_code_keeps_stdout_for_the_result(self, run, write, command):
        write("gold.json", ["Likes tea"]), write("run.json", ["Drinks a hot brew daily"])
        write("chat.jsonl", chat("I like tea."))
        write("personajudge.toml", 'model = "absent/model"')
        ended = run(*command.split(), "--json")
        assert (ended.code, "on a call" in ended.err) == (0, True), ended.err
        assert "own:" in json.dumps(json.loads(ended.out)["signature"])

    def test_a_suite_takes_a_system_and_a_judge(self, run, write):
        write(
            "code/own.py",
            OWN + "\nclass System:\n"
            "    def reset(self, *_): print('from the system')\n"
            "    def ingest(self, *_): import neighbour\n"
            "    def search(self, *_): return ['Porto']\n",
        )
        flags = "--system code/own.py:System --judge code/own.py:judge --limit 1 --out o --json"
        ended = run("suite", "longmemeval", "run", QUESTIONS, *flags.split())
        assert (ended.code, json.loads(ended.out)["failed"]) == (0, 0), ended.err
        assert ("from the system" in ended.err, "on a call" in ended.err) == (True, True)

    def test_a_check_needs_no_rubric_and_can_be_gated(self, run):
        command = "grade i.jsonl --check code/own.py:short --json --min-score".split()
        met, missed = run(*command, "0.5"), run(*command, "0.6")
        assert (met.code, json.loads(met.out)["criteria"]["short"]["mean"]) == (0, 0.5)
        assert missed.code == 1
        assert "Gate missed: the overall mean is not at least 0.6." in missed.err

    def test_a_panel_takes_code(self, run, write):
        write("second.py", "def judge(item, criterion): return 'omission'")
        flags = "--rubric answer --judge second.py:judge --panel code/own.py:judge --json"
        assert json.loads(run("grade", "i.jsonl", *flags.split()).out)["failed"] == 0

    @pytest.mark.slow
    def test_a_child_process_and_an_exit_handler_print_to_stderr_too(self, cli, write):
        noise = "import atexit, os\nos.system('echo a child')\natexit.register(print, 'at exit')"
        write("code/own.py", noise + OWN)
        done = cli("grade", "i.jsonl", "--check", "code/own.py:short", "--json")
        assert json.loads(done.stdout)["failed"] == 0
        assert ("a child" in done.stderr, "at exit" in done.stderr) == (True, True)


@pytest.mark.parametrize("arguments", ["--help", "--version", "suite habit run --help"])
def test_help_and_version_import_no_heavy_library(cli, arguments):
    done = cli(*arguments.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"numpy", "pydantic"}


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [["--json"], []])
def test_a_full_disk_under_stdout_is_an_error_without_a_traceback(write, flags):
    labels = os.fspath(write("labels.csv", "id,label\nq1,correct\n"))
    command = [sys.executable, "-m", "personajudge", "audit", "--human", labels, "--judge", labels]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*command, *flags], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: cannot write the output (No space")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("error", ["KeyboardInterrupt", "ImportError"])
def test_ctrl_c_while_a_library_loads_is_quiet(write, cli, error):
    load = f"try:\n  raise KeyboardInterrupt\nexcept BaseException:\n  raise {error}"
    done = cli("--version", env={"PYTHONPATH": str(write("slow/typer.py", load).parent)})
    assert (done.returncode, done.stderr) == (130, "")


def test_stress_names_the_function_that_it_tested(run, write):
    write("lenient.py", "def accept(item):\n    return True\n")
    write("items.csv", "id,prompt,reference\nq,Where do I live?,Porto\n")
    assert "lenient:accept, version" in run("stress", "items.csv", "--judge", "lenient:accept").out
