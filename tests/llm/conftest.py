import asyncio
from types import SimpleNamespace

import pytest
from scripted_server import ScriptedServer, content

from personajudge.cache import Cache
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.settings import EngineSettings


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("personajudge.core.models.llm.transport.BACKOFF", lambda _state: 0)


@pytest.fixture
def clock(monkeypatch):
    """The transport's time, which passes only when a worker sleeps."""
    fake = SimpleNamespace(now=0.0)

    async def sleep(seconds):
        wake = fake.now + seconds
        await asyncio.sleep(0)
        fake.now = max(fake.now, wake)

    monkeypatch.setattr("personajudge.core.models.llm.transport.monotonic", lambda: fake.now)
    monkeypatch.setattr("personajudge.core.models.llm.transport.sleep", sleep)
    return fake


@pytest.fixture
def server():
    with ScriptedServer(lambda _body: content({"reason": "fine", "verdict": "pass"})) as running:
        yield running


@pytest.fixture
def cache(tmp_path):
    with Cache(tmp_path / "cache") as opened:
        yield opened


@pytest.fixture
def engine(server, cache):
    """Make a LanguageModel that asks the scripted server. All of one test share a cache."""

    def make(**options):
        defaults = {"model": "openai/judge", "base_url": server.url}
        return LanguageModel(EngineSettings(**{**defaults, **options}), cache)

    return make
