"""The real mem0 package, with its LLM and its embedder on a scripted loopback server."""

import os
import re
import sys
import zlib
from datetime import datetime
from importlib.util import find_spec

import pytest
from scripted_server import PROMPT_TOKENS, ScriptedServer, content, error, raw

from personajudge import Message, SetupError
from personajudge.suites.systems import Probe, mem0_adapter, run_system

needs_mem0 = pytest.mark.skipif(not find_spec("mem0"), reason="the mem0 extra is not installed")

WIDTH = 256
DAY = datetime(2025, 3, 1)
HISTORY = [
    Message(id="a1", role="user", text="<greyhound Pixel>", person="ana", session="s1", time=DAY),
    Message(id="a2", role="user", text="<lives Porto>", person="ana", session="s2", time=DAY),
    Message(id="b1", role="user", text="<plays cello>", person="bo", session="s1"),
]


def vector(text):
    slots = {zlib.crc32(word.encode()) % WIDTH for word in re.findall(r"\w+", text)}
    return [float(at in slots) for at in range(WIDTH)]


def models(body):
    """Embeds by hashing words, and extracts whatever the user put in angle brackets."""
    if "input" in body:
        data = [{"index": at, "embedding": vector(text)} for at, text in enumerate(body["input"])]
        return raw({"object": "list", "data": data})
    new = body["messages"][-1]["content"].rpartition("## New Messages")[2]
    return content({"memory": [{"text": fact} for fact in re.findall(r"<([\w ]+)>", new)]})


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_DIR", str(tmp_path / "mem0"))
    monkeypatch.delenv("MEM0_TELEMETRY", raising=False)
    for name in ("OPENROUTER_API_KEY", "OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)
    with ScriptedServer(models) as running:
        yield running


def run(server, history, probes, config=(), **options):
    local = {"model": "local", "api_key": "none", "openai_base_url": server.url}
    settings = {
        "llm": {"provider": "openai", "config": local},
        "embedder": {"provider": "openai", "config": local},
        "vector_store": {"config": {"embedding_model_dims": WIDTH}},
        **dict(config),
    }
    return run_system(history, probes, "mem0", system_config=settings, answer=False, **options)


@pytest.mark.slow
@needs_mem0
def test_mem0_finds_a_persons_own_memories_with_their_sources(server):
    probes = [Probe(id=name, text="greyhound", person=name) for name in ("ana", "bo")]
    result = run(server, HISTORY, probes, k=1)
    hers, his = result.responses
    assert [(one.text, one.time) for one in hers.retrieved] == [("greyhound Pixel", DAY)]
    assert hers.sources == ("s1",)
    assert his.retrieved == ()
    assert (result.ingest.prompt_tokens, result.query.prompt_tokens) == (3 * PROMPT_TOKENS, 0)
    assert sys.modules["mem0.memory.telemetry"].MEM0_TELEMETRY is False
    assert "MEM0_TELEMETRY" not in os.environ


@pytest.mark.slow
@needs_mem0
def test_every_memory_is_listed_beyond_mem0s_page_of_twenty(server, monkeypatch):
    monkeypatch.setattr(mem0_adapter, "_FIRST_PAGE", 21)
    listed = []
    history = [Message(id="m", role="user", text=" ".join(f"<fact {n}>" for n in range(45)))]
    config = {"messages_per_add": 1}
    run(server, history, [], config, after_session=lambda *got: listed.extend(got[2].memories()))
    assert len({one.text for one in listed}) == 45
    assert {one.sources for one in listed} == {("m",)}


@pytest.mark.slow
@needs_mem0
def test_a_failure_of_mem0s_llm_is_a_failed_row_and_not_an_empty_memory(server):
    server.script = lambda body: models(body) if "input" in body else error(400)
    assert run(server, HISTORY[:1], [Probe(id="q", text="greyhound")]).failed == 1


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setenv("MEM0_TELEMETRY", "True")
    monkeypatch.setitem(sys.modules, "mem0", None)
    with pytest.raises(SetupError, match=r"pip install '\.\[mem0\]'"):
        run_system(HISTORY, [], "mem0")
    assert os.environ["MEM0_TELEMETRY"] == "True"


@pytest.mark.slow
@needs_mem0
def test_mem0_is_not_used_if_it_was_imported_with_its_telemetry_on(server, monkeypatch):
    run(server, HISTORY, [])
    monkeypatch.setattr(sys.modules["mem0.memory.telemetry"], "MEM0_TELEMETRY", True)
    with pytest.raises(SetupError, match="telemetry on"):
        run(server, HISTORY, [])


@pytest.mark.slow
@needs_mem0
@pytest.mark.parametrize(("named", "sent"), [({}, "none"), ({"api_key_env": "GATEWAY"}, "named")])
def test_a_server_in_the_configuration_gets_only_a_key_that_was_named(
    server, monkeypatch, named, sent
):
    monkeypatch.setenv("OPENAI_API_KEY", "openais")
    monkeypatch.setenv("GATEWAY", "named")
    local = {"provider": "openai", "config": {"openai_base_url": server.url, **named}}
    run(
        server,
        HISTORY,
        [Probe(id="q", text="cello", person="bo")],
        {"llm": local, "embedder": local},
    )
    assert {one["authorization"] for one in server.request_headers} == {f"Bearer {sent}"}


def test_mem0_is_not_started_if_it_would_take_the_chats_elsewhere(server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up")
    monkeypatch.setenv("OPENROUTER_API_BASE", server.url)
    with pytest.raises(SetupError, match="OPENROUTER_API_KEY is set"):
        run(server, HISTORY, [])
