import os

import pytest
from grade.scripted_judge import judging
from score.table_judge import TableJudge
from scripted_server import ScriptedServer


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    with ScriptedServer(judging()) as running:
        yield running


@pytest.fixture
def llm(server):
    return {"model": "openai/judge", "base_url": server.url}


@pytest.fixture
def matcher(monkeypatch):
    """Takes the embedded matcher's place. Claims match only if they are equal, or it is told."""
    table = TableJudge()
    monkeypatch.setattr("personajudge.reconstruction.scoring.Remembering", lambda *_: table)
    return table
