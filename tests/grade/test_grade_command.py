"""The command: its output, its files and its exit codes."""

import json

import pytest
from grade.scripted_judge import by_reply, chat, item, items, judging, said
from scripted_server import content

from personajudge import audit
from personajudge.core.readers import read_verdicts

HISTORY = chat("I moved to Porto.", person="ana")


def test_json_has_the_promised_keys_and_is_alone_on_stdout(cli, write):
    done = cli("grade", write("i.jsonl", items("Porto", "")), "--rubric", "answer", "--json")
    result = json.loads(done.stdout)

    assert (done.returncode, done.stderr) == (0, "")
    assert {"mean", "interval", "n", "failed", "bounds"} <= result["criteria"]["answer"].keys()
    assert {"usage", "signature", "format_version"} <= result.keys()
    assert result["criteria"]["answer"]["mean"] == 0.5


def test_bad_input_exits_with_2_and_no_traceback(cli, write, tmp_path):
    path = write("i.csv", "id,reply,reference\n1,Porto,Porto\n2,Leeds,\n")
    done = cli("grade", path, "--rubric", "answer", "--out", "out/v.jsonl")

    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"Error: {path}, row 3, field 'reference'")
    assert "Fix: " in done.stderr
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("bad", "flags", "field"),
    [
        ({"reply": None}, [], "reply"),
        ({"id": "good"}, [], "id"),
        ({"evidence": None}, [], "evidence"),
        ({"evidence": ["m9"]}, ["--history"], "evidence"),
        ({"probe": "m9"}, ["--history"], "probe"),
        ({"person": "bo"}, ["--history"], "person"),
        ({"time": "2025-03-01"}, ["--history"], "time"),
        ({"team": None}, ["--cluster", "team"], "team"),
    ],
)
def test_a_bad_item_is_named_before_any_is_judged(
    command, llm_flags, server, write, bad, flags, field
):
    with_history = flags == ["--history"]
    good = item(id="good", person="ana", team="a", evidence=["m1" if with_history else "I moved."])
    path = write("i.jsonl", [good, {**good, "id": "bad", **bad}])
    out = write("out/v.jsonl", "old")
    flags = [*flags, write("h.jsonl", HISTORY)] if with_history else flags
    code, printed, errors = command(
        path, "--rubric", "grounded", "--out", out, "--force", *flags, *llm_flags
    )

    assert (code, printed, server.requests) == (2, "", [])
    assert errors.startswith(f"{path}, row 2, field '{field}'")
    assert "Fix: " in errors
    assert [one.read_text() for one in out.parent.iterdir()] == ["old"]


def test_message_ids_without_a_history_are_not_taken_for_text(command, write):
    code, _, errors = command(write("i.jsonl", [item(evidence=["m1"])]), "--rubric", "grounded")
    assert (code, "pass --history" in errors) == (2, True)


def test_a_bad_output_path_costs_nothing(command, llm_flags, server, write):
    path = write("i.jsonl", [item()])
    for out in (path, path.parent, path / "v.jsonl"):
        assert command(path, "--rubric", "answer", "--out", out, *llm_flags)[0] == 2
    assert server.requests == []


def test_failed_rows_exit_with_1_and_are_shown_with_their_bounds(command, llm_flags, server, write):
    server.script = by_reply(b=content("\x1b[31mHm."))
    rows = [item(reply, at, person=f"[red]{at % 2}") for at, reply in enumerate("aaab")]
    code, printed, _ = command(write("i.jsonl", rows), "--rubric", "answer", *llm_flags)

    assert code == 1
    assert "could be 0.750 to 1.000" in printed
    assert "1 failed as invalid_reply" in printed
    assert "[red]1" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(("least", "code"), [(0.5, 0), (0.51, 1)])
def test_a_missed_gate_exits_with_1(command, write, least, code):
    path = write("i.jsonl", items("Porto", ""))
    assert command(path, "--rubric", "answer", "--min-score", least)[0] == code


def test_a_gate_does_not_pass_on_nothing(cli, write):
    command = ("grade", write("i.jsonl", items("Porto", "你住在波尔图。")), "--rubric", "answer")
    assert "with failed rows as 0" in cli(*command, "--min-score", "0.9").stderr
    assert cli(*command, "--min-score", "0.9", "--dry-run").returncode == 2


def test_votes_and_saved_calls_are_printed(command, server, write):
    path = write("i.jsonl", items("Porto", "你住在波尔图。"))
    flags = ("--escalate", "openai/a", "--panel", "openai/b", "--base-url", server.url)
    code, printed, _ = command(path, "--rubric", "answer", *flags)

    assert code == 0
    assert "0 of 1" in printed
    assert "1 of 2 replies go to the second judge; 2 call(s) saved" in printed


def test_a_verdict_file_reads_back_whole_and_feeds_an_audit(llm, server, tmp_path):
    grades = {"a": said("yes", (1, "Porto")), "b": "no", "c": "not_applicable", "d": "maybe"}
    server.script = judging(lambda reply, _name: grades[reply])
    rows = [item(one, one, person="ana", evidence=["m1"], topic="é") for one in grades]
    out = tmp_path / "verdicts.jsonl"
    result = llm(rows, "grounded", history=HISTORY, repeats=2, out=out)

    assert tuple(read_verdicts(out)) == result.verdicts
    labels = [{"id": one, "label": "yes" if one == "a" else "no"} for one in grades]
    audited = audit(labels, out).criteria["grounded"]
    assert (audited.n, audited.kappa, audited.failed, audited.not_applicable) == (2, 1, 1, 1)
