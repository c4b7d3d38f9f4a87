import json
from pathlib import Path

import pytest
from saved_results import report_from_json
from scripted_server import ScriptedServer, content
from suites.halumem_script import entries, judging, task_of
from typer.testing import CliRunner

from personajudge import InputError, SetupError
from personajudge.cli import app
from personajudge.report import show
from personajudge.suites import halumem

EXAMPLES = Path(__file__).parents[2] / "examples" / "suites" / "halumem"


def first_line(path):
    return json.loads(path.read_text("utf-8").splitlines()[0])


@pytest.fixture
def user():
    return first_line(EXAMPLES / "system_results.jsonl")


@pytest.fixture
def judge(tmp_path):
    """Score with the scripted LLM: the result, the scored file, and the requests."""

    def score(users, script=None, **options):
        out = tmp_path / "scored.json"
        with ScriptedServer(script or judging()) as server:
            result = halumem.score(
                users, out=out, model="openai/judge", base_url=server.url, **options
            )
        return result, json.loads(out.read_text("utf-8")), server.requests

    return score


@pytest.mark.models
def test_the_embedded_engine_finds_each_fault_planted_in_the_example(user, tmp_path):
    out = tmp_path / "scored.json"
    result = halumem.score([user], out=out)
    written = json.loads(out.read_text("utf-8"))
    stored = [one["memory_integrity_score"] for one in written["memory_integrity_records"]]
    assert stored == [2, 2, 0, 2, 2]
    stages = [one.get("lost_at") for one in written["question_answering_records"]]
    assert stages == [None, "extraction", "abstention", "answering", "retrieval"]
    assert halumem.metrics(out) == result.model_copy(update={"excluded": {}})
    assert "stored, but not retrieved" in report_from_json(result, tmp_path)


def withheld_in(section):
    reasons = {key: one for key, one in section.items() if key.endswith("_reason")}
    keys = {key.removesuffix("_reason") for key, one in reasons.items() if "--model" in one}
    assert all(section[key] is None for key in keys)
    return {key.partition("(")[0] for key in keys}


@pytest.mark.models
def test_the_embedded_engine_withholds_accuracy_updates_and_what_rests_on_them(user):
    # Rules settle a blank memory, and an update that found nothing, but they are no fair sample.
    user["sessions"][0]["extracted_memories"].append(" ")
    update = user["sessions"][1]["memory_points"][0]
    user["sessions"][1]["memory_points"].append({**update, "index": 9, "memories_from_system": []})
    result = halumem.score([user])

    for figures in (result.figures, result.by_person["noor"]):
        lacking = {name: one for name, one in figures.items() if one.mean is None}
        assert lacking.keys() == {"accuracy", "target_precision", "f1", "update_accuracy"}
        assert all("--model" in one.reason and one.bounds is None for one in lacking.values())
    of_type = result.by_memory_type[update["memory_type"]]
    assert (of_type["memory_accuracy"].mean, of_type["update_accuracy"].mean) == (None, None)
    totals = result.overall_score
    assert withheld_in(totals) == {"memory_extraction_f1"}
    assert withheld_in(totals["memory_integrity"]) == set()
    assert withheld_in(totals["memory_accuracy"]) == {
        "weighted_accuracy", "target_accuracy", "target_memory_num", "target_memory_valid_num"
    }  # fmt: skip
    assert len(withheld_in(totals["memory_update"])) == 4
    by_type = totals["memory_type_accuracy"][update["memory_type"]]
    assert withheld_in(by_type) == {"memory_acc", "memory_update_acc"}
    assert (result.withheld, result.failed, result.quirks["failed_outside_target"]) == (7, 0, 0)


@pytest.mark.models
def test_withheld_figures_are_no_failure_and_every_output_says_how_to_get_them(tmp_path):
    files = {flag: tmp_path / f"out.{flag}" for flag in ("csv", "markdown", "html")}
    flags = [part for flag, path in files.items() for part in (f"--{flag}", str(path))]
    given = str(EXAMPLES / "system_results.jsonl")
    ran = CliRunner().invoke(app, ["suite", "halumem", "score", given, *flags])
    assert ran.exit_code == 0
    for text in (ran.stdout, *(path.read_text("utf-8") for path in files.values())):
        assert "withheld" in text and "--model" in text


def test_a_run_with_only_withheld_records_replaces_no_scored_file(judge, user, tmp_path):
    _, before, _ = judge([user])
    session = {"dialogue": [], "extracted_memories": ["Noor has a pet."], "memory_points": []}
    halumem.score([{**user, "sessions": [session]}], out=tmp_path / "scored.json")
    assert json.loads((tmp_path / "scored.json").read_text("utf-8")) == before


@pytest.mark.models
def test_a_point_that_is_stated_in_part_scores_the_number_1(user, tmp_path):
    point = {**user["sessions"][0]["memory_points"][0], "memory_content": "Noor has a greyhound."}
    session = {"dialogue": [], "extracted_memories": ["Noor has a pet."], "memory_points": [point]}
    halumem.score([{**user, "sessions": [session]}], out=tmp_path / "scored.json")
    [record] = json.loads((tmp_path / "scored.json").read_text("utf-8"))["memory_integrity_records"]
    assert repr(record["memory_integrity_score"]) == "1"


@pytest.mark.slow
def test_an_llm_reads_each_dialogue_once_and_each_verdict_reaches_its_own_item(judge, user):
    def decide(task, item):
        return {"label": "none", "in_gold": False} if task == "accuracy" and "cello" in item else {}

    _, written, requests = judge([user], judging(decide))
    assert [one["memory_accuracy_score"] for one in written["memory_accuracy_records"]] == [
        2, 2, 2, 0, 2, 2
    ]  # fmt: skip
    (accuracy,) = [one for one in requests if "And you keep bees" in json.dumps(one)]
    assert not any("bees" in point for point in entries(accuracy, "gold"))
    _, _, unbatched = judge([user], batch_size=1)
    assert sum("And you keep bees" in json.dumps(one) for one in unbatched) == 4


@pytest.mark.slow
def test_batching_takes_at_most_a_fifth_of_the_calls(judge, shared_data):
    result, _, requests = judge(shared_data / "halumem" / "system_results.jsonl")
    assert (result.n, result.failed) == (1096, 0)
    assert len(requests) <= 1096 / 5


def test_updates_that_share_a_call_are_each_judged_on_their_own_memories(judge, user):
    points = user["sessions"][1]["memory_points"]
    points[0]["memories_from_system"] = ["shared", "first"]
    points[1] |= {"is_update": True, "memories_from_system": ["shared", "second"]}
    (request,) = [one for one in judge([user])[2] if task_of(one) == "update"]
    assert [one.strip() for one in entries(request, "memories")] == ["shared", "first", "second"]
    lists = [one.splitlines()[0] for one in entries(request, "items")]
    assert lists == ["memories: 1, 2", "memories: 1, 3"]


def test_a_reply_that_skips_an_item_fails_its_batch_and_is_no_score(judge, user):
    def script(body):
        return content({"items": []}) if task_of(body) == "answer" else judging()(body)

    result, written, _ = judge([user], script)
    assert (result.failed, result.figures["qa_accuracy"].mean) == (5, None)
    assert result.first_failure
    assert {one["is_valid"] for one in written["question_answering_records"]} == {False}


def test_only_a_quote_that_is_in_the_dialogue_is_kept(judge, user):
    def decide(task, item):
        words = "I live in Leeds" if "Leeds" in item else "I never said this"
        return {"quote": {"message": 1, "text": words}} if task == "accuracy" else {}

    first, second, *_ = judge([user], judging(decide))[1]["memory_accuracy_records"]
    assert (first["quote"]["message"], second["quote"]) == ("0-0", None)


def test_what_needs_no_judge_costs_no_call(judge, user):
    session = user["sessions"][0]
    session["extracted_memories"] = []
    for question, reply in zip(session["questions"], [None, None, " "], strict=True):
        question["system_response"] = reply
    filler = {"is_generated_qa_session": True, "add_dialogue_duration_ms": 30_000}
    user["sessions"] = [filler, session]
    result, written, requests = judge([user, user])
    assert (requests, result.failed, result.figures["recall"].mean) == ([], 2, 0)
    assert result.overall_score["time_consuming"]["total_duration_time"] == 0.5
    assert {one["ssession_id"] for one in written["memory_integrity_records"]} == {1}
    assert "more than once" in result.warnings[0]


def test_bad_input_names_its_place_and_leaves_no_file(user, write, tmp_path):
    with pytest.raises(InputError, match=r"row 1, field 'sessions\[0\]'.*extracted_memories"):
        halumem.score(EXAMPLES / "dataset.jsonl", out=tmp_path / "scored.json")
    assert not (tmp_path / "scored.json").exists()
    path = write("results.jsonl", [user])
    with pytest.raises(InputError, match="also an input"):
        halumem.score(path, out=path)
    user["sessions"][1]["dialogue"][2]["timestamp"] = "soon"
    with pytest.raises(InputError, match=r"sessions\[1\]\.dialogue\[2\]\.timestamp"):
        halumem.score([user])


class Notebook:
    """Keeps what the user says, and fails on a person named in `crashes_on`."""

    def __init__(self, crashes_on=None):
        self.crashes_on = crashes_on

    def reset(self, person):
        self.person, self.notes = person, []

    def ingest(self, session):
        if self.person == self.crashes_on and session.id == "1":
            raise RuntimeError("disk full")
        self.notes += [one.text for one in session.messages if one.role == "user"]

    def memories(self):
        return self.notes

    def search(self, query, k):
        return self.notes[::-1]

    def answer(self, query):
        return f"{len(self.notes)} notes"


def test_a_run_records_each_sessions_own_memories_and_shows_no_later_one(tmp_path, judge, capsys):
    data = first_line(EXAMPLES / "dataset.jsonl")
    filler = {"is_generated_qa_session": True, "dialogue": [{"role": "user", "content": "Hi."}]}
    data["sessions"].insert(1, filler)
    result = halumem.run([data], Notebook, tmp_path / "run")
    written = first_line(Path(result.results))
    first, filler, last = written["sessions"]
    assert written["user_name"] == "Noor Haddad"
    assert (len(first["extracted_memories"]), len(last["extracted_memories"])) == (2, 2)
    assert filler.keys() == {"is_generated_qa_session", "add_dialogue_duration_ms"}
    assert first["questions"][0]["system_response"] == "2 notes"
    assert "Bristol" not in first["questions"][0]["context"]
    assert [len(one.get("memories_from_system", ())) for one in last["memory_points"]] == [5, 0]
    scored, _, _ = judge(result.results)
    assert (scored.n, scored.failed, scored.signature["run"]["k"]) == (15, 0, 20)
    show(result)
    assert "1 user(s)" in capsys.readouterr().out


def test_a_user_whose_replay_crashed_is_left_out_and_not_scored_as_forgetful(tmp_path):
    data = first_line(EXAMPLES / "dataset.jsonl")
    result = halumem.run([data, {**data, "uuid": "other"}], Notebook("noor"), tmp_path / "some")
    assert (result.people, result.is_complete) == (1, False)
    assert first_line(Path(result.results))["uuid"] == "other"
    with pytest.raises(SetupError, match="disk full"):
        halumem.run([data], Notebook("noor"), tmp_path / "none")
    assert not list((tmp_path / "none").iterdir())


def test_the_oracle_is_given_the_chat_session_that_told_the_fact(tmp_path):
    result = halumem.run(EXAMPLES / "dataset.jsonl", "oracle-evidence", tmp_path)
    context = first_line(Path(result.results))["sessions"][1]["questions"][0]["context"]
    assert "Bristol" in context and "Leeds" not in context
