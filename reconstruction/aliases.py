"""The names under which claims speak of the person, so that "Mina" and "the user" are one."""

import re
from collections import Counter
from collections.abc import Sequence

from personajudge.core.english.memo import remembered
from personajudge.core.english.people import kin_group
from personajudge.core.english.verbs import is_finite_verb, starts_with_verb
from personajudge.core.english.words import FUNCTION_WORDS, tidy
from personajudge.core.records import Claim
from personajudge.reconstruction.fields import read_field

_NAME = r"[^\W\d_][^\W\d_'-]*(?:-[^\W\d_]+)?"
_DECLARED = re.compile(
    r"(?i:^(?:(?:the )?user's |my |his |her |their )?(?:full |first )?name is|^(?:the )?user is "
    r"(?:called|named)) (.+?)(?:\.?$|,| and )"
)
_NOT_A_NAME = FUNCTION_WORDS | {"person", "gold", "default", "subject", "persona", "assistant"}
_FEWEST_LEADS = 3


def person_aliases(
    person: str | None, gold: Sequence[Claim], predicted: Sequence[Claim] = ()
) -> frozenset[str]:
    """From the person's id, a name claim in gold, or the subject that most claims open with."""
    declared = [name for one in gold if (name := declared_name(one.field, str(one.value)))]
    spaced = re.sub(r"[_.]", " ", person or "")
    is_name = re.fullmatch(rf"{_NAME}(?: {_NAME})*", spaced) and len(spaced) > 1
    if is_name and spaced.lower() not in _NOT_A_NAME:
        declared.append(spaced.title() if spaced.islower() else spaced)
    declared += _usual_subject(gold, _FEWEST_LEADS)
    # A run may give a known name in full, and gold may be too terse to parse.
    known = {name.split()[0] for name in declared}
    texts = _texts(gold)
    if spellings := _usual_subject(predicted, 1):
        first = spellings[0].split()[0]
        if first in known or (len(gold) > 1 and _opens_most(first, texts)):
            declared += spellings
    if not any(map(leading_name, texts)):
        # With no name to go by, a run that speaks of one named person throughout means this one.
        guessed = _usual_subject(predicted, _FEWEST_LEADS if declared else 1)
        declared += [name for name in guessed if not any(name in one for one in texts)]
    return frozenset(alias for name in declared for alias in (name, name.split()[0]))


@remembered
def leading_name(text: str) -> str | None:
    """The name that is the subject of a sentence, as in "Samira is a dentist"."""
    found = re.match(rf"({_NAME}(?: [A-Z]{_NAME})*)('s)? (\w+)", text)
    if not found or not text[0].isupper() or starts_with_verb(text):
        return None
    first = found[1].split()[0].lower()
    if first in _NOT_A_NAME or kin_group(first) or first.endswith("ing"):
        return None
    return found[1] if found[2] or is_finite_verb(found[3]) else None


def _texts(claims: Sequence[Claim]) -> list[str]:
    return sorted({tidy(str(claim.value)) for claim in claims})


@remembered
def declared_name(path: str | None, value: str) -> str | None:
    field, text = read_field(path), tidy(value)
    if found := _DECLARED.search(text):
        return found[1]
    is_own_name = field.attribute == "name" and not field.owner
    return text if is_own_name and 0 < len(text.split()) <= 4 else None


def _usual_subject(claims: Sequence[Claim], fewest: int) -> list[str]:
    texts = _texts(claims)
    leads = [name for text in texts if (name := leading_name(text))]
    for first, count in Counter(name.split()[0] for name in leads).most_common(1):
        if count >= fewest and _opens_most(first, texts):
            return [name for name in dict.fromkeys(leads) if name.split()[0] == first]
    return []


def _opens_most(name: str, texts: Sequence[str]) -> bool:
    return 2 * sum(bool(re.match(rf"{name}\b", text)) for text in texts) > len(texts)
