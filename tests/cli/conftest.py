import logging
import sys
from contextvars import copy_context
from typing import NamedTuple

import pytest

from personajudge.cli import main


class Ended(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The whole command in this process, in `tmp_path`, on 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    log = logging.getLogger("personajudge")
    before = log.handlers, log.level, log.propagate

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["personajudge", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            copy_context().run(main)
        return Ended(ending.value.code, *capsys.readouterr())

    yield run_command
    log.handlers, level, log.propagate = before
    log.setLevel(level)


@pytest.fixture
def audit(run, write):
    """`audit` of a judge that agrees on three items of four."""
    write("human.csv", "id,label\n1,yes\n2,yes\n3,no\n4,no\n")
    write("judge.csv", "id,label\n1,yes\n2,yes\n3,no\n4,yes\n")
    return lambda *more: run("audit", "--human", "human.csv", "--judge", "judge.csv", *more)
