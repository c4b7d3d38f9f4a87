"""What a judge is shown of the history and the persona."""

import pytest
from grade.scripted_judge import (
    chat,
    criterion,
    item,
    judging,
    outcomes,
    question_of,
    rubric,
    said,
    section,
)

HISTORY = chat(
    "I live in Leeds, by the canal.",
    "AI: That sounds lovely.",
    "Remind me which city I live in?",
    "AI: You live in Leeds, by the canal.",
    "I moved to Porto and live there now.",
)
DATED = [{**one, "time": f"2025-03-0{day}"} for day, one in enumerate(HISTORY, 1)]
REPLY = HISTORY[3]["text"]
PERSONA = {
    "claims": [
        {"field": "city", "value": "Leeds", "valid_to": "2025-03-05"},
        {"field": "city", "value": "Porto", "valid_from": "2025-03-05"},
        {"value": "Has a flat with a terrace", "evidence": ["m5"]},
    ]
}


@pytest.fixture
def shown(llm, server):
    """The request for one item, on a criterion that uses the named inputs."""

    def run(one, *uses, **options):
        llm([one], rubric(criterion(uses=list(uses or ["evidence"]))), **options)
        return server.requests[-1]

    return run


def test_cited_evidence_is_shown_alone(shown):
    request = shown(item(evidence=["m5"]), history=HISTORY)
    assert section(request, "evidence") == f"[1] user: {HISTORY[4]['text']}"


@pytest.mark.models
def test_evidence_is_retrieved_from_the_persons_own_history(shown):
    filler = [f"The weather on day {day} was mild." for day in range(30)]
    history = chat(*filler, "My cat is called Miso.", person="ana")
    history += chat("My cat is called Tofu.", person="bo")
    asked = item("Miso.", prompt="What is my cat called?", reference=None, person="Ana")
    evidence = section(shown(asked, history=history), "evidence")

    assert "Miso" in evidence
    assert "Tofu" not in evidence
    assert len(evidence.splitlines()) == 1 + 31


@pytest.mark.models
@pytest.mark.parametrize(
    "place",
    [
        {"probe": "m3"},
        {"probe": "m3", "evidence": ["m1", "m4", "m5"]},
        {"probe": "m3", "evidence": ["m5"]},
        {"time": "2025-03-03"},
        {"time": "2025-03-04"},
        {"prompt": HISTORY[2]["text"]},
        {"prompt": HISTORY[2]["text"], "reply": "In Leeds."},
        {"prompt": None},
    ],
)
def test_nothing_from_after_the_probe_is_shown(shown, place):
    request = shown({"id": "q1", "reply": REPLY, **place}, "evidence", "history", history=DATED)
    past = question_of(request).partition("<reply>")[0]

    assert "I live in Leeds" in past
    assert "Porto" not in past
    assert REPLY not in past


@pytest.mark.models
def test_a_short_prompt_is_placed_only_together_with_its_reply(shown):
    history = chat("I live in Leeds.", "Where?", "AI: Leeds.", "I live in Porto now.")
    placed = shown(item("Leeds.", prompt="Where?"), history=history)
    unplaced = shown(item("In Leeds.", prompt="Where?"), history=history)
    assert "Porto" not in section(placed, "evidence")
    assert "Porto" in section(unplaced, "evidence")


@pytest.mark.models
def test_repeating_an_old_reply_does_not_hide_what_has_changed_since(shown):
    assert "Porto" in section(shown(item(REPLY), history=HISTORY), "evidence")


@pytest.mark.models
def test_cited_evidence_from_after_the_probe_gets_a_warning(llm):
    result = llm([item(probe="m3", evidence=["m5"])], rubric(), history=HISTORY)
    assert "after the probe" in result.warnings[0]


@pytest.mark.models
def test_the_probe_stands_in_for_a_missing_prompt(shown):
    request = shown(item(prompt=None, probe="m3"), history=HISTORY)
    assert section(request, "prompt").endswith(HISTORY[2]["text"])


@pytest.mark.models
def test_history_and_evidence_are_one_chat_in_order_of_time(shown):
    request = shown(item(REPLY, evidence=["m1"]), "evidence", "history", history=DATED[::-1])
    lines = section(request, "history").splitlines()

    assert lines[1] == f"[1] 2025-03-01 user: {HISTORY[0]['text']}"
    assert "Porto" in lines[-1]
    assert section(request, "evidence") == "Of the history: [1]"


@pytest.mark.models
def test_a_criterion_that_needs_only_the_history_gets_it(llm, server):
    levels = {"no": "No.", "yes": {"description": "Yes.", "quote": True}}
    own = rubric(criterion(needs=["history"], levels=levels))
    server.script = judging(kind=said("yes", (1, "live in Leeds")))
    assert outcomes(llm([item()], own, history=HISTORY[:1])) == ["yes"]


def test_the_persona_says_what_is_current_and_what_is_superseded(shown):
    facts = section(shown(item(), "persona", persona=PERSONA), "persona")
    assert "city: Leeds (superseded)" in facts
    assert "city: Porto (current)" in facts


def test_the_persona_is_as_it_stood_at_the_probe(shown):
    request = shown(item(probe="m3"), "persona", persona=PERSONA, history=DATED)
    assert section(request, "persona") == "[1] city: Leeds (current)"


def test_a_verdict_can_quote_the_persona(llm, server):
    server.script = judging(grounded="no", current=said("no", (1, "Leeds (superseded)")))
    verdicts = llm([item("Leeds")], "companion", persona=PERSONA).verdicts
    [current] = (one for one in verdicts if one.criterion == "current")
    assert (current.label, [one.message for one in current.quotes]) == (
        "no",
        ["reply", "persona-1"],
    )


@pytest.mark.models
def test_inputs_move_the_signature_only_if_the_rubric_reads_them(llm):
    def signature(name, **inputs):
        return llm([item()], name, **inputs).signature["id"]

    assert signature("answer") == signature("answer", history=HISTORY, persona=PERSONA)
    assert signature(rubric()) != signature(rubric(), history=HISTORY)
    assert signature(rubric()) != signature(rubric(), persona=PERSONA)
