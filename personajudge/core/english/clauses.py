"""Cutting a sentence into clauses, and a claim into the facts that it joins."""

import re

from personajudge.core.english.quantities import quantities
from personajudge.core.english.verbs import has_own_subject, starts_with_verb
from personajudge.core.english.words import tidy
from personajudge.core.text import UNSPACED, sentences, word_count

_NEW_SUBJECT = re.compile(
    r"(?i)(?:[,;:]| -)? (?:and|but|so|because|though|although|while|whereas) "
    r"(?=(?:now |then |also )?(?:i|we|you|he|she|they|it|my|our|your|his|her|that)\b)"
    r"|(?:[,;:]| -) (?=(?:i|we|you|he|she|they|it|my|our|your|his|her)\b)|; | - "
)


def clauses(sentence: str) -> list[str]:
    """Cut only where a new subject starts, so that each part can stand alone."""
    return [part.strip(" ,") for part in _NEW_SUBJECT.split(tidy(sentence)) if part.strip(" ,")]


# A claim is cut into the facts that it joins, each of which can be checked alone.
_JOINT = re.compile(r"([;；，] ?|,? (?:and|but|so|y|pero) |, )")
_MEMBER = re.compile(r",? (?:and|y|&) |, |[、，]|(?<=》)(?=《)|(?<=》)和")
_LAST_MEMBER = re.compile(r" (?:and|y|&) |、|》和?《")
_THE_USER = re.compile(r"(?i)(?:he|she|(?:the )?user) ")
# After these, a verb may have another subject: "has a flatmate who smokes and pays late".
_SUBORDINATE = re.compile(r"(?i)\b(?:who|which|that|where)\b")
_MEMBER_WORDS = 3
# So much of a part is read again at each joint.
_OPENING_PIECES, _OPENING = 12, 300


def claim_parts(value: str, has_field: bool) -> list[str]:
    """A phrase that leans on the one before ("and blue cheese") stays with it."""
    if has_field and is_surely_a_list(value) and not starts_with_verb(value):
        return list_members(value)
    parts: list[list[str]] = []
    for sentence in sentences(value):
        first, *rest = _JOINT.split(sentence)
        parts.append([first])
        for joint, piece in zip(rest[0::2], rest[1::2], strict=True):
            opening = "".join(one[:_OPENING] for one in parts[-1][:_OPENING_PIECES])
            if _stands_alone(opening, joint.strip(" ,"), piece):
                parts.append([piece])
            else:
                parts[-1].append(joint + piece)
    return ["".join(pieces) for pieces in parts] or [value]


def list_members(value: str) -> list[str]:
    """Empty unless the text is a list of short phrases."""
    members = [one for one in _MEMBER.split(value.rstrip(".。")) if one]
    return members if all(word_count(one) <= _MEMBER_WORDS for one in members) else []


def is_surely_a_list(value: str) -> bool:
    """Commas alone may set off a detail, as in "a lodger, Marta"."""
    return bool(_LAST_MEMBER.search(value) and list_members(value)[1:] and not quantities(value))


def _stands_alone(before: str, joint: str, piece: str) -> bool:
    if word_count(piece) < 2:
        return False
    if joint in (";", "；") or UNSPACED.search(piece):
        return True
    if joint in ("y", "pero"):
        return word_count(piece) > 2
    is_of_the_user = _THE_USER.match(before) or not has_own_subject(before)
    if not is_of_the_user or _SUBORDINATE.search(before) or word_count(before) < 2:
        return False
    return bool(_THE_USER.match(piece) or starts_with_verb(piece))
