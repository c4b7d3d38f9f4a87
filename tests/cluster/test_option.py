"""Where `scheduler` is taken, and what is said when no cluster can be reached."""

import socket
import sys

import pytest
from grade.scripted_judge import item
from reconstruct.chats import chat
from typer.main import get_command

from personajudge import InputError, SetupError, derive, grade, reconstruct
from personajudge.cli import app
from personajudge.simulate import simulate

NOWHERE = {"scheduler": "never-opened://"}


def test_only_the_commands_that_can_spread_their_work_offer_the_flag():
    def offering(command, path=""):
        for name, inner in getattr(command, "commands", {}).items():
            yield from offering(inner, f"{path} {name}")
        flags = command.make_context(path, [], resilient_parsing=True).command.params
        if any(one.name == "scheduler" for one in flags):
            yield path.strip().removeprefix("suite ")

    assert set(offering(get_command(app))) == {
        *("demo", "grade", "reconstruct", "score", "stress", "simlife run"),
        *("locomo run", "locomo score", "longmemeval run", "longmemeval score"),
        *("realcompanion run", "realcompanion score", "realcompanion conditions"),
    }


def test_a_function_that_cannot_spread_its_work_refuses_the_option(tmp_path):
    history, out = chat("Hello."), tmp_path / "out"
    for call in (
        lambda: simulate(people=1, out=out, **NOWHERE),
        lambda: derive(history, out=out, **NOWHERE),
        lambda: reconstruct(history, out, agent_command="true", **NOWHERE),
    ):
        with pytest.raises(InputError, match="scheduler"):
            call()


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SetupError, match=r"personajudge\[dask\]"):
        grade([item()], "answer", **NOWHERE)


@pytest.mark.cluster
def test_a_missing_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr("personajudge.core.cluster.SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match="no Dask scheduler answers"):
            grade([item()], "answer", scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
