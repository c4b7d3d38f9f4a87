import asyncio
import threading
from contextlib import aclosing

import pytest
from llm.asking import PASS, ask, ask_all, numbered, question
from scripted_server import content, delayed, dropped, error, in_turn

from personajudge.core.errors import InputError, SetupError
from personajudge.core.models.llm import Budget, LanguageModel, count_usage
from personajudge.core.models.llm.costs import listed_price
from personajudge.core.models.questions import Answer
from personajudge.core.models.settings import EngineSettings, engine_settings

# A request reserves $1.00 for its cap of 100 tokens, and the server's reply of 20 costs $0.20.
PRICED = {"input_price": 0, "output_price": 10_000, "max_tokens": 100}


def kinds(outcomes):
    return sorted("answer" if isinstance(one, Answer) else one.kind for one in outcomes)


@pytest.mark.parametrize("concurrency", [1, 16])
def test_the_budget_is_used_until_no_worst_case_fits(engine, server, caplog, concurrency):
    model = engine(max_cost=2, concurrency=concurrency, **PRICED)
    outcomes = ask_all(model, numbered(20))

    assert kinds(outcomes) == ["answer"] * 6 + ["over_budget"] * 14
    assert len(server.requests) == 6
    assert model.usage.cost == pytest.approx(1.2)
    assert "run again" in outcomes[-1].reason
    assert caplog.text.count("The budget is reached") == 1


def test_requests_in_flight_count_at_their_worst(engine, server):
    full = threading.Barrier(3, timeout=30)
    sent_when_full = []
    model = engine(max_cost=3.5, concurrency=16, **PRICED)

    def script(_body):
        full.wait()
        sent_when_full.append(model.usage.requests)
        full.wait()
        return content(PASS, usage=False)

    server.script = script
    assert kinds(ask_all(model, numbered(16))).count("answer") == 3
    assert sent_when_full == [3] * 3


def test_a_stopped_run_resumes_and_cached_answers_flow_past_the_stop(engine, server):
    ask_all(engine(max_cost=1.2, **PRICED), numbered(5))
    spent = ask_all(engine(max_cost=0, **PRICED), numbered(5)[::-1])
    assert [isinstance(one, Answer) for one in spent] == [False] * 3 + [True] * 2
    assert kinds(ask_all(engine(max_cost=5, **PRICED), numbered(5))) == ["answer"] * 5
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    ("first", "outcome"),
    [
        (content("hm"), "over_budget"),
        (content(PASS, finish_reason="length"), "over_budget"),
        (dropped(), "over_budget"),
        (error(502), "over_budget"),
        (error(503), "answer"),
        (error(429), "answer"),
    ],
    ids=["re-ask", "higher cap", "dropped", "gateway", "overloaded", "rate limit"],
)
def test_a_second_attempt_needs_room_beside_what_the_first_may_have_cost(
    engine, server, first, outcome
):
    server.script = in_turn(first, content(PASS))
    assert kinds([ask(engine(max_cost=1.1, **PRICED))]) == [outcome]


def test_a_long_prompt_is_reserved_at_a_token_a_byte(engine, server):
    model = engine(max_cost=10, input_price=1000, output_price=0)
    outcomes = ask_all(model, [question("成" * 3400), question("short")])
    assert (outcomes[0].kind, outcomes[1].cached) == ("over_budget", False)


def test_a_cancelled_request_stays_charged_and_frees_those_who_wait(engine, server):
    arrived, released = threading.Event(), threading.Event()

    def script(_body):
        arrived.set()
        released.wait(30)
        return content(PASS)

    async def work():
        async with aclosing(engine(max_cost=1.5, **PRICED)) as model:
            sent, waiting = (asyncio.create_task(model.ask(one)) for one in numbered(2))
            assert await asyncio.to_thread(arrived.wait, 30)
            assert not waiting.done()
            sent.cancel()
            return await waiting

    server.script = script
    assert asyncio.run(work()).kind == "over_budget"
    released.set()


def test_a_panel_shares_one_budget(server, cache, caplog):
    budget = Budget(2)

    async def judge(name):
        settings = EngineSettings(model=name, base_url=server.url, max_cost=2, **PRICED)
        async with aclosing(LanguageModel(settings, cache, budget)) as model:
            await asyncio.gather(*map(model.ask, numbered(10)))
            return model.usage

    async def work():
        return await asyncio.gather(judge("openai/one"), judge("openai/two"))

    one, two = asyncio.run(work())
    assert (one + two).requests == 6
    assert (one + two).cost == pytest.approx(budget.spent) == pytest.approx(1.2)
    assert caplog.text.count("The budget is reached") == 1


@pytest.mark.parametrize("name", ["openai/judge", "ollama/judge"])
def test_a_limit_with_an_unknown_price_stops_before_any_request(engine, server, cache, name):
    with pytest.raises(SetupError, match="--input-price and --output-price"):
        engine(model=name, max_cost=1)
    with pytest.raises(SetupError, match="unknown"):
        LanguageModel(EngineSettings(model=name, base_url=server.url), cache, Budget(1))
    assert server.requests == []


def test_a_listed_price_keeps_the_limit_whatever_prices_are_given(engine, server, caplog):
    free = {"model": "openai/gpt-4o-mini", "input_price": 0, "output_price": 0}
    assert ask(engine(max_cost=0.0001, **free)).kind == "over_budget"
    assert "has a listed price" in caplog.text
    model = engine(model="openai/gpt-4o-mini", max_cost=0.01)
    ask(model)
    assert model.usage.cost == pytest.approx(100 * 0.15e-6 + 20 * 0.6e-6)


def test_a_price_of_zero_that_was_given_is_known(engine):
    model = engine(max_cost=0, input_price=0, output_price=0)
    assert isinstance(ask(model), Answer)
    assert (model.usage.cost, model.usage.cost_reason) == (0, None)


def test_the_worst_case_takes_the_dearest_rates_that_can_apply():
    price = listed_price(
        {
            "input_cost_per_token": 1,
            "input_cost_per_token_above_200k_tokens": 2,
            "input_cost_per_token_priority": 50,
            "output_cost_per_token": 3,
            "output_cost_per_reasoning_token": None,
            "tiered_pricing": [{"output_cost_per_token": 4}],
            "regional_endpoint_uplift_multiplier": 1.5,
        }
    )
    assert (price.usual.cost(1, 10), price.dearest.cost(1, 10)) == (31, 63)
    assert listed_price({"input_cost_per_token": 0, "output_cost_per_token": 0}) is None


@pytest.mark.parametrize(
    "options",
    [
        {"input_price": 1},
        {"max_cost": -1},
        {"max_cost": float("nan")},
        {"requests_per_minute": 0},
        {"tokens_per_minute": 0},
    ],
)
def test_senseless_limits_are_refused(options):
    with pytest.raises(InputError):
        engine_settings(model="openai/judge", **options)


def test_closing_stops_what_is_still_being_asked_and_settles_the_budget(server, cache):
    arrived, budget = threading.Event(), Budget(5)
    server.script = lambda _body: arrived.set() or delayed(content(PASS), 60)
    settings = EngineSettings(model="openai/judge", base_url=server.url, concurrency=1, **PRICED)

    async def work():
        async with aclosing(LanguageModel(settings, cache, budget)) as model:
            tasks = [asyncio.create_task(model.ask(one)) for one in numbered(3)]
            assert await asyncio.to_thread(arrived.wait, 30)
        assert (budget.spent, model.usage.requests) == (pytest.approx(1), 1)
        await asyncio.wait(tasks)
        return [task.cancelled() for task in tasks]

    assert asyncio.run(work()) == [True] * 3


def test_parts_of_the_work_on_one_model_are_counted_apart(engine):
    ask(engine(**PRICED), question("item 0"))

    async def part(model, questions):
        with count_usage() as meter:
            await asyncio.gather(*map(model.ask, questions))
        return meter.usage()

    async def work():
        async with aclosing(engine(**PRICED)) as model:
            parts = await asyncio.gather(part(model, numbered(3)), part(model, [question()]))
            return *parts, model.usage

    one, other, total = asyncio.run(work())
    assert [(usage.requests, usage.cached) for usage in (one, other)] == [(2, 1), (1, 0)]
    assert (one.cost, other.cost, total.cost) == pytest.approx((0.4, 0.2, 0.6))
