"""Which models can read a text: the English ones, the multilingual ones, or none."""

import re
import unicodedata
from collections.abc import Iterable

from personajudge.core.english.words import FUNCTION_WORDS
from personajudge.core.text import memoized, word_count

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


@memoized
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


# Those that the multilingual sentence vectors were trained on, and kinds of Chinese and Arabic.
_READABLE = frozenset(
    """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr
    ms my nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh wuu yue ary arz""".split()
)
# In log-likelihood. English made of names ("An iguana named Lazzle") reaches about 15.
_FOREIGN_BY = 18
_UNREADABLE_BY = 30
_SAMPLE = 4000
_TELLING_WORDS = 8


def needs_multilingual(texts: Iterable[str]) -> bool:
    """A short phrase tells little of its language, so texts are also read together."""
    distinct = list(dict.fromkeys(texts))
    doubtful = [text for text in distinct if not is_plain_english(text)]
    foreign = [word_count(text) for text in doubtful if not is_english(text)]
    # A greeting or a face made of letters is no reason to download a gigabyte.
    if foreign and (max(foreign) > 2 or 20 * len(foreign) > len(distinct)):
        return True
    if 2 * len(doubtful) <= len(distinct):
        return False
    # Numbers are in no language, yet enough of them pass for a foreign one.
    worded = [text for text in doubtful if any(map(str.isalpha, text))]
    sample = "\n".join(sorted(worded, key=lambda text: (-len(text), text)))[:_SAMPLE]
    if not sample or len(_function_words(sample)) >= _TELLING_WORDS:
        return False
    # Accents alone would make "Loves crème brûlée" French.
    likelihoods = _likelihoods(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", sample)))
    return max(likelihoods.values()) - likelihoods["en"] > _FOREIGN_BY


def is_readable(text: str) -> bool:
    if is_plain_english(text):
        return True
    likelihoods = _likelihoods(text[:_SAMPLE])
    best = max(value for name, value in likelihoods.items() if name != "zxx")
    return best - max(likelihoods[name] for name in _READABLE) < _UNREADABLE_BY


@memoized
def is_plain_english(text: str) -> bool:
    """Spares the language identifier, which takes a second to load."""
    common = len(_function_words(text))
    return is_english(text) and 8 * common >= min(len(text.split()), 8 * _TELLING_WORDS)


def _function_words(text: str) -> frozenset[str]:
    """Shorter ones are words of many languages."""
    return FUNCTION_WORDS.intersection(re.findall(r"\b[a-z]{3,}\b", text.lower()))


def _likelihoods(text: str) -> dict[str, float]:
    import py3langid

    return dict(py3langid.rank(text.encode(errors="replace").decode()))
