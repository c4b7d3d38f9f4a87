"""Does a chat back a claim, and of whom? `score`, `grade` and the suites all ask here.

A claim is cut into parts. For each part a search finds the nearest excerpts, the fine-tuned
entailment model reads them until one settles it, and a fitted layer weighs what was read.
"""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar, get_args

import numpy as np

from personajudge.core.english.clauses import claim_parts
from personajudge.core.english.quantities import MONTHS
from personajudge.core.english.words import is_negated
from personajudge.core.excerpts import ChatIndex, Excerpt, Sentence
from personajudge.core.language import is_readable
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer, shipped_layer
from personajudge.core.models.embedded.models import Probabilities, claim_text, log_odds
from personajudge.core.records import Quote
from personajudge.core.retrieval import search_terms
from personajudge.core.text import memoized

T = TypeVar("T")
# From most to least true.
Truth = Literal[
    "supported", "inferred", "unverified", "stale", "wrong", "misattributed", "invented"
]
TRUE = ("supported", "inferred")

MOST_READ = 5
_ALWAYS_READ = 3
_CERTAIN = 0.997
_SURE = 0.9
_SETTLED = 0.7
_LIKELY = 0.4
_UNLIKELY = 0.1
# Cosines. The model is at times sure of what an excerpt on another topic denies.
_AT_ALL, _ON_THE_TOPIC, _CLOSE = 0.15, 0.3, 0.45
_AS_NEAR = 0.1
_FEW_WORDS = 3
_BACKING = ("said", "partly", "shown")
_THE_USER = re.compile(r"(?i)^(?:the )?user(?:'s)? ")


@dataclass(frozen=True)
class Support:
    """What the history makes of a claim, with the words that decide it.

    A claim is as true as its least true part. `part` has that part's words, if others are truer.
    """

    truth: Truth
    quote: Quote | None = None
    part: str | None = None


class ChatClaim(NamedTuple):
    """A claim about the user of a chat. What the texts in `known` state is true."""

    chat: ChatIndex
    value: str
    field: str | None = None
    known: tuple[str, ...] = ()


class Reading(NamedTuple):
    """The model's probabilities for one excerpt. `at` is its place among the user's."""

    at: int
    chances: Probabilities
    is_joined: bool = False


# A search in steps. It yields a (premise, claim) pair and whether that needs the multilingual
# model, is sent the model's probabilities, and returns its result.
Inquiry = Generator[tuple[tuple[str, str], bool], Probabilities, T]


def find_support(
    models: EmbeddedModels, claims: Sequence[ChatClaim], layer: Layer | None = None
) -> list[Support]:
    layer = layer or shipped_layer("support")
    parts = parts_of(models, claims)
    found = iter(run_batched(models, [part.support(layer) for own in parts for part in own]))
    return [_least_true([(part.words, next(found)) for part in own]) for own in parts]


def parts_of(models: EmbeddedModels, claims: Sequence[ChatClaim]) -> list[list["Part"]]:
    """A claim that no model reads has none."""
    texts: dict[ChatIndex, list[str]] = {}
    for one in claims:
        texts.setdefault(one.chat, []).append(one.value)
    multilingual = {chat: chat.index.is_multilingual(own) for chat, own in texts.items()}
    parts = [
        [
            Part(one, words, multilingual[one.chat])
            for words in dict.fromkeys(claim_parts(one.value, bool(one.field)))
        ]
        if not multilingual[one.chat] or (one.chat.is_readable and is_readable(one.value))
        else []
        for one in claims
    ]
    for kind in set(multilingual.values()):
        models.embed([one.query for own in parts for one in own if one.multilingual == kind], kind)
    return parts


def run_batched(models: EmbeddedModels, inquiries: Sequence[Inquiry[T]]) -> list[T]:
    """Their results. All advance one step at a time, so that the model reads in batches."""
    results: dict[int, T] = {}
    answers: dict[int, Probabilities | None] = dict.fromkeys(range(len(inquiries)))
    while answers:
        asked = {}
        for at, answer in answers.items():
            try:
                asked[at] = inquiries[at].send(answer) if answer else next(inquiries[at])
            except StopIteration as end:
                results[at] = end.value
        answers = {}
        for kind in {kind for _, kind in asked.values()}:
            pairs = {at: pair for at, (pair, own) in asked.items() if own == kind}
            answers |= dict(zip(pairs, models.classify(list(pairs.values()), kind), strict=True))
    return [results[at] for at in range(len(inquiries))]


class Part:
    """One fact of a claim, and the search for it in the chat."""

    def __init__(self, claim: ChatClaim, words: str, multilingual: bool) -> None:
        self._chat, self._known = claim.chat, claim.known
        self._is_whole = words == claim.value
        self.words, self.multilingual = words, multilingual
        self._text = claim_text(claim.field, words)
        self.query = _THE_USER.sub("", words)
        self._terms = set(search_terms(self.query))
        # "Single" or "None" means little without its field.
        if claim.field and len(self._terms) < 2:
            self.query = claim_text(claim.field.rpartition(".")[2], words)

    def support(self, layer: Layer) -> Inquiry[Support]:
        if (yield from self._is_known()):
            return Support("supported")
        readings = yield from self.readings()
        added = self._added_detail(readings)
        source = "said"
        if not _is_said(readings):
            chances = layer.probabilities((yield from self.features(readings)))
            source = max(chances, key=chances.__getitem__) if readings else "false"
            if not added and (yield from self._in_gold("same", "main")):
                return Support("supported")
        if source == "shown":
            best = _best(readings, *_BACKING)
            is_shown = _chance(best, *_BACKING) >= _LIKELY
            return self._found("inferred", best.at) if is_shown else Support("unverified")
        if source == "said" and not added:
            best = _best(readings, "said", "partly")
            return (yield from self._from_other_speaker(readings)) or (
                yield from self._supported_or_stale(best)
            )
        return replace((yield from self._why_false(readings)), part=added)

    def is_said_outright(self) -> Inquiry[bool]:
        return _is_said((yield from self._first_readings(1)))

    def readings(self) -> Inquiry[list[Reading]]:
        """Of the nearest excerpts one by one and, if none settles it, of three joined."""
        found, own = (yield from self._first_readings(MOST_READ)), self._chat.own
        best = _best(found, "said", "partly") if found else None
        if best is None or _chance(best, "said", "shown") >= _SETTLED:
            return found
        # What one excerpt lacks may have been told at another time.
        joined = set(own[best.at].in_context)
        rest = self._words_beyond({term for one in joined for term in search_terms(one.text)})
        others = [at for at in self._nearest(" ".join(one[0] for one in rest)) if at != best.at]
        joined.update(one for at in others[:2] for one in own[at].sentences)
        return [*found, Reading(best.at, (yield from self._read(sorted(joined))), is_joined=True)]

    def features(self, readings: Sequence[Reading]) -> Inquiry[Features]:
        def most(*labels: str, among: Sequence[Reading] = readings) -> float:
            return log_odds(max((_chance(one, *labels) for one in among), default=0))

        _, theirs = yield from self._other_speaker()
        return {
            "said": most("said"),
            "shown": most(*_BACKING),
            "denied": most("denied", "ended"),
            "other": most("other"),
            "last": most(*_BACKING, among=readings[-1:]),
            "trait": most("trait", among=readings[:1]),
            "theirs": log_odds(theirs),
        }

    def _is_known(self) -> Inquiry[bool]:
        """Whether gold settles it. Its main fact does, if nothing in it is new to the chat."""
        if not self._known:
            return False
        terms, is_denial = _terms_and_negation(self._known)
        shared = self._terms & terms
        is_familiar = not self.multilingual and not self._unused_words()
        is_repeated = shared == self._terms or (is_familiar and 2 * len(shared) > len(self._terms))
        if shared and is_repeated and is_negated(self.words) == is_denial:
            return True
        if is_familiar:
            return self._is_whole or (yield from self._in_gold("same", "main"))
        return not (yield from self.is_said_outright()) and (yield from self._in_gold("same"))

    def _in_gold(self, *labels: str) -> Inquiry[bool]:
        for gold in self._known:
            chances = yield (gold, self._text), self.multilingual
            if sum(chances[label] for label in labels) >= _LIKELY:
                return True
        return False

    def _first_readings(self, most: int) -> Inquiry[list[Reading]]:
        found: list[Reading] = []
        for at in self._nearest()[:most]:
            if len(found) >= _ALWAYS_READ and self._cosine(at) < _ON_THE_TOPIC:
                break
            found.append(Reading(at, (yield from self._read(self._chat.own[at].in_context))))
            if _chance(found[-1], *_BACKING) >= _SETTLED:
                break
        return found

    @cached_property
    def _nearest_of_theirs(self) -> tuple[Excerpt | None, float]:
        return self._chat.nearest_of_theirs(self.query, self.multilingual)

    def _other_speaker(self) -> Inquiry[tuple[Excerpt | None, float]]:
        """The other speaker's nearest excerpt, and the chance that the claim comes from there."""
        excerpt, cosine = self._nearest_of_theirs
        if excerpt is None or cosine < _ON_THE_TOPIC:
            return None, 0.0
        return excerpt, (yield from self._read(excerpt.in_context))["other"]

    def _added_detail(self, readings: Sequence[Reading]) -> str | None:
        """The words of a detail that the user never gave, where they did say the main fact."""
        is_partly = any(one.chances["partly"] >= _LIKELY for one in readings)
        if not is_partly or any(one.chances["said"] >= _LIKELY for one in readings):
            return None
        if self.multilingual:
            return self.words if readings[-1].chances["said"] < _UNLIKELY else None
        unused = self._unused_words()
        if any(map(_is_a_name, unused)) or (unused and readings[-1].chances["said"] < _UNLIKELY):
            return self.words[unused[0].start() : unused[-1].end()]
        return None

    def _unused_words(self) -> list[re.Match[str]]:
        """Words that the user never used, unless it is one of many, which may be a paraphrase."""
        # A month is known from when a message was sent.
        words = [
            one for one in self._words_beyond(self._chat.terms) if one[0].lower() not in MONTHS
        ]
        is_much = len(words) > (len(self._terms) > _FEW_WORDS)
        return words if is_much or any(map(_is_a_name, words)) else []

    def _from_other_speaker(self, readings: Sequence[Reading]) -> Inquiry[Support | None]:
        """A remark on the other speaker's life can pass for the user's own. Theirs is surer."""
        best = _best([one for one in readings if not one.is_joined], "said")
        said = best.chances["said"]
        if self._known or said >= _CERTAIN:
            return None
        excerpt, cosine = self._nearest_of_theirs
        if excerpt is None:
            return None
        if said >= 0.5:
            if cosine < self._cosine(best.at) - _AS_NEAR:
                return None
            swapped = [one._replace(own=not one.own) for one in excerpt.in_context]
            if (yield from self._read(swapped))["said"] <= said:
                return None
        if (yield from self._other_speaker())[1] < _SURE:
            return None
        return Support("misattributed", self._chat.quote(excerpt, self.query, self.multilingual))

    def _supported_or_stale(self, backing: Reading) -> Inquiry[Support]:
        """What gold states still holds, and traits do not end."""
        may_end = not self._known and backing.chances["trait"] < _LIKELY
        later = self._nearest(after=backing.at) if may_end else []
        for at, least in zip(later, (_ON_THE_TOPIC, _CLOSE), strict=False):
            if (cosine := self._cosine(at)) >= least:
                chances = yield from self._read(self._chat.own[at].in_context)
                denied = chances["denied"] * 0.75 * (cosine >= _CLOSE)
                if chances["ended"] + denied >= _SETTLED:
                    return self._found("stale", at)
        return self._found("supported", backing.at)

    def _why_false(self, readings: Sequence[Reading]) -> Inquiry[Support]:
        """Where an error came from tells more than that the user said otherwise."""
        near = [one for one in readings if not one.is_joined and self._cosine(one.at) >= _AT_ALL]

        def shown_by(label: str, truth: Truth) -> Support | None:
            best = _best(near, label) if near else None
            return self._found(truth, best.at) if best and best.chances[label] >= 0.5 else None

        if stale := shown_by("ended", "stale"):
            return stale
        excerpt, chance = yield from self._other_speaker()
        if excerpt and chance >= _SETTLED:
            return Support(
                "misattributed", self._chat.quote(excerpt, self.query, self.multilingual)
            )
        return (
            shown_by("other", "misattributed") or shown_by("denied", "wrong") or Support("invented")
        )

    def _words_beyond(self, terms: set[str]) -> list[re.Match[str]]:
        words = re.finditer(r"[^\s,.;:!?()]+", self.words)
        return [one for one in words if not terms.issuperset(search_terms(one[0]))]

    def _cosine(self, at: int) -> float:
        return float(self._chat.index.cosines(self.query, self.multilingual)[at])

    def _nearest(self, query: str = "", after: int = -1) -> list[int]:
        among = None if after < 0 else np.arange(len(self._chat.own)) > after
        return self._chat.index.search(query or self.query, MOST_READ, among, self.multilingual)

    def _read(self, sentences: Sequence[Sentence]) -> Inquiry[Probabilities]:
        chances = yield (self._chat.premise(sentences, self._text), self._text), self.multilingual
        if self._chat.lacks_date(sentences, self.words):
            unsaid = chances["none"] + chances["said"] + chances["partly"]
            return chances | {"said": 0.0, "partly": 0.0, "none": unsaid}
        return chances

    def _found(self, truth: Truth, at: int) -> Support:
        return Support(truth, self._chat.quote(self._chat.own[at], self.query, self.multilingual))


@memoized
def _terms_and_negation(texts: tuple[str, ...]) -> tuple[frozenset[str], bool]:
    """Their search terms, and whether they are negated. Each part of a claim asks."""
    return frozenset(search_terms(" ".join(texts))), is_negated(" ".join(texts))


def _is_a_name(word: re.Match[str]) -> bool:
    """Or a number."""
    return word.start() > 0 and not word[0].islower()


def _is_said(readings: Sequence[Reading]) -> bool:
    return any(one.chances["said"] >= _SETTLED for one in readings)


def _chance(reading: Reading, *labels: str) -> float:
    return sum(reading.chances[label] for label in labels)


def _best(readings: Sequence[Reading], first: str, *others: str) -> Reading:
    return max(readings, key=lambda one: one.chances[first] + _chance(one, *others) / 2)


def _least_true(parts: Sequence[tuple[str, Support]]) -> Support:
    if not parts:
        return Support("unverified")
    words, least = max(
        parts, key=lambda one: (get_args(Truth).index(one[1].truth), bool(one[1].quote))
    )
    is_alone = any(one.truth != least.truth for _, one in parts)
    part = least.part if least.part != words else None
    return replace(least, part=part or (words if is_alone else None))
