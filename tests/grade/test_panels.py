"""Repeats, panels, probability-weighted scores and the cascade."""

import threading

import pytest
from grade.scripted_judge import (
    criterion,
    item,
    items,
    judging,
    labels_asked,
    outcomes,
    rubric,
    said,
    section,
)
from scripted_server import content, in_turn, spelt

from personajudge import InputError, grade
from personajudge.judge.protocol import Judgment

YES, NO = (content({"kind": said(label)}) for label in ("yes", "no"))
OTHERS = ["openai/b", "openai/c"]
STARS = rubric(criterion(scale="ordinal", levels={str(at): f"{at} stars." for at in range(1, 6)}))


def by_model(*responses):
    return lambda body: responses[["judge", "b", "c"].index(body["model"])]


def test_repeats_are_separate_samples_and_a_rerun_replays_them(llm, server):
    server.script = in_turn(YES, NO, YES, NO)
    first, again = (llm([item()], rubric(), repeats=4) for _ in range(2))

    [verdict] = first.verdicts
    assert len(server.requests) == 4
    assert sorted(vote.label for vote in verdict.votes) == ["no", "no", "yes", "yes"]
    assert (verdict.label, verdict.score) == ("no", 0.5)
    assert (first.disagreement["kind"].split, first.signature["repeats"]) == (1, 4)
    assert again.verdicts == first.verdicts


def test_a_panel_takes_the_majority_and_shows_who_differed(llm, server):
    server.script = by_model(NO, YES, YES)
    result = llm([item()], rubric(), panel=OTHERS)

    [verdict] = result.verdicts
    assert (verdict.label, verdict.decided_by) == ("yes", "panel")
    assert verdict.score == pytest.approx(2 / 3)
    means = result.disagreement["kind"].mean_by_judge
    assert means == {"openai/judge": 0, "openai/b": 1, "openai/c": 1}
    assert result.usage.requests == 3


def test_a_failed_vote_is_no_vote_and_leaves_the_run_incomplete(llm, server):
    server.script = by_model(content("Hm."), YES, YES)
    result = llm([item()], rubric(), panel=OTHERS)

    assert (result.verdicts[0].score, result.disagreement["kind"].failed_votes) == (1, 1)
    assert not result.is_complete
    assert "without a vote" in result.warnings[0]


def test_a_row_fails_unless_most_votes_came(llm, server):
    server.script = by_model(YES, content("Hm."))
    assert outcomes(llm([item()], rubric(), panel="openai/b")) == ["invalid_reply"]


def test_a_panel_finds_a_criterion_not_applicable_by_majority(llm, server):
    outside = content({"kind": said("not_applicable")})
    server.script = by_model(YES, outside, outside)
    own = rubric(criterion(applies_when={"situation": "The user is sad."}))
    assert outcomes(llm([item()], own, panel=OTHERS)) == ["not_applicable"]


def test_concurrency_bounds_the_whole_panel(llm, server):
    alone = threading.Lock()

    def script(_body):
        assert alone.acquire(blocking=False)
        threading.Event().wait(0.02)
        alone.release()
        return YES

    server.script = script
    assert llm(items("a", "b", "c"), rubric(), panel=OTHERS, concurrency=1).is_complete


def test_a_weighted_score_comes_from_the_labels_own_token(llm, server):
    opening = ['{"kind": {"reason": "', "4", ' facts recalled", "label": "']
    server.script = in_turn(spelt(*opening, {"4": 0.5, "5": 0.5}, '"}}'))
    weighted, again = (llm([item()], STARS, weighted=True) for _ in range(2))
    plain = llm([item()], STARS)

    assert [one.verdicts[0].score for one in (weighted, again, plain)] == [0.875, 0.875, 0.75]
    assert weighted.signature["id"] != plain.signature["id"]


def test_without_logprobs_a_weighted_row_fails_and_methods_never_mix(llm):
    assert outcomes(llm([item()], STARS, weighted=True)) == ["no_logprobs"]


@pytest.fixture
def cascade(llm):
    return lambda *given, **more: llm(*given, model="embedded", escalate="openai/judge", **more)


def test_the_cascade_sends_only_what_the_embedded_engine_cannot_settle(cascade, server):
    replies = items("Porto", "", "你住在波尔图。")
    forecast = cascade(replies, dry_run=True).forecast
    result = cascade(replies)

    assert [section(body, "reply") for body in server.requests] == ["你住在波尔图。"]
    assert [one.decided_by for one in result.verdicts] == ["embedded", "embedded", "openai/judge"]
    assert (result.escalation.escalated, result.escalation.calls_saved, forecast.calls) == (1, 2, 1)
    assert cascade(replies, repeats=3).escalation.calls_saved == 6


def test_the_threshold_decides_what_is_escalated(cascade):
    def fairly_sure(_item, _criterion):
        return Judgment("correct", confidence=0.7)

    results = [cascade([item()], judge=fairly_sure, escalate_below=p) for p in (0.5, 0.8)]
    assert [one.verdicts[0].decided_by == "openai/judge" for one in results] == [False, True]


def test_the_cascade_asks_the_llm_only_for_free_text_criteria(cascade, server):
    levels = {"hallucination": "Wrong.", "omission": "Vague.", "correct": "Right."}
    checked = criterion(
        "right", scale="ordinal", levels=levels, needs=["reference"], check="answer"
    )
    result = cascade([item()], rubric(checked, criterion()))

    assert list(labels_asked(server.requests[0])) == ["kind"]
    assert [one.decided_by for one in result.verdicts] == ["embedded", "openai/judge"]


def test_a_failed_escalation_does_not_fall_back_on_the_doubted_verdict(cascade, server):
    server.script = judging(answer="maybe")
    declining = [item("I don't know.", reference="Unknown")]
    assert outcomes(cascade(declining, escalate_below=1)) == ["invalid_reply"]


def test_the_embedded_engine_can_sit_on_a_panel(llm):
    [verdict] = llm([item()], model="embedded", panel=["openai/judge"]).verdicts
    assert [vote.judge for vote in verdict.votes] == ["embedded", "openai/judge"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"repeats": 0}, "below 1"),
        ({"repeats": 2}, "same verdict every time"),
        ({"weighted": True}, "logprobs"),
        ({"escalate": "embedded"}, "cannot go to"),
        ({"escalate": "openai/a", "model": "openai/b"}, "drop one"),
        ({"escalate": "openai/a", "escalate_below": 90}, "0 to 1"),
        ({"escalate_below": 0.5}, "add --escalate"),
        ({"model": "openai/a", "panel": ["openai/a"]}, "named twice"),
        ({"model": "openai/a", "panel": ["anthropic/b"], "api_key": "k"}, "several providers"),
    ],
)
def test_options_that_cannot_go_together_are_refused(options, problem):
    with pytest.raises(InputError, match=problem):
        grade([item()], "answer", offline=True, **options)
