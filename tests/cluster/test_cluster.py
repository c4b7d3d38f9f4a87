"""Runs on a real scheduler with two worker processes. The tests that kill workers come last."""

import asyncio
import importlib
import json
import os
import signal
import sys
import threading
import zlib
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path

import dask
import distributed
import psutil
import pytest
from cluster.processes import Processes, wait_until
from grade.scripted_judge import items, judging, outcomes
from reconstruct.chats import chat
from reconstruct.scripted_reader import ScriptedReader
from score.personas import persona
from score.scripted_model import answer

from personajudge import SetupError, grade, reconstruct, reconstruct_async, score
from personajudge.cache import Cache
from personajudge.core import progress
from personajudge.core.cluster import open_workers
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.settings import EngineSettings

pytestmark = [pytest.mark.cluster, pytest.mark.models]

REPLIES = items("Porto", "", "It is Lisbon, I think.", "Up north, by the Douro.", "No idea.")
GAMES = {"ana": "chess", "bo": "judo", "cy": "golf"}
GOLD = [persona(f"Plays {game}", "Keeps bees", person=one) for one, game in GAMES.items()]
RUNS = [
    [persona(f"Likes {game}", extra, person=one) for one, game in GAMES.items()]
    for extra in ("Does yoga", "Has bees")
]
CHATS = [said for one in GAMES for said in chat("I do yoga.", person=one)]


@pytest.fixture(scope="module")
def processes(tmp_path_factory, networks_loaded_once):
    started = Processes(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


@pytest.fixture
def cluster(processes):
    processes.have_workers(2)
    processes.embedded()
    return processes


@pytest.fixture
def llm(server):
    return {"model": "openai/judge", "base_url": server.url}


@pytest.fixture
def personas(tmp_path_factory):
    """Reconstructs a person for each town. The baseline is the lightest job for a worker."""

    def run(*towns, **options):
        out = tmp_path_factory.mktemp("out")
        result = reconstruct(residents(*towns), out, **options)
        files = {one.relative_to(out): one.read_text() for one in out.glob("run-*/*.json")}
        return result.model_dump(exclude={"out"}), files

    return run


def residents(*towns):
    return [said for town in towns for said in chat(f"I live in {town}.", person=town)]


def whole(result):
    return result.model_dump(), [*getattr(result, "verdicts", ())]


@pytest.mark.parametrize(
    "judges",
    [
        {"model": "embedded", "base_url": None},
        {"model": "embedded", "escalate": "openai/judge"},
        {"panel": ["embedded"]},
        {"repeats": 2},
    ],
    ids=["embedded", "cascade", "panel", "llm"],
)
def test_grades_are_those_of_a_local_run(cluster, server, llm, judges, tmp_path):
    server.script = judging(lambda reply, _: "correct" if len(reply) % 2 else "omission")
    local = grade(REPLIES, "answer", cache_dir=tmp_path / "local", **(llm | judges))
    spread = grade(REPLIES, "answer", scheduler=cluster.address, **(llm | judges))

    assert whole(spread) == whole(local)
    assert len(set(outcomes(local))) > 1
    assert bool(cluster.embedded()) == ("embedded" in str(judges))


@pytest.mark.parametrize("is_spread", [False, True], ids=["local", "spread"])
@pytest.mark.parametrize("llm_as", [{"escalate": "openai/judge"}, {"panel": ["openai/judge"]}])
def test_a_fitted_layer_decides_and_is_named_beside_an_llm(cluster, write, llm_as, is_spread):
    lenient = json.loads((Path(__file__).parents[1] / "metaeval/fit/saved/layer.json").read_text())
    lenient["layers"]["answer"]["weights"]["bias"] = 100
    options = {"layer": write("layer.json", lenient), "offline": True, **llm_as}
    result = grade(
        REPLIES[2:3], "answer", scheduler=cluster.address if is_spread else None, **options
    )

    [verdict] = result.verdicts
    assert (verdict.votes or [verdict])[0].label == "correct"
    assert set(result.signature["judges"][0]["layer"]) == {"answer"}


def test_scores_are_those_of_a_local_run_and_are_not_computed_again(cluster, tmp_path):
    def scored(**options):
        return whole(score(GOLD, RUNS, history=CHATS, as_of=datetime(2026, 1, 1), **options))

    spread = scored(scheduler=cluster.address)
    assert cluster.embedded()
    assert spread == scored(cache_dir=tmp_path / "local")
    assert spread == scored(model_dir=tmp_path / "no-models")
    assert spread == scored(scheduler=cluster.address)
    assert not cluster.embedded()
    assert not cluster.cache.exists()


def test_an_llms_scores_are_those_of_a_local_run(cluster, llm, server, tmp_path):
    server.script = answer
    local = score(GOLD, RUNS, history=CHATS, cache_dir=tmp_path / "local", **llm)
    assert whole(score(GOLD, RUNS, history=CHATS, scheduler=cluster.address, **llm)) == whole(local)
    assert [run.recall for run in local.runs] == [0.5, 1]


@pytest.mark.parametrize("is_llm", [False, True], ids=["baseline", "llm"])
def test_personas_are_those_of_a_local_run(cluster, personas, llm, server, tmp_path, is_llm):
    server.script = ScriptedReader()
    options = {"runs": 2, "template": ["town"], **(llm if is_llm else {})}
    local = personas("Leeds", "Oslo", cache_dir=tmp_path / "local", **options)
    assert personas("Leeds", "Oslo", scheduler=cluster.address, **options) == local
    assert (local[0]["failed"], len(local[1]), bool(cluster.embedded())) == (0, 4, not is_llm)


def test_a_worker_that_knows_a_text_still_fills_the_next_clients_cache(cluster, personas, tmp_path):
    cluster.have_workers(1)
    first = personas("Leeds", scheduler=cluster.address, cache_dir=tmp_path / "first")
    personas("Leeds", scheduler=cluster.address)
    assert personas("Leeds", model_dir=tmp_path / "no-models") == first


def test_a_job_starts_from_the_rows_that_it_shares_with_an_earlier_one(cluster, tmp_path):
    async def cosine(rows, folder, **options):
        settings = EngineSettings(scheduler=cluster.address, **options)
        with Cache(tmp_path / folder) as cache:
            async with open_workers(settings, cache, EmbeddedModels(settings, cache)) as workers:
                return await workers.run_sharing(rows, EmbeddedModels.cosines, [("cat", "dog")])

    rows = {}
    first = asyncio.run(cosine(rows, "first"))
    assert asyncio.run(cosine(rows, "second", model_dir=tmp_path / "no-models")) == first


def test_no_key_travels_and_no_text_is_logged(cluster, personas, llm, server, monkeypatch):
    sent, submit = [], distributed.Client.submit

    def noting_submit(client, task, job, **options):
        sent.append(zlib.decompress(job))
        return submit(client, task, job, **options)

    monkeypatch.setattr(distributed.Client, "submit", noting_submit)
    grade(REPLIES, "answer", panel=["embedded"], api_key="my-key", scheduler=cluster.address, **llm)

    assert b"Douro" in b"".join(sent)
    assert not any(b"my-key" in job or server.url.encode() in job for job in sent)
    assert {one["authorization"] for one in server.request_headers} == {"Bearer my-key"}
    with pytest.raises(ZeroDivisionError, match="on a worker"):
        personas("Faulty Towers", scheduler=cluster.address)
    assert "Towers" not in cluster.log.read_text()


def test_errors_and_warnings_are_those_of_a_local_run(cluster, personas, tmp_path, caplog):
    def error_and_warnings(**options):
        caplog.clear()
        with pytest.raises(SetupError, match="no-models") as raised:
            personas("Leeds", model_dir=tmp_path / "no-models", **options)
        score(persona("Keeps bees"), [persona("Has bees" + " and bees" * 400)], **options)
        return str(raised.value), [one for one in caplog.record_tuples if one[0] == "personajudge"]

    spread = error_and_warnings(scheduler=cluster.address)
    assert spread == error_and_warnings(cache_dir=tmp_path / "local")
    assert "were cut" in caplog.text


def test_progress_is_shown_by_the_client(cluster):
    steps = []
    shown = progress.listener.set(lambda *_: nullcontext(steps.append))
    try:
        grade(REPLIES, "answer", scheduler=cluster.address)
    finally:
        progress.listener.reset(shown)
    assert sum(steps) == len(REPLIES)


def test_the_users_own_client_and_config_are_left_alone(cluster, personas):
    config = repr(dask.config.config)
    personas("Leeds", scheduler=cluster.address)
    assert repr(dask.config.config) == config
    with distributed.Client(cluster.address) as own:
        personas("Oslo", scheduler=cluster.address)
        assert distributed.default_client() is own
        assert own.submit(abs, -1).result() == 1


def test_a_run_leaves_nothing_on_the_scheduler_and_listens_nowhere(cluster, personas):
    personas("Leeds", "Oslo", scheduler=cluster.address)
    assert wait_until(lambda: cluster.tasks() == 0)
    pids = [os.getpid(), cluster.scheduler.pid, *(one.pid for one in cluster.workers)]
    sockets = [one for pid in pids for one in psutil.Process(pid).net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_cancelling_stops_the_job_on_its_worker(cluster, personas, tmp_path):
    cluster.have_workers(1)

    async def cancel_in_mid_job():
        history = residents("Endless")
        run = reconstruct_async(history, tmp_path / "out", scheduler=cluster.address)
        running = asyncio.create_task(run)
        await asyncio.to_thread(wait_until, cluster.embedded)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(cancel_in_mid_job())
    wait_until(lambda: cluster.tasks() == 0)
    assert personas("Leeds", scheduler=cluster.address)[0]["failed"] == 0


def test_ctrl_c_stops_the_job_on_its_worker(cluster, personas):
    cluster.have_workers(1)

    def interrupt_in_mid_job():
        wait_until(cluster.embedded)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt_in_mid_job).start()
    with pytest.raises(KeyboardInterrupt):
        personas("Endless", scheduler=cluster.address)
    wait_until(lambda: cluster.tasks() == 0)
    assert personas("Leeds", scheduler=cluster.address)[0]["failed"] == 0


def test_a_worker_of_another_version_is_refused(cluster, personas, monkeypatch):
    monkeypatch.setattr("personajudge.core.cluster.VERSION", "0.0.0")
    with pytest.raises(SetupError, match=r"worker at tcp.* has personajudge .* this is 0\.0\.0"):
        personas("Leeds", scheduler=cluster.address)
    assert not cluster.embedded()


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("personajudge.core.version", "has no personajudge"),
        ("personajudge.core.cluster", "could not run our task"),
    ],
)
def test_a_worker_that_cannot_import_us_is_refused_and_lives_on(cluster, personas, name, problem):
    def hide():
        sys.hidden = importlib.import_module(name)
        sys.modules[name] = None

    cluster.client.run(hide)
    try:
        with pytest.raises(SetupError, match=problem):
            personas("Leeds", scheduler=cluster.address)
    finally:
        assert len(cluster.client.run(lambda: sys.modules.update({name: sys.hidden}))) == 2


def test_a_killed_workers_results_are_kept_and_the_rest_is_done_again(
    cluster, personas, tmp_path, caplog
):
    towns = [*(f"Town{at}" for at in range(8)), "Once", *(f"City{at}" for at in range(8))]
    spread = personas(*towns, scheduler=cluster.address)
    calls = cluster.embedded()

    assert "was lost" in caplog.text
    assert spread == personas(*towns, cache_dir=tmp_path / "local")
    # Besides the fatal job, the worker may have held one result that was not fetched yet.
    assert sum("Once" in one for one in calls) == 2
    assert len(set(calls)) == len(towns) >= len(calls) - 2


def test_a_worker_that_joins_in_mid_run_is_used(processes, personas):
    processes.have_workers(0)
    joining = threading.Thread(
        target=lambda: (wait_until(processes.tasks), processes.have_workers(1))
    )
    joining.start()
    assert personas("Leeds", "Oslo", "Rome", scheduler=processes.address)[0]["failed"] == 0
    joining.join()


def test_work_that_kills_one_worker_after_another_is_given_up(processes, personas):
    processes.have_workers(5)
    with pytest.raises(SetupError, match="more than 3 workers were lost on the same piece of work"):
        personas("Fatal", scheduler=processes.address)
    assert len(processes.client.nthreads()) == 1


def test_losing_all_workers_and_having_none_are_explained(processes, personas, monkeypatch):
    monkeypatch.setattr("personajudge.core.cluster.SECONDS_FOR_A_WORKER", 0.3)
    processes.have_workers(1)
    done = personas("Leeds", scheduler=processes.address)
    with pytest.raises(SetupError, match=r"all workers .* were lost"):
        personas("Leeds", "Fatal", scheduler=processes.address)
    with pytest.raises(SetupError, match="has no workers"):
        personas("Oslo", scheduler=processes.address)
    assert personas("Leeds", scheduler=processes.address) == done


def test_losing_the_scheduler_is_explained(processes, personas, monkeypatch):
    def kill_once_it_has_a_job():
        wait_until(processes.tasks)
        processes.client.close()
        processes.scheduler.kill()

    monkeypatch.setattr("personajudge.core.cluster.SECONDS_TO_CONNECT", 2)
    processes.have_workers(0)
    threading.Thread(target=kill_once_it_has_a_job).start()
    with pytest.raises(SetupError, match=r"connection to the scheduler .* was lost"):
        personas("Leeds", scheduler=processes.address)
