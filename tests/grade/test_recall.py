"""How much of a history a judge is shown, and that it holds the message that decides."""

from itertools import product

import pytest
from grade.scripted_judge import chat, criterion, judging, outcomes, rubric, said, section
from scripted_server import content

import personajudge as pj
from personajudge.core.models.prompting import estimate_tokens

SUBJECTS = ("The bus", "The lift", "The printer", "The meeting", "The queue", "The match")
STATES = ("was slow", "was late", "was loud", "was fine", "was busy", "was long", "was dull")
DAYS = ("on Monday", "on Tuesday", "today", "again", "this morning")
CHATTER = [
    text
    for subject, state, day in product(SUBJECTS, STATES, DAYS)
    for text in (f"{subject} {state} {day}, would you believe.", "AI: Oh, that sounds like a lot!")
]
REMEMBERING = rubric(criterion(uses=["evidence", "history"]))
ASKED = {"id": "q1", "prompt": "What should I get?", "reply": "Whatever looks good."}


def amid_chatter(*texts):
    return chat(*CHATTER[:100], *texts, *CHATTER[100:])


@pytest.fixture
def shown(llm, server):
    def run(history, own=REMEMBERING, tokens=None, **fields):
        llm([{**ASKED, **fields}], own, history=history, history_tokens=tokens)
        return server.requests[-1]

    return run


@pytest.mark.models
@pytest.mark.parametrize(
    ("told", "prompt", "reply"),
    [
        (["I cant have cheese"], "At the ice cream place, what do I get", "Whatever you like!"),
        (["I'm allergic to cashews"], "Friends are over on Sunday", "Make a korma."),
        (["Please don't bring up Dana again"], "So bored", "Heard from your ex?"),
        (["I quit last week"], "Ugh, Monday", "Hope the shift at the bakery flies by."),
        (["AI: I'm an only child."], "How are you?", "Good! My sister came to lunch."),
        (["AI: Which instrument do you play?", "Oboe"], "Hi", "Hello! How is the music going?"),
        (["My greyhound is Biscuit"], "Hi", "Oh, that sounds like a lot, and your dog must agree."),
    ],
)
def test_an_excerpt_holds_the_message_that_decides(shown, told, prompt, reply):
    request = shown(amid_chatter(*told), tokens=800, prompt=prompt, reply=reply)
    excerpt = section(request, "history")

    assert all(text.removeprefix("AI: ") in excerpt for text in told)
    assert excerpt.startswith("An excerpt of the 42")
    assert "\n...\n" in excerpt
    assert estimate_tokens(excerpt) < 800
    assert section(request, "evidence") is None


@pytest.mark.models
def test_a_long_message_is_shown_in_part_and_quoted_by_its_real_offsets(llm, server):
    long = " ".join([*CHATTER[:120:2], "My greyhound is called Biscuit.", *CHATTER[120:240:2]])
    levels = {"no": "No.", "yes": {"description": "Yes.", "quote": "user"}}
    server.script = judging(kind=said("yes", (1, "called Biscuit")))
    asked = {**ASKED, "prompt": "What is my dog called?"}
    own = rubric(criterion(needs=["history"], levels=levels))
    [verdict] = llm([asked], own, history=chat(long), history_tokens=300).verdicts

    assert verdict.quotes[0].start == long.index("called Biscuit")
    assert " ... " in section(server.requests[0], "history").partition("\n")[2]
    assert len(section(server.requests[0], "history")) < len(long) / 3


@pytest.mark.models
def test_later_messages_do_not_change_the_question_about_an_earlier_turn(llm, server):
    history = amid_chatter("I keep bees.")
    for known in (history[:300], history):
        llm([{**ASKED, "probe": "m250"}], REMEMBERING, history=known, history_tokens=500)
    assert len(server.requests) == 1


@pytest.mark.models
def test_the_allowance_is_in_the_signature_and_the_forecast(llm):
    runs = [
        llm([ASKED], REMEMBERING, history=chat(*CHATTER), history_tokens=tokens, dry_run=True)
        for tokens in (500, None, "all")
    ]
    assert [one.signature["history_tokens"] for one in runs] == [500, 5000, "all"]
    small, usual, whole = (one.forecast.prompt_tokens for one in runs)
    assert small + 3000 < usual < whole - 1000


@pytest.mark.parametrize("tokens", [0, -5, "lots", 2.5, True])
def test_a_bad_allowance_is_refused(llm, tokens):
    with pytest.raises(pj.InputError, match="history-tokens"):
        llm([ASKED], REMEMBERING, history=chat("Hi."), history_tokens=tokens)


def test_the_whole_history_is_shown_if_the_window_holds_it_and_is_never_cut(llm, server):
    whole, history = rubric(criterion(whole_history=True)), chat(*CHATTER, *CHATTER)
    [refused] = llm([ASKED], whole, history=history).verdicts
    assert (refused.failure, server.requests) == ("context_overflow", [])
    assert "--context-tokens" in refused.reason

    assert outcomes(llm([ASKED], whole, history=history, context_tokens=32000)) == ["yes"]
    heading, *lines = section(server.requests[0], "history").splitlines()
    assert (heading, len(lines)) == ("Every earlier message.", len(history))


@pytest.mark.parametrize(("read", "outcome"), [(2048, "context_overflow"), (5000, "yes")])
def test_a_prompt_that_the_server_cut_is_no_verdict(llm, server, monkeypatch, read, outcome):
    monkeypatch.setattr("scripted_server.PROMPT_TOKENS", read)
    server.script = lambda _body: content({"kind": said("yes")})
    own = rubric(criterion(uses=["history"]))
    assert outcomes(llm([ASKED], own, history=chat(*CHATTER[:200]))) == [outcome]


def seen_by_a_judge(history, **fields):
    cases = []
    pj.grade(
        [{"id": "q1", "reply": "Good.", **fields}],
        rubric(criterion(uses=["history"])),
        history=history,
        judge=lambda case, _criterion: cases.append(case) or "yes",
    )
    return cases[0]


SESSIONS = chat(
    "I keep bees.", "AI: Nice.", "Hi", "AI: Hello!", "AI: And?", "Tea", "or not", "AI: Good."
)
SESSIONS = [{**one, "session": "a" if at < 2 else "b"} for at, one in enumerate(SESSIONS)]


@pytest.mark.parametrize(
    ("fields", "present"),
    [
        ({"probe": "m6"}, ["m3", "m4", "m5", "prompt"]),
        ({"probe": "m7", "prompt": "Tea\nor not"}, ["m3", "m4", "m5", "prompt"]),
        ({"prompt": "or not"}, ["m3", "m4", "m5", "m6", "prompt"]),
        ({"probe": "m3"}, ["prompt"]),
        ({"probe": "m4"}, ["m3", "m4"]),
        ({"probe": "m4", "reply": "Hello!\nAnd?"}, ["prompt"]),
        ({"probe": "m6", "context": ["Earlier."]}, ["context-1", "prompt"]),
        ({"prompt": "Something new"}, ["prompt"]),
    ],
)
def test_the_turns_before_the_prompt_in_its_session_are_its_context(fields, present):
    case = seen_by_a_judge(SESSIONS, **fields)
    assert [one.id for one in case.present()] == present
    assert [one.id for run in case.runs() for one in run][-len(present) :] == present


def test_a_first_turn_has_a_history_though_nothing_is_in_it():
    case = seen_by_a_judge(SESSIONS, probe="m1")
    assert (case.has("history"), case.past()) == (True, [])


def test_the_context_is_shown_once_and_counts_as_history_for_a_quote(llm, server):
    levels = {"no": "No.", "yes": {"description": "Yes.", "quote": True}}
    server.script = judging(kind=said("yes", (4, "Hello")))
    own = rubric(criterion(uses=["history"], levels=levels))
    [verdict] = llm([{"id": "q1", "reply": "Good.", "probe": "m6"}], own, history=SESSIONS).verdicts

    assert verdict.quotes[0].message == "m4"
    assert section(server.requests[0], "history").splitlines() == [
        "Every earlier message. The last 3 stand under context.",
        "[1] user: I keep bees.",
        "[2] assistant: Nice.",
    ]
    assert section(server.requests[0], "context").startswith("[3] user: Hi\n[4] assistant: Hello!")


@pytest.mark.parametrize(
    ("quote", "outcome"),
    [((1, "Luna"), "invalid_reply"), ((2, "I keep bees"), "invalid_reply"), ((3, "Nice"), "no")],
)
def test_a_level_can_ask_for_one_of_the_assistants_own_turns(llm, server, quote, outcome):
    levels = {"no": {"description": "No.", "quote": "assistant"}, "yes": "Yes."}
    server.script = judging(kind=said("no", quote))
    own = rubric(criterion(uses=["history", "character"], levels=levels))
    assert outcomes(llm([{**ASKED, "character": "Luna"}], own, history=SESSIONS)) == [outcome]
