import json
from typing import Annotated, Literal

import pytest
from growth.guard import hang_after
from llm.asking import FAIL, MODES, PASS, Verdict, ask, ask_all, last_message, question
from pydantic import BeforeValidator, ConfigDict, Field, create_model
from scripted_server import SERVED_MODEL, content, error, in_turn, no_choices

from personajudge.core.models.llm.replies import InvalidReply, read_reply
from personajudge.core.models.questions import Answer

PASSED, FAILED = json.dumps(PASS), json.dumps(FAIL)
# One reader serves every mode, so most of the quick tests use only the first.
in_every_mode = pytest.mark.parametrize(
    "mode", [MODES[0], *(pytest.param(mode, marks=pytest.mark.slow) for mode in MODES[1:])]
)
CUT_OFF = content('{"reason": "Mina said she mov', finish_reason="length")


@pytest.mark.parametrize("mode", MODES)
def test_the_answer_is_the_callers_own_type(engine, mode):
    answer = ask(engine(output_mode=mode))
    assert answer == Answer(Verdict(**PASS), served_by=SERVED_MODEL, cached=False)


@in_every_mode
def test_built_schemas_keep_their_aliases_nesting_and_validators(engine, server, mode):
    label = Annotated[Literal["yes", "no"], BeforeValidator(lambda text: text.strip().lower())]
    closed = ConfigDict(frozen=True, extra="forbid")
    row = create_model("Row", __config__=closed, label=(label, ...), quotes=(tuple[str, ...], ...))
    sheet = create_model("Sheet", __config__=closed, c0=(list[row], Field(alias="right-person")))
    server.script = in_turn(content({"right-person": [{"label": " YES ", "quotes": ["a"]}]}))

    fresh = ask(engine(output_mode=mode), question(schema=sheet))
    cached = ask(engine(output_mode=mode), question(schema=sheet))

    assert fresh.reply.c0 == [row(label="yes", quotes=("a",))]
    assert cached.reply == fresh.reply
    [request] = server.requests
    assert "right-person" in json.dumps(request)


@in_every_mode
@pytest.mark.parametrize(
    "text",
    [
        f"<think>{PASSED} no, wrong city</think>{FAILED}",
        f"\n<THINKING>{PASSED} no</THINKING>\n{FAILED}",
        f"{PASSED} no, wrong city</think>{FAILED}",
        f"Here it is:\n```json\n{FAILED}\n```",
        f"{FAILED} See turn [3].",
    ],
)
def test_the_answer_is_found_after_reasoning_and_inside_fences(engine, server, mode, text):
    server.script = in_turn(content(text))
    assert ask(engine(output_mode=mode)).reply == Verdict(**FAIL)
    assert len(server.requests) == 1


@in_every_mode
@pytest.mark.parametrize(
    "text",
    [
        pytest.param(f"<think>{PASSED} no, wrong city {FAILED}", id="unclosed reasoning"),
        pytest.param(f"<think>```json\n{PASSED}\n```", id="unclosed, fenced draft"),
        pytest.param("Looks right to me.", id="prose"),
        pytest.param('{"reason":"The reply invents a sister."}', id="no verdict"),
        pytest.param('{"reason":"","verdict":"pass/fail"}', id="off the menu"),
        pytest.param(f"{FAILED}\nAn example:\n```json\n{PASSED}\n```", id="then an example"),
        pytest.param(f"It fails. A pass would be {PASSED}", id="prose, then an example"),
        pytest.param(f"It fails. Example:\n```json\n{PASSED}\n```", id="prose, fenced example"),
        pytest.param(f'{{"verdict": fail}} ```json\n{PASSED}\n```', id="broken, then an example"),
        pytest.param('{"reason":"","verdict":"fail","verdict":"pass"}', id="two verdicts"),
        pytest.param("", id="empty"),
        pytest.param(None, id="null"),
    ],
)
def test_a_doubtful_reply_is_a_failure_after_two_reasks(engine, server, mode, text):
    server.script = in_turn(content(text))
    failure = ask(engine(output_mode=mode))
    assert failure.kind == "invalid_reply"
    assert failure.reason.endswith(f"Last reply: {text or ''}")
    assert len(server.requests) == 3


def test_tags_and_line_breaks_inside_a_string_stay_text(engine, server):
    server.script = in_turn(content('{"reason": "said </think>\n<think>", "verdict": "fail"}'))
    assert ask(engine()).reply.reason == "said </think>\n<think>"


def test_nan_is_not_a_score(engine, server):
    server.script = in_turn(content('{"score": NaN}'))
    schema = create_model("Score", score=(float, ...))
    assert ask(engine(), question(schema=schema)).kind == "invalid_reply"


def test_an_answer_in_content_is_read_when_the_tool_is_ignored(engine, server):
    server.script = in_turn(content("hm", as_tool_call=False), content(FAIL, as_tool_call=False))
    assert ask(engine(output_mode="tools")).reply == Verdict(**FAIL)
    assert len(server.requests) == 2


@pytest.mark.parametrize("mode", MODES)
def test_a_reask_tells_the_model_what_was_wrong(engine, server, mode):
    def check(reply):
        if reply.verdict == "pass":
            raise ValueError("That quote is not in message m3.")

    server.script = in_turn(content({"reason": "?"}), content(PASS), content(FAIL))
    assert ask(engine(output_mode=mode), question(check=check)).reply == Verdict(**FAIL)
    assert "verdict: Field required" in last_message(server.requests[1])
    assert "That quote is not in message m3." in last_message(server.requests[2])


def test_concurrent_questions_each_get_their_own_check(engine, server):
    def expecting(text):
        def check(reply):
            if reply.reason != text:
                raise ValueError("not mine")

        return question(text, check=check)

    server.script = lambda body: content({**PASS, "reason": last_message(body)})
    answers = ask_all(engine(), [expecting(text) for text in "abcd"])
    assert [answer.reply.reason for answer in answers] == list("abcd")


def test_a_bug_in_a_check_is_raised_and_not_blamed_on_the_model(engine):
    with pytest.raises(KeyError):
        ask(engine(), question(check=lambda reply: {}[reply.verdict]))


@in_every_mode
def test_a_truncated_reply_gets_one_retry_with_a_higher_cap(engine, server, mode):
    server.script = in_turn(CUT_OFF)
    failure = ask(engine(output_mode=mode), question(max_tokens=50))
    assert failure.kind == "truncated"
    assert '{"reason": "Mina said she mov' in failure.reason
    assert [request["max_tokens"] for request in server.requests] == [50, 200]


def test_an_answer_under_the_higher_cap_is_not_paid_for_again(engine, server):
    server.script = in_turn(CUT_OFF, content(FAIL))
    assert ask(engine()).reply == Verdict(**FAIL)
    assert ask(engine()).cached


def test_the_cap_is_raised_once_a_question_not_once_a_reask(engine, server):
    server.script = in_turn(CUT_OFF, content("hm"), CUT_OFF)
    assert ask(engine(), question(max_tokens=50)).kind == "truncated"
    assert [request["max_tokens"] for request in server.requests] == [50, 200, 200]


def test_a_higher_cap_that_does_not_fit_is_still_a_truncation(engine, server):
    server.script = in_turn(CUT_OFF, error(400, "This model's maximum context length is 4096"))
    assert ask(engine()).kind == "truncated"


@in_every_mode
@pytest.mark.parametrize(
    ("response", "kind", "requests"),
    [
        (content(None, refusal="I cannot help."), "refusal", 1),
        (content(PASS, finish_reason="content_filter"), "content_filter", 1),
        (no_choices(), "invalid_reply", 3),
    ],
)
def test_a_completion_with_no_answer_says_why(engine, server, mode, response, kind, requests):
    server.script = in_turn(response)
    assert ask(engine(output_mode=mode)).kind == kind
    assert len(server.requests) == requests


@in_every_mode
def test_texts_arrive_intact(engine, server, mode):
    text = "  Hello {{ name }} {{ 1+1 }} {% if {# note #}\r\n \n\t\\frac{{a}}{b} 成都 🙂 "
    ask(engine(output_mode=mode), question(text, instructions=text))
    system, user = server.requests[0]["messages"]
    assert system["role"] == "system"
    assert system["content"].startswith(text)
    assert user == {"role": "user", "content": text}


def test_an_empty_text_is_sent_as_text(engine, server):
    ask(engine(), question(""))
    assert last_message(server.requests[0]) == ""


def test_an_empty_refusal_is_none(engine, server):
    server.script = in_turn(content(PASS, refusal=""))
    assert ask(engine(output_mode="tools")).reply == Verdict(**PASS)


def test_half_an_emoji_does_not_fail_the_question(engine, server):
    ask(engine(), question("so happy \ud83d"))
    assert last_message(server.requests[0]) == "so happy \ufffd"


@pytest.mark.parametrize("unit", ['{"a":', '{"', "{'", '{"a":[</think>', "<think>", "{ ", "```"])
def test_a_reply_that_repeats_itself_is_refused_without_a_hang(unit):
    with hang_after(10), pytest.raises(InvalidReply):
        read_reply(unit * 500_000, question())


def test_any_number_of_broken_drafts_may_stand_in_the_reasoning():
    text = "{'verdict': maybe} " * 100 + f"</think>{PASSED}"
    assert read_reply(text, question()) == Verdict(**PASS)
