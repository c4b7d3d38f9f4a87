import pytest
from score.personas import LONG_AGO, claim, persona

CHESS, GO, JUDO, YOGA = (claim("hobbies", one) for one in ("chess", "go", "judo", "yoga"))
NURSE, PILOT = claim("job", "nurse"), claim("job", "pilot")


def test_agreement_is_the_mean_pairwise_f1_and_needs_no_gold(score):
    result = score(None, [persona(CHESS, GO), persona(CHESS, GO), persona(CHESS, JUDO)])
    assert [one.value for one in result.agreement_pairs] == [1, 0.5, 0.5]
    assert result.agreement == pytest.approx(2 / 3)
    assert result.runs == ()


def test_agreement_is_symmetric_though_matching_is_not(score, matcher):
    matcher.relations["Has a dog", "Has a beagle"] = "same"
    runs = [persona("Has a dog"), persona("Has a beagle")]
    assert score(None, runs).agreement == score(None, runs[::-1]).agreement == 0.5


def test_agreement_is_given_within_and_between_systems(score):
    systems = {"a": [persona(CHESS, GO)] * 2, "b": [persona(CHESS, JUDO), persona(JUDO, YOGA)]}
    result = score(None, systems)
    assert {name: one.value for name, one in result.agreement_within.items()} == {"a": 1, "b": 0.5}
    assert result.agreement_between.value == 0.25


def test_agreement_has_an_interval_over_people(score):
    first = [persona(CHESS), persona(GO, person="bo"), persona(GO, person="cy")]
    result = score(None, [first, first[:2]])
    low, high = result.agreement_interval
    assert low < result.agreement == 0.8 < high


@pytest.mark.parametrize(
    ("runs", "reason"),
    [
        ([persona(), persona()], "is empty"),
        ([persona(CHESS), persona()], "'run-2' is empty"),
        ([persona({**CHESS, "valid_to": LONG_AGO})] * 2, "no current claim"),
        ([persona(CHESS)], "two or more runs"),
    ],
)
def test_agreement_is_null_without_two_runs_that_claim_something(score, runs, reason):
    result = score(persona(CHESS), runs)
    assert result.agreement is None
    assert reason in result.agreement_reason


def test_each_gold_claim_is_tallied_by_the_runs_that_recovered_it(score):
    runs = [persona(CHESS, GO), persona(CHESS, GO, JUDO), persona(CHESS)]
    (found,) = score(persona(CHESS, GO, JUDO, NURSE), runs).stability
    assert [one.recovered_in for one in found.gold] == [3, 2, 1, 0]
    assert found.tally == (1, 1, 1, 1)
    assert found.by_group == {"hobbies": (0, 1, 1, 1), "job": (1, 0, 0, 0)}


def test_each_system_has_a_tally_of_its_own(score):
    result = score(persona(CHESS), {"a": [persona(CHESS)] * 2, "b": [persona(GO)] * 3})
    assert {one.system: one.tally for one in result.stability} == {
        "a": (0, 0, 1),
        "b": (1, 0, 0, 0),
    }


def test_only_an_error_of_every_run_recurs_in_whatever_words(score, matcher):
    matcher.paraphrases("pilot", "aviator")
    runs = [persona(PILOT, claim("age", 35)), persona(claim("job", "aviator"), claim("age", 36))]
    (found,) = score(persona(NURSE, claim("age", 34)), runs).stability
    assert [(one.value, one.outcome) for one in found.recurring_errors] == [("pilot", "wrong")]
