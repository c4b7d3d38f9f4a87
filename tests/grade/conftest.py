import sys

import pytest
from typer.main import get_command

from personajudge import PersonaJudgeError, grade
from personajudge.cli import app


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("personajudge.core.models.llm.transport.BACKOFF", lambda _state: 0)


@pytest.fixture
def llm(server):
    """`grade`, asking the scripted server. All calls of one test share a cache."""

    def run(items, rubric="answer", **options):
        return grade(items, rubric, **{"model": "openai/judge", "base_url": server.url, **options})

    return run


@pytest.fixture
def llm_flags(server):
    return ("--model", "openai/judge", "--base-url", server.url)


@pytest.fixture
def command(capsys, monkeypatch):
    """`personajudge grade` in this process, which spares importing litellm again."""
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments):
        try:
            code = get_command(app).main(["grade", *map(str, arguments)], standalone_mode=False)
        except PersonaJudgeError as error:
            print(error, file=sys.stderr)
            code = 2
        return code or 0, *capsys.readouterr()

    return run
