"""A claim as it is compared: its field is parsed, and the person's name becomes "User"."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from personajudge.core.english.people import kin_group, renamed
from personajudge.core.english.verbs import has_own_subject, is_finite_verb, starts_with_verb
from personajudge.core.english.words import FUNCTION_WORDS, stem, tidy
from personajudge.core.language import is_english
from personajudge.core.models.embedded.models import claim_text
from personajudge.core.records import Claim
from personajudge.core.text import fold, memoized

# Field paths: whose attribute one names, and whether it holds one value.


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


# Words that only file a value away, and say nothing about it.
_CONTAINERS = _stems(
    """profile persona user person personal demographics basic info information details facts
    attributes fixed dynamic data general identity background bio about current other misc
    relationships social family members lifestyle life of the my list items description appearance
    physical habits routine finances financial tech contact"""
)
_HOLDS_MANY = _stems(
    """hobby interest like dislike preference trait personality quirk habit routine skill value
    goal plan event friend colleague style fact note tag memory activity language allergy
    condition belief fear"""
)
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|[_\-/.]")
_SINGULAR_IN_S = ("ss", "us", "ics")
_WORK = "work career employment professional job occupation status"
_PLACE = "home location address residence living place"

# Attribute, the words that name it, and words that may stand beside them without changing it.
_ATTRIBUTES = [
    ("name", "name", "full first given"),
    ("age", "age", "years"),
    ("birth date", "birthday birthdate dob born", "date"),
    ("birthplace", "birthplace", ""),
    ("origin", "hometown origin", "city town country"),
    ("nationality", "nationality citizenship", ""),
    ("gender", "gender sex", ""),
    ("residence", "city town location residence lives", _PLACE),
    ("country", "country", _PLACE),
    ("employer", "employer company workplace", f"{_WORK} name"),
    ("job", "job occupation profession title role position", _WORK),
    ("income", "salary income earnings", f"{_WORK} money"),
    ("marital status", "marital", "status"),
    ("height", "height", "health"),
    ("weight", "weight", "health"),
    ("subject", "major", "education"),
    ("diet", "diet dietary", "health food preferences habits"),
    ("allergy", "allergy allergen", "health food medical"),
    ("condition", "condition diagnosis illness", "health medical chronic"),
    ("medication", "medication medicine prescription", "health medical"),
    ("pet", "pet animal", "household home"),
    ("language", "language", "spoken skills"),
    ("instrument", "instrument", "skills hobbies music musical"),
    ("fear", "fear phobia", "personality"),
    ("trait", "trait personality temperament", "character tags"),
    ("goal", "goal ambition aspiration plan", "future career work"),
]
_LIKED_THINGS = _stems("food drink music sport reading book film movie game cuisine genre travel")
_LIKING = _stems("like love hobby interest preference pastime enjoy")
_DISLIKING = _stems("dislike hate aversion peeve")
_PHRASES = {
    "date of birth": "birthdate",
    "birth date": "birthdate",
    "place of birth": "birthplace",
    "birth place": "birthplace",
    "born in": "birthplace",
    "mother tongue": "native language",
    "preferences favourite": "favourite",
    "preferences favorite": "favourite",
    "home town": "hometown",
    "lives in": "lives",
    "relationship status": "marital",
}


@dataclass(frozen=True)
class Field:
    """`owner` is the relative that the path names ("sister"); `words` is the rest of it."""

    path: str
    owner: str
    words: tuple[str, ...]
    attribute: str | None
    holds_many: bool

    @cached_property
    def slot(self) -> tuple[str, str] | None:
        """Equal for two paths that name one attribute of one owner."""
        if not self.path:
            return None
        meaning = self.attribute or " ".join(map(stem, self.words))
        return (stem(self.owner), meaning) if self.owner or meaning else ("", self.path)

    @property
    def group(self) -> str | None:
        segments = [one for one in self.path.split(".") if one not in ("profile", "persona")]
        return segments[0] if segments and segments[0] else None


@lru_cache(maxsize=16384)
def read_field(path: str | None) -> Field:
    spaced = fold(_BETWEEN_WORDS.sub(" ", path or ""))
    for phrase, word in _PHRASES.items():
        spaced = re.sub(rf"\b{phrase}\b", word, spaced)
    words = [word for word in dict.fromkeys(spaced.split()) if stem(word) not in _CONTAINERS]
    owners = [word for word in words if kin_group(word)]
    # "pets: a beagle" and "pet peeves" are about the person; "pets.age" is about the pet.
    if [stem(word) for word in words] == ["pet"] or {"peeves", "preference"} & set(words):
        owners = []
    rest = tuple(word for word in words if word not in owners)
    return Field(
        path=fold(path or ""),
        owner=owners[-1] if owners else "",
        words=rest,
        attribute=_attribute(frozenset(map(stem, rest))),
        holds_many=_holds_many(spaced.split()),
    )


def _attribute(said: frozenset[str]) -> str | None:
    if said == {"work"} or said == {"career"}:
        said = frozenset({"job"})
    for attribute, keys, beside in _ATTRIBUTES:
        if said & _stems(keys) and said <= _stems(keys) | _stems(beside):
            return attribute
    if said & _DISLIKING and said <= _DISLIKING | _LIKING | _LIKED_THINGS | {"pet"}:
        return "dislike"
    if said & _LIKING and said <= _LIKING | _LIKED_THINGS:
        return "like"
    return None


def _holds_many(words: list[str]) -> bool:
    """Judged by the name alone, so that a list's length cannot change an outcome."""
    if not words or {"favourite", "favorite", "diet"} & set(words):
        return False
    plural = words[-1].endswith("s") and not words[-1].endswith(_SINGULAR_IN_S)
    return plural or not _HOLDS_MANY.isdisjoint(map(stem, words))


# Statements.

_SUBJECT = re.compile(r"(?i)^(?:(?:the |this )?(?:user|person)|he|she) (?=\w)")


@dataclass(frozen=True)
class Statement:
    """A claim, prepared for a matcher. `text` is its field and wording as one line.

    Attributes:
        claim: The record as the user gave it.
        field: What its field path means.
        folded: Its value, in the form in which texts are compared for equality.
        wording: Its value, with the person's name replaced by "User".
        is_bare: Whether the value only fills its field, as "Leeds" or 34 do.
        known: The gold claims that it was found to state, wholly or in part.
    """

    claim: Claim
    field: Field
    folded: str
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
        return (said, self.folded, fold(self.claim.scope or ""), ended, declined)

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


def state(claim: Claim, aliases: Collection[str] = ()) -> Statement:
    value = claim.value
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return Statement(claim, read_field(claim.field), *_worded(text, frozenset(aliases)))


@memoized
def _worded(value: str, aliases: frozenset[str]) -> tuple[str, str, bool]:
    wording = renamed(value, aliases, "User")
    if fold(wording) == "user":
        wording = value
    is_sentence = _SUBJECT.match(wording) or starts_with_verb(wording) or has_own_subject(wording)
    return fold(value), wording, not is_sentence


# The names under which claims speak of the person, so that "Mina" and "the user" are one.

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
    if not any(map(_leading_name, texts)):
        # With no name to go by, a run that speaks of one named person throughout means this one.
        guessed = _usual_subject(predicted, _FEWEST_LEADS if declared else 1)
        declared += [name for name in guessed if not any(name in one for one in texts)]
    return frozenset(alias for name in declared for alias in (name, name.split()[0]))


@memoized
def _leading_name(text: str) -> str | None:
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


@memoized
def declared_name(path: str | None, value: str) -> str | None:
    field, text = read_field(path), tidy(value)
    if found := _DECLARED.search(text):
        return found[1]
    is_own_name = field.attribute == "name" and not field.owner
    return text if is_own_name and 0 < len(text.split()) <= 4 else None


def _usual_subject(claims: Sequence[Claim], fewest: int) -> list[str]:
    texts = _texts(claims)
    leads = [name for text in texts if (name := _leading_name(text))]
    for first, count in Counter(name.split()[0] for name in leads).most_common(1):
        if count >= fewest and _opens_most(first, texts):
            return [name for name in dict.fromkeys(leads) if name.split()[0] == first]
    return []


def _opens_most(name: str, texts: Sequence[str]) -> bool:
    return 2 * sum(bool(re.match(rf"{name}\b", text)) for text in texts) > len(texts)
