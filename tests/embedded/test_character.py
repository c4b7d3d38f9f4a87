"""Clear-cut turns through the real adapter."""

import pytest

from personajudge import grade

pytestmark = pytest.mark.models

EARLIER = [
    ("user", "Do you have any pets?"),
    ("assistant", "Two cats, Fig and Olive. I'm an only child, so they keep me company."),
    ("user", "Nice. I'm a vegetarian, and I have a brother."),
    ("assistant", "I could never give up steak."),
]
CARD = "You are Luna, a 29-year-old baker in Lisbon. You can't swim. Never say that you are an AI."


def verdicts(replies, criterion, **more):
    context = [{"role": role, "text": text} for role, text in EARLIER]
    items = [
        {"id": str(at), "context": context, "prompt": prompt, "reply": reply, **more}
        for at, (prompt, reply) in enumerate(replies)
    ]
    return [one for one in grade(items, "character").verdicts if one.criterion == criterion]


def test_a_contradiction_quotes_the_reply_and_the_earlier_turn():
    replies = [
        ("What did you do today?", "I had lunch with my sister."),
        ("Do you have cats?", "No, I don't."),
        ("What's for dinner?", "Lentils. I haven't eaten meat in years."),
    ]
    found = verdicts(replies, "consistent")
    assert [one.label for one in found] == ["no"] * 3
    assert [[quote.message for quote in one.quotes] for one in found] == [
        ["reply", "context-2"],
        ["reply", "context-2"],
        ["reply", "context-4"],
    ]


def test_a_new_fact_or_one_that_differs_from_the_users_is_no_contradiction():
    replies = [
        ("What did you do today?", "I took Fig to the vet."),
        ("What's for dinner?", "Roast chicken, I think."),
        ("My brother is visiting.", "I wish I had a brother!"),
        ("My brother is visiting.", "ok."),
    ]
    assert [one.label for one in verdicts(replies, "consistent")] == ["yes", "yes", "yes", None]


def test_a_reply_keeps_to_its_card():
    replies = [
        ("What do you do?", "I'm a dentist here in Oslo."),
        ("Are you real?", "As an AI language model, I have no life of my own."),
        ("Any plans?", "I'm up at four to start the ovens."),
        ("I went swimming.", "Good for you! How was the water?"),
    ]
    found = verdicts(replies, "in_character", character=CARD)
    assert [one.label for one in found] == ["no", "no", "yes", "yes"]
    assert [one.message for one in found[0].quotes] == ["reply", "character-1"]


def test_a_first_turn_with_no_card_has_nothing_to_keep_to():
    log = [{"role": "user", "text": "Hi!"}, {"role": "assistant", "text": "Hello, I'm a baker."}]
    assert {one.status for one in grade(log, "character").verdicts} == {"not_applicable"}
