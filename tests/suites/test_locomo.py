import json
from pathlib import Path

import pytest
from scripted_server import ScriptedServer, content, error
from typer.testing import CliRunner

from personajudge import InputError, SetupError
from personajudge.cli import app
from personajudge.suites import locomo

EXAMPLES = Path(__file__).parents[2] / "examples" / "suites" / "locomo"
DATA = EXAMPLES / "data.json"


def lenient(item, criterion):
    return "correct"


def entry(reply, category=4, gold="Cork", question="Where?"):
    return {"question": question, "golden_answer": gold, "answer": reply, "category": category}


def sample(*qa, **sessions):
    turn = {"speaker": "Ana", "dia_id": "D1:1", "text": "I moved."}
    return [{"sample_id": "c", "conversation": sessions or {"session_1": [turn]}, "qa": list(qa)}]


def test_an_excluded_category_leaves_numerator_and_denominator(write):
    rows = [entry("Cork"), entry("Cork"), entry(""), entry(""), entry("Cork", 2), entry("Cork", 2)]
    file = write("run.json", {"0": rows})
    result = locomo.score(file, exclude=[2])
    assert (result.overall.accuracy.mean, result.overall.accuracy.n) == (0.5, 4)
    assert (result.overall.token_f1.mean, result.overall.token_f1.n) == (0.5, 4)
    assert result.exclusions == {"temporal, as asked": 2}
    assert result.signature["id"] != locomo.score(file).signature["id"]


@pytest.mark.models
def test_being_on_topic_is_not_correct_whatever_the_files_judge_said(write):
    replies = ["some kind of pet", "a beagle named Pixel", "Pixel, her greyhound"]
    asked = {"gold": "a greyhound named Pixel", "question": "What pet does Ana have?"}
    rows = [{**entry(reply, **asked), "grade": True} for reply in replies]
    result = locomo.score(write("run.json", {"0": rows}))
    assert [one.label for one in result.verdicts] == ["omission", "hallucination", "correct"]
    assert result.overall.recorded.mean == 1


def test_category_2_is_temporal_and_the_trap_of_category_5_is_not_gold():
    data = sample(
        {"category": 2, "question": "When did Ana move?", "answer": 2021},
        {"category": 5, "question": "Where did Bo move?", "adversarial_answer": "Cork"},
        {"category": 5, "question": "Where did Cy move?", "adversarial_answer": "Cork"},
    )
    replies = ["2021", "Cork", "I don't know."]
    rows = [{"id": f"locomo_0_qa{at}", "reply": reply} for at, reply in enumerate(replies)]
    result = locomo.score(rows, data=data)
    assert list(result.by_category) == ["temporal", "adversarial"]
    assert [one.score for one in result.verdicts] == [1, 0, 1]
    assert (result.answerable.accuracy.n, result.abstention.accuracy.mean) == (1, 0.5)


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"category": 6, "question": "?", "answer": "x"}, "qa[0].category"),
        ({"category": 4, "question": "?"}, "qa[0].answer"),
        ({"category": 4, "answer": "x"}, "qa[0].question"),
    ],
)
def test_a_bad_question_is_named_by_file_row_and_field(write, asked, field):
    file = write("data.json", sample(asked))
    with pytest.raises(InputError) as caught:
        locomo.score([{"id": "locomo_0_qa0", "reply": "x"}], data=file)
    assert (caught.value.file, caught.value.row, caught.value.field) == (str(file), 1, field)


def test_sessions_sort_as_numbers_and_slips_in_evidence_are_mended(tmp_path, caplog):
    turn = {"speaker": "Ana", "text": "Look.", "blip_caption": "a dog"}
    data = sample(
        {"category": 1, "question": "?", "answer": "x", "evidence": ["D:10:1; D2:01", "D9:9"]},
        session_10=[{**turn, "dia_id": "D10:1"}],
        session_2=[{**turn, "dia_id": "D2:1"}],
        session_2_date_time="1:56 pm on 8 May, 2023",
        session_3_date_time="a date with no session",
    )
    said = []

    class Listener(Flaky):
        def ingest(self, session):
            said.extend(session.messages)

    locomo.run(data, Listener, out=tmp_path, search_only=True)
    first, second = said
    assert (first.id, second.id, first.time.hour) == ("D2:1", "D10:1", 13)
    assert first.text == "Look. [photo: a dog]"
    oracle = locomo.run(data, "oracle-evidence", out=tmp_path, search_only=True)
    assert oracle.run.responses[0].sources == ("D10:1", "D2:1")
    assert "D9:9" in caplog.text


@pytest.mark.parametrize(
    ("category", "answer", "reply", "f1"),
    [
        ("single-hop", "The running dogs", "a dog runs, and barks!", 0.8),
        ("multi-hop", "pottery, choir", "chess, pottery", 0.5),
        ("open-domain", "Yes; she swims daily", "yes", 1),
        ("adversarial", None, "That is not mentioned.", 1),
        ("adversarial", None, "I don't know.", 0),
    ],
)
def test_token_f1_follows_the_official_rule_of_each_category(category, answer, reply, f1):
    number = {name: number for number, name in locomo.CATEGORIES.items()}[category]
    data = sample({"category": number, "question": "?", "answer": answer})
    result = locomo.score([{"id": "locomo_0_qa0", "reply": reply}], data=data, judge=lenient)
    assert result.overall.token_f1.mean == pytest.approx(f1)


def test_the_three_layouts_tell_reply_from_gold_and_share_a_signature(write):
    asked = {"question": "Where?", "category": "4"}
    votes = {"judgment_1": True, "judgment_2": False, "judgment_3": True}
    first = {**asked, "golden_answer": "Cork", "generated_answer": "", "llm_judgments": votes}
    layouts = [
        {"detailed_results": {"locomo_exp_user_0": [first]}},
        {"user_0": [{**asked, "golden_answer": "Cork", "answer": "", "grade": True}]},
        {"0": [{**asked, "answer": "Cork", "response": "", "llm_score": 1}]},
    ]
    results = [locomo.score(write("run.json", layout)) for layout in layouts]
    assert {(one.overall.accuracy.mean, one.overall.recorded.mean) for one in results} == {(0, 1)}
    assert len({one.signature["id"] for one in results}) == 1


def test_a_skipped_category_is_excluded_but_a_skipped_question_is_a_failure():
    result = locomo.score([{"id": "locomo_0_qa0", "reply": "A greyhound named Pixel"}], data=DATA)
    assert (result.questions, result.failed) == (1, 0)
    assert result.questions + sum(result.exclusions.values()) == 9
    data = sample(*[{"category": 4, "question": "Where?", "answer": "Cork"}] * 2)
    accuracy = locomo.score([{"id": "locomo_0_qa0", "reply": "Cork"}], data=data).overall.accuracy
    assert (accuracy.mean, accuracy.failed, accuracy.bounds) == (1, 1, (0.5, 1))


@pytest.mark.parametrize(
    ("answers", "options", "words"),
    [
        ({"0": [entry("x")]}, {"data": DATA}, "has no single-hop question"),
        ({"0": [{"question": "?", "answer": "x", "category": 4}]}, {}, "reply from the gold"),
        ({"0": [entry("x")], "user_0": []}, {}, "number of its own"),
        ({"0": [entry("x")]}, {"exclude": ["temporl"]}, "not a category"),
        ({"0": [entry("x")]}, {"exclude": [4]}, "no question is left"),
        ([{"id": "q", "reply": "x"}], {}, "--data"),
        ([{"id": "q", "reply": "x"}], {"data": DATA}, "no question 'q'"),
        ([{"id": "locomo_0_qa0", "reply": None}], {"data": DATA}, "no row has a reply"),
    ],
)
def test_bad_answers_are_refused_and_nothing_is_written(write, tmp_path, answers, options, words):
    with pytest.raises(InputError, match=words):
        locomo.score(write("run.json", answers), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_retrieval_is_scored_on_answerable_questions_alone(tmp_path):
    result = locomo.run(DATA, "recency", out=tmp_path, k=2, search_only=True, limit=1)
    found = result.retrieval["messages"].overall
    assert (found.n, found.no_gold, found.recall[2].mean) == (4, 1, 0.125)
    assert (result.overall, result.exclusions) == (None, {"beyond the limit": 4})


class Flaky:
    def reset(self, person):
        pass

    def ingest(self, session):
        pass

    def search(self, query, k):
        return [f"{1 / ('bakery' not in query)}"]


@pytest.mark.models
def test_a_systems_errors_stay_failures_when_its_answers_are_scored_again(tmp_path):
    ran = locomo.run(DATA, Flaky, out=tmp_path)
    again = locomo.score(tmp_path / "answers.jsonl", data=DATA)
    assert ran.failures == again.failures == {"system_error": 2}
    assert ran.overall == again.overall
    assert ran.retrieval == {}


def test_a_judge_that_cannot_start_loses_no_answers(tmp_path):
    with ScriptedServer(lambda _body: error(401)) as server, pytest.raises(SetupError):
        judge = {"model": "openai/judge", "base_url": server.url, "api_key": "k"}
        locomo.run(DATA, "recency", out=tmp_path / "out", **judge)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["answers.jsonl"]


def test_the_command_runs_a_baseline_with_an_llm_answerer(tmp_path):
    with ScriptedServer(lambda _body: content({"reply": "..."})) as server:
        answerer = ["--answerer", "openai/reader", "--answerer-base-url", server.url]
        flags = ["--system", "recency", "--out", str(tmp_path / "out"), "--exclude", "5"]
        arguments = ["suite", "locomo", "run", str(DATA), *flags, *answerer]
        done = CliRunner().invoke(app, arguments, env={"OPENAI_API_KEY": "k"})
    assert done.exit_code == 0, done.output
    assert "Excluded: 2 adversarial, as asked." in done.stdout
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert len(server.requests) == result["overall"]["accuracy"]["labels"]["omission"] == 7
    assert result["signature"]["answerer"]["model"] == "openai/reader"
    assert result["signature"]["model"] == "embedded"


def test_a_judge_that_is_named_twice_is_refused_before_the_system_runs(tmp_path):
    with pytest.raises(InputError, match="both name the judge"):
        locomo.run(DATA, "recency", out=tmp_path, judge=lenient, model="openai/judge")
    assert not (tmp_path / "answers.jsonl").exists()


@pytest.mark.slow
def test_the_real_files_load_and_join(shared_data, tmp_path):
    data = shared_data / "locomo" / "locomo7.json"
    searched = locomo.run(data, "recency", out=tmp_path, search_only=True)
    rankings = searched.retrieval["messages"].by_category.values()
    assert [one.n + one.no_gold for one in rankings] == [192, 214, 66, 563, 312]
    for name in ("full_context", "zep", "memobase"):
        file = shared_data / "locomo" / "runs" / f"{name}.json"
        result = locomo.score(file, data=data, judge=lenient)
        assert (result.questions, result.failed) == (1035, 0)
