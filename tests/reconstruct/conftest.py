import pytest
from reconstruct.scripted_reader import ScriptedReader
from scripted_server import ScriptedServer

from personajudge import reconstruct


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def reader():
    return ScriptedReader()


@pytest.fixture
def server(reader):
    with ScriptedServer(reader) as running:
        yield running


@pytest.fixture
def with_llm(server, out):
    def run(history, folder=out, **options):
        engine = {"model": "openai/reader", "base_url": server.url, "context_tokens": 8192}
        return reconstruct(history, folder, **{**engine, **options})

    return run
