import pytest

from personajudge.core.english.verbs import starts_in_the_past
from personajudge.core.records import Claim
from personajudge.reconstruction.statements import state


@pytest.mark.parametrize(
    ("field", "value", "sentence"),
    [
        ("health.smokes", False, "The user does not smoke."),
        ("has_children", True, "The user has children."),
        ("hasChildren", False, "The user does not have children."),
        ("diet.isVegetarian", True, "The user is vegetarian."),
        ("sister.is_married", False, "The user's sister is not married."),
        ("can_swim", False, "The user can not swim."),
        ("_vegetarian", True, "The user is vegetarian."),
        ("vegetarian._", True, "The user is vegetarian."),
    ],
)
def test_a_flag_is_worded_from_its_name_in_any_spelling(field, value, sentence):
    assert state(Claim(field=field, value=value)).text == sentence


def test_a_claim_without_a_word_after_its_subject_has_no_tense():
    assert not starts_in_the_past(state(Claim(value="User 🎉")).predicate)
