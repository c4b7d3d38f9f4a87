"""Which models can read a text: the English ones, the multilingual ones, or none."""

import re
import unicodedata
from collections.abc import Iterable

from personajudge.core.english.language import is_english
from personajudge.core.english.memo import remembered
from personajudge.core.english.words import FUNCTION_WORDS
from personajudge.core.text import word_count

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


@remembered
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
