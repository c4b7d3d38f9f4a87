"""Checking a quote against the message it names, in any script and normal form."""

import re
import unicodedata

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio_alignment

from personajudge.core.records import Message, Quote
from personajudge.core.text import normalized, plain

_WRAPPING = " \"'.…,;。「」"
# Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese; and Korean, which joins its particles.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3000-\ud7ff\U00020000-\U0003ffff]"
)
_HELD_TOGETHER = re.compile(r"\d[.,:]\d|n't")
_DECISIVE = re.compile(r"\d+|\b(?:no|not|\w+n't|(?:ai|are|ca|did|do|does|has|have|is|was|wo)nt)\b")
_CHARACTERS_A_TYPO = 5
_LONGEST_TYPO = 2


def quote_of(message: Message, start: int, end: int) -> Quote:
    return Quote(
        message=message.id,
        speaker=message.speaker or message.role,
        text=message.text[start:end],
        start=start,
        end=end,
    )


def find_span(words: str, within: str) -> tuple[int, int] | None:
    """The offsets of the unbroken run that reads `words`, whatever the case and spacing."""
    wanted = _comparable(words)[0].strip(_WRAPPING)
    text, origins = _comparable(within)
    at = text.find(wanted) if wanted else -1
    while at >= 0:
        end = at + len(wanted)
        if _is_boundary(text, origins, at) and _is_boundary(text, origins, end):
            return origins[at], origins[end - 1] + 1
        at = text.find(wanted, at + 1)
    return None


def find_quote(words: str, message: Message) -> Quote | None:
    span = find_span(words, message.text)
    return quote_of(message, *span) if span else None


def find_near_quote(words: str, message: Message) -> Quote | None:
    """Also finds words whose typos a model mended. The quote keeps the message's own."""
    if exact := find_quote(words, message):
        return exact
    wanted = _comparable(words)[0].strip(_WRAPPING)
    text, origins = _comparable(message.text)
    near = partial_ratio_alignment(wanted, text) if wanted and text else None
    if near is None:
        return None

    def edges(at: int) -> list[int]:
        around = range(max(0, at - _CHARACTERS_A_TYPO), min(len(text), at + _CHARACTERS_A_TYPO) + 1)
        return [one for one in around if _is_boundary(text, origins, one)]

    # The alignment is as long as `wanted`, and the real words may be longer or shorter.
    spans = [(start, end) for start in edges(near.dest_start) for end in edges(near.dest_end)]
    start, end = min(
        (span for span in spans if text[slice(*span)] == text[slice(*span)].strip()),
        key=lambda span: Levenshtein.distance(wanted, text[slice(*span)], weights=(1, 1, 2)),
        default=(0, 0),
    )
    if start >= end or not _differs_by_typos(wanted, text[start:end]):
        return None
    return quote_of(message, origins[start], origins[end - 1] + 1)


def quote_holds(quote: Quote, message: Message) -> bool:
    """True when the id, the speaker, the offsets and the words are all the message's."""
    in_range = 0 <= quote.start < quote.end <= len(message.text)
    return in_range and quote == quote_of(message, quote.start, quote.end)


def _differs_by_typos(one: str, other: str) -> bool:
    """A few short slips. None adds or drops a word, or touches a number or a negation."""
    slips = [
        piece
        for edit in Levenshtein.opcodes(one, other)
        if edit.tag != "equal"
        for piece in (one[edit.src_start : edit.src_end], other[edit.dest_start : edit.dest_end])
    ]
    return (
        Levenshtein.distance(one, other) * _CHARACTERS_A_TYPO <= len(one)
        and not any(len(slip) > _LONGEST_TYPO or re.search(r"\w | \w", slip) for slip in slips)
        and _decisive(one) == _decisive(other)
    )


def _decisive(text: str) -> tuple[list[str], int]:
    """In Chinese, one more character can be a "not"."""
    return [one.replace("'", "") for one in _DECISIVE.findall(text)], len(_UNSPACED.findall(text))


def _comparable(text: str) -> tuple[str, list[int]]:
    """Decomposed, case-folded text, and for each character its offset in the original."""
    characters: list[str] = []
    origins: list[int] = []
    for offset, original in enumerate(text):
        if original.isspace():
            folded = "" if characters[-1:] == [" "] else " "
        elif original.isascii():
            folded = original.lower()
        else:
            folded = unicodedata.normalize("NFKD", plain(original).casefold())
        characters += folded
        origins += [offset] * len(folded)
    # Only puts each letter's accents in order, so the length stays.
    return normalized("NFD", "".join(characters)), origins


def _is_boundary(text: str, origins: list[int], at: int) -> bool:
    """Not inside a character, a word or a number: "I can" is no quote of "I can't"."""
    if at in (0, len(text)):
        return True
    if origins[at - 1] == origins[at] or _continues_a_character(text[at]):
        return False
    if any(_HELD_TOGETHER.match(text, start) for start in (at - 1, at - 2) if start >= 0):
        return False
    base = at - 1
    while base > 0 and _continues_a_character(text[base]):
        base -= 1
    return not all(one.isalnum() and not _UNSPACED.match(one) for one in (text[base], text[at]))


def _continues_a_character(one: str) -> bool:
    """An accent, a vowel sign, or the rest of a Korean syllable. An emoji's style is none."""
    is_mark = unicodedata.category(one).startswith("M") and not "\ufe00" <= one <= "\ufe0f"
    return is_mark or "\u1160" <= one <= "\u11ff"
