"""A failed judgment is never a score, whichever question it was."""

import pytest
from score.personas import LONG_AGO, chat, claim, figures, outcomes, persona

from personajudge.reconstruction.export import as_verdicts

CHESS, GO, JUDO, YOGA = (claim("hobbies", one) for one in ("chess", "go", "judo", "yoga"))
HISTORY = chat(("user", "I like chess and judo."))


def test_a_failed_match_gives_bounds_in_place_of_figures(matcher, scored):
    matcher.failing["match"] = {"judo"}
    run = scored([CHESS, GO], [CHESS, JUDO])
    assert (outcomes(run.claims), outcomes(run.gold)) == (
        ["correct", "failed"],
        ["recovered", "failed"],
    )
    assert (*figures(run), run.coverage) == (None, None, None, None)
    assert run.bounds == dict.fromkeys(("precision", "recall", "f1"), (0.5, 1))
    assert (run.failed, run.claims[1].failure) == (1, "timeout: no reply")


def test_a_failure_leaves_other_people_scored_and_cannot_recover_their_claims(score, matcher):
    matcher.failing["match"] = {"judo", "yoga"}
    gold = [persona(CHESS), persona(CHESS, GO, person="bo")]
    run = score(gold, [[persona(JUDO, YOGA), persona(CHESS, person="bo")]]).runs[0]
    assert (run.by_person["ana"].recall, run.by_person["bo"].recall) == (None, 0.5)
    assert run.bounds["recall"] == pytest.approx((1 / 3, 2 / 3))


def test_the_best_case_allows_that_a_failed_claim_is_rightly_past(matcher, scored):
    matcher.failing["match"] = {"Used to play go"}
    run = scored([CHESS, {**GO, "valid_to": LONG_AGO}], [CHESS, "Used to play go"])
    assert run.bounds["precision"] == (0.5, 1)


def test_a_failed_coverage_leaves_recall_standing(matcher, scored):
    matcher.failing["cover"] = {"go"}
    run = scored([CHESS, GO], [CHESS])
    assert (run.recall, run.coverage, run.failed) == (0.5, None, 1)


def test_an_extra_that_could_not_be_traced_is_not_called_invented(score, matcher):
    matcher.failing["trace"] = {"judo"}
    result = score(persona(CHESS), [persona(CHESS, JUDO)] * 2, history=HISTORY)
    run = result.runs[0]
    assert (run.claims[1].outcome, run.precision, run.supported_precision) == ("extra", 0.5, None)
    assert [one.status for one in as_verdicts(result)][:4] == ["scored"] * 2 + ["failed"] * 2
    assert result.stability[0].recurring_errors is None


def test_a_citation_that_could_not_be_checked_is_not_called_invalid(matcher, scored):
    matcher.failing["confirm"] = {"chess"}
    run = scored([CHESS], [{**CHESS, "evidence": ["m1"]}], history=HISTORY)
    assert (run.f1, run.citations.validity, run.failed) == (1, None, 1)


def test_a_failure_between_runs_gives_bounds_in_place_of_agreement(score, matcher):
    matcher.failing["match"] = {"judo"}
    result = score(None, [persona(CHESS, GO), persona(CHESS, JUDO)])
    assert (result.agreement, result.agreement_bounds, result.failed) == (None, (0.5, 0.75), 1)


def test_no_tally_is_made_of_runs_with_failed_matches(score, matcher):
    matcher.failing["match"] = {"judo"}
    assert score(persona(GO), [persona(GO), persona(JUDO)]).stability == ()
