"""The client's limits when a worker is lost, and where the option is taken."""

import asyncio
from types import SimpleNamespace

import pytest
from typer.main import get_command

from personajudge import InputError, derive, reconstruct
from personajudge.cli import app
from personajudge.core.cluster.limits import Bill, Limits
from personajudge.core.cluster.session import Session
from personajudge.core.models.settings import EngineSettings
from personajudge.simulate import simulate

NOWHERE = {"scheduler": "never-opened://"}


@pytest.mark.parametrize(("charged", "is_refused"), [(None, True), (0.1, False)])
def test_a_request_lost_with_its_worker_frees_its_slot_and_costs_its_worst_case(
    charged, is_refused
):
    async def answer_to_the_next_request():
        limits, answers = Limits(EngineSettings(max_cost=1, concurrency=1)), asyncio.Queue()
        outbox = SimpleNamespace(send=lambda *message: answers.put_nowait(message[-1]))
        async with asyncio.timeout(10), asyncio.TaskGroup() as tasks:
            lost, other = (Session(name, outbox, limits, None, tasks) for name in "ab")
            lost.handle(("request", 0, "model", Bill(0.6, 1)))
            assert await answers.get() is None
            other.handle(("request", 0, "model", Bill(0.6, 1)))
            if charged:
                lost.handle(("release", 0, "model", Bill(charged, 1)))
            lost.end()
            answer = await answers.get()
            other.end()
        return answer

    assert bool(asyncio.run(answer_to_the_next_request())) == is_refused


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
    history, out = [{"id": "m1", "role": "user", "text": "Hello."}], tmp_path / "out"
    for call in (
        lambda: simulate(people=1, out=out, **NOWHERE),
        lambda: derive(history, out=out, **NOWHERE),
        lambda: reconstruct(history, out, agent_command="true", **NOWHERE),
    ):
        with pytest.raises(InputError, match="scheduler"):
            call()
