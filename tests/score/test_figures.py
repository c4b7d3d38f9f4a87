import pytest
from score.personas import LONG_AGO, claim, figures, persona

from personajudge.reconstruction.figures import STATISTICS

JOB = claim("work.title", "nurse", layer="profile")
CITY = claim("home.city", "York", layer="profile")
SHY = claim("personality.traits", "shy", layer="persona")
GOLD = [persona(JOB, CITY, SHY), persona(JOB, person="bo")]


def test_figures_come_pooled_and_per_person_layer_and_group(score):
    predicted = [persona(JOB, CITY), persona(claim("job", "pilot"), SHY, person="bo")]
    run = score(GOLD, [predicted]).runs[0]
    assert figures(run) == (0.5, 0.5, 0.5)
    assert figures(run.by_person["ana"]) == pytest.approx((1, 2 / 3, 0.8))
    assert figures(run.by_person["bo"]) == (0, 0, 0)
    assert {name: one.correct for name, one in run.by_layer.items()} == {"persona": 0, "profile": 2}
    assert {name: one.f1 for name, one in run.by_group.items()} == {
        "home": 1,
        "personality": 0,
        "work": 0.5,
    }
    assert all(low <= 0.5 <= high for low, high in map(run.intervals.get, STATISTICS))
    assert "only 2 clusters" in run.interval_note


def test_one_person_gives_no_interval_and_says_why(scored):
    run = scored([JOB, CITY], [JOB])
    assert run.intervals["f1"] is None
    assert "two or more" in run.interval_note


def test_an_empty_run_has_no_precision_and_zero_recall(scored):
    run = scored([JOB], [])
    assert figures(run) == (None, 0, 0)
    assert run.reasons["precision"] == "nothing was predicted"


def test_recall_is_null_when_all_gold_is_superseded(scored):
    run = scored([{**CITY, "valid_to": LONG_AGO}], [])
    assert figures(run) == (None, None, None)
    assert "no current gold" in run.reasons["recall"]


def test_people_on_one_side_only_count_and_are_named_in_a_warning(score):
    result = score(GOLD, [[persona(JOB, CITY, SHY), persona(JOB, person="cy")]])
    assert figures(result.runs[0]) == (0.75, 0.75, 0.75)
    absent, unknown = result.warnings
    assert "'bo'" in absent
    assert "'cy'" in unknown


@pytest.mark.parametrize(("in_gold", "in_run"), [("ana", "Ana"), ("ana", None), (None, "ana")])
def test_a_lone_person_is_found_under_another_case_or_no_name(score, in_gold, in_run):
    run = score(persona(JOB, person=in_gold), [persona(JOB, person=in_run)]).runs[0]
    assert (run.f1, run.claims[0].person) == (1, "ana")


def test_the_signature_moves_with_the_settings_and_not_with_the_claims(score):
    def signed(claims, **options):
        return score(persona(JOB), [persona(*claims)], **options).signature["id"]

    history = [{"id": "m1", "role": "user", "text": "Hello."}]
    assert signed([JOB]) == signed([CITY], concurrency=2) != signed([JOB], history=history)
