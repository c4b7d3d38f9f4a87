import json
from pathlib import Path

import pytest
from scripted_server import ScriptedServer, content
from typer.testing import CliRunner

from personajudge import InputError
from personajudge.cli import app
from personajudge.core.readers import read_history
from personajudge.report import show
from personajudge.suites import longmemeval

EXAMPLES = Path(__file__).parents[2] / "examples" / "suites" / "longmemeval"
DATA = EXAMPLES / "data.json"
RIGHT = {"bike": "Green", "home": "Porto", "trip": "5 days", "car_abs": "I don't know."}


def hypotheses(**changes):
    return [{"question_id": key, "hypothesis": text} for key, text in (RIGHT | changes).items()]


class Spy:
    def __init__(self):
        self.seen = []

    def reset(self, person):
        self.seen.append(person)

    def ingest(self, session):
        self.seen.append(session)

    def answer(self, query):
        self.seen.append(query)
        return ""


def test_ids_and_labels_that_give_the_answer_away_never_reach_a_system(tmp_path):
    spy = Spy()
    longmemeval.run(DATA, spy, out=tmp_path)
    assert "My bicycle is green." in repr(spy.seen)
    assert "answer" not in repr(spy.seen) and "_abs" not in repr(spy.seen)


def test_an_unsorted_haystack_is_read_in_time_order():
    said = [one.text for one in read_history(DATA) if one.person == "history-2"]
    assert (said[0], said[-1]) == ("I live in Leeds.", "I live in Porto now.")


def test_an_abstention_question_is_right_only_if_declined():
    assert longmemeval.score(hypotheses(), data=DATA).overall.accuracy.mean == 1
    guessed = longmemeval.score(hypotheses(car_abs="A bicycle."), data=DATA)
    assert (guessed.abstention.accuracy.mean, guessed.answerable.accuracy.mean) == (0, 1)
    assert guessed.overall.accuracy.mean == 0.75
    assert guessed.category_mean == pytest.approx((0.5 + 1 + 1) / 3)
    assert guessed.abstention.token_f1.mean is None


def test_preferences_are_excluded_aloud_without_an_llm(capsys):
    show(longmemeval.score(hypotheses(dinner="Lentils."), data=DATA))
    printed = capsys.readouterr().out
    assert "4 of 5 questions" in printed
    assert "Excluded: 1 single-session-preference, which takes an LLM" in printed


def test_an_llm_judges_preferences_on_their_own_rubric():
    def judge(body):
        is_preference = "could have been written for anyone" in json.dumps(body)
        label = "omission" if is_preference else "correct"
        return content({"answer": {"reason": "Scripted.", "quotes": [], "label": label}})

    with ScriptedServer(judge) as server:
        llm = {"model": "openai/judge", "base_url": server.url, "api_key": "k"}
        result = longmemeval.score(hypotheses(dinner="Anything."), data=DATA, **llm)
    assert (result.exclusions, result.failed) == ({}, 0)
    assert [one.id for one in result.verdicts if not one.score] == ["dinner"]
    assert "preference_judge" in result.signature


def test_a_users_judge_takes_the_preferences_too():
    def judge(item, criterion):
        return "omission" if item.reply == "Anything." else "correct"

    result = longmemeval.score(hypotheses(dinner="Anything."), data=DATA, judge=judge)
    assert (result.exclusions, result.overall.accuracy.mean) == ({}, 0.8)
    assert result.signature["model"].endswith("judge")


def test_the_official_verdicts_are_shown_beside_ours():
    rows = [{**one, "autoeval_label": {"model": "x", "label": False}} for one in hypotheses()]
    overall = longmemeval.score(rows, data=DATA, exclude=["abstention"]).overall
    assert (overall.accuracy.mean, overall.recorded.mean, overall.recorded.n) == (1, 0, 3)


@pytest.mark.models
def test_a_run_ranks_sessions_and_writes_every_hypothesis(tmp_path):
    result = longmemeval.run(DATA, "recency", out=tmp_path, k=1)
    sessions, messages = (result.retrieval[level].overall for level in ("sessions", "messages"))
    assert (sessions.n, sessions.no_gold, sessions.hit[1].mean) == (3, 1, 1)
    assert messages.hit[1].mean == pytest.approx(2 / 3)
    assert len((tmp_path / "hypotheses.jsonl").read_text().splitlines()) == 5
    assert longmemeval.score(tmp_path / "hypotheses.jsonl", data=DATA).overall == result.overall


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"question_type": "trivia"}, "question_type"),
        ({"answer": None}, "answer"),
        ({"haystack_dates": []}, "haystack_sessions"),
        ({"haystack_sessions": [[{"role": "user"}]]}, "haystack_sessions[0][0].content"),
        ({"answer_session_ids": ["lost"]}, "answer_session_ids"),
        ({"question_date": "soon"}, "question_date"),
        ({"question_id": "bike"}, "question_id"),
    ],
)
def test_bad_data_is_named_by_row_and_field(write, tmp_path, change, field):
    first, second, *_ = json.loads(DATA.read_text())
    with pytest.raises(InputError) as caught:
        longmemeval.run(write("data.json", [first, second | change]), "bm25", out=tmp_path / "out")
    assert (caught.value.row, caught.value.field) == (2, field)
    assert not (tmp_path / "out").exists()


def test_the_command_exits_with_1_for_a_missing_answer(write):
    file = write("hypotheses.jsonl", hypotheses()[1:])
    arguments = ["suite", "longmemeval", "score", str(file), "--data", str(DATA), "--json"]
    done = CliRunner().invoke(app, arguments)
    assert (done.exit_code, json.loads(done.stdout)["failures"]) == (1, {"no_answer": 1})
