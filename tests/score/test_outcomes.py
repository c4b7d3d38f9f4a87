from datetime import UTC, datetime

import pytest
from score.personas import LONG_AGO, claim, figures, outcomes

from personajudge.reconstruction.outcomes import assign

YORK = claim("city", "York")
LEEDS = claim("city", "Leeds")
ONCE_LEEDS = claim("city", "Leeds", valid_to=LONG_AGO)


@pytest.mark.parametrize(
    ("relation", "outcome", "gold_outcome", "coverage", "f1"),
    [
        ("same", "correct", "recovered", 2, 1),
        ("partial", "partial", "partial", 1, 0),
        ("conflict", "wrong", "wrong", 0, 0),
        ("unrelated", "extra", "missed", 0, 0),
    ],
)
def test_a_relation_decides_both_claims(
    matcher, scored, relation, outcome, gold_outcome, coverage, f1
):
    matcher.relations["Has a greyhound", "Owns a dog"] = relation
    run = scored(["Has a greyhound"], ["Owns a dog"])
    (predicted,), (gold,) = run.claims, run.gold
    assert (predicted.outcome, gold.outcome, gold.coverage) == (outcome, gold_outcome, coverage)
    assert run.f1 == f1
    assert predicted.gold_id == (None if outcome == "extra" else gold.id)


def test_a_wrong_value_costs_both_precision_and_recall(scored):
    gold = {"name": "Ana", "city": "York", "job": "nurse", "pet": "cat"}
    predicted = {"name": "Ana", "city": "Leeds", "job": "pilot", "pet": "dog"}
    run = scored(*([claim(*one) for one in side.items()] for side in (gold, predicted)))
    assert figures(run) == (0.25, 0.25, 0.25)
    assert outcomes(run.claims) == ["correct", "wrong", "wrong", "wrong"]
    assert outcomes(run.gold) == ["recovered", "wrong", "wrong", "wrong"]


@pytest.mark.parametrize("field", [None, "hobbies", "hobby", "sport"])
def test_the_length_of_a_list_changes_no_outcome(scored, field):
    chess, cheese, judo = (claim(field, one) for one in ("chess", "cheese", "judo"))
    short, long = scored([chess], [cheese]), scored([chess, judo], [cheese, judo])
    assert outcomes(long.claims) == [*outcomes(short.claims), "correct"]
    assert outcomes(long.gold) == [*outcomes(short.gold), "recovered"]
    assert short.correct == 0


def test_the_best_pair_is_given_up_when_that_makes_two_matches(matcher, scored):
    assert assign({(0, 0): 1.0, (0, 1): 0.72, (1, 0): 0.72}) == {0: 1, 1: 0}
    matcher.relations = {
        ("Plays chess", "Plays chess and go"): ("same", 1.0),
        ("Plays go", "Plays chess and go"): ("same", 0.72),
        ("Plays chess", "Is a chess player"): ("same", 0.72),
    }
    run = scored(["Plays chess", "Plays go"], ["Plays chess and go", "Is a chess player"])
    assert run.f1 == 1


def test_a_repeat_in_any_words_is_a_duplicate(matcher, scored):
    matcher.paraphrases("Plays chess", "Is a chess player")
    matcher.paraphrases("Keeps bees", "Is a beekeeper")
    run = scored(
        ["Plays chess"],
        ["Is a chess player", "Plays chess", "plays chess.", "Is a beekeeper", "Keeps bees"],
    )
    assert outcomes(run.claims) == ["duplicate", "correct", "duplicate", "extra", "duplicate"]
    assert (run.precision, run.recall) == (0.2, 1)


@pytest.mark.parametrize("fact", ["Plays chess", claim("preferences.hobbies", "chess"), YORK])
@pytest.mark.parametrize(("times", "precision"), [(1, 1), (2, 1), (3, 0.5)])
def test_what_gold_holds_twice_counts_once(scored, fact, times, precision):
    run = scored([fact, fact], [fact] * times)
    assert (run.current_gold, run.recall, run.precision) == (1, 1, precision)


@pytest.mark.parametrize(
    "fact", [claim("pets.species", "cat"), claim("children.age", 5), claim("cars.make", "Ford")]
)
def test_two_things_of_one_kind_are_two_facts(scored, fact):
    assert [scored([fact, fact], [fact] * times).recall for times in (1, 2)] == [0.5, 1]


def test_part_of_one_value_of_a_field_is_no_conflict_with_another(scored):
    gold = [claim("trips", "1985-01-01"), claim("trips", "1990-03-14")]
    (one,) = scored(gold, [claim("trips", "March 1990")]).claims
    assert (one.outcome, one.gold_value) == ("partial", "1990-03-14")


def test_a_repeat_does_not_collect_a_second_gold_claim(scored):
    gold = [claim("name", "Ana"), claim("name", "Ana Silva")]
    assert scored(gold, [gold[1], gold[1]]).correct == 1


def test_a_merged_claim_recovers_one_gold_claim_and_covers_both(matcher, scored):
    gold = ["Plays chess", "Plays go"]
    matcher.relations = {(one, "Plays chess and go"): "same" for one in gold}
    run = scored(gold, ["Plays chess and go"])
    assert sorted(outcomes(run.gold)) == ["partial", "recovered"]
    assert (run.recall, run.coverage) == (0.5, 1)


def test_a_split_claim_recovers_nothing_but_is_covered(matcher, scored):
    parts = ["Plays chess", "Plays go"]
    matcher.relations = {("Plays chess and go", one): "partial" for one in parts}
    matcher.coverage["Plays chess and go"] = 2
    run = scored(["Plays chess and go"], parts)
    assert (run.recall, run.coverage, run.gold[0].outcome) == (0, 1, "partial")


def test_a_contradicted_gold_claim_is_never_fully_covered(matcher, scored):
    matcher.relations["Has two cats", "Has three cats"] = "conflict"
    matcher.coverage["Has two cats"] = 2
    assert scored(["Has two cats"], ["Has three cats"]).gold[0].coverage == 1


def test_stale_wins_over_wrong(matcher, scored):
    matcher.relations["York", "Leeds"] = "conflict"
    run = scored([YORK, ONCE_LEEDS], [LEEDS])
    assert (outcomes(run.claims), outcomes(run.gold)) == (["stale"], ["wrong"])
    assert figures(run) == (0, 0, 0)


def test_superseded_gold_need_not_be_recovered(scored):
    assert figures(scored([YORK, ONCE_LEEDS], [YORK])) == (1, 1, 1)


@pytest.mark.parametrize("past", [ONCE_LEEDS, "Used to live in Leeds"])
def test_a_claim_rightly_marked_as_past_stands_apart_and_costs_nothing(matcher, scored, past):
    matcher.relations["Leeds", "Used to live in Leeds"] = ("same", 0.9, "prediction")
    run = scored([YORK, ONCE_LEEDS], [past, YORK])
    assert (outcomes(run.claims), outcomes(run.past)) == (["correct"], ["past"])
    assert figures(run) == (1, 1, 1)


def test_marking_a_claim_as_past_excuses_no_error(scored):
    assert outcomes(scored([LEEDS], [ONCE_LEEDS]).claims) == ["wrong"]
    assert outcomes(scored([YORK], [YORK, ONCE_LEEDS]).claims) == ["correct", "extra"]


def test_a_fact_that_holds_again_is_not_stale(scored):
    assert outcomes(scored([ONCE_LEEDS, LEEDS], [LEEDS]).claims) == ["correct"]


@pytest.mark.parametrize(("year", "outcome"), [(2019, "correct"), (2021, "stale")])
def test_as_of_sets_when_a_claim_is_superseded(scored, year, outcome):
    run = scored([ONCE_LEEDS], [LEEDS], as_of=datetime(year, 1, 1, tzinfo=UTC))
    assert outcomes(run.claims) == [outcome]


@pytest.mark.parametrize(
    ("limits", "outcome"),
    [
        ({"scope": "on weekdays"}, "correct"),
        ({}, "partial"),
        ({"scope": "at weekends"}, "wrong"),
        ({"scope": "on weekdays", "endorsed": False}, "wrong"),
    ],
)
def test_a_habit_matches_only_with_its_scope_and_endorsement(scored, limits, outcome):
    gold = claim("habits", "Cycles to work", scope="on weekdays", endorsed=True)
    run = scored([gold], [claim("habits", "Cycles to work", **limits)])
    assert outcomes(run.claims) == [outcome]


def test_a_listed_claim_is_scored_whole_and_keeps_its_value(scored):
    values = ["Plays chess.  Keeps bees.", 34, False]
    run = scored([YORK], [claim(f"field{at}", one) for at, one in enumerate(values)])
    assert [one.value for one in run.claims] == values
