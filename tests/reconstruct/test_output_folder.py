import json

import pytest
from reconstruct.chats import chat

from personajudge import InputError, reconstruct
from personajudge.core.readers import read_personas

AGENT = """echo '{"claims": ["Lives in Leeds"]}'"""
HISTORY = chat("I live in Leeds.")


def run(history, out, agent_command=AGENT, **options):
    return reconstruct(history, out, agent_command=agent_command, **options)


def test_any_name_gets_a_safe_file_of_its_own(out):
    people = ["Ana", "ana", "../up", "a/b", "a\\b", ".hid", "~$x", "CON", "readme", "李雷", "🙂"]
    people += ["Mina Park", "é" * 300, "é" * 301]
    result = run([row for name in people for row in chat("Hi", person=name)], out)

    assert {one.person for one in read_personas(out / "run-1")} == set(people)
    assert len({one.file.casefold() for one in result.runs}) == len(people)
    assert {"run-1/李雷.json", "run-1/Mina Park.json"} <= {one.file for one in result.runs}
    assert {one.parent for one in out.rglob("[!.]*.json")} == {out / "run-1"}


@pytest.mark.parametrize("name", ["notes.txt", "drafts/a.json", "run-1/mina.json", "run-2/a.txt"])
def test_a_folder_with_the_users_own_files_is_refused_and_left_alone(out, write, name):
    theirs = write(f"out/{name}", {"claims": ["Mine"]})
    with pytest.raises(InputError, match="did not write it"):
        run(HISTORY, out)
    assert [one for one in out.rglob("*") if one.is_file()] == [theirs]
    assert json.loads(theirs.read_text()) == {"claims": ["Mine"]}


def test_a_file_is_no_output_folder(write):
    with pytest.raises(InputError, match="as a folder"):
        run(HISTORY, write("out", "text"))


@pytest.mark.parametrize(
    ("history", "options"),
    [
        (chat("I live in York."), {}),
        (HISTORY, {"agent_command": "echo '[]'"}),
        (HISTORY, {"template": {"city": "Where they live"}}),
    ],
)
def test_runs_of_another_history_agent_or_template_are_never_mixed_in(out, history, options):
    run(HISTORY, out)
    with pytest.raises(InputError, match="another"):
        run(history, out, runs=2, **options)
    assert not (out / "run-2").exists()


def test_more_runs_and_people_can_be_added_and_what_else_is_there_is_told(out):
    history = HISTORY + chat("Hi", person="bo")
    run(history, out, person="MINA", runs=2)
    result = run(history, out)
    assert [(one.person, one.kept) for one in result.runs] == [("mina", True), ("bo", False)]
    assert "run-2/mina.json" in result.warnings[0]


def test_an_unknown_person_is_refused_with_the_known_ones(out):
    with pytest.raises(InputError, match="'mina'"):
        run(HISTORY, out, person="bo")


def test_a_history_that_names_nobody_takes_the_given_name(out, tmp_path):
    history = chat("Hi", person=None)
    assert run(history, out, person="ana").runs[0].file == "run-1/ana.json"
    assert "--person" in run(history, tmp_path / "other").warnings[0]


@pytest.mark.models
def test_score_reads_the_folder_unchanged(cli, write, out):
    history = write("history.jsonl", HISTORY)
    made = cli("reconstruct", history, "--out", out, "--runs", 2, "--json")
    gold = write("gold.json", {"person": "mina", "claims": ["Lives in Leeds"]})
    scored = cli("score", "--gold", gold, out, "--json")

    assert (made.returncode, json.loads(made.stdout)["agent"]) == (0, "baseline")
    assert json.loads((out / "run-2/mina.json").read_text())["format_version"] == 1
    assert [one["f1"] for one in json.loads(scored.stdout)["runs"]] == [1, 1]
    assert "skipped" not in scored.stderr


@pytest.mark.slow
def test_a_failed_run_exits_with_1_and_says_why(cli, write, out):
    history = write("history.jsonl", HISTORY)
    done = cli("reconstruct", history, "--out", out, "--agent-command", "echo oops >&2; exit 3")
    assert done.returncode == 1
    assert "oops" in done.stdout
