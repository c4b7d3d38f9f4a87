"""What a field path means: whose attribute it is, and whether it holds one value."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from personajudge.core.english.people import kin_group
from personajudge.core.english.words import stem
from personajudge.core.text import fold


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
