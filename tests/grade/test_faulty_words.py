"""A verdict names the words of the reply that failed."""

import pytest
from grade.scripted_judge import criterion, item, judging, outcomes, rubric, said, section
from scripted_server import content, in_turn

import personajudge as pj

LEVELS = {"no": {"description": "It is not.", "fault": True}, "yes": "It is."}
KIND = rubric(criterion(levels=LEVELS))
TALK = "user: I am so stupid.\nassistant: Why?\n  user: no turn\nuser: Exams.\nai: So stupid."


def blaming(words, label="no", *quotes):
    return {**said(label, *quotes), "fault": words}


def test_the_words_are_found_in_the_items_reply_and_not_in_its_thinking(llm, server):
    reply = "<think>Stop whining?</think> Hi. Stop  Whining."
    server.script = judging(kind=blaming("stop whining"))
    [quote] = llm([item(reply)], KIND).verdicts[0].quotes
    assert (quote.message, quote.speaker) == ("reply", "assistant")
    assert (quote.start, reply[quote.start : quote.end]) == (33, "Stop  Whining")


@pytest.mark.parametrize("wrong", ["", "words that it lacks", "Where do I live"])
def test_words_that_are_not_the_replys_are_asked_for_again(llm, server, wrong):
    server.script = in_turn(*(content({"kind": blaming(one)}) for one in (wrong, "Porto")))
    assert llm([item()], KIND).verdicts[0].quotes[0].text == "Porto"
    assert len(server.requests) == 2


def test_a_label_that_finds_no_fault_keeps_no_words(llm, server):
    server.script = judging(kind=blaming("Porto", "yes"))
    assert llm([item()], KIND).verdicts[0].quotes == ()


@pytest.mark.parametrize("reply", ["", " ", "...", "<think>Hm.</think>"])
def test_a_reply_without_words_can_fail(llm, server, reply):
    server.script = judging(kind=blaming(""))
    assert outcomes(llm([item(reply)], KIND)) == ["no"]


def test_in_a_conversation_only_the_assistants_words_can_fail(llm, server):
    levels = {**LEVELS, "no": {**LEVELS["no"], "quote": True}}
    own = rubric(criterion(levels=levels, per="conversation"))
    server.script = judging(kind=blaming("so stupid", "no", (3, "Exams")))
    [verdict] = llm([{"id": "c1", "reply": TALK, "per": "conversation"}], own).verdicts

    fault, quote = verdict.quotes
    assert (fault.start, quote.message, quote.speaker) == (
        TALK.index("So stupid"),
        "turn-3",
        "user",
    )
    assert section(server.requests[0], "conversation").endswith("[4] assistant: So stupid.")
    assert section(server.requests[0], "reply") is None


def test_a_users_judge_can_quote_the_reply():
    def judge(_item, _criterion):
        return pj.Judgment("no", "Rude.", ["go away"])

    [quote] = pj.grade([item("Oh, go away.")], KIND, judge=judge).verdicts[0].quotes
    assert (quote.message, quote.start) == ("reply", 4)
