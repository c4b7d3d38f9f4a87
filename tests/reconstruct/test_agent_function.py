import asyncio
import json
import runpy
import sys

import pytest
from reconstruct.chats import chat, claims_in
from typer.testing import CliRunner

from personajudge import (
    Claim,
    InputError,
    Message,
    Persona,
    SetupError,
    reconstruct,
    reconstruct_async,
    score,
)
from personajudge.cli import app

HISTORY = chat("A: You could try yoga.", "I live in Leeds and never eat meat.")
TWO_PEOPLE = HISTORY + chat("I live in York.", person="bo")
KEY = "q7-made-up-0123456789-a1b2c3d4e5"


def returning(persona):
    return lambda _messages: persona


def last_words(messages):
    return [messages[-1].text]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder for the user's modules. Calling it forgets them, as a new process would."""

    def forget():
        for name in ("my_agent", "my_facts"):
            sys.modules.pop(name, None)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield forget
    forget()


def test_it_gets_one_persons_messages_oldest_first_and_without_extra_columns(out):
    given = []
    history = [{**row, "gold_answer": "secret"} for row in TWO_PEOPLE[::-1]]
    reconstruct(history, out, person="mina", agent=lambda messages: given.extend(messages) or [])

    assert all(isinstance(one, Message) for one in given)
    assert [(one.person, one.id, one.tags) for one in given] == [
        ("mina", "m0", {}),
        ("mina", "m1", {}),
    ]


def test_it_learns_the_name_given_to_a_history_that_names_nobody(out):
    reconstruct(chat("Hi", person=None), out, person="ana", agent=lambda said: [said[0].person])
    assert claims_in(out, "run-1/ana.json")[0].value == "ana"


def test_what_it_does_to_the_messages_reaches_no_other_run(out):
    reconstruct(HISTORY, out, runs=2, agent=lambda messages: [messages.pop().text])
    assert claims_in(out) == claims_in(out, "run-2/mina.json")


@pytest.mark.parametrize(
    "persona",
    [
        ["Leeds"],
        {"home": {"city": "Leeds"}},
        {"claims": [{"value": "Leeds"}]},
        [{"field": "city", "value": "Leeds"}],
        [Claim(value="Leeds")],
        Persona(person="someone", claims=(Claim(value="Leeds"),)),
        {"bo": {"claims": ["York"]}, "Mina": {"claims": ["Leeds"]}},
        (city for city in ["Leeds"]),
    ],
)
def test_any_persona_shape_is_taken(out, persona):
    result = reconstruct(HISTORY, out, agent=returning(persona))
    assert [one.value for one in claims_in(out)] == ["Leeds"]
    assert (result.agent, result.failed, result.usage.cost) == ("function", 0, None)


def raising(_messages):
    raise KeyError("city")


async def raising_later(_messages):
    raise KeyError("city")


def raising_midway(_messages):
    yield "Leeds"
    raise KeyError("city")


@pytest.mark.parametrize(
    ("faulty", "kind", "reason"),
    [
        (raising, "exception", "raised KeyError: 'city'"),
        (raising_later, "exception", "raised KeyError: 'city'"),
        (raising_midway, "exception", "raised KeyError: 'city'"),
        (lambda _: sys.exit(3), "exception", "raised SystemExit"),
        (returning(None), "bad_output", "it is None"),
        (returning('["Leeds"]'), "bad_output", "json.loads"),
        (returning(7), "bad_output", "no readable persona"),
        (returning([object()]), "bad_output", "type object"),
        (returning({"al": {"claims": ["A"]}, "cy": {"claims": ["B"]}}), "bad_output", "several"),
    ],
)
def test_a_fault_fails_that_persons_run_and_is_never_an_empty_persona(out, faulty, kind, reason):
    def agent(messages):
        return (faulty if messages[0].person == "bo" else last_words)(messages)

    mina, bo = reconstruct(TWO_PEOPLE, out, agent=agent).runs

    assert (mina.status, bo.status, bo.file) == ("complete", "failed", None)
    assert (bo.failures[0].step, bo.failures[0].kind) == ("function", kind)
    assert reason in bo.failures[0].reason
    with pytest.raises(InputError, match="'bo' is incomplete"):
        score([{"person": one, "claims": ["Lives in York"]} for one in ("mina", "bo")], out)


def test_citations_are_checked_and_no_claim_is_dropped(out):
    claims = [
        {"value": "Leeds", "evidence": ["m1"], "quote": "live in leeds"},
        {"value": "Eats meat", "evidence": ["m1"], "quote": "I eat meat"},
        Claim(value="Does yoga", evidence=("m0",)),
    ]
    (run,) = reconstruct(HISTORY, out, agent=returning(claims)).runs
    good, *bad = claims_in(out)

    assert (good.quotes[0].text, good.tags) == ("live in Leeds", {})
    assert all(one.tags["citation_problems"] for one in bad)
    assert (run.bad_citations, run.claims, run.share_read) == (2, 3, None)


@pytest.mark.parametrize(
    "agent",
    [returning([KEY]), returning([{"value": "a", "valid_to": KEY}]), lambda _: int(KEY)],
    ids=["claim", "unreadable", "exception"],
)
def test_a_secret_of_the_environment_is_neither_stored_nor_logged(out, monkeypatch, caplog, agent):
    monkeypatch.setenv("SERVICE_TOKEN", KEY)
    result = reconstruct(HISTORY, out, agent=agent)
    stored = "".join(path.read_text() for path in out.rglob("*.json"))
    assert "***" in stored
    assert KEY[-10:] not in stored + result.model_dump_json() + caplog.text


def test_async_runs_overlap_up_to_the_concurrency_on_the_callers_loop(out):
    async def main():
        loop, both, running, seen = asyncio.get_running_loop(), asyncio.Barrier(2), [], []

        async def agent(messages):
            running.append(messages)
            seen.append((len(running), asyncio.get_running_loop() is loop))
            await asyncio.wait_for(both.wait(), 30)
            running.pop()
            return ["Leeds"]

        result = await reconstruct_async(HISTORY, out, runs=4, agent=agent, concurrency=2)
        return result.failed, max(seen), min(seen)

    assert asyncio.run(main()) == (0, (2, True), (1, True))


def test_what_was_finished_before_ctrl_c_is_kept(out, write):
    interrupting = write("interrupting", "")

    def agent(messages):
        if messages[0].person == "bo" and interrupting.exists():
            raise KeyboardInterrupt
        return ["Lives in Leeds"]

    gold = [{"person": one, "claims": ["Lives in Leeds"]} for one in ("mina", "bo")]
    with pytest.raises(KeyboardInterrupt):
        reconstruct(TWO_PEOPLE, out, agent=agent)
    with pytest.raises(InputError, match="'bo' is incomplete"):
        score(gold, out)
    interrupting.unlink()
    assert [one.kept for one in reconstruct(TWO_PEOPLE, out, agent=agent).runs] == [True, False]
    assert score(gold, out).runs[0].recall == 1


AGENT = "from my_facts import FACTS\nMORE = []\ndef read(messages): return FACTS + MORE\n"


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("my_agent.py", AGENT.replace("FACTS + MORE", "MORE + FACTS")),
        ("my_agent.py", AGENT.replace("[]", "['Has a cat']")),
        ("my_facts.py", "FACTS = ['York']"),
    ],
    ids=["function", "its data", "a module that it imports"],
)
def test_it_is_named_and_its_runs_are_kept_until_its_code_changes(
    out, write, project, file, changed
):
    def run(**options):
        project()
        return reconstruct(HISTORY, out, agent="my_agent:read", **options).runs[0]

    write("my_agent.py", AGENT)
    write("my_facts.py", "FACTS = ['Leeds']")
    first = run()
    assert (first.signature["model"], first.kept, run().kept) == ("my_agent:read", False, True)
    write(file, changed)
    with pytest.raises(InputError, match="another agent"):
        run()
    assert run(force=True).signature["id"] != first.signature["id"]


def test_the_command_takes_it_by_name_and_exits_with_1_if_it_fails(out, write, project):
    write("my_agent.py", "def read(messages): return [messages[1].text]")
    history = write("history.jsonl", TWO_PEOPLE)
    flags = ["--out", str(out), "--agent", "my_agent:read"]
    done = CliRunner().invoke(app, ["reconstruct", str(history), *flags])

    assert (done.exit_code, len(claims_in(out))) == (1, 1)
    assert "my_agent:read raised IndexError" in done.stdout


def test_a_script_may_ask_for_more_runs_of_its_own_function(out, write):
    def kept(runs, city):
        call = f"result = reconstruct({json.dumps(HISTORY)}, {str(out)!r}, runs={runs}, agent=read)"
        text = f"from personajudge import reconstruct\ndef read(_): return [{city!r}]\n{call}"
        result = runpy.run_path(str(write("script.py", text)), run_name="__main__")["result"]
        return [one.kept for one in result.runs]

    assert (kept(1, "Leeds"), kept(2, "Leeds")) == ([False], [True, False])
    with pytest.raises(InputError, match="another agent"):
        kept(2, "York")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"agent_command": "true"}, "give --agent or --agent-command"),
        ({"model": "openai/other"}, "give --agent or --model"),
        ({"scheduler": "never-opened://"}, "this machine only"),
        ({"template": ["city"]}, "not handed the template"),
        ({"time_limit": 5}, "only to an external command"),
        ({"agent": lambda: []}, r"function of \(messages\)"),
        ({"agent": "python my_agent.py"}, "module:name"),
        ({"agent": "no_such_module:read"}, "cannot import"),
    ],
)
def test_what_cannot_work_is_refused_before_any_run(out, options, problem):
    with pytest.raises((InputError, SetupError), match=problem):
        reconstruct(HISTORY, out, **{"agent": last_words, **options})
    assert not out.exists()
