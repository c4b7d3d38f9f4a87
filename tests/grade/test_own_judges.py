"""Users' own functions and objects as judges and as checks."""

import asyncio
import enum
import sqlite3
import sys
from functools import cache, partial
from unittest.mock import AsyncMock, Mock

import numpy as np
import pytest
from grade.scripted_judge import chat, criterion, item, items, outcomes, rubric

from personajudge import (
    InputError,
    Judge,
    Judgment,
    SetupError,
    audit,
    compare,
    grade,
    grade_async,
    write_report,
)


def exact(item, criterion):
    return "correct" if item.reply in item.reference else "omission"


def short(item):
    return len(item.reply) <= 5


class Exact(Judge):
    def __init__(self, wrong="omission"):
        self.wrong = wrong

    async def grade(self, tasks):
        return [
            {
                one.id: Judgment("correct" if case.reply in case.reference else self.wrong, "So.")
                for one in criteria
            }
            for case, criteria in tasks
        ]

    def describe(self):
        return {"wrong": self.wrong}


async def exact_later(item, criterion):
    await asyncio.sleep(0)
    return exact(item, criterion)


@pytest.fixture
def module(write, tmp_path, monkeypatch):
    """`own.py` in the current folder. It leaves a file behind when it is imported."""
    monkeypatch.chdir(tmp_path)
    write(
        "own.py",
        "open('imported', 'w').close()\n"
        "def judge(item, criterion): return 'correct'\n"
        "def tone(item): return 3 if '!' in item.reply else 1\n",
    )
    yield tmp_path / "imported"
    sys.modules.pop("own", None)


@pytest.mark.parametrize(
    "judge", [exact, exact_later, partial(exact), lambda *a: exact_later(*a), Exact(), Exact]
)
def test_any_kind_of_judge_gives_a_whole_result(judge, tmp_path):
    result = grade(items("Porto", "Rome"), "answer", judge=judge, out=tmp_path / "v.jsonl")
    assert outcomes(result) == ["correct", "omission"]
    assert (result.overall.mean, result.usage.requests) == (0.5, 0)
    assert result.signature["model"] == result.verdicts[0].decided_by
    assert "test_own_judges:" in result.signature["model"]
    labels = [{"id": "q1", "label": "correct"}, {"id": "q2", "label": "omission"}]
    assert audit(labels, tmp_path / "v.jsonl").criteria["answer"].kappa == 1
    assert "test_own_judges:" in write_report(result, tmp_path / "r.html").read_text("utf-8")


def test_the_item_has_its_fields_and_only_the_evidence_from_before_it():
    seen = []
    row = item("<think>Hm.</think>Porto", evidence=["m1", "m3"], probe="m2", mood="calm")
    history = chat("I live in Porto.", "Where do I live?", "I moved.")
    grade([row], "answer", history=history, judge=lambda *both: seen.extend(both) or "correct")
    given, asked = seen
    assert (given.id, given.reply, given.reference) == ("q1", "Porto", ("Porto",))
    assert (given.tags, asked.id) == ({"mood": "calm"}, "answer")
    assert [one.text for one in given.evidence] == ["I live in Porto."]


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        (True, "yes"),
        (np.False_, "no"),
        (" Yes ", "yes"),
        (enum.Enum("Label", {"good": "yes"}).good, "yes"),
        ("not_applicable", "not_applicable"),
        (Judgment(None), "not_applicable"),
        (Judgment("YES", confidence=0.5), "yes"),
        (Judgment(None, "No answer.", failure="timeout"), "timeout"),
        (None, "bad_label"),
        ("maybe", "bad_label"),
        (0.7, "bad_label"),
        (float("nan"), "bad_label"),
        (["yes"], "bad_label"),
        (Judgment("yes", score=7), "bad_label"),
        (Judgment("yes", confidence=float("nan")), "bad_label"),
        (Judgment("yes", quotes=["never said"]), "bad_label"),
    ],
)
def test_what_is_no_label_is_a_failure_and_never_a_score(said, outcome):
    result = grade([item()], rubric(), judge=lambda *_: said)
    assert outcomes(result) == [outcome]
    assert (result.overall.mean is None) == (outcome not in ("yes", "no"))


def test_true_is_no_label_of_a_longer_scale_and_means_yes_where_no_is_better():
    assert outcomes(grade([item()], "answer", judge=lambda *_: True)) == ["bad_label"]
    levels = {"yes": {"description": "Rude.", "score": 0}, "no": {"description": "No.", "score": 1}}
    result = grade([item()], rubric(criterion(levels=levels)), judge=lambda *_: True)
    assert (outcomes(result), result.overall.mean) == (["yes"], 0)


def test_a_quote_is_found_in_the_evidence():
    said = Judgment("yes", quotes=["live in porto"])
    result = grade([item(evidence=["I live in Porto."])], "grounded", judge=lambda *_: said)
    [quote] = result.verdicts[0].quotes
    assert (quote.message, quote.text, quote.start) == ("evidence-1", "live in Porto", 2)


@pytest.mark.parametrize("error", [ValueError, SystemExit, asyncio.CancelledError])
@pytest.mark.parametrize("is_async", [False, True])
def test_an_exception_fails_its_row_alone_and_leaks_no_key(error, is_async, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789abcdef")

    def judge(item, criterion):
        if item.reply == "Rome":
            raise error("refused sk-0123456789abcdef")
        return "correct"

    async def later(*both):
        return judge(*both)

    result = grade(items("Porto", "Rome"), "answer", judge=later if is_async else judge)
    assert outcomes(result) == ["correct", "exception"]
    assert result.verdicts[1].reason.endswith(f"raised {error.__name__}: refused ***")
    assert (result.overall.mean, result.overall.bounds) == (1, (0.5, 1))


def test_a_judge_that_changes_folder_does_not_move_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").mkdir()
    grade([item()], "answer", judge=lambda *_: monkeypatch.chdir("other"), out="v.jsonl")
    assert list(tmp_path.rglob("v.jsonl")) == [tmp_path / "v.jsonl"]


def test_ctrl_c_in_a_judge_stops_the_run():
    def judge(item, criterion):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        grade(items("a", "b"), "answer", judge=judge)


@pytest.mark.parametrize("said", [None, [], [{}], ["correct"], [{"answer": "correct"}] * 2])
def test_a_judge_that_breaks_the_protocol_fails_its_rows(said):
    class Broken:
        def grade(self, tasks):
            return said

    assert outcomes(grade([item()], "answer", judge=Broken())) == ["bad_label"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"judge": short}, r"function of \(item, criterion\)"),
        ({"judge": "mine.py"}, "write module:name"),
        ({"judge": 3}, "not a judge"),
        ({"judge": exact, "model": "openai/other"}, "both name the judge"),
        ({"judge": exact, "weighted": True}, "logprobs"),
        ({"judge": exact, "layer": "layer.json"}, "only your own code"),
        ({"checks": [3]}, "not a function"),
        ({"checks": {"answer": short}}, "used twice"),
    ],
)
def test_a_slip_is_refused_before_anything_is_judged(options, complaint):
    with pytest.raises(InputError, match=complaint):
        grade([item()], "answer", **options)


def test_a_plain_function_runs_on_the_callers_thread_and_may_run_a_loop_of_its_own():
    database = sqlite3.connect(":memory:")

    def judge(item, criterion):
        database.execute("select 1")
        return asyncio.run(exact_later(item, criterion))

    assert outcomes(grade(items("Porto", "Rome"), "answer", judge=judge)) == ["correct", "omission"]


def test_async_functions_run_side_by_side_up_to_the_concurrency():
    under_way, most = 0, 0
    three = asyncio.Barrier(3)

    async def judge(item, criterion):
        nonlocal under_way, most
        under_way += 1
        most = max(most, under_way)
        await asyncio.wait_for(three.wait(), 30)
        under_way -= 1
        return "correct"

    for _ in range(2):  # The barrier binds to the first loop that it meets.
        assert grade(items(*"abcdef"), "answer", judge=judge, concurrency=3).failed == 0
    assert most == 3


def test_under_grade_async_a_coroutine_runs_on_the_callers_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def judge(item, criterion):
            return asyncio.get_running_loop() is loop

        return await grade_async([item()], rubric(), judge=judge)

    assert outcomes(asyncio.run(main())) == ["yes"]


def test_the_signature_follows_the_code_and_its_constants():
    def under(limit):
        return lambda item, criterion: len(item.reply) < limit

    def graded(judge):
        return grade(items("a", "bcd"), rubric(), judge=judge)

    assert graded(under(2)).signature == graded(under(2)).signature
    with pytest.raises(InputError, match="code"):
        compare({"old": graded(under(2)), "new": graded(under(9))})
    first, second = (
        grade([item()], "answer", judge=Exact(one)).signature for one in ("omission", "correct")
    )
    assert (first["settings"], first["id"] != second["id"]) == ({"wrong": "omission"}, True)


def test_the_signature_follows_the_data_that_code_reads_and_not_what_it_logs():
    banned, asked, known = ["rome"], [], {}
    calls = 0

    def judge(item, criterion):
        nonlocal calls
        calls += 1
        asked.append(item.id)
        known[item.reply] = item.reply.lower() not in banned
        return known[item.reply]

    class Counting:
        calls = 0

        def __call__(self, item, criterion):
            self.calls += 1
            return True

    def signed(judge):
        return grade([item()], rubric(), judge=judge).signature["id"]

    first, counting = signed(judge), Counting()
    assert (signed(judge), signed(counting)) == (first, signed(counting))
    banned[:] = ["porto"]
    assert signed(judge) != first


EDITED = """
import functools

@functools.cache
def cached(text): return len(text) > 1

def listed(text): return len(text) > 2

TABLE = {"kind": listed}

class Limits:
    LEAST = 3

    @staticmethod
    def fits(text): return len(text) > 4

class Base:
    def __call__(self, item, criterion):
        text = item.reply
        is_long = cached(text) or TABLE[criterion.id](text) or Limits.fits(text)
        return is_long and len(text) > Limits.LEAST and text.startswith("a")

class Own(Base): pass
"""


@pytest.mark.parametrize(
    "edit", [("1", "9"), ("2", "9"), ("3", "9"), ("4", "9"), ("starts", "ends")]
)
def test_an_edit_to_any_code_that_a_judge_reaches_moves_the_signature(edit):
    def signed(source):
        names = {"__name__": "typed_in"}
        exec(source, names)
        return grade([item()], rubric(), judge=names["Own"]()).signature["code"]

    assert signed(EDITED) == signed(EDITED) != signed(EDITED.replace(*edit))


def test_a_mock_or_a_cached_function_is_a_function():
    for judge in (Mock(return_value="correct"), AsyncMock(return_value="correct"), cache(exact)):
        assert outcomes(grade([item()], "answer", judge=judge)) == ["correct"]


@pytest.mark.parametrize("run", [grade, lambda *a, **k: asyncio.run(grade_async(*a, **k))])
def test_an_async_judge_may_call_the_library_with_another(run):
    async def outer(given, criterion):
        return grade([item()], "answer", judge=exact_later).verdicts[0].label

    assert outcomes(run([item()], "answer", judge=outer)) == ["correct"]


def test_functions_vote_beside_an_llm(llm):
    panel = [lambda *_: "omission", lambda *_: "omission"]
    [verdict] = llm([item()], panel=panel).verdicts
    assert (verdict.label, len({one.judge for one in verdict.votes})) == ("omission", 3)


def test_a_function_can_stand_at_either_end_of_a_cascade(server):
    def sure_of_porto(item, criterion):
        return Judgment("omission", confidence=1.0 if item.reply == "Porto" else None)

    options = {"judge": sure_of_porto, "escalate": "openai/judge", "base_url": server.url}
    result = grade(items("Porto", "Rome"), "answer", **options)
    assert (outcomes(result), len(server.requests)) == (["omission", "correct"], 1)
    assert (result.escalation.escalated, result.escalation.calls_saved) == (1, 1)
    assert outcomes(grade([item()], rubric(), escalate=lambda *_: "no")) == ["no"]


def test_a_dry_run_calls_no_code_of_the_users_and_claims_no_price(server):
    calls = []
    options = {"judge": lambda *both: calls.append(both), "checks": [calls.append], "dry_run": True}
    alone = grade([item()], "answer", **options).forecast
    first = grade([item()], "answer", escalate="openai/judge", base_url=server.url, **options)
    assert (calls, alone.cost, first.forecast.calls) == ([], None, 1)


def test_a_check_joins_a_rubric_and_changes_no_question_to_the_llm(llm, server):
    rows = [item("Porto", "q1", evidence=["m1"]), item("In Porto", "q2", evidence=["m2"])]
    plain, checked = llm(rows), llm(rows, checks=[short])
    assert outcomes(checked) == ["correct", "yes", "correct", "no"]
    assert (len(server.requests), checked.overall.mean) == (2, 0.75)
    assert checked.signature["checks"]["short"]["model"].endswith(":short")
    assert checked.signature["id"] != plain.signature["id"]


@pytest.mark.parametrize(
    "options",
    [
        {"checks": short},
        {"checks": {"short": lambda item, criterion: short(item)}},
        {"rubric": rubric(short)},
        {"rubric": rubric({"id": "short", "check": short})},
        {"rubric": rubric({"check": "elsewhere:short"}), "checks": [short]},
    ],
)
def test_a_function_alone_is_a_criterion(options):
    result = grade(items("Porto", "In Porto"), **options)
    assert result.criteria["short"].labels == {"no": 1, "yes": 1}
    assert result.signature["engine"] == "function"


def test_a_rubric_file_runs_only_code_that_the_user_names(write, module):
    levels = {"1": "Cold.", "2": "Civil.", "3": "Warm."}
    file = write("own.yaml", rubric({"id": "warmth", "check": "own:tone", "levels": levels}))
    for options in ({}, {"judge": exact}, {"checks": [short]}, {"dry_run": True}):
        with pytest.raises(InputError, match="add --check own:tone"):
            grade([item()], file, **options)
    assert not module.exists()
    assert outcomes(grade(items("Hi!", "Hi."), file, checks=["own:tone"])) == ["3", "1"]


@pytest.mark.parametrize("name", ["own:judge", "./own.py:judge"])
def test_code_is_found_by_name_and_leaves_the_path_as_it_was(name, module):
    before = [*sys.path]
    assert grade([item()], "answer", judge=name).signature["model"] == "own:judge"
    assert sys.path == before


def test_a_models_name_with_a_colon_is_no_code(llm, server, module):
    result = llm([item()], model="own:judge", panel=["llama3:latest"])
    assert (result.failed, len(server.requests), module.exists()) == (0, 2, False)


def test_a_wrong_name_says_what_is_missing(module, write):
    with pytest.raises(InputError, match="own has no 'jduge'"):
        grade([item()], "answer", judge="own:jduge")
    with pytest.raises(SetupError, match="cannot import 'absent'"):
        grade([item()], "answer", judge="absent:judge")
    write("json.py", "loads = None")
    with pytest.raises(InputError, match="another module"):
        grade([item()], "answer", judge="json.py:loads")
