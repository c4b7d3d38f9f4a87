import pytest
from hypothesis import given
from hypothesis import strategies as st

from personajudge.core.english import people, quantities, verbs, words
from personajudge.core.english.clauses import clauses
from personajudge.core.english.stance import attitudes_clash
from personajudge.core.language import is_english

cases = pytest.mark.parametrize


@cases("text", ["I live in Leeds.", "José de la Cruz", "She moved to 成都 last spring.", "42", ""])
def test_names_and_numbers_pass_for_english(text):
    assert is_english(text)


@cases(
    "text",
    ["我搬到了成都", "Я живу в Москве", "Vive en Madrid con su perro", "Ich habe einen Hund"],
)
def test_other_languages_are_noticed(text):
    assert not is_english(text)


def test_contractions_are_spelt_out_and_possessives_kept():
    assert words.tidy("I ’m sure Mina's dog can't swim .") == "I am sure Mina's dog can not swim."


def test_inflections_share_a_stem():
    assert words.stems("She taught the children") == words.stems("teaches a child")
    assert words.stems("likes") != words.stems("dislikes")


@cases(
    ("text", "negated"),
    [("I don’t drive", True), ("never eats meat", True), ("not only tea", False), ("knot", False)],
)
def test_negation_is_found_in_any_spelling(text, negated):
    assert words.is_negated(text) is negated


def test_a_capital_at_the_start_of_a_sentence_makes_no_name():
    assert words.names("Bees swarm in York. Honey sells.") == {"york"}


@cases(
    ("one", "other"),
    [
        ("two children", "2 children"),
        ("twenty-five", "25"),
        ("$50k", "50,000 dollars"),
        ("5'10\"", "178 cm"),
        ("10 km", "6.2 miles"),
        ("half an hour", "30 minutes"),
        ("19:00", "7 pm"),
        ("a decade", "ten years"),
        ("1996-08-02", "2 August 1996"),
    ],
)
def test_one_amount_matches_itself_in_another_spelling(one, other):
    assert quantities.quantities(one)
    assert quantities.unmatched_quantities(one, other) == []
    assert quantities.unmatched_quantities(other, one) == []


@cases(
    ("one", "other"),
    [("two cats", "three cats"), ("5 km", "5 miles"), ("$50", "€50"), ("in 1990", "in 1991")],
)
def test_another_amount_or_unit_does_not_match(one, other):
    assert quantities.unmatched_quantities(one, other)


@cases(
    ("one", "other", "clash"),
    [
        ("on Mondays", "on Tuesday", True),
        ("in May", "in June", True),
        ("may swim", "in June", False),
        ("in the fall", "in autumn", False),
        ("on Monday", "Monday and Friday", False),
        ("on Monday", "in June", False),
    ],
)
def test_periods_clash_only_when_one_replaces_another_of_its_kind(one, other, clash):
    assert quantities.periods_clash(one, other) is clash


@cases(
    ("value", "readings"),
    [
        ("03/04/1990", {(1990, 3, 4), (1990, 4, 3)}),
        ("1990-04-03", {(1990, 4, 3)}),
        ("3rd of April, 1990", {(1990, 4, 3)}),
        ("30 February 1990", set()),
        ("moved in April 1990", set()),
    ],
)
def test_a_date_has_every_reading_that_the_calendar_allows(value, readings):
    assert quantities.possible_dates(value) == readings


@cases(
    ("one", "other", "clash"),
    [
        ("is allergic to cats", "does not like cats", True),
        ("likes cats", "dislikes cats", True),
        ("is afraid of dogs", "hates dogs", True),
        ("can't stand jazz", "hates jazz", False),
        ("is not a fan of jazz", "hates jazz", False),
        ("loves tea", "drinks tea", False),
    ],
)
def test_an_allergy_a_fear_and_a_dislike_are_different_things(one, other, clash):
    assert attitudes_clash(one, other) is clash


@cases(
    ("text", "reworded"),
    [
        ("Mina keeps bees", "the user keeps bees"),
        ("I live in Leeds", "the user lives in Leeds"),
        ("They have a dog", "the user has a dog"),
        ("Her sister is a vet", "the user's sister is a vet"),
        ("Her name is Mina", "the user's name is Mina"),
        ("Minakshi keeps bees", "Minakshi keeps bees"),
    ],
)
def test_the_person_always_gets_the_same_name(text, reworded):
    assert people.about_the_user(text, ["Mina"]) == reworded


def test_a_relative_is_the_subject_only_of_what_is_said_about_them():
    assert people.kin_subject("The user's older sister lives in Leeds") == "sister"
    assert people.kin_subject("The user's favourite dog is a collie") is None


def test_clauses_are_cut_only_where_a_new_subject_starts():
    assert clauses("I like tea and cake, but she hates it") == [
        "I like tea and cake",
        "she hates it",
    ]


@cases(
    ("text", "ended"),
    [
        ("used to drink coffee", True),
        ("no longer smokes", True),
        ("doesn't run any more", True),
        ("has not quit smoking", False),
        ("hasn't really stopped running", False),
        ("is used to night shifts", False),
        ("drinks coffee", False),
    ],
)
def test_a_fact_that_is_over_is_told_from_one_that_holds(text, ended):
    assert verbs.mentions_an_end(text) == ended


def test_a_wish_or_a_guess_is_not_a_fact():
    assert verbs.is_only_a_wish("hopes to move to York")
    assert not verbs.is_only_a_wish("lives in York and hopes to stay")
    assert verbs.is_intent("moves next year")
    assert not verbs.is_intent("lives next to a park")
    assert verbs.is_hedged("may be a nurse")
    assert not verbs.is_hedged("moved in May last year")


def test_a_predicate_is_told_from_a_noun_phrase():
    assert verbs.starts_with_verb("usually walks to work")
    assert not verbs.starts_with_verb("long walks")


PIECES = ["I", "my", "sister", "not", "one", "twenty", "k", "$", "1990", "3", "/", ".", "'", " "]


@pytest.mark.slow
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map(" ".join))
def test_no_text_conflicts_with_itself(text):
    assert quantities.unmatched_quantities(text, text) == []
    assert not quantities.periods_clash(text, text)
    assert not attitudes_clash(text, text)
