import pytest
from score.table_judge import TableJudge


@pytest.fixture
def llm(server):
    return {"model": "openai/judge", "base_url": server.url}


@pytest.fixture
def matcher(monkeypatch):
    """Takes the embedded matcher's place. Claims match only if they are equal, or it is told."""
    table = TableJudge()
    monkeypatch.setattr("personajudge.reconstruction.scoring.Remembering", lambda *_: table)
    return table
