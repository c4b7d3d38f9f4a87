"""Runs on a real scheduler with two worker processes. The tests that kill workers come last."""

import asyncio
import importlib
import itertools
import os
import socket
import sys
import threading
import time
from collections import Counter
from contextlib import nullcontext

import dask
import distributed
import psutil
import pytest
from cluster.processes import WORKERS_KEY, Processes, wait_until
from grade.scripted_judge import item, items, judging, outcomes, section
from reconstruct.chats import chat as days
from reconstruct.scripted_reader import ScriptedReader
from score.personas import chat, persona
from score.scripted_model import answer
from scripted_server import ScriptedServer, delayed, error

from personajudge import SetupError, grade, grade_async, reconstruct, score
from personajudge.core import progress
from personajudge.core.readers import Histories

# A reply costs $0.02, and one that is never accounted for $0.10.
PRICED = {"input_price": 0, "output_price": 1000, "max_tokens": 100}
BY_LENGTH = judging(lambda reply, _: "correct" if len(reply) % 2 else "omission")


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    started = Processes(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


@pytest.fixture
def cluster(processes):
    processes.have_workers(2)
    return processes


@pytest.fixture
def server():
    with ScriptedServer(BY_LENGTH) as running:
        yield running


@pytest.fixture
def llm(server):
    return {"model": "openai/judge", "base_url": server.url}


@pytest.fixture
def spread(cluster, llm):
    return lambda rows, **more: grade(rows, "answer", scheduler=cluster.address, **(llm | more))


def many(count):
    return items(*(f"Town {at}" for at in range(count)))


def asked(server):
    return Counter(section(body, "reply") for body in server.requests)


def whole(result):
    return result.model_dump(), [*getattr(result, "verdicts", ())]


@pytest.mark.parametrize(
    "lineup",
    [
        {},
        {"panel": ["openai/other"], "repeats": 2},
        {"model": "embedded", "escalate": "openai/judge"},
        {"model": "embedded", "base_url": None},
    ],
    ids=["llm", "panel", "cascade", "embedded"],
)
def test_grades_are_those_of_a_local_run(spread, llm, lineup, tmp_path):
    # The embedded engine needs no network for these.
    rows = items("Porto", "", "porto", "你住在波尔图。", "你住在波尔图", "你住在里斯本。")
    local = grade(rows, "answer", cache_dir=tmp_path / "local", **(llm | lineup))
    assert whole(spread(rows, **lineup)) == whole(local)
    assert len(set(outcomes(local))) > 1


def test_a_worker_runs_the_real_networks_and_fills_the_clients_cache(cluster, tmp_path):
    given = persona("Works as a nurse"), [persona("Is employed as a nurse")]
    result = score(*given, scheduler=cluster.address)
    assert result.runs[0].f1 == 1
    assert whole(score(*given, model_dir=tmp_path / "no-models")) == whole(result)


def test_scores_are_those_of_a_local_run(cluster, llm, server, tmp_path):
    server.script = answer
    people = {"ana": "chess", "bo": "judo", "cy": "golf"}
    gold = [persona(f"Plays {game}", "Keeps bees", person=one) for one, game in people.items()]
    runs = [
        [persona(f"Likes {game}", extra, person=one) for one, game in people.items()]
        for extra in ("Does yoga", "Has bees")
    ]
    history = [said for one in people for said in chat(("user", "I do yoga."), person=one)]
    local = score(gold, runs, history=history, cache_dir=tmp_path / "local", **llm)
    assert whole(score(gold, runs, history=history, scheduler=cluster.address, **llm)) == whole(
        local
    )
    assert [run.recall for run in local.runs] == [0.5, 1]


def test_a_history_is_loaded_only_when_a_worker_is_free(cluster, llm, server, monkeypatch):
    people = [f"p{at}" for at in range(6)]
    asked_before_each, load = [], Histories.__getitem__

    def noting_load(histories, person):
        asked_before_each.append(len(server.requests))
        return load(histories, person)

    monkeypatch.setattr(Histories, "__getitem__", noting_load)
    server.script = answer
    gold = [persona(f"Plays chess {one}", person=one) for one in people]
    run = [persona(f"Likes chess {one}", person=one) for one in people]
    history = [said for one in people for said in chat(("user", "I do yoga."), person=one)]
    score(gold, [run], history=history, scheduler=cluster.address, concurrency=2, **llm)
    assert len(asked_before_each) == 6
    assert asked_before_each.count(0) <= 2


def test_reconstructions_are_those_of_a_local_run(cluster, llm, server, tmp_path):
    server.script = ScriptedReader()
    history = [*days("I live in Leeds."), *days("I live in Oslo.", person="bo")]

    def made(name, **more):
        out = tmp_path / name
        result = reconstruct(
            history, out, runs=2, cache_dir=tmp_path / f"{name}-cache", **llm | more
        )
        files = {one.relative_to(out): one.read_text() for one in out.glob("run-*/*.json")}
        return result.model_dump(exclude={"out"}), files

    local = made("local")
    assert made("spread", scheduler=cluster.address) == local
    assert (local[0]["failed"], len(local[1])) == (0, 4)


def test_answers_reach_the_clients_cache_alone_and_none_is_asked_twice(
    spread, cluster, llm, server
):
    rows = many(12)
    grade(rows[:4], "answer", **llm)
    twins = [{**one, "id": f"twin of {one['id']}"} for one in rows]
    first, again = spread(rows + twins), spread(rows + twins)

    assert list(asked(server).values()) == [1] * 12
    assert (first.usage.requests, first.usage.cached) == (8, 16)
    assert (again.usage.requests, again.usage.cached) == (0, 24)
    assert grade(rows, "answer", offline=True, **llm).failed == 0
    assert not cluster.cache.exists()


def test_the_concurrency_is_that_of_the_whole_run(spread, server):
    in_flight, seen = [], []

    def slowly(body):
        in_flight.append(body)
        seen.append(len(in_flight))
        time.sleep(0.05)
        in_flight.pop()
        return BY_LENGTH(body)

    server.script = slowly
    spread(many(24), concurrency=3)
    assert 1 < max(seen) <= 3


def test_the_budget_buys_as_much_as_in_a_local_run(spread, llm, tmp_path, caplog):
    options = {"max_cost": 0.24, **PRICED}
    result = spread(many(12), **options)
    assert "budget is reached" in caplog.text
    local = grade(many(12), "answer", cache_dir=tmp_path / "local", **llm, **options)
    assert result.failures == local.failures == {"over_budget": 4}
    assert result.usage == local.usage


@pytest.mark.parametrize("limit", [{"requests_per_minute": 3}, {"tokens_per_minute": 1}])
def test_a_rate_limit_holds_for_the_run_and_cancelling_ends_it(cluster, llm, server, limit):
    allowed = limit.get("requests_per_minute", 1)

    async def cancel_at_the_limit():
        options = {"scheduler": cluster.address, **llm, **limit}
        run = asyncio.create_task(grade_async(many(16), "answer", **options))
        await asyncio.to_thread(wait_until, lambda: len(server.requests) >= allowed)
        await asyncio.sleep(0.5)
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run

    asyncio.run(cancel_at_the_limit())
    wait_until(lambda: not any(cluster.client.processing().values()))
    assert len(server.requests) == allowed


def test_progress_and_cost_are_shown_by_the_client(spread):
    steps, spent = [], []
    shown = progress.listener.set(lambda *_: nullcontext(steps.append))
    counted = progress.spending_listener.set(lambda *reply: spent.append(reply))
    try:
        spread(many(5), **PRICED)
    finally:
        progress.listener.reset(shown)
        progress.spending_listener.reset(counted)
    assert (sum(steps), spent) == (5, [(120, pytest.approx(0.02))] * 5)


def test_a_workers_warning_and_what_it_learnt_reach_the_client(spread, server, caplog):
    refusal = error(400, "temperature is not supported")
    server.script = lambda body: refusal if "temperature" in body else BY_LENGTH(body)
    result = spread(many(6), max_cost=9, **PRICED)
    assert (result.failed, result.signature["parameters"]) == (0, {"max_tokens": 100})
    assert caplog.text.count("rejects a temperature") == 1


def test_workers_send_only_a_key_that_was_named(spread, cluster, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-client")
    spread([item()])
    spread([item("Braga")], api_key_env="OPENAI_API_KEY")
    server.script = lambda _body: error(401, "given-key is wrong")
    with pytest.raises(SetupError, match="key is missing or was refused") as raised:
        spread([item("Faro")], api_key="given-key")

    keys = [one["authorization"] for one in server.request_headers]
    assert keys == ["Bearer none", f"Bearer {WORKERS_KEY}", "Bearer given-key"]
    assert "given-key" not in str(raised.value) + cluster.log.read_text()


def test_workers_never_send_text_to_another_server_than_the_clients(cluster, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(SetupError, match="different servers"):
        # Offline, so that nothing could leave this machine if the check were broken.
        grade([item()], "answer", model="openai/judge", offline=True, scheduler=cluster.address)


def test_the_users_own_client_is_left_alone(spread, cluster):
    spread([item()])
    assert dask.config.get("scheduler", None) is None
    with distributed.Client(cluster.address) as own:
        spread([item()])
        assert distributed.default_client() is own
        assert own.submit(abs, -1).result() == 1


def test_a_run_leaves_nothing_on_the_scheduler(spread, cluster):
    def left(dask_scheduler):
        return len(dask_scheduler.tasks) + len(dask_scheduler.extensions["queues"].queues)

    spread(many(3))
    wait_until(lambda: cluster.client.run_on_scheduler(left) == 0, seconds=10)


def test_nothing_listens_beyond_loopback(spread, cluster):
    spread([item()])
    pids = [os.getpid(), cluster.scheduler.pid, *(one.pid for one in cluster.workers)]
    sockets = [one for pid in pids for one in psutil.Process(pid).net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_of_another_version_is_refused(spread, monkeypatch):
    monkeypatch.setattr("personajudge.core.cluster.connecting.VERSION", "0.0.0")
    with pytest.raises(SetupError, match=r"worker at tcp.* has personajudge .* this is 0\.0\.0"):
        spread([item()])


@pytest.mark.parametrize(
    ("missing", "problem"),
    [("version", "has no personajudge"), ("cluster.serving", "could not run our task")],
)
def test_a_worker_that_cannot_import_us_is_refused_and_lives_on(spread, cluster, missing, problem):
    name = f"personajudge.core.{missing}"

    def hide():
        sys.hidden = importlib.import_module(name)
        sys.modules[name] = None

    cluster.client.run(hide)
    try:
        with pytest.raises(SetupError, match=problem):
            spread([item()])
    finally:
        assert len(cluster.client.run(lambda: sys.modules.update({name: sys.hidden}))) == 2


def test_a_missing_extra_or_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr("personajudge.core.cluster.connecting.SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SetupError, match="no Dask scheduler answers"):
            grade([item()], "answer", scheduler=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(SetupError, match=r"personajudge\[dask\]"):
            grade([item()], "answer", scheduler=address)


def test_a_killed_workers_answers_are_kept_and_the_rest_is_done_again(
    spread, cluster, llm, server, tmp_path, caplog
):
    arrivals, all_held, killed = itertools.count(1), threading.Barrier(4), threading.Event()

    def kill_in_mid_run(body):
        """Requests 17 to 20 fill all slots, so every answer before them has been settled."""
        if 16 < next(arrivals) <= 20:
            if all_held.wait(60) == 0:
                time.sleep(0.5)  # The last of those answers is on its way to the client.
                cluster.kill_a_worker()
                killed.set()
            killed.wait(60)
        return delayed(BY_LENGTH(body), 0.02)

    server.script = kill_in_mid_run
    result = spread(many(48), concurrency=4, max_cost=48 * 0.02 + 5 * 0.1, **PRICED)
    sent = [section(body, "reply") for body in server.requests]

    assert "was lost" in caplog.text
    assert {one for one, times in asked(server).items() if times > 1} <= set(sent[16:20])
    assert result.usage.requests == len(sent)
    local = grade(many(48), "answer", cache_dir=tmp_path / "local", **llm, **PRICED)
    assert [*result.verdicts] == [*local.verdicts]


def test_losing_all_workers_and_having_none_are_explained(processes, llm, server, monkeypatch):
    monkeypatch.setattr("personajudge.core.cluster.dispatch.SECONDS_FOR_A_WORKER", 0.3)
    processes.have_workers(1)

    def kill_at_the_third(body):
        if len(server.requests) == 3:
            processes.kill_a_worker()
        return BY_LENGTH(body)

    server.script = kill_at_the_third
    options = {"scheduler": processes.address, "concurrency": 1, **llm}
    with pytest.raises(SetupError, match=r"all workers .* were lost"):
        grade(many(8), "answer", **options)
    assert grade(many(8), "answer", offline=True, **llm).usage.cached == 2
    with pytest.raises(SetupError, match="has no workers"):
        grade(many(8), "answer", **options)


def test_losing_the_scheduler_is_explained(processes):
    def waits_for_workers(dask_scheduler):
        return bool(dask_scheduler.extensions["queues"].queues.keys() - before)

    def kill_once_connected():
        wait_until(lambda: processes.client.run_on_scheduler(waits_for_workers))
        processes.client.close()
        processes.scheduler.kill()

    processes.have_workers(0)
    before = processes.client.run_on_scheduler(
        lambda dask_scheduler: set(dask_scheduler.extensions["queues"].queues)
    )
    threading.Thread(target=kill_once_connected).start()
    with pytest.raises(SetupError, match=r"connection to the scheduler .* was lost"):
        grade([item()], "answer", scheduler=processes.address)
