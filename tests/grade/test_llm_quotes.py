"""A verdict that rests on evidence quotes it, and code checks the quote."""

import unicodedata

import pytest
from grade.scripted_judge import chat, criterion, item, judging, outcomes, rubric, said
from scripted_server import content, in_turn

from personajudge import Message
from personajudge.core.quotes import quote_holds

CHAT = chat("I never eat meat.", "AI: You keep bees, right?", "I moved to Porto.")
CITING = [item(evidence=["m1", "m2", "m3"])]


@pytest.mark.parametrize(
    ("text", "words", "found"),
    [
        ("我上个月搬到了成都。", "搬到了成都", "搬到了成都"),
        (unicodedata.normalize("NFD", "Café Noé is mine"), "noé is", "Noe\u0301 is"),
        ("Mon café préféré", unicodedata.normalize("NFD", "café"), "café"),
        ("انتقلت إلى عمّان أمس", "إلى عمّان", "إلى عمّان"),
        ("🎉 I’m in\nPorto", "i'm in porto", "I’m in\nPorto"),
    ],
)
def test_a_quote_is_placed_in_any_script_and_normal_form(llm, server, text, words, found):
    server.script = judging(grounded=said("yes", (1, words)))
    history = chat(text, speaker="Ana")
    [quote] = llm([item(evidence=["m1"])], "grounded", history=history).verdicts[0].quotes

    assert (quote.message, quote.speaker, quote.text) == ("m1", "Ana", found)
    assert quote_holds(quote, Message(**history[0]))


@pytest.mark.parametrize(
    ("grade", "complaint"),
    [
        (said("yes", (1, "I eat meat")), "does not contain"),
        (said("yes", (1, "moved to Porto")), "does not contain"),
        (said("yes", (3, "moved to Porto"), (1, "I love it")), "does not contain"),
        (said("no", (1, "I eat meat")), "does not contain"),
        (said("yes", (9, "moved to Porto")), "no message [9]"),
        (said("yes", (0, "Where do I live")), "no message [0]"),
        (said("yes", (3, "")), "does not contain"),
        (said("yes"), "needs a quote from the evidence"),
        (said("yes", (4, "Where do I live")), "needs a quote from the evidence"),
    ],
)
def test_a_made_up_or_missing_quote_is_asked_for_again_and_then_fails(
    llm, server, grade, complaint
):
    server.script = judging(grounded=grade)
    [verdict] = llm(CITING, "grounded", history=CHAT).verdicts

    assert (verdict.status, verdict.label, verdict.score) == ("failed", None, None)
    assert len(server.requests) == 3
    assert complaint in verdict.reason
    assert complaint in server.requests[1]["messages"][-1]["content"]


def test_a_quote_mended_on_the_re_ask_counts(llm, server):
    wrong, right = (
        {"grounded": said("yes", (at, "moved to Porto")) | {"fault": ""}} for at in (1, 3)
    )
    server.script = in_turn(content(wrong), content(right))
    [verdict] = llm(CITING, "grounded", history=CHAT).verdicts
    assert [(one.message, one.start, one.end) for one in verdict.quotes] == [("m3", 2, 16)]


def test_the_assistants_words_do_not_back_a_fact_about_the_user(llm, server):
    server.script = judging(grounded=said("yes", (2, "You keep bees")))
    texts = ["I never eat meat.", "Assistant: You keep bees, right?"]
    result = llm([item("You keep bees.", evidence=texts)], "companion")

    assert set(outcomes(result)) == {"invalid_reply"}
    assert "not the assistant's" in result.verdicts[1].reason


def test_a_quote_names_its_real_speaker(llm, server):
    levels = {"no": "No.", "yes": {"description": "Yes.", "quote": True}}
    server.script = judging(kind=said("yes", (2, "keep bees")))
    [verdict] = llm(CITING, rubric(criterion(levels=levels)), history=CHAT).verdicts
    assert (verdict.quotes[0].message, verdict.quotes[0].speaker) == ("m2", "assistant")
