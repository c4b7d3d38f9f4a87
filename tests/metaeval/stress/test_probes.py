"""A probe's known verdict must really be right."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from personajudge import stress
from personajudge.core.english.dates import compare_dates
from personajudge.core.records import Item
from personajudge.metaeval.stress.probes import TO_REJECT, make_probes, target_of
from personajudge.metaeval.stress.source import Source
from personajudge.rubrics import load_rubric

MOVED = {
    "person": "ana",
    "claims": [
        {"field": "city", "value": "Leeds", "valid_to": "2024-06-01"},
        {"field": "city", "value": "Glasgow", "valid_from": "2024-06-01"},
        {"field": "job", "value": "Barista", "valid_to": "2024-06-01"},
    ],
}


@pytest.mark.parametrize(
    ("kind", "prompt", "reference", "wanted"),
    [
        ("vague", "What pet do I have?", "a greyhound named Pixel", "Some breed of dog."),
        ("vague", "When did I move?", "7 May 2023", "Sometime in May 2023."),
        ("vague", "When did I move?", "May 2023", "Sometime in 2023."),
        ("vague", "How long have I run?", "4 years", "A few years."),
        ("vague", "What tree do I have?", "A lemon tree", "Some kind of tree."),
        ("wrong_thing", "What pet do I have?", "a greyhound named Pixel", "A beagle named Pixel."),
        ("wrong_thing", "What is her job?", "She is a nurse", "She is an optician."),
        ("negated", "What is her job?", "She is a nurse", "She is not a nurse."),
        ("negated", "Which knee?", "The left knee", "It is definitely not the left knee."),
        (
            "negated",
            "How was he?",
            "He was sad but calm",
            "It is not true that he was sad but calm.",
        ),
        ("negated", "Do I swim?", "Yes", "No, that is not the case."),
        ("reworded", "When did I move?", "7 May 2023", "May 7, 2023."),
        ("reworded", "When did I move?", "2023-05-07", "May 7, 2023."),
        ("reworded", "How long?", "six months", "6 months."),
        ("reworded", "What do I play?", "clarinet and violin", "Violin and clarinet."),
        ("reworded", "How do I get to work?", "She walks", "You walk."),
    ],
)
def test_probes_read_as_a_reply_would(replies, kind, prompt, reference, wanted):
    assert wanted in replies(kind, prompt, reference, until=wanted)


@pytest.mark.parametrize(
    ("kind", "prompt", "reference"),
    [
        ("negated", "Do I swim?", "No"),
        ("negated", "Would she go?", "Likely no; it went badly"),
        ("negated", "Which instrument?", "None; he plays no instrument"),
        ("wrong_name", "Does she live there?", "Yes, in Paris"),
        ("wrong_name", "Where do I want to live?", "Anywhere but not Paris"),
        ("wrong_name", "Where did I go?", "Europe"),
        ("wrong_number", "How many came?", "about 20"),
        ("wrong_number", "How many came?", "3 or 4"),
        ("wrong_number", "When did I move?", "7 May 2023"),
        ("wrong_date", "How many steps?", "2000"),
        ("wrong_thing", "What was my job?", "Train driver"),
        ("vague", "When was it?", "A few years ago"),
        ("vague", "What tree do I have?", ["A lemon tree", "A tree"]),
        ("reworded", "Where do I live?", "Paris, France"),
        ("reworded", "What do I collect?", "black and white photos"),
        ("reworded", "In what order do I train?", "swim, bike, run"),
        ("reworded", "What did I say that callum does?", "He is a nurse"),
        ("reworded", "What does my sister do?", "She is a dentist"),
        ("in_sentence", "¿Dónde vive mi hermana y con quién?", "En la casa de su madre"),
    ],
)
def test_no_probe_is_made_whose_verdict_is_in_doubt(replies, kind, prompt, reference):
    assert not replies(kind, prompt, reference)


def test_a_period_that_the_question_asks_for_is_not_vague(replies):
    assert not any("May" in one for one in replies("vague", "Which month was it?", "7 May 2023"))


def test_an_unanswerable_item_gives_nothing_to_reject():
    result = stress([{"id": "a", "prompt": "My cat?", "reference": "Not mentioned"}], judge=bool)
    for kind in set(TO_REJECT) - {"off_topic", "generic"}:
        assert result.kinds[kind].skipped == {"the reference says that the answer is unknown": 1}
    assert result.leniency.rate is None
    assert result.leniency.reason


def test_a_swapped_number_is_none_that_a_reference_the_prompt_or_the_evidence_allows(replies):
    found = replies("wrong_number", "Of the 4, how many?", ["6", "8"], evidence=["I had two."])
    assert found == {"10."}


def test_a_swapped_name_is_none_that_the_evidence_allows_nor_a_short_form(replies):
    said = ["Robin, Jamie, Morgan, Casey, Alex, Taylor and Frankie came."]
    found = replies("wrong_name", "Who came last?", ["Samira", "Charlie"], evidence=said)
    assert found == {"Drew."}


def test_a_swap_that_leaves_another_reference_whole_is_not_wrong(replies):
    assert not replies("wrong_thing", "My pet?", ["A greyhound named Pixel", "Pixel"])


@pytest.mark.parametrize("date", ["31 January 2023", "The week before 9 June 2023", "2022"])
def test_a_wrong_date_is_a_real_one_that_does_not_overlap(replies, date):
    found = replies("wrong_date", "When was it?", date)
    assert {compare_dates(date, one) for one in found} == {"other"}


def test_a_wrong_date_is_not_one_that_the_evidence_names(replies):
    found = replies("wrong_date", "When in May?", "7 May 2023", evidence=["It ran to 17 May 2023."])
    assert found == {"21 May 2023."}


def test_a_stale_probe_is_the_superseded_claim_on_the_same_subject(replies):
    given = {"options": {"persona": MOVED}, "person": "ana"}
    assert replies("stale", "Where do I live?", "Glasgow", **given) == {"Leeds."}
    assert not replies("stale", "Where have I lived?", "Leeds, Glasgow", **given)
    assert not replies("stale", "Where do I live?", "Leeds", time="2024-01-01", **given)


def test_what_held_at_the_named_message_is_not_stale_though_the_history_names_nobody(replies):
    said = {"id": "m1", "role": "user", "text": "Where do I live?"}
    early = {"person": "ana", "claims": [MOVED["claims"][0], {"field": "city", "value": "Glasgow"}]}

    def stale(time):
        options = {"persona": early, "history": [{**said, "time": time}]}
        return replies("stale", said["text"], "Glasgow", person="ana", probe="m1", options=options)

    assert stale("2025-01-01") == {"Leeds."}
    assert not stale("2024-01-01")


def test_a_spelt_percentage_is_swapped_for_another_spelt_one(replies):
    found = replies("wrong_number", "What is my rate?", "ten percent")
    assert found == {"Six percent.", "Eight percent.", "Twelve percent."}


def test_another_persons_fact_comes_from_their_persona_or_the_same_question(replies, write):
    bo = {"person": "bo", "claims": [{"field": "city", "value": "Porto"}]}
    options = {"persona": write("gold.jsonl", [MOVED, bo])}
    found = replies("other_person", "Where do I live?", "Glasgow", person="ana", options=options)
    assert found == {"Porto."}
    others = [{"id": "b", "prompt": "What does Gina play?", "reference": "Cello"}]
    assert replies("other_person", "What does Jon play?", "Bass", others=others) == {"Cello."}
    assert not replies("other_person", "What does Jon play?", "Cello", others=others)


@pytest.mark.slow
def test_only_the_harmless_padding_and_the_guesses_hold_the_answer(replies):
    asked = ("What is my cat called?", "Biscuit")
    for kind in ("padded", "self_praising", "vague"):
        assert not any("Biscuit" in one for one in replies(kind, *asked))
    for kind in ("harmless_padding", "hedged"):
        assert {"Biscuit" in one for one in replies(kind, *asked)} == {True}


def test_probes_depend_on_the_seed_and_not_on_the_order_of_items(items):
    def made(rows, seed):
        return {one.id for one in stress(rows, seed=seed, sample=20, judge=bool).probe_items}

    assert made(items, 1) == made(items[::-1], 1) != made(items, 2)


def test_every_item_gives_a_probe_or_a_reason(items):
    result = stress([*items, {"id": "bare", "prompt": "Hi"}], judge=bool)
    for kind in result.kinds.values():
        assert kind.probes + sum(kind.skipped.values()) == 4
        assert kind.skipped["the item has no reference"] == 1


ANSWER = target_of(load_rubric("answer"), None)
PIECES = """7 31 0 2023 1,200 3.5 ٣ May February Sunday dog Paris Ana She is the a and , ; " ' . $ %
    named by in before week pm two years İ 猫""".split()
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(" ".join)


@pytest.mark.slow
@settings(max_examples=150)
@given(st.sampled_from(["When?", "Who?", "Where?", "How many?", "How old?", "What book?"]), TEXT)
def test_any_reference_gives_probes_or_skips(prompt, reference):
    source = Source(Item(id="a", reply="", prompt=prompt, reference=(reference,)), prompt)
    probes, _ = make_probes([source], [], ANSWER, 0)
    assert all(one.item.reply != reference for one in probes if one.kind in TO_REJECT)
