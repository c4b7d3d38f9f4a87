"""The embedded engine judges habits only by a gold persona's."""

import pytest
from grade.scripted_judge import chat, criterion, item, judging, labels_asked, outcomes, rubric

from personajudge import InputError, grade

HISTORY = chat("I always take the train for work trips.")
ITEMS = [item("I booked a flight.", prompt="Book my work trip to Japan.")]
TRAINS = {
    "claims": [
        {"value": "takes the train", "scope": "work trips", "exceptions": ["flies to Japan"]}
    ]
}
NO_HABITS = {"claims": [{"field": "job", "value": "nurse"}]}


@pytest.mark.parametrize("persona", [None, NO_HABITS])
def test_without_gold_habits_it_refuses_and_writes_nothing(tmp_path, persona):
    out = tmp_path / "verdicts.jsonl"
    with pytest.raises(InputError, match=r"(?s)--persona.*--model.*--escalate"):
        grade(ITEMS, "answer,habit", history=HISTORY, persona=persona, out=out)
    assert not out.exists()


def test_a_panel_with_an_embedded_voter_is_refused_before_any_call(llm, server):
    with pytest.raises(InputError, match="no `embedded` in --panel"):
        llm(ITEMS, "habit", history=HISTORY, panel=["embedded"])
    assert not server.requests


def test_a_criterion_that_is_not_shown_the_persona_is_refused_too():
    own = rubric(criterion(check="honours_exceptions", uses=["history"]))
    with pytest.raises(InputError, match="add `persona`"):
        grade(ITEMS, own, history=HISTORY, persona=TRAINS)


def test_following_a_habit_alone_takes_an_llm():
    with pytest.raises(InputError, match="--model"):
        grade(ITEMS, rubric(criterion(check="follows_habit", uses=["persona"])), persona=TRAINS)


@pytest.mark.models
def test_with_gold_habits_it_judges_and_claims_no_confidence():
    result = grade(ITEMS, "habit", history=HISTORY, persona=TRAINS)
    assert outcomes(result) == ["not_applicable", "yes", "not_applicable"]
    assert list(result.left_to_llm) == ["follows_habit"]
    assert {one.confidence for one in result.verdicts} == {None}


@pytest.mark.models
def test_the_cascade_leaves_habits_to_the_llm_at_any_threshold(llm, server):
    server.script = judging(lambda reply, name: "not_applicable")
    options = {"model": "embedded", "escalate": "openai/judge", "escalate_below": 0}
    result = llm(ITEMS, "habit", history=HISTORY, **options)
    assert len(labels_asked(server.requests[0])) == 3
    assert {one.decided_by for one in result.verdicts} == {"openai/judge"}


PEOPLE = [{"person": "ana", **TRAINS}, {"person": "ben", **NO_HABITS}]
OF_BOTH = [{**ITEMS[0], "id": name, "person": name} for name in ("ana", "ben")]


@pytest.mark.models
def test_a_person_whose_persona_has_no_habit_gets_no_verdict():
    result = grade(OF_BOTH, "habit", persona=PEOPLE)
    own = {name: [one for one in result.verdicts if one.person == name] for name in ("ana", "ben")}
    assert own["ana"][1].label == "yes"
    assert [one.failure for one in own["ben"]] == [None, "needs_llm", "needs_llm"]
    assert "--model" in own["ben"][1].reason and not result.is_complete


@pytest.mark.models
def test_in_a_panel_the_embedded_voter_has_no_vote_on_such_a_person(llm, server):
    server.script = judging(lambda reply, name: "not_applicable")
    result = llm(OF_BOTH, "habit", persona=PEOPLE, panel=["embedded", "openai/second"])
    failed = {
        (one.person, vote.judge)
        for one in result.verdicts
        for vote in one.votes
        if vote.status == "failed"
    }
    assert failed == {("ben", "embedded")} and not result.failed


@pytest.mark.models
def test_a_habit_that_bears_less_than_many_other_claims_is_still_a_given_habit():
    others = [{"field": f"trips.{at}", "value": f"Work trip {at} to Japan"} for at in range(30)]
    persona = {"claims": [*others, {"field": "habits.tea", "value": "drinks chamomile"}]}
    own = rubric(criterion(check="honours_exceptions", uses=["persona"]))
    assert outcomes(grade(ITEMS, own, persona=persona)) == ["not_applicable"]
