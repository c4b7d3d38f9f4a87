"""What shows only in a process of its own: imports, stdout and stderr, and being killed."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from llm.asking import PASS, ask_all, last_message, numbered
from scripted_server import content, delayed, dropped, error, in_turn

pytestmark = pytest.mark.slow

PROGRAM = """
import json, sys
from contextlib import aclosing
from personajudge.cache import Cache
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.settings import EngineSettings
from personajudge.core.running import map_bounded, run_sync
from llm.asking import numbered

async def work(settings):
    async with aclosing(LanguageModel(settings, Cache(settings.cache_dir))) as model:
        window = model.context_window()
        calls = model.forecast(numbered(4)).calls
        outcomes = await map_bounded(model.ask, numbered(4), 1)
        said = [getattr(one, "kind", None) or one.reply.verdict for one in outcomes]
        return {
            "results": [said, window, model.describe()],
            "calls": calls,
            "requests": model.usage.requests,
            "imported": sorted({"litellm", "instructor", "openai"} & set(sys.modules)),
        }

print(json.dumps(run_sync(work(EngineSettings(**json.loads(sys.argv[1]))))))
"""


def start(server, **options):
    settings = json.dumps({"model": "openai/gpt-5", "base_url": server.url, **options})
    return subprocess.Popen(
        [sys.executable, "-W", "default::ResourceWarning", "-c", PROGRAM, settings],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=Path(__file__).parents[1],
    )


def run_program(server, **options):
    stdout, stderr = start(server, **options).communicate()
    assert stderr == ""
    return json.loads(stdout)


def test_a_run_is_silent_and_its_rerun_imports_no_provider_library(server):
    at_once = {"Retry-After": "0"}
    server.script = in_turn(error(500, headers=at_once), dropped(), content("hm"), content(PASS))

    first = run_program(server)

    assert (first["requests"], first["imported"]) == (7, ["instructor", "litellm", "openai"])
    for options in ({}, {"max_cost": 1}, {"offline": True}):
        rerun = run_program(server, **options)
        assert rerun == {"results": first["results"], "calls": 0, "requests": 0, "imported": []}


def test_offline_misses_import_no_provider_library(server):
    run = run_program(server, offline=True, max_cost=1)
    assert (run["results"][0], run["imported"], server.requests) == (["not_cached"] * 4, [], [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_run_loses_no_finished_answer_and_shows_no_key(engine, server, cache, name):
    stuck = threading.Event()

    def script(body):
        if last_message(body) != "item 3":
            return content(PASS)
        stuck.set()
        return delayed(content(PASS), 120)

    server.script = script
    key = "sk-hunter2-0123456789"
    with start(server, cache_dir=str(cache.directory), api_key=key) as process:
        reached = stuck.wait(120)
        process.send_signal(getattr(signal, name))
        printed = "".join(process.communicate())
    assert reached
    assert key not in printed
    assert printed.splitlines()[-1:] == (["KeyboardInterrupt"] if name == "SIGINT" else [])

    server.script = in_turn(content(PASS))
    answers = ask_all(engine(model="openai/gpt-5"), numbered(4))
    assert [answer.cached for answer in answers] == [True, True, True, False]


def test_help_does_not_import_pydantic():
    command = [sys.executable, "-X", "importtime", "-m", "personajudge", "grade", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--rubric" in done.stdout
    assert "pydantic" not in done.stderr
