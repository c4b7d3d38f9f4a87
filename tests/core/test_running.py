import asyncio
import os
import signal
import threading
import time
from contextvars import ContextVar

import pytest

from personajudge.core.running import map_bounded, run_in_worker, run_sync, stop_if_cancelled

setting = ContextVar("setting")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def in_a_notebook(work):
    async def cell():
        return run_sync(work)

    with asyncio.Runner() as runner:
        return runner.get_loop().run_until_complete(cell())


def awaited(work):
    return asyncio.run(run_in_worker(lambda: run_sync(work)))


anywhere = pytest.mark.parametrize("run", [run_sync, in_a_notebook])


@pytest.fixture
def press_ctrl_c():
    # A shell starts background jobs with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("run", [run_sync, in_a_notebook, awaited])
def test_work_sees_the_callers_context_and_returns_its_result(run):
    async def work():
        await asyncio.sleep(0)
        return setting.get()

    token = setting.set("the caller's")
    assert run(work()) == "the caller's"
    setting.reset(token)


@anywhere
def test_an_error_reaches_the_caller(run):
    async def work():
        raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        run(work())


@anywhere
@posix_only
def test_ctrl_c_cancels_the_work_and_lets_it_clean_up(run, press_ctrl_c):
    steps = []

    async def work():
        asyncio.get_running_loop().call_later(0.05, press_ctrl_c)
        try:
            await asyncio.sleep(20)
            steps.append("went on paying")
        finally:
            steps.append("cleaned up")

    with pytest.raises(KeyboardInterrupt):
        run(work())
    assert steps == ["cleaned up"]


@posix_only
def test_ctrl_c_interrupts_work_that_never_awaits(press_ctrl_c):
    steps = []

    async def work():
        press_ctrl_c()
        steps.extend(step for step in range(1000))

    with pytest.raises(KeyboardInterrupt):
        run_sync(work())
    assert len(steps) < 1000


@posix_only
def test_in_a_notebook_ctrl_c_stops_such_work_at_a_checkpoint(press_ctrl_c):
    steps = []

    async def work():
        time.sleep(0.05)
        press_ctrl_c()
        for step in range(2000):
            stop_if_cancelled()
            steps.append(step)
            time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        in_a_notebook(work())
    assert len(steps) < 2000


def test_a_timeout_is_not_held_up_by_work_that_cannot_stop(monkeypatch):
    monkeypatch.setattr("personajudge.core.running._SECONDS_TO_STOP", 0)
    released = threading.Event()
    with pytest.raises(TimeoutError):
        asyncio.run(
            asyncio.wait_for(run_in_worker(lambda: released.wait(20) or released.set()), 0.01)
        )
    assert not released.is_set()
    released.set()


@pytest.mark.parametrize(("count", "workers"), [(0, 3), (2, 3), (10, 3), (4, 1)])
def test_results_keep_their_order_and_the_bound_is_reached_but_not_passed(count, workers):
    running, seen = set(), [0]

    async def double(number):
        running.add(number)
        seen.append(len(running))
        for _ in range(count - number):
            await asyncio.sleep(0)
        running.remove(number)
        return 2 * number

    assert run_sync(map_bounded(double, range(count), workers)) == list(range(0, 2 * count, 2))
    assert max(seen) == min(count, workers)


def test_the_first_error_stops_the_rest_and_is_raised_as_itself():
    started, cause = [], OSError()

    async def work(number):
        started.append(number)
        if number == 1:
            raise LookupError from cause
        await asyncio.Event().wait()

    with pytest.raises(LookupError) as caught:
        run_sync(map_bounded(work, range(100), 2))
    assert started == [0, 1]
    assert caught.value.__cause__ is cause


def test_a_cancelled_call_never_passes_for_a_result():
    async def work(number):
        if number == 1:
            raise asyncio.CancelledError
        return number

    with pytest.raises(asyncio.CancelledError):
        run_sync(map_bounded(work, range(3), 2))


def test_no_workers_is_an_error():
    with pytest.raises(ValueError, match="workers"):
        run_sync(map_bounded(asyncio.sleep, [0], 0))
