import pytest
from score.personas import chat, claim, outcomes, persona

from personajudge import InputError

GOLD = [claim("job", "nurse")]
HISTORY = chat(
    ("user", "I am a nurse, and I love chess."),
    ("assistant", "You could try yoga."),
)
HOBBIES = [claim("hobbies", one) for one in ("chess", "yoga", "rowing")]


def test_a_history_splits_extras_by_who_said_them(scored):
    run = scored(GOLD, GOLD + HOBBIES, history=HISTORY)
    assert outcomes(run.claims) == ["correct", "supported", "misattributed", "invented"]
    assert [one.quote and one.quote.message for one in run.claims] == [None, "m1", "m2", None]
    assert (run.precision, run.supported_precision) == (0.25, 0.5)


def test_without_a_history_extras_stay_extra(scored):
    run = scored(GOLD, HOBBIES)
    assert set(outcomes(run.claims)) == {"extra"}
    assert (run.supported_precision, run.citations) == (None, None)
    assert "history" in run.reasons["supported_precision"]


def test_one_persons_words_do_not_support_anothers_claim(score):
    history = [*HISTORY, {"id": "b1", "role": "user", "text": "Hello.", "person": "bo"}]
    gold = [persona(*GOLD), persona(*GOLD, person="bo")]
    run = [persona(HOBBIES[0]), persona(HOBBIES[0], person="bo")]
    assert outcomes(score(gold, [run], history=history).runs[0].claims) == ["supported", "invented"]


def test_a_history_that_lacks_the_person_is_an_error(scored):
    with pytest.raises(InputError, match="no message of 'ana'"):
        scored(GOLD, GOLD, history=chat(("user", "Hello."), person="bo"))


def quote(text, start):
    return {"message": "m1", "speaker": "user", "text": text, "start": start, "end": start + 5}


@pytest.mark.parametrize(
    ("citing", "citation"),
    [
        ({"evidence": ["m1"]}, "valid"),
        ({"quotes": [quote("nurse", 7)]}, "valid"),
        ({"evidence": ["m2"]}, "not_backed"),
        ({"evidence": ["m1", "m9"]}, "unknown_message"),
        ({"quotes": [quote("nurse", 8)]}, "bad_quote"),
        ({"quotes": [quote("pilot", 7)]}, "bad_quote"),
    ],
)
def test_a_citation_must_exist_and_back_the_claim(scored, citing, citation):
    run = scored(GOLD, [claim("job", "nurse", **citing), HOBBIES[0]], history=HISTORY)
    assert (run.claims[0].citation, run.claims[0].outcome) == (citation, "correct")
    assert (run.citations.validity, run.citations.uncited) == (citation == "valid", 1)


def test_validity_is_null_when_nothing_is_cited(scored):
    citations = scored(GOLD, GOLD, history=HISTORY).citations
    assert (citations.validity, citations.reason) == (None, "no claim cites a message")
