import atexit
import gc
import inspect
import logging
import sys
from contextvars import copy_context
from typing import NamedTuple
from unittest.mock import Mock

import pytest

import personajudge
from personajudge.cli import main, process


class Ended(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The whole command in this process, in `tmp_path`, on 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    # What would outlast the test.
    monkeypatch.setattr(process, "configure_for_command", lambda: None)
    monkeypatch.setattr(process, "atexit", Mock(atexit))
    monkeypatch.setattr(process, "gc", Mock(gc))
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
def passed(run, monkeypatch):
    """The arguments with which a command calls the public function of its name."""

    class Called(Exception):
        pass

    def call(command):
        name, *rest = command.split() if isinstance(command, str) else command
        signature = inspect.signature(getattr(personajudge, name))

        def record(*arguments, **keywords):
            raise Called(signature.bind_partial(*arguments).arguments | keywords)

        with monkeypatch.context() as patch, pytest.raises(Called) as called:
            patch.setitem(vars(personajudge), name, record)
            pytest.fail(run(name, *rest).err)
        return called.value.args[0]

    return call


@pytest.fixture
def audit(run, write):
    """`audit` of a judge that agrees on three items of four."""
    write("human.csv", "id,label\n1,yes\n2,yes\n3,no\n4,no\n")
    write("judge.csv", "id,label\n1,yes\n2,yes\n3,no\n4,yes\n")
    return lambda *more: run("audit", "--human", "human.csv", "--judge", "judge.csv", *more)
