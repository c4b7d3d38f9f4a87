import asyncio
import socket
import threading
import time
from contextlib import aclosing

import pytest
from llm.asking import PASS, Verdict, ask, ask_all, last_message, numbered, question
from scripted_server import content, delayed, dripping, dropped, error, in_turn, raw

from personajudge.core.errors import SetupError

# litellm reaches these two through different HTTP code.
both_routes = pytest.mark.parametrize(
    "model", ["openai/judge", pytest.param("hosted_vllm/judge", marks=pytest.mark.slow)]
)

OVERFLOW = "request (9000 tokens) exceeds the available context size (8192 tokens)"


@both_routes
@pytest.mark.parametrize(
    ("response", "kind", "requests"),
    [
        (error(500), "server_error", 4),
        (error(529), "server_error", 4),
        (raw("<html>Welcome to nginx</html>"), "server_error", 4),
        (dropped(), "connection", 4),
        (error(429), "rate_limit", 10),
        (error(400, OVERFLOW), "context_overflow", 1),
        (error(400, "too many tokens", code="context_length_exceeded"), "context_overflow", 1),
        (error(413), "context_overflow", 1),
        (error(400, "The prompt was filtered", code="content_filter"), "content_filter", 1),
        (error(403, "Your input was flagged"), "content_filter", 1),
        (error(400), "rejected", 1),
    ],
)
def test_a_lasting_fault_is_a_failure_after_bounded_attempts(
    engine, server, model, response, kind, requests
):
    server.script = in_turn(response)
    asked = engine(model=model)
    assert ask(asked).kind == kind
    assert len(server.requests) == asked.usage.requests == requests


@both_routes
@pytest.mark.slow
def test_a_silent_server_is_a_timeout(engine, server, model):
    ask(engine(model=model), question("warm up"))
    server.script = in_turn(delayed(content(PASS), 60))
    asked = engine(model=model, timeout=0.3)
    assert ask(asked).kind == "timeout"
    assert asked.usage.requests == 2


@both_routes
@pytest.mark.slow
def test_a_reply_that_drips_is_a_timeout_too(engine, server, model):
    ask(engine(model=model), question("warm up"))
    server.script = in_turn(dripping(content(PASS), 0.05))
    assert ask(engine(model=model, timeout=0.3)).kind == "timeout"


@pytest.mark.parametrize(("has_answered", "requests"), [(False, 3), (True, 5)])
@pytest.mark.slow
def test_a_server_that_stays_silent_stops_the_run(engine, server, has_answered, requests):
    if has_answered:
        ask(engine(), question("warm up"))
    server.script = in_turn(delayed(content(PASS), 60))
    asked = engine(timeout=0.1, concurrency=1)
    with pytest.raises(SetupError, match="does not answer in time"):
        ask_all(asked, numbered(50))
    assert asked.usage.requests == requests


def test_so_does_one_that_is_silent_when_asked_about_its_model(engine, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    server.script = in_turn(delayed(content(PASS), 60))
    with pytest.raises(SetupError, match="does not answer in time"):
        ask(engine(model="ollama_chat/judge", timeout=0.3))


@pytest.mark.slow
def test_a_reply_does_not_time_out_because_the_callers_thread_is_busy(engine, server):
    ask(engine(), question("warm up"))

    async def work():
        async with aclosing(engine(timeout=2)) as model:
            asking = asyncio.create_task(model.ask(question()))
            while len(server.requests) < 2:
                await asyncio.sleep(0)
            time.sleep(2.5)
            return await asking, model.usage.requests

    server.script = in_turn(delayed(content(PASS), 0.1))
    answer, requests = asyncio.run(work())
    assert (answer.reply, requests) == (Verdict(**PASS), 1)


@pytest.mark.slow
def test_slow_questions_among_answered_ones_fail_alone(engine, server):
    ask(engine(), question("warm up"))
    server.script = lambda body: delayed(content(PASS), 60 * (last_message(body)[-1] in "024"))

    async def work():
        async with aclosing(engine(timeout=0.5, concurrency=1)) as model:
            return [await model.ask(one) for one in numbered(5)]

    assert [getattr(one, "kind", None) for one in asyncio.run(work())][::2] == ["timeout"] * 3


@both_routes
def test_passing_faults_are_retried_without_using_up_reasks(engine, server, model):
    invalid = content("hm")
    server.script = in_turn(dropped(), invalid, error(503), invalid, error(429), content(PASS))
    assert ask(engine(model=model)).reply == Verdict(**PASS)


@both_routes
def test_retry_after_holds_back_every_worker(engine, server, clock, model):
    arrivals = []
    responses = in_turn(*[error(429, headers={"Retry-After": "2"})] * 2, content(PASS))

    def script(body):
        arrivals.append((last_message(body), clock.now))
        return responses(body)

    server.script = script
    answers = ask_all(engine(model=model, concurrency=1), numbered(3))

    assert [answer.reply for answer in answers] == [Verdict(**PASS)] * 3
    assert arrivals[:3] == [("item 0", 0), ("item 1", 2), ("item 2", 4)]
    assert clock.now == 4


def test_concurrency_is_reached_and_never_passed(engine, server):
    full = threading.Barrier(3, timeout=30)
    sent_when_full = []
    model = engine(concurrency=3)

    def script(_body):
        full.wait()
        sent_when_full.append(model.usage.requests)
        full.wait()
        return content(PASS)

    server.script = script
    ask_all(model, numbered(9))
    assert sent_when_full == [3] * 3 + [6] * 3 + [9] * 3


@both_routes
@pytest.mark.parametrize(
    ("response", "problem"),
    [
        (error(401), "key is missing or was refused"),
        (error(403), "key is missing or was refused"),
        (error(404), "no such model"),
        (error(400, "The model `judge` does not exist"), "no such model"),
        (error(429, "Check your plan", code="insufficient_quota"), "quota is spent"),
        (error(402), "quota is spent"),
        (error(429, headers={"Retry-After": "86400"}), "pause of 86400 s"),
        (error(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "pause of"),
        (error(400, "response_format is not supported"), "way of asking for JSON"),
    ],
)
def test_a_fault_of_the_set_up_stops_the_run_at_once(engine, server, model, response, problem):
    server.script = in_turn(response)
    stops = ask_all(engine(model=model, concurrency=1), numbered(4), return_exceptions=True)
    for stop in stops:
        assert isinstance(stop, SetupError)
        assert problem in stop.problem
        assert stop.fix
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "variable"),
    [("anthropic/claude-opus-4-7", "ANTHROPIC_API_KEY"), ("azure/judge", "AZURE_API_KEY")],
)
def test_a_missing_key_names_its_variable(engine, server, monkeypatch, model, variable):
    monkeypatch.setenv(variable.replace("KEY", "BASE"), server.url)
    with pytest.raises(SetupError) as stop:
        ask(engine(model=model, base_url=None))
    assert variable in stop.value.fix


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"model": "opnai/judge"}, "'opnai' is not a known provider"),
        ({"model": "openai/"}, "neither 'embedded' nor"),
        ({"model": "embeded", "base_url": None}, "neither 'embedded' nor"),
        ({"base_url": "127.0.0.1:8080/v1"}, "not an http or https address"),
        ({"base_url": "http://127.0.0.1:port/v1"}, "not an http or https address"),
    ],
)
def test_a_misspelt_model_or_url_is_caught_before_any_request(engine, options, problem):
    with pytest.raises(SetupError, match=problem):
        engine(**options).describe()


@both_routes
def test_a_server_that_was_never_reachable_stops_the_run(engine, model):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"
        asked = engine(model=model, base_url=url)
        with pytest.raises(SetupError, match=f"{url}: the server cannot be reached"):
            ask(asked)
    assert asked.usage.requests == 1


def test_a_server_that_goes_away_fails_the_question_and_not_the_run(engine, server):
    async def work():
        async with aclosing(engine()) as model:
            await model.ask(question("first"))
            server.close()
            return await model.ask(question("second"))

    assert asyncio.run(work()).kind == "connection"


def test_a_rejection_of_everything_is_not_repeated_across_the_data(engine, server):
    server.script = in_turn(error(400, "System messages are not allowed"))
    with pytest.raises(SetupError, match="System messages are not allowed"):
        ask_all(engine(concurrency=1), numbered(50))
    assert len(server.requests) == 5


def test_rejected_leftovers_of_an_earlier_run_do_not_stop_the_next(engine, server):
    ask(engine())
    server.script = in_turn(error(400))
    assert {failure.kind for failure in ask_all(engine(), numbered(7))} == {"rejected"}


def test_closing_one_model_leaves_anothers_request_alone(engine, server):
    arrived, released = threading.Event(), threading.Event()

    def script(body):
        if last_message(body) == "slow":
            arrived.set()
            assert released.wait(30)
        return content(PASS)

    async def work():
        async with aclosing(engine()) as staying:
            slow = asyncio.create_task(staying.ask(question("slow")))
            assert await asyncio.to_thread(arrived.wait, 30)
            async with aclosing(engine()) as leaving:
                await leaving.ask(question())
            released.set()
            await slow
        return staying.usage.requests

    server.script = script
    assert asyncio.run(work()) == 1
