"""Words, stems, names, negation, and technical terms."""

import re
import unicodedata
from collections.abc import Sequence

import Stemmer

from personajudge.core.text import memoized, normalized, plain, sentences

FUNCTION_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does doing during each for from had has have having he her here hers
    herself him himself his how i if in into is it its itself just may me might mine more most much
    must my myself no nor not now of off on once only onto or other our ours out over own quite
    rather really s shall she should so some such than that the their theirs them themselves then
    there these they this those through to too under until up us user very was we were what when
    where whether which while who whom whose why will with would yet you your yours yourself
    called named currently actually oh ok okay well yeah yes""".split()
)
NEGATIONS = frozenset("no not never none neither nor nobody nothing without".split())

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_LOOSE_APOSTROPHE = re.compile(r"(?<=\w) ?' ?(?=(?:s|t|m|d|re|ve|ll)\b)")
_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in [
        (r"\b(can)(?:'?t|not)\b", r"\1 not"),
        (r"\bwon't\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should)n'?t\b", r"\1 not"),
        (r"\b(i)'?m\b", r"\1 am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"\b(i|you|we|they|he|she)'d\b", r"\1 would"),
        (r"\b(it|that|he|she|there|what|who|here)'s(?= been| got)", r"\1 has"),
        (r"\b(it|that|he|she|there|what|who|here|how|where)'s\b", r"\1 is"),
    ]
]
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat began:begin bought:buy broke:break brought:bring built:build
    came:come children:child drank:drink drew:draw drove:drive felt:feel flew:fly
    found:find gave:give goes:go gone:go got:get grew:grow kept:keep kids:child
    kid:child knew:know left:leave lent:lend lost:lose made:make men:man met:meet
    paid:pay ran:run rode:ride sang:sing saw:see slept:sleep sold:sell spent:spend
    spoke:speak swam:swim taught:teach told:tell took:take went:go woke:wake women:woman
    won:win wore:wear wrote:write written:write favorite:favourite color:colour
    mom:mother mum:mother dad:father allergic:allergy""".split()
)


@memoized
def tidy(text: str) -> str:
    """Plain characters, contractions spelt out, no space before punctuation."""
    text = re.sub(r" (?=[.,!?;:](?: |$)|n't\b)", "", _LOOSE_APOSTROPHE.sub("'", plain(text)))
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    return text


@memoized
def words(text: str) -> tuple[str, ...]:
    """Lower-case words and numbers, without accents."""
    bare = normalized("NFKD", tidy(text).casefold())
    if not bare.isascii():
        bare = "".join(letter for letter in bare if not unicodedata.combining(letter))
    return tuple(_WORD.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", bare)))


@memoized
def stem(word: str) -> str:
    # A stemmer must not be shared between threads, and making one is cheap.
    return str(Stemmer.Stemmer("english", 0).stemWord(_IRREGULAR.get(word, word)))


def content_words(text: str) -> list[str]:
    return list(dict.fromkeys(word for word in words(text) if word not in FUNCTION_WORDS))


@memoized
def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


def share_covered(wanted: frozenset[str], given: frozenset[str]) -> float:
    return len(wanted & given) / len(wanted) if wanted else 1.0


def covering(
    wanted: frozenset[str], texts: Sequence[str], most: int
) -> tuple[list[int], frozenset[str]]:
    """Positions of the texts that each add most of the wanted stems, and the stems left over."""
    chosen: list[int] = []
    while texts and len(chosen) < most:
        gains = [len(wanted & stems(text)) for text in texts]
        if not max(gains):
            break
        chosen.append(gains.index(max(gains)))
        wanted -= stems(texts[chosen[-1]])
    return chosen, wanted


@memoized
def is_negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(re.sub(r"(?i)\bnot (only|just)\b", "", tidy(text))))


@memoized
def names(text: str) -> frozenset[str]:
    """Stems of the words that are capitalised inside a sentence."""
    inner = (word for one in sentences(tidy(text)) for word in _WORD.findall(one)[1:])
    return stems(" ".join(word for word in inner if word[0].isupper()))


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
