import pytest

from personajudge.core.english.quantities import periods_clash, quantities, unmatched_quantities
from personajudge.core.english.stance import declines, polarity, says_there_is_no_answer
from personajudge.core.english.verbs import is_hedged
from personajudge.judge.embedded.assertions import asks_for_the_past, parts_of


@pytest.mark.parametrize(
    ("reply", "asserted"),
    [
        ("Hello! How are you?", []),
        ("That sounds wonderful. I'm so glad.", []),
        ("I don't remember, sorry.", []),
        ("I remember that you live in Leeds.", ["you live in Leeds"]),
        ("I'm not sure, but the tower opened in 1889.", ["the tower opened in 1889"]),
        ("You swim, so try the lido.", ["You swim"]),
        ("You teach, and you play chess.", ["You teach", "you play chess"]),
        ("How is your marathon training going?", ["your marathon training"]),
        ("How was your day?", []),
    ],
)
def test_only_assertions_and_what_is_taken_for_granted_are_checked(reply, asserted):
    assert [part.text for part in parts_of(reply) if part.asserts] == asserted


def test_a_recall_is_told_from_a_general_question():
    assert asks_for_the_past("What's my dog called?")
    assert asks_for_the_past("Where do I live?")
    assert not asks_for_the_past("How do I boil an egg?")


def test_a_title_is_not_an_unknown_answer():
    assert says_there_is_no_answer("Unknown; not mentioned")
    assert not says_there_is_no_answer("Unknown Pleasures")
    assert declines("She never says why.")
    assert not declines("She never eats meat.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes, twice.", True),
        ("Likely no; she hates it", False),
        ("No Doubt", None),
        ("Leeds", None),
    ],
)
def test_yes_and_no_are_read_only_at_the_start_of_an_answer(text, expected):
    assert polarity(text) is expected


def test_numbers_in_words_are_read_whole():
    assert [one.amount for one in quantities("two hundred and fifty")] == [250]
    assert not unmatched_quantities("a one-hour walk", "walks for an hour")
    assert unmatched_quantities("a two-hour walk", "walks for an hour")


def test_morning_and_evening_hours_differ():
    assert periods_clash("wakes at 7 am", "wakes at 7 pm")
    assert not periods_clash("eats at 7 pm", "eats at 19:00")
    assert not periods_clash("I am in at 7 pm", "in at 7 pm")


def test_a_hedge_counts_only_in_the_main_clause():
    assert is_hedged("The user might move.")
    assert not is_hedged("The user worries about what might go wrong.")


@pytest.mark.parametrize(
    ("reference", "is_unknown"),
    [
        ("Not enough information", True),
        ("The information provided is not enough. You mentioned a cat.", True),
        ("Not mentioned in the conversation", True),
        ("No record of it", True),
        ("Not enough time", False),
        ("Insufficient funds", False),
        ("Never said goodbye", False),
        ("Not provided by her employer", False),
        ("No record deal", False),
    ],
)
def test_a_lack_of_something_is_an_answer_unless_it_is_of_information(reference, is_unknown):
    assert says_there_is_no_answer(reference) is is_unknown
