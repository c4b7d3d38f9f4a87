"""Runs of more items and people than are in memory at once."""

import json
import pickle
import threading

import pytest
from grade.scripted_judge import chat, item, items, judging, section

from personajudge import GradeResult, InputError, grade
from personajudge.judge import case_builder, run
from personajudge.report import show

PEOPLE = [f"p{at}" for at in range(6)]
HISTORY = [one for person in PEOPLE for one in chat(f"I am {person}.", person=person)]


def interleaved():
    return [
        item("Porto" if at % 4 else "", f"q{at}", person=PEOPLE[at % 6], evidence=["m1"])
        for at in range(18)
    ]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(run, "_ITEMS_AT_ONCE", 4)


def test_batches_and_the_order_of_judging_change_no_figure_or_row(monkeypatch, tmp_path):
    monkeypatch.setattr(case_builder, "_PEOPLE_AT_ONCE", 99)
    whole = grade(interleaved(), "answer", history=HISTORY, out=tmp_path / "whole.jsonl")
    monkeypatch.setattr(case_builder, "_PEOPLE_AT_ONCE", 2)
    monkeypatch.setattr(run, "_ITEMS_AT_ONCE", 4)
    rows = iter(interleaved())
    split = grade(rows, "answer", history=iter(HISTORY), out=tmp_path / "split.jsonl")

    assert split == whole
    assert split.criteria["answer"].labels == {"hallucination": 0, "omission": 5, "correct": 13}
    assert [one.id for one in split.verdicts] == [f"q{at}" for at in range(18)]
    written = (tmp_path / "split.jsonl").read_text().splitlines()
    assert [*map(json.loads, written)] == [one.model_dump(mode="json") for one in whole.verdicts]


def test_interleaved_people_get_one_timeline_for_checking_and_one_for_judging(
    monkeypatch, small_batches
):
    built, build = [], case_builder.Timeline

    def noting(messages, models):
        built.append(messages[0].person)
        return build(messages, models)

    monkeypatch.setattr(case_builder, "Timeline", noting)
    grade(interleaved(), "answer", history=HISTORY)
    assert built == PEOPLE * 2


def test_the_first_bad_item_in_the_file_stops_the_run_before_any_request(
    llm, server, small_batches
):
    rows = interleaved()
    rows[11]["evidence"] = rows[12]["evidence"] = ["m9"]
    with pytest.raises(InputError, match="m9") as raised:
        llm(rows, history=HISTORY)
    assert (raised.value.row, server.requests) == (12, [])


def test_verdicts_read_like_a_tuple_after_the_run():
    result = grade(items("Porto", "", "Porto"), "answer")
    loaded = tuple(result.verdicts)
    assert (len(result.verdicts), result.verdicts[-2].label) == (3, "omission")
    assert (result.verdicts, result.verdicts[1:]) == (loaded, loaded[1:])
    assert result.verdicts + result.verdicts == loaded * 2
    assert all(one.signature == result.signature for one in loaded)
    assert pickle.loads(pickle.dumps(result)) == result == result.model_copy(deep=True)
    assert list(result.to_frame()["id"]) == ["q1", "q2", "q3"]


def test_a_dry_run_counts_a_question_once_across_batches(llm, small_batches):
    replies = items(*"abcdabceae")
    forecast, usage = llm(replies, dry_run=True).forecast, llm(replies).usage
    assert (forecast.calls, forecast.cached) == (usage.requests, usage.cached) == (5, 5)


def test_a_slow_reply_does_not_hold_up_later_batches(llm, server, small_batches):
    last_asked = threading.Event()
    overtaken = []

    def script(body):
        if section(body, "reply") == "j":
            last_asked.set()
        if section(body, "reply") == "a":
            overtaken.append(last_asked.wait(30))
        return judging()(body)

    server.script = script
    result = llm(items(*"abcdefghij"))
    assert overtaken == [True]
    assert [one.id for one in result.verdicts] == [f"q{at}" for at in range(1, 11)]


def test_a_saved_result_prints_its_failures_without_its_verdicts(llm, capsys):
    saved = llm(items("a"), offline=True).model_dump_json()
    show(GradeResult.model_validate_json(saved))
    assert "1 failed as not_cached." in capsys.readouterr().out
