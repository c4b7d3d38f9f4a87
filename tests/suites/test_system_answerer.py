from datetime import datetime

import pytest
from scripted_server import PROMPT_TOKENS, ScriptedServer, content, error

from personajudge import InputError, Message, SetupError
from personajudge.core.models.llm import Budget
from personajudge.core.models.questions import Usage
from personajudge.suites.systems import (
    Memory,
    Probe,
    Query,
    Task,
    judge_options,
    open_answerer,
    run_system,
)

HISTORY = [
    Message(id=f"m{at}", role="user", text=f"entry{at} " + "word " * 60, time=datetime(2025, 1, at))
    for at in range(1, 21)
]
PROBE = Probe(id="q", text="What now?")
CHOICES = {"A": "A bowl of beef stew", "B": "A bowl of lentil soup"}


@pytest.fixture
def server():
    with ScriptedServer(lambda _body: content({"reply": "scripted"})) as running:
        yield running


def run(server, system="recency-2", probe=PROBE, **options):
    llm = {"answerer": "openai/reader", "answerer_base_url": server.url, "answerer_api_key": "k"}
    return run_system(HISTORY, [probe], system, **llm | options)


def prompt(server):
    return server.requests[-1]["messages"][-1]["content"]


def test_the_context_is_dated_in_order_and_under_its_heading(server):
    result = run(server, heading="Earlier turns", model="openai/judge")
    text = prompt(server)
    assert text.index("Earlier turns:") < text.index("(2025-01-19)") < text.index("entry20")
    assert (server.requests[0]["model"], result.responses[0].reply) == ("reader", "scripted")
    assert result.answerer_usage.prompt_tokens == PROMPT_TOKENS


def test_an_answer_is_paid_for_once_and_another_heading_is_another_condition(server):
    first, again, other = run(server), run(server), run(server, heading="Earlier turns")
    assert (len(server.requests), again.answerer_usage.cached) == (2, 1)
    assert first.signature == again.signature != other.signature


def test_each_repeat_is_paid_for_once(server):
    cached = [run(server, repeat=repeat).answerer_usage.cached for repeat in (0, 1, 1)]
    assert (len(server.requests), cached) == (2, [0, 0, 1])


def test_repeats_spend_from_the_budget_that_they_share(server):
    budget = Budget(1.0)
    priced = {"answerer": "openai/gpt-4o-mini", "budget": budget}
    first = run(server, **priced)
    assert budget.spent == pytest.approx(first.answerer_usage.cost) and budget.spent > 0
    budget.limit = budget.spent
    assert "over_budget" in run(server, repeat=1, **priced).responses[0].failure
    assert len(server.requests) == 1


def test_the_oldest_history_goes_first_and_the_loss_is_counted(server):
    result = run(server, "full-history", answerer_context_tokens=2048)
    dropped = result.responses[0].dropped
    assert result.truncated == 1 and 0 < dropped < 20
    assert f"entry{dropped} " not in prompt(server) and f"entry{dropped + 1} " in prompt(server)


def test_a_choice_off_the_menu_is_a_failure(server):
    probe = Probe(id="q", text="Dinner?", choices=CHOICES)
    server.script = lambda _body: content({"choice": "E"})
    (failed,) = run(server, probe=probe).responses
    assert (failed.status, failed.choice, failed.reply) == ("failed", None, None)
    server.script = lambda _body: content({"choice": "b"})
    assert run(server, probe=probe).responses[0].choice == "B"


def test_the_extractive_answerer_copies_a_statement_or_declines():
    context = [Memory(text="Is your cat well? It rains. My cat is Miso. I love lentils.")]
    queries = [Query(text="My cat?"), Query(text="My job?"), Query(text="Food?", choices=CHOICES)]
    with open_answerer() as answerer:
        replies = answerer.answer([Task(query, context) for query in queries])
    assert [one.text for one in replies] == ["My cat is Miso.", "I don't know.", CHOICES["B"]]
    assert answerer.describe() == {"model": "extractive"}


def test_a_blind_choice_does_not_depend_on_the_options_order():
    swapped = dict(zip(CHOICES, reversed(CHOICES.values()), strict=True))
    with open_answerer() as answerer:
        one, other = answerer.answer([Task(Query(text="?", choices=c)) for c in (CHOICES, swapped)])
    assert one.text == other.text


def test_the_answerer_and_the_judge_share_one_budget():
    options = {"model": "openai/judge", "max_cost": 1.0, "answerer": "openai/reader", "k": 3}
    assert judge_options(options, Usage(cost=0.75)) == {"model": "openai/judge", "max_cost": 0.25}


@pytest.mark.parametrize("options", [{"k": 0}, {"answerer_base_url": "x"}, {"concurency": 2}])
def test_a_bad_option_is_refused(options):
    with pytest.raises(InputError):
        run_system(HISTORY, [PROBE], "recency", **options)


@pytest.mark.parametrize(
    ("judge", "own", "sent"),
    [
        (None, {}, "ours"),
        ("/", {}, "ours"),
        ("/", {"api_key_env": "JUDGES"}, "judges"),
        ("/other", {}, "none"),
        ("/other", {"api_key_env": "JUDGES"}, "none"),
        ("/other", {"answerer_api_key_env": "ANSWERERS"}, "answerers"),
    ],
)
def test_the_judges_key_goes_only_to_the_judges_server(server, monkeypatch, judge, own, sent):
    keys = {"OPENAI_API_KEY": "openais", "PERSONAJUDGE_API_KEY": "ours"}
    for name, key in (keys | {"JUDGES": "judges", "ANSWERERS": "answerers"}).items():
        monkeypatch.setenv(name, key)
    base_url = judge and server.url + judge
    run(server, answerer_api_key=None, model="openai/judge", base_url=base_url, **own)
    assert server.request_headers[0]["authorization"] == f"Bearer {sent}"


def test_a_refused_answerer_names_its_own_flag(server):
    server.script = lambda _body: error(401)
    with pytest.raises(SetupError, match="--answerer-api-key-env NAME"):
        run(server, answerer_api_key=None)
