import asyncio
import itertools
import threading
from contextlib import aclosing

import pytest
from llm.asking import FAIL, PASS, Verdict, ask, ask_all, last_message, numbered, question
from pydantic import create_model
from scripted_server import SERVED_MODEL, ScriptedServer, content, error, in_turn

from personajudge.core.errors import SetupError
from personajudge.core.models.questions import Answer, Usage


def test_a_rerun_sends_nothing_and_costs_nothing(engine, server):
    ask(engine())
    rerun = engine()
    assert ask(rerun) == Answer(Verdict(**PASS), served_by=SERVED_MODEL, cached=True)
    assert rerun.usage == Usage(requests=0, cached=1, cost=0.0)
    assert len(server.requests) == 1


def test_repeats_are_separate_samples_and_each_is_remembered(engine, server):
    replies = itertools.cycle([PASS, FAIL])
    server.script = lambda _body: content(next(replies))
    repeats = [question(run=run) for run in range(4)]

    first = [answer.reply.verdict for answer in ask_all(engine(), repeats)]
    second = [answer.reply.verdict for answer in ask_all(engine(), repeats)]

    assert sorted(first) == ["fail", "fail", "pass", "pass"]
    assert second == first
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({"model": "openai/other"}, {}),
        ({"temperature": 0.7}, {}),
        ({"max_tokens": 99}, {}),
        ({"output_mode": "tools"}, {}),
        ({}, {"instructions": "Judge it harshly."}),
        ({}, {"content": "Mina moved to York."}),
        ({}, {"max_tokens": 99}),
        ({}, {"schema": create_model("Verdict", reason=(str, ...), verdict=(str, ...))}),
    ],
)
def test_whatever_can_change_a_reply_misses(engine, server, options, changes):
    server.script = in_turn(content(PASS), content(FAIL))
    ask(engine())
    assert ask(engine(**options), question(**changes)).reply.verdict == "fail"


def test_the_order_of_fields_is_part_of_the_schema(engine):
    fields = {"reason": (str, ""), "verdict": (str, "")}
    ask(engine(), question(schema=create_model("Verdict", **fields)))
    reordered = create_model("Verdict", **dict(reversed(fields.items())))
    assert not ask(engine(), question(schema=reordered)).cached


def test_another_endpoint_misses(engine):
    ask(engine())
    with ScriptedServer(in_turn(content(FAIL))) as other:
        assert ask(engine(base_url=other.url)).reply.verdict == "fail"


def test_an_endpoint_from_the_environment_is_part_of_the_key(engine, server, monkeypatch):
    def ask_through(url):
        monkeypatch.setenv("OPENAI_API_BASE", url)
        model = engine(base_url=None)
        assert model.describe()["endpoint"] == url
        return ask(model).reply.verdict

    with ScriptedServer(in_turn(content(FAIL))) as other:
        assert [ask_through(server.url), ask_through(other.url)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "options",
    [
        {"concurrency": 1},
        {"api_key": "sk-another"},
        {"timeout": 5},
        {"output_mode": "json_schema"},
        {"offline": True},
        {"max_cost": 0, "input_price": 1, "output_price": 2},
        {"requests_per_minute": 1, "tokens_per_minute": 1},
    ],
)
def test_what_cannot_change_a_reply_still_hits(engine, options):
    first, second = engine(), engine(**options)
    ask(first)
    assert ask(second).cached
    assert second.describe() == first.describe()


def test_offline_a_miss_is_a_failure_and_leaves_no_trace(engine, server):
    assert ask(engine(offline=True, max_cost=1, model="openai/gpt-5")).kind == "not_cached"
    assert server.requests == []
    assert engine(model="openai/gpt-5").describe()["parameters"] == {}


@pytest.mark.parametrize(
    "response",
    [content("Looks right."), content(PASS, finish_reason="length"), error(500)],
    ids=["invalid", "truncated", "server error"],
)
def test_a_failure_is_asked_again_on_the_next_run(engine, server, response):
    server.script = in_turn(response)
    ask(engine())
    server.script = in_turn(content(FAIL))
    assert ask(engine()) == Answer(Verdict(**FAIL), served_by=SERVED_MODEL, cached=False)


def test_a_cached_reply_must_pass_the_check_too(engine, server):
    def check(reply):
        if reply.verdict == "pass":
            raise ValueError("no")

    server.script = in_turn(content(PASS), content(FAIL))
    ask(engine())
    assert ask(engine(), question(check=check)).reply.verdict == "fail"


def test_a_stopped_run_resumes_with_only_what_is_unfinished(engine, server):
    server.script = in_turn(*[content(PASS)] * 3, error(429, code="insufficient_quota"))
    with pytest.raises(SetupError):
        ask_all(engine(concurrency=1), numbered(5))

    server.script = in_turn(content(PASS))
    server.requests.clear()
    ask_all(engine(), numbered(5))
    assert sorted(map(last_message, server.requests)) == ["item 3", "item 4"]


def test_identical_questions_in_flight_are_paid_for_once(engine):
    model = engine()
    answers = ask_all(model, [question()] * 5)
    assert [answer.reply for answer in answers] == [Verdict(**PASS)] * 5
    assert (model.usage.requests, model.usage.cached) == (1, 4)


def test_identical_questions_in_flight_share_a_failure(engine, server):
    released = threading.Event()
    server.script = lambda _body: released.wait(30) and content(None, refusal="No.")

    async def work():
        async with aclosing(engine()) as model:
            tasks = [asyncio.create_task(model.ask(question())) for _ in range(3)]
            await asyncio.sleep(0)
            released.set()
            return await asyncio.gather(*tasks)

    assert [failure.kind for failure in asyncio.run(work())] == ["refusal"] * 3
    assert len(server.requests) == 1


@pytest.mark.parametrize("cancelled", [0, 1], ids=["the sender", "a waiter"])
def test_cancelling_one_of_identical_questions_leaves_the_rest(engine, server, cancelled):
    arrived, released = threading.Event(), threading.Event()

    def script(_body):
        arrived.set()
        assert released.wait(30)
        return content(PASS)

    async def work():
        async with aclosing(engine()) as model:
            tasks = [asyncio.create_task(model.ask(question())) for _ in range(3)]
            assert await asyncio.to_thread(arrived.wait, 30)
            tasks.pop(cancelled).cancel()
            released.set()
            return await asyncio.gather(*tasks)

    server.script = script
    assert [answer.reply for answer in asyncio.run(work())] == [Verdict(**PASS)] * 2


def test_the_plan_is_proven_with_the_first_answer_and_not_written_again(engine, cache, monkeypatch):
    writes = []
    set_many = cache.set_many
    monkeypatch.setattr(cache, "set_many", lambda rows: (writes.append(rows), set_many(rows)))

    ask_all(engine(), numbered(3))

    kinds = [sorted(key.partition(":")[0] for key in rows) for rows in writes]
    assert kinds == [["llm-plan"], ["llm", "llm-plan"], ["llm"], ["llm"]]
    assert cache.get(*writes[0])["proven"] is True


def test_an_answer_is_checked_and_stored_while_the_callers_thread_is_busy(
    engine, server, cache, monkeypatch
):
    server.script = in_turn(error(503), content("hm"), content(PASS))
    stored, set_many = threading.Event(), cache.set_many

    async def work():
        async with aclosing(engine()) as model:
            asking = asyncio.create_task(model.ask(question()))
            model.describe()
            monkeypatch.setattr(cache, "set_many", lambda rows: (set_many(rows), stored.set()))
            await asyncio.sleep(0)
            assert stored.wait(30)
            asking.cancel()

    asyncio.run(work())
    assert ask(engine(offline=True)).reply == Verdict(**PASS)


@pytest.mark.parametrize(
    ("first", "kinds", "requests"),
    [(content(PASS), [None, None], 1), (error(400), ["rejected", None], 2)],
    ids=["an answer", "not a failure"],
)
def test_calls_on_other_threads_share_what_is_in_flight(engine, server, first, kinds, requests):
    arrived, released = threading.Event(), threading.Event()
    responses = in_turn(first, content(PASS))

    def script(body):
        arrived.set()
        assert released.wait(30)
        return responses(body)

    async def work():
        elsewhere = asyncio.create_task(asyncio.to_thread(ask, engine()))
        assert await asyncio.to_thread(arrived.wait, 30)
        async with aclosing(engine()) as model:
            here = asyncio.create_task(model.ask(question()))
            await asyncio.sleep(0)
            released.set()
            return [await elsewhere, await here]

    server.script = script
    assert [getattr(one, "kind", None) for one in asyncio.run(work())] == kinds
    assert len(server.requests) == requests
