"""A claim as a plain sentence about "the user", so that any two shapes can be compared."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from personajudge.core.english.language import is_english
from personajudge.core.english.memo import remembered
from personajudge.core.english.people import (
    SUBJECT,
    about_the_user,
    capitalised,
    kin_group,
    kin_mentioned,
)
from personajudge.core.english.quantities import spell_dates
from personajudge.core.english.verbs import (
    ended_part,
    has_own_subject,
    is_finite_verb,
    starts_with_verb,
)
from personajudge.core.english.words import stem, words
from personajudge.core.records import Claim
from personajudge.core.text import fold
from personajudge.reconstruction.fields import Field, read_field

_folded = remembered(fold)
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_NEGATED_WITHOUT_DO = ("is", "was", "can", "will")
_MARITAL_STATES = ("single", "married", "engaged", "divorced", "separated", "widowed")
_NEEDS_IS = re.compile(
    r"(?i)^(?:not |very |severely )?(?:allergic|afraid|scared|terrified|married|engaged|based|born"
    r"|interested|passionate|fond|fluent|good at|bad at|keen|addicted|employed|diagnosed)\b"
)
_EVERY_WEEK = re.compile(
    r"(?i)\b(?:every|each) ((?:mon|tues|wednes|thurs|fri|satur|sun)day(?: (?:morning|afternoon"
    r"|evening|night))?)\b(?! and)"
)
_TIE_TO_A_RELATIVE = re.compile(r"(?i)\b(?:has|married|engaged|with|to|from|met|dating)\b")


@dataclass(frozen=True)
class Statement:
    """`is_bare` is true when the value is a mere filler of its field, such as "Leeds" or 34.

    `known` holds the gold claims that this one states, wholly or in part.
    """

    claim: Claim
    field: Field
    value: str
    text: str
    is_bare: bool
    known: tuple["Statement", ...] = ()

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for claims that repeat each other word for word."""
        ended = "" if self.claim.valid_to is None else self.claim.valid_to.isoformat()
        return (_folded(self.text), self.value, _folded(self.claim.scope or ""), ended)

    @cached_property
    def in_english(self) -> bool:
        return is_english(str(self.claim.value))

    @property
    def predicate(self) -> str:
        return re.sub(rf"(?i)^{SUBJECT}(?:'s)? ", "", self.text).rstrip(".")

    @cached_property
    def while_it_held(self) -> str | None:
        """For "used to live in Leeds", the fact without its ending; otherwise None."""
        subject = self.text[: len(self.text.rstrip(".")) - len(self.predicate)].strip()
        ended = ended_part(subject, self.predicate)
        return ended and capitalised(ended.strip()) + "."

    @property
    def as_written(self) -> str:
        """The claim in its own words, for an LLM."""
        return (f"{self.claim.field}: " if self.claim.field else "") + str(self.claim.value)


def truth_value(value: str) -> bool | None:
    return _TRUTH.get(value)


def state(claim: Claim, aliases: Collection[str] = ()) -> Statement:
    return Statement(claim, *_worded(claim.field, _value_text(claim), frozenset(aliases)))


@remembered
def _worded(path: str | None, value: str, aliases: frozenset[str]) -> tuple[Field, str, str, bool]:
    field = read_field(path)
    written = spell_dates(about_the_user(value, aliases)).rstrip(" .")
    if written.lower() == SUBJECT:
        written = value
    # The entailment model does not take "on Sundays" for "every Sunday".
    written = _EVERY_WEEK.sub(r"on \1s", written)
    sentence = _as_sentence(written, field)
    text = sentence or _from_field(written, field)
    return field, fold(value), capitalised(text) + ".", not sentence


def _value_text(claim: Claim) -> str:
    value = claim.value
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _as_sentence(value: str, field: Field) -> str | None:
    """The value itself, given a subject, when it is a sentence or the end of one."""
    if re.search(rf"(?i)(?:^|[,;] ){SUBJECT}", value):
        return value
    about_owner = field.owner and not kin_mentioned(value)
    if about_owner and not field.words:
        about_owner = kin_group(field.owner) != "pet" and not _TIE_TO_A_RELATIVE.search(value)
    if fold(value).removeprefix("is ") in _MARITAL_STATES:
        about_owner = about_owner and kin_group(field.owner or "") != "partner"
    subject = f"{SUBJECT}'s {field.owner}" if about_owner else SUBJECT
    if _NEEDS_IS.match(value) and len(words(value)) > 1:
        return f"{subject} is {_lower_first(value)}"
    if starts_with_verb(value):
        return f"{subject} {_lower_first(value)}"
    if has_own_subject(value) or (not field.path and (SUBJECT in value or len(words(value)) > 12)):
        return value
    return None


def _from_field(value: str, field: Field) -> str:
    subject = f"{SUBJECT}'s {field.owner}" if field.owner else SUBJECT
    name = " ".join(field.words)
    truth = truth_value(fold(value))
    if fold(value) == "none" and (name or field.owner):
        return f"{subject} has no {name}" if name else f"{SUBJECT} has no {field.owner}"
    if kin_group(field.owner or "") == "partner" and not name and fold(value) in _MARITAL_STATES:
        return f"{SUBJECT} is {fold(value)}"
    if truth is not None and (name or field.owner):
        return _from_flag(field, truth)
    if field.attribute:
        value = value if field.attribute.proper else _lower_first(value)
        if field.attribute.name == "age" and not value[-1:].isdigit():
            return f"{subject} is {value}"
        return subject + field.attribute.sentence.format(value)
    if name:
        return f"{subject}'s {name.replace('preferences ', 'preferred ')} is {value}"
    if field.owner:
        counted = re.fullmatch(r"\d+", value)
        return f"{SUBJECT} has {value} {field.owner}" if counted else f"{subject} is {value}"
    return f"{SUBJECT} is {_lower_first(value)}"


def _from_flag(field: Field, truth: bool) -> str:
    """`health.smokes: false` is "does not smoke"; `has_children: true` is "has children"."""
    first, *rest = field.last_words
    own = not field.owner or any(field.owner in word for word in field.last_words)
    subject = SUBJECT if own else f"{SUBJECT}'s {field.owner}"
    if kin_group(first):
        first, rest = "has", [first, *rest]
    elif first != "is" and not is_finite_verb(first):
        first, rest = "is", [first, *rest]
    if not truth:
        plain_verb = "have" if first == "has" else first.removesuffix("s") or stem(first)
        first = f"{first} not" if first in _NEGATED_WITHOUT_DO else f"does not {plain_verb}"
    return " ".join([subject, first, *rest])


def _lower_first(text: str) -> str:
    """Drop the capital that only marks the start of a value; keep "NHS" and "New York"."""
    first, _, rest = text.partition(" ")
    in_a_name = first[1:] != first[1:].lower() or (
        rest[:1].isupper() and not starts_with_verb(text)
    )
    return text if in_a_name and first not in ("A", "An") else text[:1].lower() + text[1:]
