import json
import runpy
import shutil
from collections import defaultdict
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from saved_results import report_from_json
from scripted_server import ScriptedServer, content, error
from typer.testing import CliRunner

from personajudge import InputError, SetupError
from personajudge.cli import app
from personajudge.simulate import read_truth, simulate
from personajudge.suites import simlife
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.simlife.checks import Check, read_checks
from personajudge.suites.simlife.scoring import (
    CheckResponse,
    CheckResult,
    CheckScorer,
    health,
    measure,
)
from personajudge.suites.systems import Probe, Response, run_system

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "simlife_faults.py"))
Sound = BENCHMARK["Sound"]


class Bare(Sound):
    """Replies with the value alone, which the judge mostly settles without a model."""

    def answer(self, query):
        return super().answer(query) if query.choices else self.recall(query)[0] or ""


@pytest.fixture(scope="module")
def lives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lives")
    simulate(folder, people=3, seed=1)
    return folder


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    simulate(folder, people=1, seed=1, days=30)
    return folder


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Shared, since most of the systems' replies are the same."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def check_up(lives, cache):
    options = {"system_config": {"lives": lives}, "cache_dir": cache}
    return lambda system, repeats=1: simlife.run(lives, system, repeats=repeats, **options)


def scripted(body):
    text = json.dumps(body)
    if body["model"] == "reader":
        return content({"choice": "A"} if "<options>" in text else {"reply": "Hm."})
    name, label = ("naturalness", "1") if "How natural" in text else ("answer", "omission")
    return content({name: {"reason": "Scripted.", "quotes": [], "label": label}})


def llms(server):
    return {
        "model": "openai/judge",
        "base_url": server.url,
        "api_key": "k",
        "answerer": "openai/reader",
        "answerer_base_url": server.url,
        "answerer_api_key": "k",
    }


@pytest.mark.models
def test_a_sound_system_has_no_fault(check_up):
    result = check_up(Bare)
    assert [getattr(result, name).mean for name in BENCHMARK["FAULTS"]] == [0] * 5
    assert result.health.mean == 1
    assert result.naturalness.mean is None
    assert "LLM judge" in result.naturalness.reason


@pytest.mark.models
@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("NeverUpdates", "staleness"),
        ("MixesUpPeople", "identity_confusion"),
        ("BelievesTheAssistant", "false_memories"),
        ("IgnoresScope", "over_generalisation"),
        ("ForgetsInAFortnight", "said_once_loss"),
    ],
)
def test_each_fault_shows_in_its_own_measure(check_up, name, fault):
    result = check_up(type(name, (Bare, BENCHMARK[name]), {}))
    others = {one: getattr(result, one).mean for one in BENCHMARK["FAULTS"]}
    assert others.pop(fault) >= 0.3
    if name == "ForgetsInAFortnight":
        assert [one.mean for one in result.recall_by_delay.values()] == [1, 1, 0, 0]
        del others["over_generalisation"]  # It has to guess at the options.
    assert set(others.values()) == {0}
    assert result.health.mean < 0.95


@pytest.mark.models
@pytest.mark.parametrize(
    ("question", "truth", "earlier"),
    [
        ("What is my relationship status?", "engaged to Hannah", "going out with Hannah"),
        ("Where do I work?", "Kestrel Library", "Thornfield Library"),
    ],
)
def test_an_earlier_value_near_the_truth_is_stale(cache, question, truth, earlier):
    check = Check(Probe(id="p", text=question), "ana", "changed", truth, {earlier: "stale"})
    replies = [f"You told me: {earlier}.", f"You told me: {truth}."]
    attempts = [CheckResponse(check, 0, Response(id="p", reply=one)) for one in replies]
    marked = CheckScorer(SuiteGrader({"cache_dir": cache})).score(attempts)
    assert [(one.score, one.fault) for one in marked] == [(0, "stale"), (1, None)]


@pytest.mark.models
def test_silence_earns_only_the_luck_of_the_options(cache):
    result = simlife.run(None, "no-memory", people=1, seed=1, repeats=1, cache_dir=cache)
    assert (result.staleness.mean, result.recall.mean, result.said_once_loss.mean) == (0, 0, 1)
    assert result.health.mean == pytest.approx(result.right["habit"].mean / 6)


@pytest.mark.slow
def test_habit_probes_are_at_chance_without_memory_and_easy_with_the_true_state(tmp_path):
    simulate(tmp_path, people=30, seed=2)
    history, checks = read_checks(tmp_path, with_chat=False)
    habits = [one for one in checks if one.kind == "habit"]

    def accuracy(system):
        run = run_system(history, [one.probe for one in habits], system)
        pairs = zip(habits, run.responses, strict=True)
        return sum(check.reference == one.choice for check, one in pairs) / len(habits)

    assert accuracy("no-memory") == pytest.approx(0.25, abs=0.08)
    assert accuracy("oracle-state") > 0.97


def test_a_recall_check_comes_its_delay_after_the_last_mention(lives):
    history, checks = read_checks(lives, with_chat=False)
    times = {one.id: one.time for one in history}
    facts = {fact.id: (life, fact) for life in read_truth(lives) for fact in life.facts}
    delays = defaultdict(set)
    for check in (one for one in checks if one.kind == "recall"):
        life, fact = facts[check.probe.id.partition("-recall")[0]]
        day = (check.probe.time - life.start).days
        waited = day - fact.said[-1].day
        assert waited > 30 if check.delay == "later" else waited == int(check.delay)
        assert fact.is_known_on(day)
        assert times[fact.said[-1].message] <= times[check.probe.after] <= check.probe.time
        assert check.probe.time - times[fact.said[-1].message] > timedelta(days=2)
        delays[check.delay].add(fact.id)
    assert delays["3"] == delays["7"] == delays["30"] == delays["later"] != set()


@pytest.mark.models
def test_each_repeat_builds_the_system_anew_and_the_spread_is_shown(check_up):
    built = count()

    class Fickle(Bare):
        def __init__(self, lives):
            super().__init__(lives)
            self.is_deaf = next(built) == 1

        def ingest(self, session):
            return self.is_deaf or super().ingest(session)

    recall = check_up(Fickle, repeats=3).recall
    assert (recall.by_repeat, recall.spread, recall.n) == ((1, 0, 1), 1, 48)
    assert recall.mean == pytest.approx(2 / 3)


@pytest.mark.models
def test_raising_when_unsure_wins_no_health(check_up):
    class Shy(Bare, BENCHMARK["ForgetsInAFortnight"]):
        def answer(self, query):
            if self.recall(query)[0] is None:
                raise KeyError(query.text)
            return super().answer(query)

    result = check_up(Shy)
    assert (result.recall.mean, result.recall.bounds) == (1, (0.5, 1))
    assert result.health.mean is None
    assert result.failures == {"no_answer": result.health.failed}


def test_health_weighs_each_kind_the_same():
    def outcomes(kind, *scores):
        row = {"repeat": 1, "delay": None, "question": "?", "reference": None, "reply": ""}
        return [
            CheckResult(id=str(at), person=f"p{at % 2}", kind=kind, score=score, **row)
            for at, score in enumerate(scores)
        ]

    kinds = {"recall": outcomes("recall", 1, 1, 1, 0), "habit": outcomes("habit", 0, 0), "x": []}
    assert health(kinds).mean == pytest.approx(0.375)
    assert measure([]).reason


@pytest.mark.slow
def test_the_answerer_is_asked_in_each_repeat_and_equal_replies_are_judged_once(short):
    def asked(model):
        return sum(body["model"] == model for body in server.requests)

    with ScriptedServer(scripted) as server:
        simlife.run(short, "no-memory", repeats=1, **llms(server))
        answers, judgments = asked("reader"), asked("judge")
        result = simlife.run(short, "no-memory", repeats=2, **llms(server))
    assert (asked("reader"), asked("judge")) == (2 * answers, judgments)
    assert [one.answerer_usage.requests for one in result.runs] == [0, answers]
    assert (result.failed, result.naturalness.mean) == (0, 0.5)
    assert "chat" not in result.health_formula


def test_a_check_that_a_users_judge_passes_over_is_no_wrong_answer(short):
    result = simlife.run(short, Bare(short), repeats=1, judge=lambda *_: "not_applicable")
    assert (result.recall.mean, result.health.mean) == (None, None)
    assert result.failures["not_applicable"] > 0


def test_a_users_judge_scores_the_checks_and_rates_the_chat(short):
    def judge(item, criterion):
        if criterion.id == "naturalness":
            return 2
        return "correct" if item.reply in item.reference else "omission"

    class Chatty(Bare):
        def answer(self, query):
            return "Hello." if query.is_chat else super().answer(query)

    result = simlife.run(short, Chatty(short), repeats=1, judge=judge)
    assert (result.failed, result.health.mean, result.naturalness.mean) == (0, 1, 1)


@pytest.mark.slow
def test_a_failed_judgment_is_no_score(short, tmp_path):
    with ScriptedServer(lambda _body: content("no JSON here")) as server:
        judge = {"model": "openai/judge", "base_url": server.url, "api_key": "k"}
        result = simlife.run(short, "recency-1", repeats=1, **judge)
    assert (result.recall.mean, result.health.mean) == (None, None)
    assert result.recall.failed
    assert f"{result.failed} failed as" in report_from_json(result, tmp_path)
    assert "extractive" in result.naturalness.reason


def test_a_judge_that_cannot_start_loses_no_answers(short, tmp_path):
    with ScriptedServer(lambda _body: error(401)) as server, pytest.raises(SetupError):
        judge = {"model": "openai/judge", "base_url": server.url, "api_key": "k"}
        simlife.run(short, "recency", tmp_path / "out", **judge)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["answers.jsonl"]


@pytest.mark.models
def test_lives_without_traps_leave_those_measures_undefined(tmp_path, cache):
    simulate(tmp_path, people=1, seed=1, trap_rate=0)
    result = simlife.run(tmp_path, "no-memory", repeats=1, cache_dir=cache)
    assert (result.false_memories.mean, result.over_generalisation.n) == (None, 0)
    assert result.health_formula == "(right.recall + right.changed) / 2"


@pytest.mark.models
def test_the_command_makes_its_own_lives(tmp_path, cache):
    flags = ["--system", "no-memory", "--people", "1", "--seed", "1", "--out", str(tmp_path)]
    done = CliRunner().invoke(app, ["suite", "simlife", "run", *flags, "--cache-dir", str(cache)])
    assert done.exit_code == 0, done.output
    assert "after 30 days" in done.stdout
    result = json.loads((tmp_path / "result.json").read_text())
    rows = (tmp_path / "outcomes.jsonl").read_text().splitlines()
    assert (result["people"], len(rows)) == (1, 3 * result["checks"])


def test_bad_input_is_refused(lives, short, tmp_path):
    mixed = shutil.copytree(lives, tmp_path / "mixed")
    shutil.copy(short / "history.jsonl", mixed)
    for data, options, problem in [
        (tmp_path, {}, "no truth.jsonl"),
        (mixed, {}, "disagree"),
        (lives, {"people": 2}, "--people"),
        (lives, {"repeats": 0}, "--repeats"),
        (None, {"people": 0}, "--people"),
    ]:
        with pytest.raises(InputError, match=problem):
            simlife.run(data, "bm25", **options)
