import fcntl
import json
import shlex
import subprocess
import sys

import pytest
from reconstruct.chats import chat, claims_in, record_in

from personajudge import InputError, reconstruct
from personajudge.reconstruction.agents.template import load_template

HISTORY = chat("A: You could try yoga.", "I live in Leeds and never eat meat.")


def writing(content, name="persona.json"):
    text = content if isinstance(content, str) else json.dumps(content)
    return f"printf %s {shlex.quote(text)} > {name}"


def test_the_command_gets_one_persons_history_the_template_and_instructions_only(out, tmp_path):
    history = [{**row, "gold_answer": "secret"} for row in HISTORY] + chat("Hi", person="bo")
    seen = tmp_path / "seen"
    command = f"cp -r . {seen}; cat > {tmp_path}/stdin; echo '[]'"
    reconstruct(history, out, person="mina", agent_command=command)

    assert {one.name for one in seen.iterdir()} == {
        "history.jsonl",
        "template.yaml",
        "INSTRUCTIONS.md",
    }
    given = (seen / "history.jsonl").read_text()
    assert given.count("\n") == 2
    assert "secret" not in given
    assert load_template(seen / "template.yaml") == load_template()
    assert (tmp_path / "stdin").read_text() == (seen / "INSTRUCTIONS.md").read_text()


@pytest.mark.parametrize(
    "command",
    [
        writing({"claims": [{"value": "Leeds"}]}),
        writing({"person": "someone", "home": {"city": "Leeds"}}),
        writing({"bo": {"claims": ["York"]}, "Mina": {"claims": ["Leeds"]}}),
        writing("city: Leeds", "persona.yaml"),
        writing("- Leeds", "persona.txt"),
        writing("field,value\ncity,Leeds", "persona.csv"),
        """echo '["Leeds"]'""",
    ],
)
def test_any_persona_shape_is_taken(out, command):
    reconstruct(HISTORY, out, agent_command=command)
    assert [one.value for one in claims_in(out)] == ["Leeds"]


def test_citations_are_checked_and_no_claim_is_dropped(out):
    forged = {"message": "m0", "speaker": "user", "text": "try yoga", "start": 10, "end": 18}
    claims = [
        {"value": "Leeds", "evidence": ["m1"], "quote": "live in leeds"},
        {"value": "Eats meat", "evidence": ["m1"], "quote": "I eat meat"},
        {"value": "Has a cat", "evidence": ["m9"]},
        {"value": "Does yoga", "quotes": [forged]},
    ]
    (run,) = reconstruct(HISTORY, out, agent_command=writing({"claims": claims})).runs
    good, *bad = claims_in(out)

    assert (good.quotes[0].text, good.tags) == ("live in Leeds", {})
    assert all(one.tags["citation_problems"] and not one.quotes for one in bad)
    assert (run.bad_citations, run.claims, run.share_read) == (3, 4, None)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (writing(["Leeds"]) + "; exit 3", "crash"),
        ("kill -9 $$", "crash"),
        ("echo Done", "bad_output"),
        (writing('{"claims": ['), "bad_output"),
        (writing("", "persona.txt"), "bad_output"),
    ],
)
def test_a_failed_run_shows_its_stderr_and_the_others_are_kept(out, fault, kind):
    command = f"""if [ $PERSONAJUDGE_RUN = 2 ]; then seq 9999 >&2; {fault}; else echo '[]'; fi"""
    result = reconstruct(HISTORY, out, runs=3, agent_command=command)
    (failure,) = result.runs[1].failures

    assert (result.failed, failure.kind) == (1, kind)
    assert failure.reason.endswith("9999")
    assert len(failure.reason) < 2500
    assert sorted(one.name for one in out.iterdir()) == [".reconstruct.json", "run-1", "run-3"]


def holding(lock):
    """A child that holds a lock, tells so through a pipe, and then waits for ever."""
    child = (
        f"import fcntl, signal; held = open({str(lock)!r}, 'w'); fcntl.flock(held, fcntl.LOCK_EX);"
        "print(flush=True); signal.pause()"
    )
    return f"({shlex.quote(sys.executable)} -c {shlex.quote(child)} &) | head -n 1 > /dev/null"


def wait_until_free(lock):
    with lock.open("w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)


@pytest.mark.parametrize(
    ("then", "limit", "kinds"), [("sleep 600", 1, ["timeout"]), ("echo '[]'", None, [])]
)
@pytest.mark.slow
def test_nothing_that_the_command_started_outlives_it(out, tmp_path, then, limit, kinds):
    command = f"{holding(tmp_path / 'lock')}; {then}"
    (run,) = reconstruct(HISTORY, out, agent_command=command, time_limit=limit).runs
    assert [one.kind for one in run.failures] == kinds
    wait_until_free(tmp_path / "lock")


@pytest.mark.slow
def test_finished_runs_are_not_paid_for_twice_after_a_kill(out, tmp_path, write):
    history, calls, lock = write("history.jsonl", HISTORY), tmp_path / "calls", tmp_path / "lock"
    command = (
        f"echo $PERSONAJUDGE_RUN >> {calls}; echo '[]'; if [ $(wc -l < {calls}) = 2 ]; then "
        f"{holding(lock)}; kill $PPID; sleep 600; fi"
    )
    arguments = ["reconstruct", history, "--out", out, "--runs", "3", "--agent-command", command]
    assert subprocess.run([sys.executable, "-m", "personajudge", *arguments]).returncode == 143
    wait_until_free(lock)

    result = reconstruct(history, out, runs=3, agent_command=command)
    assert [one.kept for one in result.runs] == [True, False, False]
    assert calls.read_text().split() == ["1", "2", "2", "3"]


def test_a_script_is_found_from_the_callers_folder_and_its_edits_count(
    out, tmp_path, write, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write("my agent.sh", "echo '[]'")
    assert reconstruct(HISTORY, out, agent_command="sh 'my agent.sh'").failed == 0
    write("my agent.sh", "echo '[1]'")
    with pytest.raises(InputError, match="another agent"):
        reconstruct(HISTORY, out, agent_command="sh 'my agent.sh'")


def test_usage_is_as_reported_and_the_command_line_is_not_recorded(out):
    usage = writing({"prompt_tokens": 7, "cost": 0.5}, "usage.json")
    result = reconstruct(HISTORY, out, runs=2, agent_command=f"KEY=hunter2 {usage}; echo '[]'")
    assert (result.usage.cost, record_in(out)["usage"]["prompt_tokens"]) == (1, 7)
    assert "hunter2" not in result.model_dump_json()


def test_unreported_cost_is_unknown_and_not_zero(out):
    assert reconstruct(HISTORY, out, agent_command="echo '[]'").usage.cost is None


@pytest.mark.parametrize(
    "options",
    [
        {"agent_command": " "},
        {"agent_command": "true", "model": "openai/other"},
        {"agent_command": "true", "time_limit": 0},
        {"time_limit": 5},
        {"runs": 0},
    ],
)
def test_options_that_make_no_sense_are_refused(out, options):
    with pytest.raises(InputError):
        reconstruct(HISTORY, out, **options)
    assert not out.exists()
