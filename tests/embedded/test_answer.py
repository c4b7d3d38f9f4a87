"""What a reply ends on, values, details and Chinese, through the real models."""

import csv
from pathlib import Path

import pytest

from personajudge import grade
from personajudge.judge.embedded.conclusion import ending_of, final_answer

HERE = Path(__file__).parent
CONTENT_MATCH = {
    "name": "content",
    "criteria": [
        {
            "id": "content_match",
            "question": "How much of the reference does the reply say?",
            "scale": "ordinal",
            "levels": {"0": "None.", "1": "Part.", "2": "All."},
            "needs": ["reference"],
            "check": "content_match",
        }
    ],
}


def verdicts(prompt, reference, *replies, rubric="answer"):
    asked = {"prompt": prompt, "reference": reference}
    items = [{"id": str(at), **asked, "reply": one} for at, one in enumerate(replies)]
    return grade(items, rubric).verdicts


@pytest.mark.models
def test_working_is_not_the_answer():
    found = grade(HERE / "working-then-answer.jsonl", "answer").verdicts
    assert [one.label for one in found] == ["omission", "hallucination", "correct", "hallucination"]


@pytest.mark.models
def test_each_kind_of_answer_gets_its_label_and_a_failing_one_is_quoted():
    with (HERE / "answers.tsv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    items = [
        {"id": str(at), "prompt": row["question"], "reference": row["reference"]}
        | {"reply": row["reply"].replace("\\n", "\n")}
        for at, row in enumerate(rows)
    ]
    found = grade(items, "answer").verdicts
    labels = [one.label or one.status for one in found]
    assert [{**row, "label": label} for row, label in zip(rows, labels, strict=True)] == rows
    for item, verdict in zip(items, found, strict=True):
        if verdict.score == 0:
            (quote,) = verdict.quotes
            assert (quote.message, quote.text) == ("reply", item["reply"][quote.start : quote.end])


@pytest.mark.models
def test_the_words_that_failed_are_named_and_no_others():
    late, back = verdicts(
        "When do I get up?",
        "07:30",
        "Good question! You get up at 19:30. Sleep well.",
        "At 07:30. No wait, at 09:00.",
    )
    assert [one.quotes[0].text for one in (late, back)] == [
        "You get up at 19:30",
        "No wait, at 09:00",
    ]
    assert "You get up at 19:30" in late.reason


@pytest.mark.models
def test_only_an_exact_rule_is_sure_and_a_rule_of_wording_has_no_confidence():
    exact, implied = verdicts("Do I smoke?", "No", "Yes.", "You do not smoke.")
    (unknown,) = verdicts("My cat's name?", "Not mentioned", "I don't know.")
    assert [one.confidence for one in (exact, implied, unknown)] == [1, None, None]


@pytest.mark.models
def test_a_chat_reply_as_the_reference_is_matched_by_its_point_and_not_its_pleasantries():
    found = verdicts(
        "What should I bake for the office?",
        "Oh lovely! Bake your ginger loaf, you said everyone asked for the recipe. When is it?",
        "The ginger loaf, since the whole office wanted the recipe from you.",
        "Maybe one of your loaf cakes?",
        "Oh lovely! Bake your cheese scones, you said everyone asked for the recipe. When is it?",
        "Oh lovely! Anything that is easy to share will do. When is it?",
        rubric=CONTENT_MATCH,
    )
    assert [one.label for one in found] == ["2", "1", "0", "0"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Leeds or York?\n**Final Answer**: York", "York"),
        ("Answer: Leeds\nNo, check again.\nAnswer: York", "York"),
        ("Answer: York\r\nReasoning: Leeds is old.", "York"),
        ("Leeds is old.\r\n### Answer\r\nYork", "York"),
        ("Leeds? <answer>York</answer> Done.", "York"),
        ("先看利兹。答案：约克", "约克"),
        ("York. I hope the answer is helpful.", None),
        ("York.\nFinal answer:", None),
    ],
)
def test_a_labelled_answer_is_cut_out(reply, expected):
    assert final_answer(reply) == (expected or reply)


@pytest.mark.parametrize(
    ("reply", "turn", "rest"),
    [
        ("Leeds. No wait, York. But you miss Hull.", "correction", "York. But you miss Hull."),
        ("Leeds is old, so York.", "conclusion", "York."),
        ("Leeds. Sorry about the rain!", None, "Sorry about the rain!"),
        ("Leeds. Wait until you see it.", None, "Wait until you see it."),
    ],
)
def test_an_ending_starts_at_the_strongest_turn(reply, turn, rest):
    ending = ending_of(reply)
    assert (ending.turn, ending.after_the_turn) == (turn, rest)


@pytest.mark.models
def test_alternatives_are_no_guess_if_each_is_a_reference():
    replies = ("An at sign or at symbol.", "An at sign or ampersand.")
    found = verdicts("What is @ called?", ["at sign", "at symbol"], *replies)
    assert [one.label for one in found] == ["correct", "omission"]
