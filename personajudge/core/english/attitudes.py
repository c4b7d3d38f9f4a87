"""Attitudes that entailment models confuse: an allergy is not a dislike, nor a fear."""

import re

from personajudge.core.english.memo import remembered
from personajudge.core.english.words import tidy

# Entailment models confuse these: an allergy is not a dislike, nor a fear.
_ATTITUDES = {
    "allergy": r"allerg\w+|anaphyla\w+|intoleran\w+|hay ?fever|c(?:o)?eliac",
    "fear": r"afraid|scared|terrified|frightened|fears?|\w*phobi\w+",
    "dislike": r"dislik\w+|hat(?:e|es|ed)|detests?|loathes?|despises?|aversion|distaste"
    r"|not (?:really |much )?(?:like|enjoy|stand|bear|care for|keen on|fond of|into"
    r"|a (?:big )?fan)",
    "like": r"(?<!not )(?<!would )(?:likes|loves?|enjoys?|adores?|favou?rite|fond of|a fan of)",
}
_PATTERNS = {name: re.compile(rf"(?i)\b(?:{pattern})\b") for name, pattern in _ATTITUDES.items()}


@remembered
def attitudes(text: str) -> frozenset[str]:
    found = frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(tidy(text)))
    if re.search(r"(?i)\b(?:not (?:\w+ )?an? fan|least favou?rite|not fond)", tidy(text)):
        return found - {"like"} | {"dislike"}
    return found


def attitudes_clash(text: str, other: str) -> bool:
    here, there = attitudes(text), attitudes(other)
    return bool(here and there and not here & there)


@remembered
def without_attitudes(text: str) -> str:
    text = tidy(text)
    for pattern in _PATTERNS.values():
        text = pattern.sub("", text)
    return text
