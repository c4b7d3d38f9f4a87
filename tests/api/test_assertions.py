import inspect
import runpy
import sys

import pytest
from api.samples import GOLD, RUN, graded, labels, verdict

from personajudge import InputError, audit, score
from personajudge.core.records import Quote, Vote
from personajudge.testing import assert_coverage, assert_kappa, assert_score


def miss(check, *arguments, **options):
    with pytest.raises(AssertionError) as caught:
        check(*arguments, **options)
    return str(caught.value)


def test_the_minimum_itself_passes_and_a_miss_shows_figure_interval_and_items():
    quote = Quote(message="m1", speaker="user", text="I left Leeds", start=0, end=12)
    result = graded(
        "correct",
        verdict("half", "omission", score=0.5),
        verdict("worst", "hallucination", quotes=(quote,)),
        "correct",
    )
    assert_score(result, 0.625)
    message = miss(assert_score, result, 0.7, criterion="answer")
    low, high = result.criteria["answer"].interval
    assert f"'answer' is 0.625 (95% interval {low:.3f} to {high:.3f}, n = 4)" in message
    assert message.endswith(
        '  worst  answer: hallucination\n      Why worst.\n      "I left Leeds"\n'
        "  half  answer: omission\n      Why half."
    )


def test_the_lower_bound_is_stricter_and_must_exist():
    result = graded(*["correct"] * 4)
    assert_score(result, 1)
    assert_score(result, result.overall.interval[0], lower_bound=True)
    assert "its lower bound" in miss(assert_score, result, 0.9, lower_bound=True)
    assert "cannot be shown" in miss(assert_score, graded("correct"), 0, lower_bound=True)


def test_a_near_miss_does_not_read_as_the_minimum():
    result = graded(verdict("q1", "omission", score=0.7999))
    assert "is 0.7999 " in miss(assert_score, result, 0.8)


def test_failed_judgments_pass_only_when_allowed():
    result = graded("correct", None, "correct")
    assert "q2  answer: failed (timeout)" in miss(assert_score, result, 0.5)
    assert_score(result, 0.5, max_failed=1)
    assert "undefined" in miss(assert_score, graded(None), 0, max_failed=1)
    lost = Vote(judge="second", run=1, status="failed")
    assert "vote of second" in miss(assert_score, graded(verdict("q", "correct", votes=(lost,))), 0)


def test_failed_judgments_count_in_a_result_that_was_read_from_its_json():
    result = graded("correct", None, "correct")
    saved = type(result).model_validate_json(result.model_dump_json())
    for criterion in (None, "answer"):
        assert "1 judgment(s) failed" in miss(assert_score, saved, 0.5, criterion=criterion)
    assert_score(saved, 0.5, max_failed=1)


def test_nothing_measured_never_passes(matcher):
    dry = graded("correct").model_copy(update={"criteria": {}, "overall": None, "verdicts": ()})
    assert "dry run" in miss(assert_score, dry, 0)
    assert "dry run" in miss(assert_coverage, dry, 0)
    assert "without gold" in miss(assert_score, score(None, [RUN, RUN]), 0)
    unanimous = audit(labels("correct", "correct"), graded("correct", "correct"))
    assert "undefined" in miss(assert_kappa, unanimous, -1)


def test_the_list_is_capped_and_escape_codes_are_spelt_out():
    rows = [verdict(f"\x1b[2J{at}", "omission", reason="\u202e" + "x" * 999) for at in range(25)]
    message = miss(assert_score, graded(*rows), 0.5)
    assert (message.count("\\x1b[2J"), message.count("\\u202e")) == (10, 10)
    assert message.endswith("... and 15 more")
    assert len(message) < 3000


def test_every_run_must_pass_unless_one_is_named(matcher):
    result = score(GOLD, [GOLD, RUN])
    assert_score(result, 1, run="run-1")
    assert_score(result, 2 / 3, figure="precision")
    precision = miss(assert_score, result, 0.7, figure="precision")
    recall = miss(assert_score, result, 0.7, figure="recall")
    assert ("yacht" in precision, "chess" in precision) == (True, False)
    assert ("yacht" in recall, "chess" in recall) == (False, True)
    assert miss(assert_score, result, 0.7).startswith("The f1 of 'run-2' is 0.571")


def test_kappa_shows_disagreements_and_counts_missing_verdicts():
    human = labels("correct", "correct", "omission", "omission", "correct")
    result = audit(human, graded("correct", "correct", "omission", "correct", None))
    assert_kappa(result, 0.5, max_failed=1)
    assert "q5  failed" in miss(assert_kappa, result, 0.5)
    message = miss(assert_kappa, result, 0.6, max_failed=1)
    assert "q4  the judge said correct, the labels omission\n      Why q4." in message
    assert_coverage(result, 0.8)
    assert "is 0.800" in miss(assert_coverage, result, 0.9)


def test_kappa_does_not_pass_on_items_that_the_judge_found_not_applicable():
    human = [{"id": at, "label": ("no", "yes")[at % 2]} for at in range(100)]
    result = audit(human, human[:10] + [one | {"status": "not_applicable"} for one in human[10:]])
    assert "90 labelled item(s) that the judge found not" in miss(assert_kappa, result, 0.5)
    assert_kappa(result, 0.5, max_failed=90)


def test_coverage_is_the_share_of_judgments_that_did_not_fail():
    result = graded("omission", None, "omission", "omission")
    assert_coverage(result, 0.75)
    assert "q2  answer: failed (timeout)" in miss(assert_coverage, result, 0.8)


def test_the_two_coverages_of_a_score_cannot_be_confused(matcher):
    result = score(GOLD, [RUN])
    with pytest.raises(InputError, match="two kinds of coverage"):
        assert_coverage(result, 0.5)
    assert_coverage(result, 1, of="judgments")
    assert_coverage(result, 0.5, of="gold")
    assert "coverage 0 of 2\n      gold Plays chess" in miss(assert_coverage, result, 1, of="gold")
    matcher.failing["match"] = {"Owns a yacht"}
    failed = score(GOLD, [RUN])
    assert "timeout: no reply" in miss(assert_coverage, failed, 1, of="judgments")
    assert "undefined" in miss(assert_coverage, failed, 0, of="gold")
    assert "undefined" in miss(assert_score, failed, 0, max_failed=9)


@pytest.mark.parametrize(
    ("check", "at_least", "options", "told"),
    [
        (assert_score, 0, {"criterion": "anwser"}, "give one of 'answer'"),
        (assert_coverage, 0, {"criterion": "anwser"}, "give one of 'answer'"),
        (assert_score, 80, {}, "from 0 to 1"),
        (assert_score, float("nan"), {}, "from 0 to 1"),
        (assert_score, 0, {"figure": "f1"}, "does not apply"),
        (assert_coverage, 0, {"of": "gold"}, "does not apply"),
        (assert_kappa, 0, {}, "what audit returned"),
    ],
)
def test_a_wrong_argument_is_an_error_and_not_a_miss(check, at_least, options, told):
    with pytest.raises(InputError, match=told):
        check(graded("correct"), at_least, **options)


def test_the_traceback_ends_at_the_users_line():
    with pytest.raises(AssertionError) as caught:
        assert_score(graded("omission"), 1)
    assert [entry.path.name for entry in caught.traceback.filter(caught)] == ["test_assertions.py"]


def test_the_assertions_do_not_need_pytest(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest", None)
    check = runpy.run_path(inspect.getfile(assert_score))["assert_score"]
    assert "is 0.000" in miss(check, graded("omission"), 1)
