"""Forecasts, budgets, replay, and runs that are cut short."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from grade.scripted_judge import items, judging, outcomes, section
from scripted_server import delayed

from personajudge import SetupError
from personajudge.cache_admin import export_cache, import_cache

PRICES = {"input_price": 0, "output_price": 1000}


def test_a_dry_run_is_net_of_the_cache_and_sends_and_writes_nothing(llm, server, tmp_path):
    llm(items("a"))
    out = tmp_path / "verdicts.jsonl"
    forecast = llm(items("a", "b", "c", "c"), dry_run=True, out=out, **PRICES).forecast

    assert (forecast.calls, forecast.cached, len(server.requests)) == (2, 2, 1)
    assert forecast.cost == pytest.approx(forecast.completion_tokens / 1000)
    assert forecast.prompt_tokens > 0
    assert not out.exists()


def test_a_dry_run_counts_every_vote(llm):
    options = {"panel": ["openai/b"], "repeats": 2}
    forecast = llm(items("a", "b"), dry_run=True, **options).forecast
    assert forecast.calls == llm(items("a", "b"), **options).usage.requests == 8


def test_an_unknown_price_is_never_zero(llm, command, llm_flags, write):
    path = write("items.jsonl", items("a"))
    for more in (["--dry-run"], []):
        code, printed, _ = command(path, "--rubric", "answer", *llm_flags, *more)
        assert (code, "unknown" in printed, "$" in printed) == (0, True, False)
    with pytest.raises(SetupError, match="price"):
        llm(items("b"), max_cost=1)


def test_max_cost_is_a_hard_stop_and_the_next_run_pays_only_for_the_rest(llm, server):
    replies = items(*"abcdef")
    stopped = llm(replies, max_cost=0.24, **PRICES)
    assert 0 < stopped.usage.cost <= 0.24
    assert set(outcomes(stopped)) == {"correct", "over_budget"}

    resumed = llm(replies, max_cost=1, **PRICES)
    assert (resumed.failed, resumed.usage.requests, len(server.requests)) == (0, stopped.failed, 6)


def test_a_panel_shares_one_budget(llm):
    result = llm(items(*"abc"), panel=["openai/b"], max_cost=0.24, **PRICES)
    assert result.usage.requests == 3


def test_offline_replays_an_imported_cache_without_litellm(
    llm, llm_flags, server, cli, write, tmp_path
):
    paid = llm(items("a", "b"), out=tmp_path / "paid.jsonl")
    export_cache(tmp_path / "answers.jsonl")
    import_cache(tmp_path / "answers.jsonl", cache_dir=tmp_path / "ci")

    path = write("items.jsonl", items("a", "b", "new"))
    flags = ("--offline", "--cache-dir", "ci", "--out", "replay.jsonl", "--json", *llm_flags)
    done = cli("grade", path, "--rubric", "answer", *flags, env={"PYTHONPROFILEIMPORTTIME": "1"})

    replay = json.loads(done.stdout)
    assert (done.returncode, replay["failures"]) == (1, {"not_cached": 1})
    assert (replay["signature"], len(server.requests)) == (paid.signature, 2)
    assert (tmp_path / "replay.jsonl").read_text().startswith((tmp_path / "paid.jsonl").read_text())
    assert "personajudge.judge" in done.stderr
    assert "litellm" not in done.stderr
    assert "instructor" not in done.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_run_resumes_with_the_unfinished_items(llm, llm_flags, server, write, name):
    fifth_asked = threading.Event()

    def script(body):
        reply = section(body, "reply")
        if reply == "e":
            fifth_asked.set()
        return delayed(judging()(body), 0 if reply in "abc" else 120)

    server.script = script
    path = write("items.jsonl", items(*"abcde"))
    out = write("verdicts.jsonl", "old")
    # With two slots, the fifth call starts only when three answers have come.
    flags = ["--rubric", "answer", "--out", out, "--force", "--concurrency", "2", *llm_flags]
    started = [sys.executable, "-m", "personajudge", "grade", path, *flags]
    with subprocess.Popen(started, stderr=subprocess.PIPE, text=True) as process:
        reached = fifth_asked.wait(120)
        process.send_signal(getattr(signal, name))
        errors = process.communicate()[1]

    assert reached
    assert (process.returncode != 0, "Traceback" in errors, out.read_text()) == (True, False, "old")
    server.script = judging()
    resumed = llm(path, out=out, force=True)
    assert (resumed.usage.cached, resumed.usage.requests, resumed.failed) == (3, 2, 0)
