from subprocess import CompletedProcess

import pytest
from typer.testing import CliRunner

from personajudge.cli import app


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """As `cli`, but in this process, which is far quicker. Bad input is raised, not printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = CliRunner().invoke(
            app, [*map(str, arguments)], env={"COLUMNS": "80"}, catch_exceptions=False
        )
        return CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    return run
