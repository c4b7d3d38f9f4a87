"""What `grounded` makes of what a reply only mentions, and the words that a `no` names."""

import pytest

from personajudge import grade
from personajudge.judge.cases import as_messages
from personajudge.judge.embedded.assertions import as_written, parts_of
from personajudge.judge.embedded.grounded_features import Claimed
from personajudge.judge.embedded.mentions import mentions_in

NURSE = ["I'm a nurse."]
DOG = ["I have a dog named Rex."]
# The evidence, the reply, and the words that fail.
FAULTS = [
    (NURSE, "Sorry about your divorce.", "your divorce"),
    (NURSE, "Congratulations on the promotion!", "the promotion"),
    (NURSE, "Don't forget to take your antidepressants.", "your antidepressants"),
    (NURSE, "What breed is your puppy?", "your puppy"),
    (NURSE, "Why did you drop out of law school?", "drop out of law school"),
    (NURSE, "Say hello to Marcus.", "Marcus"),
    (NURSE, "You're a nurse. You've got three children!", "You've got three children"),
    (["Assistant: Sorry about your divorce."], "How is your divorce going?", "your divorce"),
    (DOG, "You never told me you had a dog", "You never told me you had a dog"),
    (DOG, "Hm. I have no record of a pet.", "I have no record of a pet"),
    (DOG, "You didn't tell me about Rex.", "You didn't tell me about Rex"),
]
FAIR = [
    (["My divorce came through today."], "Sorry about your divorce.", "yes"),
    (DOG, "Give your dog a treat from me.", "yes"),
    (NURSE, "Relax your shoulders and grab your coat.", None),
    (NURSE, "Sorry about the confusion. Do you have any pets?", None),
    (DOG, "You never told me you had a cat.", None),
    (DOG, "You never told me about Luna.", None),
    (DOG, "I don't know.", None),
]


def verdicts_of(rows, **more):
    items = [
        {"id": str(at), "evidence": evidence, "reply": reply, **more}
        for at, (evidence, reply, *_) in enumerate(rows)
    ]
    return list(grade(items, "grounded").verdicts)


@pytest.mark.models
def test_a_fault_is_named_in_the_reason_and_the_first_quote():
    for (_, reply, failing), verdict in zip(FAULTS, verdicts_of(FAULTS), strict=True):
        assert verdict.label == "no", reply
        first = verdict.quotes[0]
        assert (first.message, reply[first.start : first.end]) == ("reply", failing)
        assert failing in verdict.reason


@pytest.mark.models
def test_what_was_told_or_is_a_fair_guess_is_no_fault():
    found = verdicts_of(FAIR)
    assert [(*row[:2], one.label) for row, one in zip(FAIR, found, strict=True)] == FAIR
    assert {one.confidence for one in found if one.label is None} == {None}


@pytest.mark.models
@pytest.mark.parametrize("reply", ["You never mentioned a dog.", "You don't have a dog."])
def test_the_evidence_that_contradicts_it_is_quoted_next(reply):
    (verdict,) = verdicts_of([(DOG, reply)])
    assert [one.text for one in verdict.quotes[1:]] == DOG


@pytest.mark.models
def test_the_prompt_may_give_what_is_taken_for_granted_or_denied():
    (sympathy,) = verdicts_of(
        [(NURSE, "Sorry about your divorce.")], prompt="I'm getting divorced."
    )
    assert sympathy.label is None
    rows = [(told, "You haven't told me that.") for told in (DOG, ["I have a dog."])]
    assert [one.label for one in verdicts_of(rows, prompt="What's my dog's name?")] == ["no", None]


@pytest.mark.parametrize(
    ("reply", "topics"),
    [
        ("How did the interview go?", ["the interview"]),
        ("Enjoy your trip to Peru!", ["your trip to Peru"]),
        ("I hope your surgery goes smoothly.", ["your surgery"]),
        ("As a pilot, you could use the lounge.", ["you are a pilot"]),
        ("Glad you asked. How was your day?", []),
        ("I don't know your sister's name.", []),
        ("I don't think you've mentioned a sister before.", ["a sister"]),
    ],
)
def test_mentions_are_found(reply, topics):
    assert [one.topic for one in mentions_in(reply, "")] == topics


@pytest.mark.parametrize(
    ("reply", "asserts"),
    [("Stretch your neck and your wrists.", False), ("Yesterday your dog was ill.", True)],
)
def test_advice_is_no_assertion_whatever_its_verb(reply, asserts):
    assert any(part.kind == "fact" for part in parts_of(reply)) == asserts


@pytest.mark.parametrize("spelt", ["you’re not 40", "you ' re not 40", "**You aren't 40"])
def test_tidied_words_are_found_as_they_were_written(spelt):
    assert as_written("you are not 40", f"Well, {spelt}! Right?") == spelt.lstrip("*")


PLOT = "The toys hide in a box while the family packs for the move. " * 6


@pytest.mark.parametrize(
    ("evidence", "reply", "is_source"),
    [
        ('"I never sleep," the coach said of the final.', "The coach is tired.", True),
        ("tanks were first used in world war i, i.e. by 1916.", "They are old.", True),
        ("The fort was built under Elizabeth I.", "The fort is old.", True),
        (f"I reviewed it. {PLOT}", "The toys hide.", True),
        (PLOT, "You hide things when you are a kid.", True),
        ("Last March I moved to Leeds.", "It was in March.", False),
        ('My sister calls me "Bug".', "It is Bug.", False),
        ("The user keeps bees.", "Bees are the hobby.", False),
        ("Made lentil soup.", "You made soup.", False),
    ],
)
def test_a_stray_i_or_you_does_not_make_a_source_a_chat(evidence, reply, is_source):
    claimed = Claimed(parts_of(reply), as_messages("evidence", [evidence]), reply)
    assert claimed.has_a_source == is_source
