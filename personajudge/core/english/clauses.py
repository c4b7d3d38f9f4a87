"""Cutting a sentence into clauses."""

import re

from personajudge.core.english.words import tidy

_NEW_SUBJECT = re.compile(
    r"(?i)(?:[,;:]| -)? (?:and|but|so|because|though|although|while|whereas) "
    r"(?=(?:now |then |also )?(?:i|we|you|he|she|they|it|my|our|your|his|her|that)\b)"
    r"|(?:[,;:]| -) (?=(?:i|we|you|he|she|they|it|my|our|your|his|her)\b)|; | - "
)


def clauses(sentence: str) -> list[str]:
    """Cut only where a new subject starts, so that each part can stand alone."""
    return [part.strip(" ,") for part in _NEW_SUBJECT.split(tidy(sentence)) if part.strip(" ,")]
