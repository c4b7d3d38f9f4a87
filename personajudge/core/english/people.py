"""Who a sentence is about, and rewording it so that the person always has the same name."""

import re
from collections.abc import Collection

from personajudge.core.english.words import tidy, words
from personajudge.core.text import memoized

SUBJECT = "the user"

_KIN_GROUPS = {
    "mother": "mother mum mom mama mam",
    "father": "father dad papa",
    "parent": "parent",
    "sister": "sister",
    "brother": "brother",
    "sibling": "sibling twin",
    "son": "son boy",
    "daughter": "daughter girl",
    "child": "child children kid baby toddler",
    "partner": "partner wife husband spouse girlfriend boyfriend fiance fiancee",
    "grandparent": "grandmother grandfather grandma grandpa grandad granny gran nan grandparent",
    "grandchild": "grandson granddaughter grandchild grandchildren grandkid",
    "aunt": "aunt auntie",
    "uncle": "uncle",
    "cousin": "cousin",
    "niece": "niece",
    "nephew": "nephew",
    "friend": "friend mate buddy",
    "colleague": "colleague coworker boss manager supervisor",
    "neighbour": "neighbour neighbor",
    "housemate": "housemate flatmate roommate",
    "pet": "pet dog cat puppy kitten rabbit horse parrot",
}
_KIN = {word: group for group, members in _KIN_GROUPS.items() for word in members.split()}
_IMPLIED_KIN = dict.fromkeys(["married", "engaged", "dating", "widow", "widower"], "partner")
_KIN_WORD = "(?:" + "|".join(_KIN) + ")s?"
_KIN_SUBJECT = re.compile(
    rf"(?i)^{SUBJECT}'s (?:(?!(?:is|are|was|has|favou?rite)\b)[\w-]+ ){{0,2}}?({_KIN_WORD})\b"
)
_THIRD_PERSON = {"am": "is", "are": "is", "have": "has", "do": "does", "were": "was", "go": "goes"}
_PRESENT_VERBS = frozenset(
    """adore believe cook drink drive eat enjoy feel find get hate hope keep know like live love
    make need own plan play prefer read run speak spend swim take think use volunteer walk want
    work write""".split()
)
_PRONOUNS = {
    "first": ("i|we", "my|our|mine", "me|myself"),
    "second": ("you", "your|yours", "yourself"),
}


def kin_group(word: str) -> str | None:
    return _KIN.get(word) or _KIN.get(word.removesuffix("s"))


@memoized
def kin_mentioned(text: str) -> frozenset[str]:
    said = words(re.sub(r"(?i)\b(?:mother|mum|mom|father|dad|parent) (?:of|to)\b", "child", text))
    return frozenset(filter(None, (kin_group(word) or _IMPLIED_KIN.get(word) for word in said)))


def kin_subject(sentence: str) -> str | None:
    """The relative, friend or pet that a sentence starting "The user's ..." is about."""
    found = _KIN_SUBJECT.match(sentence)
    return kin_group(found[1].lower()) if found else None


def renamed(text: str, aliases: Collection[str], name: str) -> str:
    """The person's own names replaced by `name`, except where the text tells what they are."""
    if not aliases:
        return text
    opening = "^" if re.search(r"(?i)\b(name|called|goes by|nickname)\b", text) else ""
    return re.sub(opening + _alias_pattern(aliases), name, text)


def about_the_user(text: str, aliases: Collection[str]) -> str:
    """Replace the person's names, a leading pronoun and the first person by "the user"."""
    text = renamed(tidy(text), aliases, SUBJECT)
    text = re.sub(r"(?i)^(?:the |this )?(?:user|person)\b|^(?:he|she)(?= )", SUBJECT, text)
    text = re.sub(r"(?i)^they (\w+)", lambda found: f"{SUBJECT} {_agreeing(found[1])}", text)
    text = re.sub(r"(?i)^(?:his|her|their)\b", f"{SUBJECT}'s", text)
    if re.search(r"^(?i:i|my|we|our)\b|, (?:I|my)\b", text):
        text = rename(text, "first", SUBJECT)
    # Neither side's guess at a gender should read as a contradiction.
    return re.sub(r"\b(?:his|her(?= (?!to|and|with|in|a|the)\w))\b", "their", text)


def rename(text: str, grammatical_person: str, name: str) -> str:
    """Turn the "first" or "second" person into the third, under `name`."""
    subject, possessive, rest = _PRONOUNS[grammatical_person]
    text = re.sub(
        rf"(?i)\b(?:{subject})\b((?: (?:\w+ly|just|also|always|never|still|often))*)( \w+)?",
        lambda found: name + found[1] + (f" {_agreeing(found[2][1:])}" if found[2] else ""),
        tidy(text),
    )
    text = re.sub(rf"(?i)\b(?:{possessive})\b", lambda _: f"{name}'s", text)
    return re.sub(rf"(?i)\b(?:{rest})\b", lambda _: name, text)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _alias_pattern(aliases: Collection[str]) -> str:
    longest_first = sorted(aliases, key=lambda alias: (-len(alias), alias))
    spelt = [
        re.escape(one) + (r"\b" if " " in one else r"\b(?! [A-Z][a-z])") for one in longest_first
    ]
    # A first or last name inside a longer name ("Susan Mark") is someone else's.
    return rf"(?<![A-Z][a-z]{{2}} )\b(?:{'|'.join(spelt)})"


def _agreeing(verb: str) -> str:
    return _THIRD_PERSON.get(verb, verb + "s" if verb in _PRESENT_VERBS else verb)
