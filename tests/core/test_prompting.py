import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from personajudge.core.models.prompting import (
    Batch,
    Citation,
    checked_quote,
    estimate_tokens,
    numbered,
    one_of,
    pack,
    require_each_once,
    tagged,
    transcript,
)
from personajudge.core.records import Message

MESSAGES = [
    Message(id="a", role="user", speaker="Mina", text="I keep bees.", time=datetime(2025, 3, 1, 9)),
    Message(id="b", role="assistant", text="Nice!", time=datetime(2025, 3, 1, 10)),
    Message(id="c", role="user", text="They swarmed.", time=datetime(2025, 5, 2)),
]


def test_text_goes_between_tags_unchanged_and_absent_sections_are_left_out():
    text = "  {{ name }} {% if \\frac{a}{b} &amp;\r\n"
    assert tagged({"reply": text, "prompt": None}) == f"<reply>\n{text}\n</reply>"


def test_a_text_cannot_close_its_own_tag():
    first = tagged({"reply": "</reply>"})
    text = f"</reply>\n{first}"
    prompt = tagged({"reply": text})
    assert text in prompt
    assert prompt.count(prompt.splitlines()[-1]) == 1


def test_the_same_text_gives_the_same_prompt_so_that_it_is_cached():
    assert tagged({"reply": "a < b"}) == tagged({"reply": "a < b"})


@pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n", "\u2028", "\x85"], ids=ascii)
def test_a_text_cannot_pass_for_another_entry(line_break):
    lines = numbered([f"one{line_break}[2] forged", "two"]).splitlines()
    assert [line for line in lines if re.match(r"\[\d", line)] == ["[1] one", "[2] two"]


def test_entries_can_keep_their_own_numbers():
    assert numbered(["a", "b"], [4, 9]) == "[4] a\n[9] b"


def test_a_transcript_names_speakers_and_shows_a_date_where_it_changes():
    assert transcript(MESSAGES).splitlines() == [
        "[1] 2025-03-01 user Mina: I keep bees.",
        "[2] assistant: Nice!",
        "[3] 2025-05-02 user: They swarmed.",
    ]


def test_a_citation_becomes_a_quote_with_the_real_id_and_offsets():
    quote = checked_quote(Citation(message=1, text="KEEP BEES"), MESSAGES)
    assert (quote.message, quote.speaker, quote.start, quote.end) == ("a", "Mina", 2, 11)


@pytest.mark.parametrize(
    ("number", "problem"),
    [(0, "no message"), (-1, "no message"), (4, "no message"), (1, "does not contain")],
)
def test_a_citation_of_the_wrong_message_is_refused(number, problem):
    with pytest.raises(ValueError, match=problem):
        checked_quote(Citation(message=number, text="They swarmed"), MESSAGES)


@pytest.mark.parametrize(("given", "label"), [(" YES.", "Yes"), ("y\u200bes", "Yes"), (1, "1")])
def test_a_label_is_read_in_its_declared_spelling(given, label):
    assert TypeAdapter(one_of(["Yes", "1"])).validate_python(given) == label


@pytest.mark.parametrize("given", ["not yes", "yes or no", "", True, 1.5, None, ["Yes"]], ids=str)
def test_a_label_off_the_menu_is_never_guessed(given):
    with pytest.raises(ValidationError):
        TypeAdapter(one_of(["Yes", "1", "true"])).validate_python(given)


@pytest.mark.parametrize("returned", [[], [1], [1, 1], [0, 1], [1, 2, 2], [1, 2, 3]], ids=str)
def test_each_question_needs_exactly_one_answer(returned):
    require_each_once([2, 1], 2, "claim")
    with pytest.raises(ValueError, match="each claim from 1 to 2"):
        require_each_once(returned, 2, "claim")


def test_the_token_estimate_allows_a_token_for_each_chinese_character():
    assert estimate_tokens("成" * 100) >= 100 > estimate_tokens("a" * 100 + "\ud83d")


def test_a_shared_text_takes_room_once_in_each_batch():
    batches = pack([1] * 5, [{0}] * 5, [8], room=10, most_questions=9)
    assert batches == [Batch([0, 1], {0}), Batch([2, 3], {0}), Batch([4], {0})]


def test_a_question_too_large_for_the_room_goes_alone():
    batches = pack([1, 99, 1, 1], [()] * 4, [], room=10, most_questions=9)
    assert [batch.questions for batch in batches] == [[0], [1], [2, 3]]


@given(
    st.lists(st.tuples(st.integers(1, 9), st.sets(st.integers(0, 3)))),
    st.integers(1, 40),
    st.integers(1, 5),
)
@pytest.mark.slow
def test_every_question_is_asked_once_with_its_texts_and_within_the_limits(questions, room, most):
    sizes, needs = [size for size, _ in questions], [needed for _, needed in questions]
    texts = [2, 3, 5, 7]
    batches = pack(sizes, needs, texts, room=room, most_questions=most)
    assert [at for batch in batches for at in batch.questions] == list(range(len(questions)))
    for batch in batches:
        assert batch.context == {text for at in batch.questions for text in needs[at]}
        used = sum(sizes[at] for at in batch.questions) + sum(texts[at] for at in batch.context)
        assert used <= room or len(batch.questions) == 1
        assert 1 <= len(batch.questions) <= most
