"""Rewording "i swim with my dog" as "Swims with their dog"."""

import re

from personajudge.core.english.people import capitalised
from personajudge.core.english.quantities import WEEKDAYS
from personajudge.core.english.verbs import is_finite_verb

ADVERB = (
    r"(?:(?!(?:apply|reply|rely|supply|fly)\b)\w+ly|just|also|always|never|still|often|now"
    r"|already|sometimes|seldom|even|do(?= (?:love|like|enjoy|have)\b)|both|all|no longer)"
)

_UNCHANGED = frozenset(
    """can could will would must should was had did been began bought broke brought built came
    chose drank drew drove fell felt flew found gave got grew kept knew left lost made met paid quit
    ran rode said sang sat saw sent slept sold spent spoke stood swam taught thought told took went
    woke won wore wrote ate became heard caught forgot held led hurt""".split()
)
_IRREGULAR = {"am": "is", "are": "is", "were": "was", "have": "has"}
_PRONOUNS = {
    "i am": "they are",
    "i was": "they were",
    "i": "they",
    "we": "they",
    "my": "their",
    "our": "their",
    "me": "them",
    "us": "them",
    "mine": "theirs",
    "myself": "themselves",
    "ourselves": "themselves",
}
# ASCII only: ignoring case would also match the Turkish dotless i.
_PRONOUN = re.compile(rf"(?<![\w-])(?!US\b)(?ai:{'|'.join(_PRONOUNS)})(?![\w-])")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(WEEKDAYS)})")
_OPENING = re.compile(rf"(?i)((?:{ADVERB} )*)(\w+)(.*)")
_HANGS_ON_ANOTHER = re.compile(r"(?i)(?>.*?\b(?:to \w+|not \w+|i|we|can)\b).*\b(?:and|but)\b")
_SECOND_VERB = re.compile(rf"\b(and|but) ((?:{ADVERB} )*)([a-z]+)\b")


def is_past(verb: str) -> bool:
    verb = verb.lower()
    is_regular = verb.endswith("ed") and not verb.endswith("eed")
    return is_regular or (verb in _UNCHANGED and verb not in ("can", "will", "must"))


def main_verb(predicate: str) -> str:
    found = _OPENING.match(predicate)
    return found[2].lower() if found else ""


def in_third_person(predicate: str) -> str:
    """What follows "I", as it would follow the person's name."""
    found = _OPENING.match(predicate)
    if found is None:
        return predicate
    adverbs, verb, rest = re.sub(r"\bdo ", "", found[1].lower()), found[2].lower(), found[3]
    # In "like to swim and run", the second verb hangs on "to".
    if not _HANGS_ON_ANOTHER.match(verb + rest):
        rest = _SECOND_VERB.sub(_agreeing_if_a_verb, rest)
    return as_theirs(adverbs + _with_s_ending(verb) + rest)


def as_theirs(text: str) -> str:
    theirs = _PRONOUN.sub(lambda found: _PRONOUNS[found[0].lower()], text)
    theirs = _WEEKDAY.sub(lambda found: found[0].title(), theirs)
    return capitalised(theirs.replace("can not", "cannot"))


def _agreeing_if_a_verb(found: re.Match[str]) -> str:
    agreeing = _with_s_ending(found[3])
    has_object = re.match(r" \w", found.string[found.end() : found.end() + 2])
    return (
        f"{found[1]} {found[2]}{agreeing}" if is_finite_verb(agreeing) and has_object else found[0]
    )


def _with_s_ending(verb: str) -> str:
    """For a word known to be a verb. `people.rename` cannot know that, and keeps to a list."""
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb in _UNCHANGED or is_past(verb) or (is_finite_verb(verb) and verb.endswith("s")):
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")
