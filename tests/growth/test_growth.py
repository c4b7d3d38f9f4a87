"""Inputs so large that only work in line with their size ends within the limit."""

import resource
import tracemalloc
from itertools import product

import pytest
from growth.guard import hang_after
from hypothesis import given
from hypothesis import strategies as st
from score.table_matcher import replace_embedded_matcher

from personajudge import Claim, Item, Persona, score
from personajudge.core.english.clauses import claim_parts
from personajudge.core.english.dates import date_ranges
from personajudge.core.english.quantities import quantities, unmatched_quantities
from personajudge.core.english.verbs import mentions_an_end
from personajudge.core.english.words import words
from personajudge.core.language import needs_multilingual
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.quotes import find_span
from personajudge.judge.embedded.comparison import Comparison
from personajudge.metaeval.stress.source import Source, names_in
from personajudge.metaeval.stress.wrong_answers import wrong_numbers
from personajudge.reconstruction.agreement import Overlap, Shared, mean_agreement
from personajudge.reconstruction.inputs import Run

pytestmark = pytest.mark.slow

LIMIT = 20
MANY = 20_000
NUMBERS = " ".join(map(str, range(3000, 3000 + 7 * MANY, 7)))
WORDS = " ".join(map("".join, product(*["bdklmn", "aeiou"] * 3)))
ACCENTS = "a" + "\u0301\u0316" * 200_000


@pytest.fixture(autouse=True)
def limit():
    with hang_after(LIMIT):
        yield


def scored(gold, predicted, field=None):
    sides = ([Claim(field=field, value=one) for one in side] for side in (gold, predicted))
    gold, run = (Persona(claims=side) for side in sides)
    with pytest.MonkeyPatch.context() as patch:
        replace_embedded_matcher(patch)
        return [one.outcome for one in score([gold], [[run]]).runs[0].claims]


def asked(question, reference):
    return Source(Item(id="q", reply="", reference=[reference]), question)


def test_many_dates():
    assert len(date_ranges("On 3 May we met. " * MANY)) == MANY


def test_many_numbers():
    assert unmatched_quantities(f"{NUMBERS} 5", NUMBERS) == [*quantities("5")]


def test_a_number_that_never_ends():
    assert quantities("one hundred " * MANY)[0].amount >= 100


def test_many_numbers_need_no_multilingual_model():
    assert not needs_multilingual(NUMBERS.split())


def test_many_endings():
    assert not mentions_an_end("has not quit, " * MANY)


def test_a_heap_of_accents():
    assert words(ACCENTS) == ("a",)
    assert find_span("tea", f"{ACCENTS} tea") == (len(ACCENTS) + 1, len(ACCENTS) + 4)


def test_a_claim_of_many_phrases():
    assert len(claim_parts("Likes tea" + " and blue cheese" * MANY, False)) == 1


def test_a_long_reply_against_a_long_reference():
    assert Comparison("What?", WORDS, WORDS.replace("e", "y")).recall < 1


def test_a_pair_of_two_long_texts_is_read_by_their_openings(tmp_path, networks_loaded_once):
    settings = engine_settings(cache_dir=tmp_path)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        short = models.infer([("a " * 600, "b " * 600)])
        # The tokenizer's memory is not Python's, so only the process's peak shows it.
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        assert models.infer([("a " * 60_000, "b " * 60_000)]) == short
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 1.25 * before


def test_a_long_reference_is_stressed():
    assert wrong_numbers(asked("How many?", NUMBERS[:50_000]))
    assert len(names_in(asked("Who?", ", ".join(["Ana"] * MANY)))) == MANY


@pytest.mark.parametrize("field", [None, "pets.species"])
def test_identical_claims(field):
    assert set(scored(["cat"] * 4000, ["cat"] * 4000, field)) == {"correct"}


def test_many_numbers_in_one_field():
    metres = range(3000, 5000)
    assert set(scored([f"{one} m" for one in metres], metres, "hikes")) == {"correct"}


@pytest.mark.parametrize(
    ("others", "gold", "predicted", "outcome"),
    [
        ("{} cm", "99000 cm", "0.99 km", "correct"),
        ("{} kg", "9000 kg", "19840 lb", "correct"),
        ("{} cm", "99000 cm", "7 cm", "wrong"),
        ("1{}-01-01", "1990-03-14", "14 March 1990", "correct"),
        ("1{}-01-01", "1990-03-14", "March 1990", "partial"),
        ("{}", "23:00", "11 pm", "correct"),
        ("{}", "yes", "true", "correct"),
        ("{}", "very high", "extremely high", "correct"),
        ("{}", "ab 555-0142", "AB5550142", "correct"),
        ("{}, greek", "urdu, thai, greek", "Greek, Urdu and Thai", "correct"),
    ],
)
def test_rules_find_a_value_among_many_of_its_field(others, gold, predicted, outcome):
    field = [*map(others.format, range(100, 200)), gold]
    assert scored(field, [predicted], "records") == [outcome]


amounts = st.lists(
    st.builds(
        "{} {}".format,
        st.sampled_from([1, 2, 3, 5, 100, 180, 1.8, 6]),
        st.sampled_from(["m", "cm", "ft", "lb", "quid", "km", "mi", "cats"]),
    ),
    min_size=1,
)


@given(amounts, amounts)
def test_the_search_for_amounts_misses_none(some, others):
    text, other = "; ".join(some), "; ".join(others)
    lacking = [one for one in quantities(text) if not any(map(one.equals, quantities(other)))]
    assert unmatched_quantities(text, other) == lacking


def test_the_agreement_of_100_runs_takes_little_memory():
    run = Run("run", None, {None: [Claim(value="Plays go")]})
    pairs = [Overlap(run, run, [Shared(2, 2, []), Shared(at % 3, 4, [])]) for at in range(4950)]
    tracemalloc.start()
    try:
        assert mean_agreement(pairs).interval
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
