import pytest
from score.table_matcher import replace_embedded_matcher


@pytest.fixture
def llm(server):
    return {"model": "openai/judge", "base_url": server.url}


@pytest.fixture
def matcher(monkeypatch):
    """Takes the embedded matcher's place. Claims match only if they are equal, or it is told."""
    return replace_embedded_matcher(monkeypatch)
