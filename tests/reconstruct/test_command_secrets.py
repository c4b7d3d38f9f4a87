import json
import os
import signal
import subprocess
import sys

import pytest
from reconstruct.chats import chat, claims_in

from personajudge import reconstruct

KEY = "q7-made-up-0123456789-a1b2c3d4e5"
HISTORY = chat("I live in Leeds and run postgres.")


def shows_a_part(text):
    return any(KEY[at : at + 8] in text for at in range(len(KEY) - 7))


@pytest.mark.parametrize(
    "command",
    [
        'set -x; test -z "$SERVICE_TOKEN"',
        'echo "city: *$SERVICE_TOKEN" > persona.yaml',
        """printf '{"claims": [{"value": "a", "valid_to": "%40s%s"}]}' x "$SERVICE_TOKEN" """,
        """printf '{"claims": [{"value": "a", "valid_to": "%s"}]}' "$SERVICE_TOKEN" """,
        """K=$SERVICE_TOKEN; printf '{"claims": [{"value": "%s", "field": "%s", "quote": "%s",
           "evidence": ["%s"], "%s": ["%s"]}]}' $K $K $K $K $K $K""",
        """echo "{\\"cost\\": 1, \\"cost_reason\\": \\"$SERVICE_TOKEN\\"}" > usage.json; echo []""",
    ],
)
def test_a_secret_of_the_environment_is_neither_stored_nor_logged(
    out, monkeypatch, caplog, command
):
    monkeypatch.setenv("SERVICE_TOKEN", KEY)
    result = reconstruct(HISTORY, out, agent_command=command)
    stored = "".join(path.read_text() for path in out.rglob("*.json"))
    assert "***" in stored
    assert not shows_a_part(stored + result.model_dump_json() + caplog.text)


@pytest.mark.parametrize("after", range(1970, 2001, 5))
def test_the_tail_of_stderr_never_begins_inside_a_key(out, monkeypatch, after):
    monkeypatch.setenv("SERVICE_TOKEN", KEY)
    command = f"printf 'start %s%{after}s' $SERVICE_TOKEN end >&2; exit 1"
    reason = reconstruct(HISTORY, out, agent_command=command).runs[0].failures[0].reason
    assert reason.endswith("end")
    assert KEY[-2:] not in reason


@pytest.mark.slow
def test_a_key_in_the_command_line_reaches_no_terminal_or_report(cli, write, tmp_path):
    history = write("history.jsonl", HISTORY)
    command = f"K_TOKEN={KEY}; set -x; false $K_TOKEN"
    reports = ["--markdown", "r.md", "--csv", "r.csv", "--html", "r.html"]
    done = cli("reconstruct", history, "--out", "out", "--agent-command", command, *reports)
    files = [tmp_path / name for name in ("r.md", "r.csv", "r.html", "out/.reconstruct.json")]
    assert "false ***" in done.stdout + done.stderr
    assert not shows_a_part(done.stdout + done.stderr + "".join(one.read_text() for one in files))


def test_a_claim_keeps_a_word_that_is_also_a_password(out, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    claim = {"value": "Runs postgres", "evidence": ["m0"], "quote": "run postgres"}
    result = reconstruct(HISTORY, out, agent_command=f"echo '{json.dumps([claim])}'")
    assert (claims_in(out)[0].value, result.runs[0].bad_citations) == ("Runs postgres", 0)


@pytest.mark.slow
def test_the_chats_of_a_killed_run_are_removed_by_the_next(write, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    history = write("history.jsonl", HISTORY)

    def run(out, command):
        arguments = ["reconstruct", history, "--out", tmp_path / out, "--agent-command", command]
        env = {**os.environ, "TMPDIR": str(temporary)}
        return subprocess.run([sys.executable, "-m", "personajudge", *arguments], env=env)

    assert run("killed", "kill -9 $PPID").returncode == -signal.SIGKILL
    assert len(list(temporary.rglob("history.jsonl"))) == 1
    assert run("next", "echo []").returncode == 0
    assert list(temporary.iterdir()) == []
