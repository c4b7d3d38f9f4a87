import unicodedata

import pytest
from score.personas import claim, figures, outcomes

from personajudge.core.records import Claim
from personajudge.reconstruction.linking import settle
from personajudge.reconstruction.statements import state


@pytest.mark.parametrize(
    ("field", "gold", "predicted", "outcome"),
    [
        ("age", 34, "34", "correct"),
        ("age", 34, 34.0, "correct"),
        ("age", 34, "thirty-four", "correct"),
        ("age", 34, "34 years old", "correct"),
        ("age", 34, 43, "wrong"),
        ("salary", "$85,000", "$85k", "correct"),
        ("salary", "$85,000", "€85,000", "wrong"),
        ("height", "180 cm", "1.8 m", "correct"),
        ("weight", "70 kg", "70 lb", "wrong"),
        ("birthday", "1990-03-14", "14 March 1990", "correct"),
        ("birthday", "1990-03-14", "March 1990", "partial"),
        ("birthday", "1990-03-14", 1990, "partial"),
        ("birthday", "March 1990", "1990-03-14", "correct"),
        ("birthday", "1990-03-14", "1990-03-15", "wrong"),
        ("birthday", "1990-03-14", "1990年3月14日", "correct"),
        ("birthday", "1990-03-14", "14 de marzo de 1990", "correct"),
        ("birthday", "14 de marzo de 1990", "marzo de 1990", "partial"),
        ("birthday", "三月十四日", "3月15号", "wrong"),
        ("birthday", "1/11/1990", "11/2/1990", "wrong"),
        ("savings", "half a million", "500,000", "correct"),
        ("savings", "3万", 30000, "correct"),
        ("commute", "an hour and a half", "90 minutes", "correct"),
        ("dose", "1.5", "15", "wrong"),
        ("alarm", "6:30 am", "06:30", "correct"),
        ("dinner", "7:15 PM", "7:15 p.m.", "correct"),
        ("dinner", "晚上7点半", "19h30", "correct"),
        ("lunch", "noon", "12 pm", "correct"),
        ("shift", "09:00-17:00", "9am to 5pm", "correct"),
        ("shift", "09:00-17:00", "9-5pm", "correct"),
        ("shift", "09:00-17:00", "9am to 6pm", "wrong"),
        ("tablets", "9 pm", "09:00", "wrong"),
        ("tablets", "9 pm", "9:00", "partial"),
        ("tablets", "9:00", "9 pm", "correct"),
        ("phone", "+61 491 570 156", "0491 570156", "correct"),
        ("phone", "1-415-555-0142", "(415) 555-0142", "correct"),
        ("phone", "(415) 555-0142", "555-0142", "partial"),
        ("phone", "+44 20 7946 0321", "+33 20 7946 0321", "wrong"),
        ("phone", "020 7946 0321", "020 7946 0312", "wrong"),
        ("iban", "GB00 TEST 1234 5600 0000 01", "gb00test12345600000001", "correct"),
        ("passport", "XK 204 7719", "XL2047719", "wrong"),
        ("plate", "AB-123-CD", "AB124CD", "wrong"),
        ("account", "0012345", "12345", "wrong"),
        ("postcode", "SW1A 1AA", "sw1a1aa", "correct"),
        ("smokes", False, "no", "correct"),
        ("smokes", False, True, "wrong"),
        ("name", "Ana", "Ana Silva", "correct"),
        ("name", "Ana Silva", "Ana", "partial"),
        ("name", "Ana Silva", "Ana Maria Silva", "correct"),
        ("name", "José", "Jose", "correct"),
        ("name", "Ana Silva", "Ana Costa", "wrong"),
        ("name", "Ana", "not Ana", "wrong"),
        ("name", "राम", "रीमा", "wrong"),
        ("friends.name", "Bo", "Cy", "extra"),
        ("languages", "Thai, Greek", "Greek and Thai", "correct"),
        ("languages", "Thai, Greek, Urdu", "Greek, Thai", "partial"),
        ("personality.openness", "moderate", "medium", "correct"),
        ("personality.openness", "very high", "high", "partial"),
        ("personality.openness", "very high", "extremely high", "correct"),
        ("personality.openness", "high", "low", "wrong"),
    ],
)
def test_typed_values_are_compared_by_rule(scored, field, gold, predicted, outcome):
    assert outcomes(scored([claim(field, gold)], [claim(field, predicted)]).claims) == [outcome]


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [("10-15 km", "1015 km"), ("100-150", "100150"), ("March 14", "1990"), ("1/11/90", "11/1/90")],
)
def test_ranges_and_dates_are_not_codes(gold, predicted):
    assert settle(*(state(Claim(field="note", value=one)) for one in (gold, predicted))) is None


def test_no_model_overrules_a_typed_comparison(matcher, scored):
    matcher.relations[34, 35] = "same"
    assert outcomes(scored([claim("age", 34)], [claim("age", 35)]).claims) == ["wrong"]


def test_a_renamed_field_matches_without_a_model(matcher, scored):
    assert scored([claim("job", "nurse")], [claim("work.title", "Nurse")]).f1 == 1
    assert matcher.asked == []


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        (claim("age", 34), claim("sister.age", 34)),
        (claim("age", 34), claim("shoe_size", 34)),
        (claim("allergies", "peanuts"), claim("dislikes", "peanuts")),
        (claim("likes", "寿司"), claim("dislikes", "寿司")),
    ],
)
def test_an_equal_value_under_another_meaning_is_no_match(scored, gold, predicted):
    assert scored([gold], [predicted]).correct == 0


@pytest.mark.parametrize(
    ("text", "respelt", "other"),
    [
        ("我上个月搬到了成都。", "我上个月搬到了成都", "我上个月搬到了北京"),
        ("Живёт в Москве", "живёт в  МОСКВЕ", "Живёт в Казани"),
        ("أعيش في القاهرة", "أعيش في القاهرة.", "أعيش في دبي"),
        ("कल", "कल\u200b", "काल"),
        ("café", unicodedata.normalize("NFD", "café"), "cave"),
        ("ｶﾀｶﾅ", "カタカナ", "ひらがな"),
        ("🐈", " 🐈", "🐕"),
    ],
)
def test_exact_matching_works_in_any_script(scored, text, respelt, other):
    assert outcomes(scored([text], [respelt, other]).claims) == ["correct", "extra"]


def test_unknown_and_empty_values_are_no_claims(score, matcher):
    predicted = {"job": "nurse", "city": "unknown", "age": "N/A", "pets": [], "name": ""}
    assert figures(score({"job": "nurse", "city": "York"}, [predicted]).runs[0])[:2] == (1, 0.5)


def test_prose_in_a_nested_persona_is_split(score, matcher):
    run = score(["Plays chess", "Keeps bees"], [{"bio": "Plays chess. Keeps bees."}]).runs[0]
    assert figures(run) == (1, 1, 1)
