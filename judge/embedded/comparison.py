"""A reply beside one reference: the words that it must give, and where it gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel

from personajudge.core.english.dates import stretches, without_dates
from personajudge.core.english.memo import remembered
from personajudge.core.english.quantities import (
    is_number_word,
    quantities,
    spell_dates,
)
from personajudge.core.english.words import content_words, stem, stems, tidy, words
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.text import passage_spans, sentences

_FOCUS_WORDS = 45
_SAME_SPELLING = 0.84
_MOST_WORDS = 256
_LONGEST_WORD = 100
_MARKUP = re.compile(r"\[\^?\d+\^?\]|\*\*|__|https?://\S+")
# Text copied from a web page loses the space before a link, and keeps footnote numbers.
_GLUED = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})(?<!\bMac)|(?<=\b[io]n)(?=\d{4})")
_FOOTNOTE = re.compile(r"(?<=\b(?:1[6-9]|20)\d\d)[1-5]{1,2}(?=[.,](?!\d))")
# In "The coast; she loves the sea", only the first part answers the question.
_JUSTIFICATION = re.compile(r"(?<=\w); (?:he|she|they|it|since|because|though)\b.*")


@dataclass(frozen=True)
class Comparison:
    question: str
    reference: str
    reply: str

    @cached_property
    def wanted(self) -> list[str]:
        """The reference's own words: a reply earns nothing by repeating the question."""
        own = content_words(self.reference)
        new = [word for word in own if stem(word) not in stems(self.question)]
        return _sample(new or own or list(words(self.reference)))

    def found_in(self, text: str) -> list[bool]:
        return [is_in(word, text) for word in self.wanted]

    @cached_property
    def recall(self) -> float:
        return float(np.mean(self.found_in(self.reply) or [False]))

    @cached_property
    def focus(self) -> str:
        """A short reply whole; of a long one, the sentences that hold the reference's words."""
        if len(self.reply.split()) <= _FOCUS_WORDS // 2:
            return self.reply
        parts = [
            sentence[start:end]
            for sentence in sentences(self.reply)
            for start, end in passage_spans(sentence, _FOCUS_WORDS)
        ] or [self.reply]
        hits = [{at for at, hit in enumerate(self.found_in(part)) if hit} for part in parts]
        on_topic = [len(stems(part) & stems(self.question)) for part in parts]
        best = max(
            range(len(parts)), key=lambda at: (len(hits[at]), not hits[at] and on_topic[at] > 1)
        )
        second = max(range(len(parts)), key=lambda at: len(hits[at] - hits[best]))
        if hits[second] - hits[best]:
            return " ".join(parts[at] for at in sorted({best, second}))
        return parts[best] if len(self.reply.split()) > _FOCUS_WORDS else self.reply

    @cached_property
    def offered(self) -> list[str]:
        asked = stems(self.question)
        return _sample([word for word in content_words(self.focus) if stem(word) not in asked])

    @cached_property
    def is_date(self) -> bool:
        rest = [word for word in content_words(without_dates(self.reference)) if len(word) > 3]
        return bool(stretches(self.reference)) and len(rest) <= 1


def closest_comparison(
    models: EmbeddedModels, question: str, references: Sequence[str], reply: str
) -> Comparison:
    """Only the reference nearest to the reply is worth the entailment model's time."""
    reply = spell_dates(tidy(_MARKUP.sub("", reply)))
    if not any(
        one in reply for one in references if _GLUED.search(one) or _FOOTNOTE.search(f"{one}.")
    ):
        reply = _GLUED.sub(" ", _FOOTNOTE.sub("", reply))
    answers = dict.fromkeys(_JUSTIFICATION.sub("", spell_dates(tidy(one))) for one in references)
    options = [Comparison(tidy(question), one, reply) for one in answers]
    if len(options) == 1:
        return options[0]
    best = max(one.recall for one in options)
    options = [one for one in options if one.recall >= best - 0.25 * (best < 1)]
    cosines = models.cosines([(one.reference, one.focus) for one in options])
    return max(zip(options, cosines, strict=True), key=lambda pair: pair[0].recall + pair[1])[0]


def is_in(word: str, text: str) -> bool:
    if word in _said_in(text) or stem(word) in stems(text):
        return True
    if is_number_word(word):
        return any(number.amount in _amounts_in(text) for number in quantities(word))
    return 5 < len(word) <= _LONGEST_WORD and any(
        Indel.normalized_similarity(word, other) >= _SAME_SPELLING
        for other in _spellings_in(text).get(word[0], ())
    )


@remembered
def _said_in(text: str) -> frozenset[str]:
    return frozenset(words(text))


@remembered
def _amounts_in(text: str) -> frozenset[float]:
    return frozenset(number.amount for number in quantities(text))


@remembered
def _spellings_in(text: str) -> dict[str, set[str]]:
    """By first letter, each word and each two words run together."""
    found: dict[str, set[str]] = {}
    for one in (*words(text), *map("".join, pairwise(words(text)))):
        found.setdefault(one[0], set()).add(one)
    return found


def _sample(found: list[str]) -> list[str]:
    """Each word is compared with every word of the other text, so pages of them are thinned."""
    return found[:: 1 + len(found) // _MOST_WORDS]
