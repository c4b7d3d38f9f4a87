"""These hold whatever the matcher says, so it is given arbitrary opinions."""

import random
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from score.table_matcher import TableMatcher

from personajudge import Claim
from personajudge.core.running import run_sync
from personajudge.reconstruction.figures import run_score
from personajudge.reconstruction.scorer import Scorer

pytestmark = pytest.mark.slow

NOW = datetime(2025, 1, 1)
VALUES = ["Ana", "Ana Silva", "York", 34, True, "high", "Plays go", "Used to play go", "成都"]

claims = st.builds(
    Claim,
    value=st.sampled_from(VALUES),
    field=st.sampled_from([None, "name", "city", "hobbies", "sister.age"]),
    valid_to=st.sampled_from([None, None, None, datetime(2020, 1, 1)]),
)
personas = st.lists(claims, min_size=1, max_size=7)
seeds = st.integers(0, 1000)


def scored(gold, predicted, seed):
    matcher, dice = TableMatcher(), random.Random(seed)
    matcher.relations = {
        (one, other): (
            dice.choice(["same", "same", "partial", "conflict"]),
            dice.choice([0.6, 0.9]),
            dice.choice(["neither"] * 4 + ["gold", "prediction"]),
        )
        for one in VALUES
        for other in VALUES
        if dice.random() < 0.3
    }
    rows = run_sync(Scorer(matcher, NOW).score(None, gold, predicted, None))
    return run_score("run", None, *rows, superseded_gold=0, with_history=False)


def by_id(run):
    return [{one.id: one for one in rows} for rows in (run.claims, run.past, run.gold)]


@given(personas, personas, seeds, st.data())
def test_order_does_not_matter(gold, predicted, seed, data):
    shuffled = (data.draw(st.permutations(side)) for side in (gold, predicted))
    assert by_id(scored(*shuffled, seed)) == by_id(scored(gold, predicted, seed))


@given(personas, seeds)
def test_a_persona_against_itself_is_perfect(persona, seed):
    persona = [*persona, Claim(value="Keeps bees")]
    run = scored(persona, persona, seed)
    assert (run.precision, run.recall, run.f1, run.coverage) == (1, 1, 1, 1)


@given(personas, personas, seeds, claims)
def test_a_false_claim_never_raises_f1(gold, predicted, seed, shape):
    false = shape.model_copy(update={"value": "kayak"})
    assert scored(gold, [*predicted, false], seed).f1 <= (scored(gold, predicted, seed).f1 or 0)


@given(personas, personas, seeds, st.data())
def test_a_repeated_claim_never_raises_f1(gold, predicted, seed, data):
    repeated = [*predicted, data.draw(st.sampled_from(predicted))]
    assert scored(gold, repeated, seed).f1 <= (scored(gold, predicted, seed).f1 or 0)


@given(personas, personas, seeds)
def test_every_claim_has_one_outcome_and_pairs_are_one_to_one(gold, predicted, seed):
    gold = list({(one.value, one.valid_to): one for one in gold}.values())
    run = scored(gold, predicted, seed)
    assert sum(run.outcomes.values()) == len(predicted)
    assert sum(run.gold_outcomes.values()) == sum(not one.is_superseded(NOW) for one in gold)
    assert sorted((one.id, one.gold_id) for one in run.claims if one.outcome == "correct") == (
        sorted((one.claim_id, one.id) for one in run.gold if one.outcome == "recovered")
    )
    assert sum(one.predicted for one in run.by_group.values()) == run.predicted
