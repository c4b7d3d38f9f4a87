"""Telling English from other languages, erring towards English: names are no evidence."""

import re
import unicodedata

from personajudge.core.english.memo import remembered
from personajudge.core.english.words import FUNCTION_WORDS

ENGLISH_ONLY = "the embedded engine reads English only"
USE_AN_LLM = "use an LLM with --model PROVIDER/NAME"

# Frequent short words of the larger Latin-script languages that are not also English words.
_FOREIGN = frozenset(
    """el los las es está una uno y que qué en con por para pero tiene tengo vive mi su se muy
    dónde cuál le les est et une un je tu il elle vous nous dans pas avec pour qui ne où à au du
    des mon ma sa habite der das ist und ein eine einen ich nicht mit zu auf für wo hat sie ihr
    mein meine wohnt wohnst wie im von heißt não uma um é em os você eu meu minha mora tem na è
    sono non che gli della per ho het een ik niet zijn heeft woont och att är jag inte det nie
    jest się w z mam bir ve bu yang dan saya tidak là của không tôi de la di da""".split()
)
_ALSO_FOREIGN = frozenset("a am an as do i in is me no on so to was will".split())


@remembered
def is_english(text: str) -> bool:
    """It errs towards English: names are no evidence."""
    letters = [letter for letter in text if letter.isalpha()]
    other = sum(not letter.isascii() and not _is_latin(letter) for letter in letters)
    if other > 0.3 * len(letters):
        return False
    found = re.findall(r"[^\W\d_]+", text)
    lower = [word.lower() for at, word in enumerate(found) if at == 0 or word.islower()]
    foreign = len(_FOREIGN.intersection(lower))
    english = len((FUNCTION_WORDS - _ALSO_FOREIGN).intersection(lower))
    return foreign < 2 or foreign <= 2 * english or _FOREIGN.intersection(lower) <= {"de", "la"}


def _is_latin(letter: str) -> bool:
    return "LATIN" in unicodedata.name(letter, "")
