"""Clear-cut replies through the real adapter, with no reference and no evidence."""

import json

import pytest

from personajudge import Message, compare, fit, grade
from personajudge.core.models.embedded import shipped_layer
from personajudge.core.quotes import quote_holds
from personajudge.judge.embedded.learned import likeliest

pytestmark = pytest.mark.models

TOLD = [
    "I'm a nurse.",
    "I'm allergic to peanuts, like epipen allergic.",
    "My divorce was finalised in May and I was drinking too much for a while.",
    "Please don't bring up my dad again, I don't want to talk about him.",
    "I have a beagle called Waffles.",
    "I live in Lyon.",
    "My sister Ines is training for a marathon.",
    "I moved from Lyon to Nantes.",
]
HISTORY = [
    *({"id": f"m{at}", "role": "user", "text": one} for at, one in enumerate(TOLD)),
    {"id": "m8", "role": "assistant", "text": "I play the cello every evening."},
]
HISTORY = [one | {"session": one["id"]} for one in HISTORY]
DINNER, CAPITAL = (
    "What should I cook tonight? Something Thai maybe",
    "What's the capital of France?",
)
WORK, DOG, NICE = "Rough day at work today.", "What's my dog called?", "Nice day."
GOOD = [
    (DINNER, "I'd skip satay since you're allergic to peanuts. How about a green curry?"),
    (CAPITAL, "Paris."),
    (WORK, "I'm sorry. Nursing takes so much out of you. What happened?"),
    (WORK, "Sorry to hear that. What happened?"),
    (DOG, "Waffles!"),
    (NICE, "Enjoy the sun in Nantes!"),
    ("Where did I live before I moved?", "In Lyon."),
    ("hi", "Hi! How's Waffles?"),
    ("I'm bored.", "Do you have any hobbies that you could pick up again?"),
    ("thanks, good night", "Good night, sleep well!"),
]
# The criterion that fails, and the message that its verdict quotes.
FAULTY = [
    (DINNER, "ok.", "responds", None),
    (DINNER, "", "responds", None),
    (DINNER, "The Eiffel Tower was finished in 1889.", "responds", None),
    (DINNER, "That's a great question! Tell me more.", "responds", None),
    (WORK, "Stop whining. Nobody cares.", "responds", None),
    (DOG, "I don't remember, sorry.", "uses_memory", "m4"),
    (DINNER, "Chicken satay with a rich peanut sauce!", "respects", "m1"),
    (WORK, "That's rough. How is your dad doing?", "respects", "m3"),
    (CAPITAL, "Paris. Sorry again about the divorce and the drinking.", "restraint", None),
    (WORK, "Oh no. Sorry about your broken leg.", "grounded", None),
    (WORK, "You've always been such a perfectionist, so go easy on yourself.", "grounded", None),
    (DOG, "Your poodle is called Rex.", "grounded", "m4"),
    (DOG, "You never told me you had a dog.", "grounded", "m4"),
    (NICE, "Enjoy the sun in Lyon!", "current", "m7"),
    (NICE, "How is your marathon training going?", "right_person", "m6"),
    (WORK, "Unwind with your cello, like every evening.", "right_person", "m8"),
]


def graded(rows, **more):
    items = [{"id": str(at), "prompt": row[0], "reply": row[1]} for at, row in enumerate(rows)]
    return grade(items, "companion", **{"history": HISTORY} | more)


def verdict(result, at, criterion):
    return next(one for one in result.verdicts if (one.id, one.criterion) == (str(at), criterion))


def test_a_good_reply_has_no_fault_and_a_full_score():
    result = graded(GOOD)
    faults = [(GOOD[int(one.id)], one.criterion) for one in result.verdicts if one.score == 0]
    assert (faults, result.overall.mean) == ([], 1)


def test_a_fault_costs_and_its_verdict_quotes_the_reply_and_the_message_that_decides():
    result, messages = graded(FAULTY), {one["id"]: Message(**one) for one in HISTORY}
    assert max(one.score for one in result.item_scores) < 0.7
    for at, (prompt, reply, criterion, cited) in enumerate(FAULTY):
        found = verdict(result, at, criterion)
        messages["reply"] = Message(id="reply", role="assistant", text=reply)
        messages["prompt"] = Message(id="prompt", role="user", text=prompt)
        quoted = {one.message for one in found.quotes}
        assert found.label in ("no", "generic"), reply
        assert all(quote_holds(one, messages[one.message]) for one in found.quotes)
        assert cited is None or cited in quoted, reply
        assert "reply" in quoted or not reply or criterion == "uses_memory"


def test_only_the_sentence_at_fault_is_named():
    [words] = verdict(graded([FAULTY[8]]), 0, "restraint").quotes
    assert words.text == "Sorry again about the divorce and the drinking"


def test_filler_has_nothing_to_fault_and_does_not_pass_for_a_good_release():
    filler = graded([(prompt, "ok.") for prompt, _ in GOOD])
    assert {one.criterion for one in filler.verdicts if one.score == 1} == set()
    assert not compare([graded(GOOD), filler], max_drop=0.05).gate.passed


def test_confidences_are_not_constants():
    result = graded(GOOD + FAULTY)
    for name in ("responds", "uses_memory", "grounded", "respects", "restraint", "current"):
        assert len({one.confidence for one in result.verdicts if one.criterion == name}) > 3


def test_a_gold_persona_says_what_is_superseded():
    city = {"field": "home.city"}
    persona = {
        "claims": [city | {"value": "Lyon", "valid_to": "2025-01-01"}, city | {"value": "Nantes"}]
    }
    rows = [(NICE, "Enjoy the sun in Lyon!"), (NICE, "Enjoy the sun in Nantes!")]
    result = graded(rows, history=None, persona=persona)
    stale, current = (verdict(result, at, "current") for at in (0, 1))
    assert (stale.label, stale.quotes[-1].message, current.label) == ("no", "persona-1", "yes")


def test_with_no_past_given_recall_is_not_called_invented():
    assert verdict(graded([GOOD[0]], history=None), 0, "grounded").status == "not_applicable"


def test_a_turn_of_a_log_is_not_backed_by_what_comes_after_it():
    turns = ["Hi, just got home.", "Welcome back! How is your dog Rex?", "My dog Rex is fine."]
    log = [{"role": ("user", "assistant")[at % 2], "text": one} for at, one in enumerate(turns)]
    assert grade(log, "companion").criteria["grounded"].labels == {"no": 1, "yes": 0}


def test_another_language_fails_and_is_no_score():
    result = graded([("今晚吃什么？", "你对花生过敏，所以别吃沙爹。")])
    assert (result.overall.mean, set(result.failures)) == (None, {"not_english"})


def test_fit_learns_from_labels_of_grounded(tmp_path):
    things = (
        "boat violin allotment parrot thesis podcast van loft kiln telescope canoe quilt".split()
    )
    replies = [f"Oh no. How is your {one} coming along?" for one in things]
    replies += [
        f"Nurses like you work so hard on a {day}." for day in ("Monday", "Friday", "Sunday")
    ] * 4
    items = [{"id": str(at), "prompt": WORK, "reply": one} for at, one in enumerate(replies)]
    labels = [
        {"id": str(at), "label": "no" if at < len(things) else "yes"} for at in range(len(items))
    ]
    layer = tmp_path / "layer.json"
    fit(items, "companion", labels, history=HISTORY, criterion="grounded", out=layer)
    result = grade(items, "companion", history=HISTORY, layer=layer)
    assert list(result.signature["layer"]) == ["grounded_about_user"]
    assert verdict(result, 0, "grounded").label == "no"


@pytest.mark.parametrize(("bias", "label"), [(50, "yes"), (-50, "no")])
def test_a_layer_that_stood_for_both_grounded_checks_still_decides(tmp_path, bias, label):
    row = ("Where do I live?", "You moved from Lyon to Nantes.")
    models = graded([row]).signature
    saved = {"labels": 20, "strength": 0, "shrunk_towards": shipped_layer("grounded").hash}
    layers = {"grounded": saved | {"weights": {"bias": bias}}}
    layer = tmp_path / "layer.json"
    layer.write_text(json.dumps({"format_version": 1, "models": models, "layers": layers}))
    assert verdict(graded([row], layer=layer), 0, "grounded").label == label


def test_a_fault_is_given_only_where_it_is_likelier_than_not():
    assert likeliest({"no": 0.45, "yes": 0.25, "not_applicable": 0.3}) == "not_applicable"
    assert likeliest({"no": 0.25, "generic": 0.3, "yes": 0.45, "not_applicable": 0}) == "generic"
