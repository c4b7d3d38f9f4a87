import asyncio
import sys
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personajudge import InputError, Message, SetupError
from personajudge.suites.systems import Memory, Probe, run_system
from personajudge.suites.systems.baselines import OracleEvidence

START = datetime(2025, 1, 1)


def said(name, session="s1", hour=0, person="ana", text=None):
    return Message(
        id=name,
        role="user",
        text=text or f"text of {name}",
        person=person,
        session=session,
        time=START + timedelta(hours=hour),
        tags={"planted": "SECRET-TAG"},
    )


HISTORY = [said("a"), said("b", hour=1), said("c", "s2", 24), said("d", "s2", 25)]


def asking(name="q", **place):
    return Probe(id=name, text=name, **{"person": "ana", **place})


class Spy:
    def __init__(self):
        self.calls, self.seen_at = [], {}

    def reset(self, person):
        self.calls.append(("reset", person))
        self.stored = []

    def ingest(self, session):
        self.calls.append(("ingest", session))
        self.stored += [turn.id for turn in session.messages]

    def memories(self):
        return self.stored

    def search(self, query, k):
        self.calls.append(("search", query, k))
        self.seen_at[query] = "".join(self.stored)
        return [{"text": one, "sources": [one]} for one in self.stored]


class AnsweringSpy(Spy):
    reply = "its own"

    def answer(self, query):
        self.calls.append(("answer", query))
        return self.reply

    def reveal(self, probe):
        self.calls.append(("reveal", probe))


def test_a_system_sees_no_gold_no_tags_and_no_probe_id():
    spy = AnsweringSpy()
    probe = Probe(
        id="SECRET-ID", text="q", person="ana", evidence=("SECRET-GOLD",), state=("SECRET-STATE",)
    )
    run_system(HISTORY, [probe], spy)
    assert [call[0] for call in spy.calls] == ["reset", "ingest", "ingest", "search", "answer"]
    assert "SECRET" not in repr(spy.calls)


def test_posing_as_an_oracle_earns_no_gold():
    class Pretender(OracleEvidence):
        pass

    probes = [asking(evidence=("a",))]
    assert run_system(HISTORY, probes, Pretender).responses[0].sources == ()
    assert run_system(HISTORY, probes, "oracle-evidence").responses[0].sources == ("a",)


@pytest.mark.slow
@given(st.permutations(range(6)), st.lists(st.sampled_from("xyz"), min_size=6, max_size=6))
def test_each_probe_follows_exactly_the_messages_before_it(listing, sessions):
    history = [said(str(at), sessions[at], at) for at in listing]
    spy = Spy()
    probes = [asking(f"q{at}", before=str(at)) for at in listing]
    run = run_system(history, probes, spy, answer=False)
    assert spy.seen_at == {f"q{at}": "012345"[:at] for at in range(6)}
    assert [one.id for one in run.responses] == [one.id for one in probes]


def test_a_probe_is_placed_after_a_message_at_a_time_or_at_the_end():
    spy = Spy()
    at_b = START + timedelta(hours=1)
    run_system(HISTORY, [asking("end"), asking("time", time=at_b), asking("after", after="c")], spy)
    assert spy.seen_at == {"end": "abcd", "time": "ab", "after": "abc"}


def test_keep_order_ignores_the_times():
    spy = Spy()
    run_system(HISTORY[::-1], [asking()], spy, keep_order=True)
    assert spy.seen_at == {"q": "dcba"}


def test_people_do_not_share_a_memory():
    spy = Spy()
    history = [*HISTORY, said("z", person="bo", hour=2)]
    run_system(history, [asking("hers"), asking("his", person="bo")], spy)
    assert spy.seen_at == {"hers": "abcd", "his": "z"}


def test_the_hook_gets_each_whole_session_once_though_a_probe_splits_it():
    heard = []

    def hook(person, session, system):
        heard.append((person, session.id, len(session.messages), len(system.memories())))

    run_system(HISTORY, [asking(before="b")], Spy(), after_session=hook, needs=["memories"])
    assert heard == [("ana", "s1", 2, 2), ("ana", "s2", 2, 4)]


@pytest.mark.parametrize("probe", [asking(before="nowhere"), asking(person="nobody")])
def test_a_misplaced_probe_stops_the_run_before_it_starts(probe):
    spy = Spy()
    with pytest.raises(InputError, match="probe 'q'"):
        run_system(HISTORY, [probe], spy)
    assert spy.calls == []


def test_a_missing_or_misshapen_method_is_named_before_anything_is_ingested():
    spy = Spy()
    spy.memories = None
    with pytest.raises(InputError, match=r"no memories\(\)"):
        run_system(HISTORY, [asking()], spy, needs=["memories"])
    spy.search = lambda query: []
    with pytest.raises(InputError, match=r"search\(self, query, k\)"):
        run_system(HISTORY, [asking()], spy)
    assert spy.calls == []


def test_an_error_on_one_probe_fails_that_row_alone():
    spy = Spy()
    spy.search = lambda query, k: [str(1 / len(query))]
    run = run_system(HISTORY, [Probe(id="bad", text=""), asking()], spy)
    bad, good = run.responses
    assert (run.failed, bad.status, bad.reply, good.status) == (1, "failed", None, "done")
    assert "ZeroDivisionError" in bad.failure


def test_a_failed_ingest_fails_that_persons_later_probes_and_no_others():
    class Choking(Spy):
        def ingest(self, session):
            if session.id == "s2":
                raise OSError("full")

    probes = [asking("early", after="b"), asking("late"), asking("his", person="bo")]
    run = run_system([*HISTORY, said("z", person="bo")], probes, Choking)
    assert [one.status for one in run.responses] == ["done", "failed", "done"]
    assert "s2" in run.broken["ana"]


@pytest.mark.parametrize("returned", [None, "text", {"results": []}, [3], [{"memory": "x"}]])
def test_what_is_not_a_list_of_memories_is_a_failure_and_not_an_empty_search(returned):
    spy = Spy()
    spy.search = lambda query, k: returned
    assert "search() returned" in run_system(HISTORY, [asking()], spy).responses[0].failure


def test_memories_may_be_strings_or_records_and_only_k_are_kept():
    spy = Spy()
    found = ["plain", Memory(text="x", sources=("c", "a")), {"text": "y", "sources": 7}, "late"]
    spy.search = lambda query, k: iter(found)
    (response,) = run_system(HISTORY, [asking()], spy, k=3).responses
    assert [one.text for one in response.retrieved] == ["plain", "x", "y"]
    assert (response.sources, response.sessions) == (("c", "a", "7"), ("s2", "s1", "7"))


def test_async_methods_share_one_loop_and_sync_ones_may_start_their_own():
    loops = set()

    class Mixed:
        def reset(self, person):
            asyncio.run(asyncio.sleep(0))

        async def ingest(self, session):
            loops.add(asyncio.get_running_loop())

        async def search(self, query, k):
            loops.add(asyncio.get_running_loop())
            yield "found"

    (response,) = run_system(HISTORY, [asking()], Mixed).responses
    assert (response.retrieved[0].text, len(loops)) == ("found", 1)


def test_an_async_system_keeps_its_loop_from_run_to_run_even_after_an_exit():
    loops = []

    class Leaving(Spy):
        async def search(self, query, k):
            loops.append(asyncio.get_running_loop())
            sys.exit(3)

    runs = [run_system(HISTORY, [asking()], Leaving) for _ in range(2)]
    assert all("exit(3)" in run.responses[0].failure for run in runs)
    assert loops[0] is loops[1]


def test_a_system_answers_for_itself_unless_an_answerer_is_named():
    own = run_system(HISTORY, [asking()], AnsweringSpy)
    fixed = run_system(HISTORY, [asking()], AnsweringSpy, answerer="extractive")
    assert (own.answerer, own.responses[0].reply) == ("system", "its own")
    assert (fixed.answerer, fixed.responses[0].reply) == ("extractive", "I don't know.")
    assert own.signature != fixed.signature


@pytest.mark.parametrize(("reply", "choice"), [(" b.", "B"), ("Tea", "A"), ("A guess: B", None)])
def test_a_choice_is_the_whole_reply_or_a_failure(reply, choice):
    spy = AnsweringSpy()
    spy.reply = reply
    (response,) = run_system(HISTORY, [asking(choices={"A": "tea", "B": "milk"})], spy).responses
    assert (response.choice, response.status == "failed") == (choice, choice is None)


def test_ingest_and_query_tokens_are_counted_apart():
    class Counting(Spy):
        def usage(self):
            kinds = [call[0] for call in self.calls]
            return {"prompt_tokens": 100 * kinds.count("ingest") + 7 * kinds.count("search")}

    run = run_system(HISTORY, [asking()], Counting)
    assert (run.ingest.calls, run.ingest.prompt_tokens) == (2, 200)
    assert (run.query.calls, run.query.prompt_tokens) == (1, 7)
    assert run_system(HISTORY, [asking()], Spy).ingest.prompt_tokens is None


def test_a_system_loads_from_the_current_folder_and_leaves_the_process_as_it_was(
    write, tmp_path, monkeypatch, capsys
):
    source = """
class Mine:
    def __init__(self, word): self.word = word
    def reset(self, person): print("chatter")
    def ingest(self, session): pass
    def answer(self, query): return self.word
"""
    write("own_memory.py", source)
    monkeypatch.chdir(tmp_path)
    path = list(sys.path)
    config = write("config.yaml", "word: hello")
    for name in ("own_memory:Mine", f"{tmp_path}/own_memory.py:Mine"):
        run = run_system(HISTORY, [asking()], name, system_config=config)
        assert (run.responses[0].reply, run.is_ranked) == ("hello", False)
    assert (capsys.readouterr().out, sys.path) == ("chatter\n" * 2, path)
    with pytest.raises(SetupError, match="did not start"):
        run_system(HISTORY, [asking()], "own_memory:Mine")
    with pytest.raises(InputError, match="has no 'Yours'"):
        run_system(HISTORY, [asking()], "own_memory:Yours")
    with pytest.raises(SetupError, match="cannot import"):
        run_system(HISTORY, [asking()], "no_such_memory:Mine")
    with pytest.raises(InputError, match="bm25"):
        run_system(HISTORY, [asking()], "bm26")
