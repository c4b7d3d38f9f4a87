"""A program that calls the library keeps its own settings, and its own use of litellm."""

import asyncio
import json
import logging
import os
import queue
import subprocess
import sys
import threading
from contextlib import aclosing

import pytest
from grade.scripted_judge import judging
from llm.asking import PASS, ask, question
from scripted_server import content, error, in_turn

PRELUDE = """
import gc, json, logging, os, signal, sys, warnings

strays = []

def loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        strays.append(arguments[0])
        raise OSError("not on loopback")

sys.addaudithook(loopback_only)
ITEMS = [{"id": "a", "probe": "Where is Mina?", "reply": "Up north.", "reference": "In Leeds."}]
"""

# It imports the libraries itself, so what their imports do is in the state before our calls.
HOST = """
import bm25s, huggingface_hub.file_download, instructor, litellm, onnxruntime, scipy.sparse
import threadpoolctl
del os.environ["LITELLM_OFFLINE_MODE"], os.environ["ORT_DISABLE_TELEMETRY"]
gc.set_threshold(1234)

def settings_of(module):
    plain = (bool, int, float, str, type(None))
    found = {name: value for name, value in vars(module).items() if isinstance(value, plain)}
    return {name: value for name, value in found.items() if not name.startswith("_")}

def state():
    named = logging.root.manager.loggerDict.values()
    loggers = [logging.root, *(one for one in named if isinstance(one, logging.Logger))]
    heard = {
        one.name: [repr(h) for h in one.handlers if not isinstance(h, logging.NullHandler)]
        for one in loggers
    }
    return {
        "environment": dict(os.environ),
        "gc": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()],
        "levels": {one.name: one.level for one in loggers if one.level},
        "handlers": {name: handlers for name, handlers in heard.items() if handlers},
        "filters": {
            one.name: repr(one.filters) for one in loggers if one.filters and "LLM" not in one.name
        },
        "muted": [one.name for one in loggers if one.disabled or not one.propagate],
        # On import, libraries add filters for warnings of their own classes.
        "warnings": [repr(one) for one in warnings.filters if one[2].__module__ == "builtins"],
        "system": repr([sys.path, sys.stdout, sys.stderr, signal.getsignal(signal.SIGINT)]),
        "litellm": settings_of(litellm),
        "callbacks": repr([litellm.callbacks, litellm.success_callback, litellm.failure_callback]),
        "hub": settings_of(huggingface_hub.constants),
        "blas": [one["num_threads"] for one in threadpoolctl.threadpool_info()][:1],
    }

before = state()
import personajudge
by_llm = personajudge.grade(ITEMS, "answer", model="openai/judge", base_url=sys.argv[1])
embedded = personajudge.score(["Mina keeps bees."], [["Mina has some hives."]])
assert by_llm.usage.requests == 2 and "personajudge.core.models.embedded.runtime" in sys.modules
print(json.dumps([before, state(), strays]))
"""

NEWCOMER = """
before = dict(os.environ)
import personajudge
claude = "anthropic/claude-opus-4-7"
result = personajudge.grade(ITEMS, "answer", model=claude, base_url=sys.argv[1])
from litellm.litellm_core_utils.get_model_cost_map import get_model_cost_map_source_info
import personajudge.core.models.embedded.runtime
with personajudge.core.models.host.one_blas_thread(): pass
print(json.dumps({
    "requests": result.usage.requests,
    "new variables": sorted(os.environ.keys() - before.keys()),
    "bundled prices only": get_model_cost_map_source_info()["is_env_forced"],
    "strays": strays,
}))
"""


def run(program, url, folder, env):
    command = [sys.executable, "-c", PRELUDE + program, url]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, env=env)
    assert done.stderr == ""
    return json.loads(done.stdout)


@pytest.mark.models
def test_the_hosts_state_is_the_same_after_an_llm_call_and_an_embedded_call(server, tmp_path):
    at_once = error(500, headers={"Retry-After": "0"})
    server.script = lambda body: at_once if len(server.requests) == 1 else judging()(body)
    offline = {"LITELLM_OFFLINE_MODE": "true", "ORT_DISABLE_TELEMETRY": "1"}

    before, after, strays = run(HOST, server.url, tmp_path, {**os.environ, **offline})

    for part in before:
        assert after[part] == before[part], part
    assert strays == []


@pytest.mark.slow
def test_our_import_of_the_libraries_fetches_nothing_and_reads_no_env_file(server, write, tmp_path):
    write(".env", "FROM_THE_FILE=1\n")
    server.script = in_turn(error(400))
    home = tmp_path / "home"
    home.mkdir()
    theirs = ("LITELLM_", "ORT_", "XDG_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}

    found = run(NEWCOMER, server.url, tmp_path, {**env, "HOME": str(home)})

    # litellm's tokenizer sets this for itself, and goes on needing it.
    assert set(found.pop("new variables")) <= {"TIKTOKEN_CACHE_DIR"}
    assert found == {"requests": 1, "bundled prices only": True, "strays": []}
    # onnxruntime's telemetry would have stored an id here.
    assert list(home.iterdir()) == []


def test_the_hosts_logs_come_through_during_our_call_and_ours_do_not(
    engine, server, caplog, capsys
):
    arrived, released = threading.Event(), threading.Event()

    def script(_body):
        arrived.set()
        assert released.wait(30)
        return error(400)

    async def work():
        async with aclosing(engine()) as model:
            asking = asyncio.create_task(model.ask(question()))
            assert await asyncio.to_thread(arrived.wait, 30)
            for name in ("LiteLLM", "instructor.v2.retry"):
                logging.getLogger(name).warning("the host's")
            released.set()
            return await asking

    server.script = script
    assert asyncio.run(work()).kind == "rejected"
    assert caplog.messages == ["the host's"] * 2
    assert "Give Feedback" not in capsys.readouterr().out


@pytest.mark.models
def test_a_host_that_logs_sees_no_debug_lines_of_the_libraries(server, tmp_path):
    program = """
logging.basicConfig()
import personajudge
history = [{"role": "user", "text": text} for text in ("I keep bees.", "I live in Leeds.")]
result = personajudge.score(None, [["Keeps bees."]], history=history)
print(json.dumps("bm25s" in sys.modules))
"""
    assert run(program, server.url, tmp_path, os.environ)


def test_the_hosts_litellm_callback_hears_of_each_call(engine, server):
    from personajudge.core.models.llm.litellm_transport import litellm

    heard = queue.SimpleQueue()

    async def listen(call, *_rest):
        heard.put(call["model"])

    server.script = in_turn(content(PASS))
    litellm.success_callback.append(listen)
    try:
        ask(engine(model="openai/overheard"))
        assert "overheard" in iter(lambda: heard.get(timeout=30), None)
    finally:
        litellm.logging_callback_manager.remove_callback_from_all_lists(listen)
