"""Normalising and splitting text, in any script."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_PLAIN_MARKS = str.maketrans("‘’ʼ“”–—−", "'''\"\"---")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|sr|jr|vs|mt|inc|ltd|co|approx|dept|gen|lt|sgt|rev|e\.g|i\.e"
    r"|jan|feb|apr|aug|sept?|oct|nov|dec)|(?<![\w'’])[^\W\d_]|^\s*\d{1,2})\.$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"(?<![.!?…])[.!?…]++[\"'”’)\]]*+(?=\s)"
    r"|[。！？।؟]+[”’」』）]*|(?<=[\u3400-\u9fff])[!?]+|\n"
)
# Scripts that put no space between words. Two of their characters count as one word.
_UNSPACED = r"\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff"
UNSPACED = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}[^\w\s]*|[^\s{_UNSPACED}]+")
_HEAP_OF_MARKS = re.compile(r"([^\w\x00-\x7f]{32})")
_THINKING = re.compile(r"^\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.I)


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Piece by piece, since putting one letter's accents in order takes quadratic time."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _HEAP_OF_MARKS.split(text))


def plain(text: str) -> str:
    """One normal form, plain quotes and dashes, single spaces. Letter case is kept."""
    text = normalized("NFKC", text).translate(_INVISIBLE).translate(_PLAIN_MARKS)
    return " ".join(text.split())


def fold(text: str) -> str:
    """The form in which two texts are compared for equality."""
    return plain(text).casefold().strip(" \"'").rstrip(" .!;,。").strip(" \"'")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Offsets of each sentence, without the space round it."""
    ends = [
        found.end()
        for found in _SENTENCE_END.finditer(text)
        if found[0] != "." or not _is_abbreviation(text, found.end())
    ]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        piece = text[start:end]
        if any(character.isalnum() for character in piece):
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def passage_spans(text: str, most_words: int) -> list[tuple[int, int]]:
    """Offsets of runs of whole sentences. A sentence over the limit is cut between words."""
    spans: list[tuple[int, int]] = []
    room = 0
    for start, end in sentence_spans(text):
        words = [found.span() for found in _WORD.finditer(text, start, end)]
        for first in range(0, len(words), most_words):
            piece = words[first : first + most_words]
            if len(piece) <= room:
                spans[-1] = (spans[-1][0], piece[-1][1])
                room -= len(piece)
            else:
                spans.append((piece[0][0], piece[-1][1]))
                room = most_words - len(piece)
    return spans


def without_reasoning(reply: str) -> str:
    """What the reader saw of a reply that opens with a model's thinking."""
    return _THINKING.sub("", reply).strip()


def _is_abbreviation(text: str, end: int) -> bool:
    line = text[max(0, end - 12) : end].rpartition("\n")[2]
    return _ABBREVIATION.search(line) is not None and not line.endswith(" I.")


# One text is compared with many others, so what a rule finds in it is worked out once.
# Enough for one person's claims and passages, and bounded so that memory stays flat over many.
memoized = lru_cache(maxsize=16384)
