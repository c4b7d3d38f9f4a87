import pytest
from browser import chromium, open_page  # noqa: F401
from pairwise.scripted_pairs import preferring

from personajudge import pairwise


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("personajudge.core.models.llm.transport.BACKOFF", lambda _state: 0)


@pytest.fixture
def llm(server):
    """`pairwise`, asking a scripted server that prefers the reply which says "good"."""
    server.script = preferring()

    def run(*given, **options):
        return pairwise(*given, **{"model": "openai/judge", "base_url": server.url, **options})

    return run
