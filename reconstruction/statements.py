"""A claim as it is compared: its field read, and the person's name replaced by "User"."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from personajudge.core.english.language import is_english
from personajudge.core.english.memo import remembered
from personajudge.core.english.people import kin_group, renamed
from personajudge.core.english.verbs import has_own_subject, starts_with_verb
from personajudge.core.models.embedded.heads import claim_text
from personajudge.core.records import Claim
from personajudge.core.text import fold
from personajudge.reconstruction.fields import Field, read_field

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_SUBJECT = re.compile(r"(?i)^(?:(?:the |this )?(?:user|person)|he|she) (?=\w)")


@dataclass(frozen=True)
class Statement:
    """`is_bare` is true when the value is a mere filler of its field, such as "Leeds" or 34.

    `value` is folded for comparing, and `wording` is for models to read. `known` holds the gold
    claims that this one states, wholly or in part.
    """

    claim: Claim
    field: Field
    value: str
    wording: str
    is_bare: bool
    known: tuple["Statement", ...] = ()

    @cached_property
    def text(self) -> str:
        return claim_text(self.claim.field, self.wording)

    @cached_property
    def predicate(self) -> str:
        return _SUBJECT.sub("", self.wording)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for claims that repeat each other word for word. The first is what they say."""
        ended = "" if self.claim.valid_to is None else self.claim.valid_to.isoformat()
        about = " ".join(self.field.slot or ()) if self.is_bare else self.field.owner
        said = f"{about.strip()}: {fold(self.predicate)}"
        declined = "declined" if self.claim.endorsed is False else ""
        return (said, self.value, fold(self.claim.scope or ""), ended, declined)

    @property
    def is_of_one_of_several(self) -> bool:
        """`pets.species: cat` twice is two cats, where `hobbies: chess` twice is one hobby."""
        above = fold(self.claim.field or "").split(".")[-2:-1]
        return self.is_bare and any(
            kin_group(one) or (read_field(one).holds_many and not self.field.holds_many)
            for one in above
        )

    @cached_property
    def in_english(self) -> bool:
        return is_english(self.wording)

    @property
    def as_written(self) -> str:
        """The claim in its own words, for an LLM."""
        return (f"{self.claim.field}: " if self.claim.field else "") + str(self.claim.value)


def truth_value(value: str) -> bool | None:
    return _TRUTH.get(value)


def state(claim: Claim, aliases: Collection[str] = ()) -> Statement:
    value = claim.value
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return Statement(claim, read_field(claim.field), *_worded(text, frozenset(aliases)))


@remembered
def _worded(value: str, aliases: frozenset[str]) -> tuple[str, str, bool]:
    wording = renamed(value, aliases, "User")
    if fold(wording) == "user":
        wording = value
    is_sentence = _SUBJECT.match(wording) or starts_with_verb(wording) or has_own_subject(wording)
    return fold(value), wording, not is_sentence
