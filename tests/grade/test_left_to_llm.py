"""A rubric of which the embedded engine can judge only a part."""

import pytest

from personajudge import InputError, compare, grade, write_report
from personajudge.rubrics import load_rubric
from personajudge.testing import assert_score

ITEMS = [{"id": at, "prompt": "Where?", "reply": "Porto", "reference": "Porto"} for at in (1, 2)]
[ANSWER] = load_rubric("answer").criteria
WARM = {
    "id": "warm",
    "question": "Warm?",
    "scale": "binary",
    "levels": {"no": "Cold", "yes": "Warm"},
}


def mixed(**more):
    return {"name": "mixed", "criteria": [ANSWER, {**WARM, "uses": ["prompt"], **more}]}


def best(_item, criterion):
    return criterion.labels[-1]


def test_the_rest_is_graded_and_what_was_left_is_named(tmp_path):
    result = grade(ITEMS, mixed(), out=tmp_path / "v.jsonl")
    warm = result.criteria["warm"]
    assert (result.overall.mean, result.overall_rests_on) == (1, ("answer",))
    assert (warm.mean, result.failed, result.is_complete) == (None, 0, True)
    assert "--model" in warm.reason
    assert "--escalate" in warm.reason
    assert result.left_to_llm["warm"].items == 2
    assert result.signature["left_to_llm"] == {"warm": None}
    for name in ("r.md", "r.html"):
        assert "rests only on answer" in write_report(result, tmp_path / name).read_text()
    assert "left to an LLM" in write_report(tmp_path / "v.jsonl", tmp_path / "v.md").read_text()


def test_no_gate_passes_without_a_free_text_criterion_that_counts():
    result = grade(ITEMS, mixed())
    assert "lacks warm" in result.missed_gate(0.5)
    with pytest.raises(AssertionError, match="lacks warm"):
        assert_score(result, at_least=0.5)
    assert "left to an LLM" in compare([result, result], max_drop=0.1).gate.misses[0]
    assert compare([result, result], max_drop=0.1, criteria="answer").gate.passed
    assert grade(ITEMS, mixed(weight=0)).missed_gate(0.5) is None
    assert grade(ITEMS, mixed(weight=0, penalty=0.5)).missed_gate(0.5)


def test_what_applies_to_no_item_was_not_left():
    result = grade(ITEMS, mixed(applies_when={"has": ["context"]}))
    assert (result.left_to_llm, result.missed_gate(0.5)) == ({}, None)


def test_a_withheld_check_blocks_no_gate(monkeypatch):
    monkeypatch.setattr("personajudge.judge.embedded.judge.WITHHELD", ("restraint",))
    result = grade(ITEMS, mixed(check="restraint"))
    assert (list(result.left_to_llm), result.missed_gate(0.5)) == (["warm"], None)
    assert compare([result, result], max_drop=0.1).gate.passed
    escalated = grade(ITEMS, mixed(check="restraint"), escalate=best)
    assert (escalated.criteria["warm"].n, escalated.left_to_llm) == (2, {})


def test_it_is_an_error_if_nothing_else_applies():
    rubric = mixed()
    rubric["criteria"][0] = {**dict(ANSWER), "applies_when": {"has": ["context"]}}
    with pytest.raises(InputError, match=r"(?s)nothing was graded.*--model"):
        grade(ITEMS, rubric)


def test_on_a_panel_the_embedded_engine_votes_only_on_what_it_can_judge(tmp_path):
    result = grade(ITEMS, mixed(), panel=[best])
    assert [len(one.votes) for one in result.verdicts[:2]] == [2, 1]
    assert (result.criteria["warm"].mean, result.left_to_llm, result.is_complete) == (1, {}, True)
    assert "failed votes" in write_report(result, tmp_path / "r.md").read_text()
