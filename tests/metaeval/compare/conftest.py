import pytest


@pytest.fixture
def command(invoke):
    """`personajudge compare`: its exit code, stdout and stderr."""

    def run(*arguments):
        done = invoke("compare", *arguments)
        return done.returncode, done.stdout, done.stderr

    return run
