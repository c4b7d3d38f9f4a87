import asyncio
import gc
import inspect
import json
import threading

import numpy as np
import pandas as pd
import pytest
from grade.scripted_judge import chat, item, items, judging, section
from reconstruct.scripted_reader import ScriptedReader
from score import scripted_model
from scripted_server import content, delayed

import personajudge
from personajudge import InputError, grade, grade_async, stress_async
from personajudge.awaitable import as_async
from personajudge.cache import Cache
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.settings import engine_settings

NAMES = "audit compare correct derive fit grade reconstruct score stress".split()
PATIENCE = 60


async def cancelled_once(reached, call):
    task = asyncio.ensure_future(call)
    assert await asyncio.to_thread(reached.wait, PATIENCE)
    task.cancel()
    await asyncio.sleep(0)
    return task


@pytest.mark.parametrize("name", NAMES)
def test_an_async_form_has_its_functions_signature_and_docstring(name):
    plain, awaited = getattr(personajudge, name), getattr(personajudge, f"{name}_async")
    assert inspect.iscoroutinefunction(awaited)
    assert (inspect.signature(awaited), awaited.__doc__) == (
        inspect.signature(plain),
        plain.__doc__,
    )
    assert awaited.__name__ == f"{name}_async"


def test_an_error_is_raised_as_itself():
    with pytest.raises(InputError, match="no-such-rubric"):
        asyncio.run(grade_async(items("Porto"), "no-such-rubric"))


def test_the_callers_loop_runs_while_the_work_does():
    async def main():
        loop_ran = threading.Event()
        asyncio.get_running_loop().call_soon(loop_ran.set)
        return await as_async(loop_ran.wait)(PATIENCE)

    assert asyncio.run(main())


def test_calls_run_at_once_and_pay_once_for_what_they_share(server, llm, caplog):
    all_asking = threading.Barrier(4, timeout=PATIENCE)

    def script(body):
        if section(body, "reply").startswith("own"):
            all_asking.wait()
        return delayed(judging()(body), 0.05)

    async def main():
        calls = (grade_async(items(f"own {n}", "a", "b"), "answer", **llm) for n in range(4))
        return await asyncio.gather(*calls)

    server.script = script
    results = asyncio.run(main())
    gc.collect()
    assert [result.overall.n for result in results] == [3] * 4
    assert len(server.requests) == sum(result.usage.requests for result in results) == 6
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []


def test_cancelling_stops_requests_keeps_answers_and_leaves_no_file(server, llm, tmp_path):
    stuck, out = threading.Event(), tmp_path / "out" / "verdicts.jsonl"
    replies = items("a", "b", "stuck", "d", "e")

    def script(body):
        if section(body, "reply") != "stuck":
            return judging()(body)
        stuck.set()
        return delayed(judging()(body), PATIENCE)

    async def main():
        call = grade_async(replies, "answer", out=out, concurrency=1, **llm)
        await (await cancelled_once(stuck, call))

    server.script = script
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert (len(server.requests), list(out.parent.iterdir())) == (3, [])
    server.script = judging()
    usage = grade(replies, "answer", **llm).usage
    assert (usage.cached, usage.requests) == (2, 3)


def test_a_call_asks_for_itself_when_the_one_it_waited_for_is_cancelled(server, llm):
    stuck = threading.Event()

    def script(body):
        is_first = not stuck.is_set()
        stuck.set()
        return delayed(judging()(body), PATIENCE * is_first)

    async def main():
        first = asyncio.ensure_future(grade_async(items("a"), "answer", **llm))
        await asyncio.to_thread(stuck.wait, PATIENCE)
        second = asyncio.ensure_future(grade_async(items("a"), "answer", **llm))
        await asyncio.sleep(0.1)
        first.cancel()
        return await second

    server.script = script
    assert asyncio.run(main()).overall.mean == 1
    assert len(server.requests) == 2


def test_cancelling_stops_embedded_work_and_keeps_its_batches(monkeypatch):
    started, go_on, loads = threading.Event(), threading.Event(), []

    class Network:
        def __init__(self, _directory, _model):
            loads.append(self)

        def outputs(self, pairs):
            for at in range(len(pairs)):
                if at == 1:
                    started.set()
                    go_on.wait(PATIENCE)
                yield {at: np.zeros(3)}

    def infer(pairs):
        with Cache() as cache:
            return EmbeddedModels(engine_settings(), cache).infer(pairs)

    async def main():
        task = await cancelled_once(started, as_async(infer)([("a", str(n)) for n in range(50)]))
        await as_async(infer)([("beside", "it")])
        go_on.set()
        await task

    monkeypatch.setattr("personajudge.core.models.embedded.runtime.Transformer", Network)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    with Cache() as cache:
        assert (len(list(cache.rows())), len(loads)) == (3, 1)


def test_cancelling_stops_calls_to_the_users_own_judge():
    started, go_on, asked = threading.Event(), threading.Event(), []

    def judge(probe):
        asked.append(probe)
        started.set()
        return go_on.wait(PATIENCE)

    async def main():
        task = await cancelled_once(started, stress_async([item()], judge=judge))
        go_on.set()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert len(asked) == 1


def test_functions_that_ask_a_model_take_frames_inside_a_running_loop(server, llm, tmp_path):
    history = pd.DataFrame(chat("demographics.city=Porto;", "AI: Nice.", person="ana"))
    gold = pd.DataFrame({"person": ["ana"], "value": ["Lives in Porto"]})
    replies = pd.DataFrame(items("Porto", "Leeds"))

    def labeller(body):
        asked = json.dumps(body["response_format"])
        if "refers_to" in asked:
            return content({"refers_to": "Nothing.", "sources": [], "missing": False})
        if "queries" in asked:
            return content({"queries": []})
        if "grounded" in asked:
            return judging(grounded="not_applicable")(body)
        return content({"reply": "Nice."})

    async def cell():
        assert personajudge.grade(replies, "answer", **llm).overall.n == 2
        assert personajudge.stress(replies, sample=2, **llm).usage.requests == 2
        server.script = ScriptedReader()
        rebuilt = personajudge.reconstruct(history, tmp_path / "runs", **llm)
        assert rebuilt.to_frame().loc[0, ["status", "claims"]].tolist() == ["complete", 1]
        server.script = scripted_model.answer
        assert personajudge.score(gold, rebuilt, **llm).runs[0].f1 == 1
        server.script = labeller
        derived = personajudge.derive(history, enriched=0, abstention=0, **llm)
        assert derived.to_frame().loc[0, ["probe", "reference"]].tolist() == ["m1", "Nice."]

    asyncio.run(cell())
