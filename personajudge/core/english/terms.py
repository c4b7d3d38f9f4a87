"""Technical terms that the models cannot tell apart."""

import re

# Technical terms that the models cannot tell apart.
_TERM = re.compile(
    r"\b(?:[a-z]{4,}(?:ole|in|ine|ol|il|am|ide|tan)\b"
    r"|(?:AB|A|B|O)(?= ?(?:pos|neg|[+-])))"
)
_TERM_ENDING = 4
_SIGNED = re.compile(r"(?<![\w-])(?:(?:AB|[ABCFO])(?:\+\+?|[#-])(?!\w)|-\d+)")
_SPELT_SIGNS = {
    r"(?<=[ABO]) ?pos(?:itive)?\b": "+",
    r"(?<=[ABO]) ?neg(?:ative)?\b": "-",
    r"\bminus ": "-",
}


def loses_a_sign(wanted: str, given: str) -> bool:
    """O+ is not O-, C++ is not C, and -5 is not 5."""
    return bool(_signed(wanted) - _signed(given))


def _signed(text: str) -> set[str]:
    for spelling, sign in _SPELT_SIGNS.items():
        text = re.sub(spelling, sign, text)
    return set(_SIGNED.findall(text))


def look_alike_terms(text: str, other_text: str) -> bool:
    """Omeprazole and pantoprazole, or blood groups B and AB: the models see no difference."""
    here, there = (set(_TERM.findall(one)) for one in (text, other_text))
    own, others = (
        {"" if term.isupper() else term[-_TERM_ENDING:] for term in terms}
        for terms in (here - there, there - here)
    )
    return bool(own & others)
