"""The embedded engine as a matcher: a shortlist by vectors, an entailment model, fitted layers."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from personajudge.core.english.clauses import is_surely_a_list, list_members
from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.stance import attitudes
from personajudge.core.english.words import covering, is_negated, stems
from personajudge.core.excerpts import ChatIndex
from personajudge.core.language import USE_AN_LLM, is_readable, needs_multilingual
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer, shipped_layer
from personajudge.core.models.embedded.models import Probabilities, log_odds
from personajudge.core.models.questions import Failure
from personajudge.core.records import Message
from personajudge.core.retrieval import TextIndex, best_first, search_terms
from personajudge.core.signature import Signature, short_hash
from personajudge.core.support import (
    MOST_READ,
    TRUE,
    ChatClaim,
    Inquiry,
    Part,
    Support,
    find_support,
    parts_of,
    run_batched,
)
from personajudge.core.text import fold, sentences
from personajudge.core.values import respelt, values_clash
from personajudge.reconstruction.protocol import Ended, FullMatcher, Link, Links
from personajudge.reconstruction.statements import Statement, declared_name

UNREADABLE = Failure("unreadable", f"the embedded engine cannot read this language: {USE_AN_LLM}")

_LAYERS = ("match", "coverage", "support")


class EmbeddedMatcher(FullMatcher):
    """`layers` replace the shipped ones, to measure a new fit."""

    def __init__(self, models: EmbeddedModels, layers: Mapping[str, Layer] | None = None) -> None:
        self._models = models
        self._layers = layers or {one: shipped_layer(one) for one in _LAYERS}
        self._chat: ChatIndex | None = None

    def describe(self) -> Signature:
        return {
            **self._models.describe_for_chat(),
            "layers": short_hash([layer.weights for layer in self._layers.values()]),
            "candidates": _CANDIDATES,
            "excerpts": MOST_READ,
        }

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[Links]:
        multilingual, unread_gold, unread = _languages(gold, predicted)
        links: list[list[Link]] = [[] for _ in predicted]
        for one in candidates(self._models, gold, predicted, multilingual, only_same):
            link = _link_of(one, gold[one.gold], predicted[one.predicted], self._layers["match"])
            if link.relation != "unrelated" and one.gold not in unread_gold:
                links[one.predicted].append(link)
        return [
            UNREADABLE
            if at in unread or (unread_gold and not any(one.relation == "same" for one in own))
            else own
            for at, own in enumerate(links)
        ]

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        facts = [one for one, _ in gold]
        multilingual, unread, unread_predicted = _languages(facts, predicted)
        found = coverage_features(self._models, facts, predicted, multilingual)
        levels = {at: _coverage_level(self._layers["coverage"], one) for at, one in found.items()}
        return [
            UNREADABLE
            if at in unread or unread_predicted
            else max(levels.get(at, 0), int(bool(parts)))
            for at, (_, parts) in enumerate(gold)
        ]

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support]:
        chat = self._index_of(history)
        claims = [_claimed(one, chat) for one in statements]
        found = find_support(self._models, claims, self._layers["support"])
        own = {name for one in history if one.role == "user" for name in (one.speaker, one.person)}
        names = {word for name in own for word in fold(name or "").replace("_", " ").split()}
        return [
            Support("inferred") if support.truth not in TRUE and _is_named(one, names) else support
            for one, support in zip(statements, found, strict=True)
        ]

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        chat, layer = self._index_of(history), self._layers["support"]
        claims = [_claimed(one, chat) for one, _ in cited]
        asked = zip(claims, parts_of(self._models, claims), cited, strict=True)
        inquiries = [_backed(claim, parts, at, layer) for claim, parts, (_, at) in asked]
        return run_batched(self._models, inquiries)

    def _index_of(self, history: Sequence[Message]) -> ChatIndex:
        """Each run of a person searches the same history."""
        if self._chat is None or self._chat.history is not history:
            self._chat = ChatIndex(history, self._models)
        return self._chat


def _claimed(one: Statement, chat: ChatIndex) -> ChatClaim:
    known = tuple(dict.fromkeys(gold.text for gold in one.known))
    return ChatClaim(chat, one.wording, one.claim.field, known)


def _languages(*sides: Sequence[Statement]) -> tuple[bool, set[int], set[int]]:
    """Whether the multilingual models are needed, and each side's claims that no model reads."""
    if not any(needs_multilingual(one.wording for one in side) for side in sides):
        return False, set(), set()
    first, second = (
        {at for at, one in enumerate(side) if not is_readable(one.wording)} for side in sides
    )
    return True, first, second


def _is_named(statement: Statement, names: set[str]) -> bool:
    """The claim gives the name that the history is filed under."""
    name = declared_name(statement.claim.field, str(statement.claim.value))
    return bool(name and set(fold(name).split()) <= names)


# Matching: each prediction is read once against each of the gold claims nearest to it.

_CANDIDATES = 3
_LEAST_LIKENESS = 0.25
_LEAST_FOR_A_REPEAT = 0.55
_BEHIND_THE_BEST = 0.12
_WIDEST_MARGIN = 0.25
_CONFLICTS = 0.7
_UNRELATED = 0.9
_ENDED = 0.6
# A note gives its main fact first.
_SIDE_DETAILS = re.compile(r"(?:[;(；（，]|, | and | but ).*")


class Candidate(NamedTuple):
    """Positions on the two sides, the model's reading, and what the layer sees."""

    gold: int
    predicted: int
    chances: Probabilities
    features: Features


def candidates(
    models: EmbeddedModels,
    gold: Sequence[Statement],
    predicted: Sequence[Statement],
    multilingual: bool,
    only_same: bool = False,
) -> list[Candidate]:
    """They are chosen, and read, without regard to the other predictions."""
    index = TextIndex([one.text for one in gold], models)
    values = models.embed([one.predicate for one in gold], multilingual)
    models.embed([text for one in predicted for text in (one.text, one.predicate)], multilingual)
    near = []
    for at, one in enumerate(predicted):
        likeness = (
            index.scores(one.text, multilingual)
            + values @ models.embed([one.predicate], multilingual)[0]
        ) / 2
        if gold is predicted:
            likeness[at] = -1
        order = best_first(likeness, _CANDIDATES)
        best, second = (*likeness[order], -1)[:2]
        least = _LEAST_FOR_A_REPEAT if only_same else _LEAST_LIKENESS
        for other in order:
            if likeness[other] >= max(least, best - _BEHIND_THE_BEST):
                margin = likeness[other] - (second if other == order[0] else best)
                near.append((other, at, float(min(margin, _WIDEST_MARGIN))))
    pairs = [(respelt(predicted[at].text, gold[g].text), gold[g].text) for g, at, _ in near]
    leads = [(predicted[at].predicate, _SIDE_DETAILS.sub("", gold[g].text)) for g, at, _ in near]
    found = zip(
        near, models.classify(pairs, multilingual), models.cosines(leads, multilingual), strict=True
    )
    return [
        Candidate(g, at, chances, _features(gold[g], predicted[at], chances, margin, cosine))
        for (g, at, margin), chances, cosine in found
    ]


def _link_of(candidate: Candidate, gold: Statement, predicted: Statement, layer: Layer) -> Link:
    chances, fitted = candidate.chances, layer.probabilities(candidate.features)
    relation = max(fitted, key=fitted.__getitem__)
    if chances["conflict"] >= _CONFLICTS or (
        relation == "same" and _clash(gold.text, predicted.text)
    ):
        return Link(candidate.gold, "conflict", chances["conflict"])
    if relation == "unrelated" or chances["unrelated"] >= _UNRELATED:
        return Link(candidate.gold, "unrelated", fitted[relation])
    ended: Ended = "neither"
    if max(chances["over"], chances["held"]) >= _ENDED:
        ended = "prediction" if chances["over"] > chances["held"] else "gold"
    lacks_an_item = candidate.features["is_one_of_a_list"] and is_surely_a_list(gold.predicate)
    whole = chances["same"] >= chances["main"] + chances["partial"]
    if relation == "partial" or (lacks_an_item and not whole):
        return Link(candidate.gold, "partial", fitted[relation], ended)
    return Link(candidate.gold, "same", fitted[relation], ended, whole)


def _clash(gold: str, predicted: str) -> bool:
    """The model can miss another number, and can take an allergy for a dislike."""
    kinds = attitudes(gold), attitudes(predicted)
    return values_clash(gold, predicted) or ({"allergy"} in kinds and {"dislike"} in kinds)


def _features(
    gold: Statement, predicted: Statement, chances: Probabilities, margin: float, cosine: float
) -> Features:
    matches = chances["same"] + chances["main"] + chances["over"] + chances["held"]
    lead = set(search_terms(_SIDE_DETAILS.sub("", gold.predicate)))
    given = set(search_terms(predicted.predicate))
    wanted = set(search_terms(gold.predicate))
    members = [set(search_terms(one)) for one in list_members(gold.predicate)]
    return {
        "matches": log_odds(matches),
        "bears_on": log_odds(matches + chances["partial"]),
        "whole": log_odds(chances["same"]),
        "conflict": log_odds(chances["conflict"]),
        "is_one_of_a_list": float(len(members) > 1 and not all(one & given for one in members)),
        "gold_found": len(wanted & given) / max(1, len(wanted)),
        "lead_found": len(lead & set(search_terms(predicted.text))) / max(1, len(lead)),
        "words_in_gold": len(given & set(search_terms(gold.text))) / max(1, len(given)),
        "length": math.log1p(len(given)),
        "margin": margin,
        "cosine": cosine,
    }


# Coverage: how much of a gold claim the predictions state between them.

_NEAREST = 6
_JOINED = 3
_LEAST_COSINE = 0.3
# A short claim has all its words by chance: "born in Leeds" holds those of "city: Leeds".
_A_FEW_WORDS = math.log1p(3)
_EVEN_ODDS = log_odds(0.5)


def _coverage_level(layer: Layer, features: Features) -> int:
    """The median of 0, 1 and 2."""
    chances = layer.probabilities(features)
    if features["partial"] < _EVEN_ODDS and features["length"] < _A_FEW_WORDS:
        return 0
    return (chances["0"] < 0.5) + (chances["2"] >= 0.5)


def coverage_features(
    models: EmbeddedModels,
    gold: Sequence[Statement],
    predicted: Sequence[Statement],
    multilingual: bool,
) -> dict[int, Features]:
    """By position, for the gold claims that some prediction comes near."""
    vectors = models.embed([one.predicate for one in predicted], multilingual)
    joined, cosines = {}, {}
    for at, vector in enumerate(models.embed([one.predicate for one in gold], multilingual)):
        likeness = vectors @ vector
        order = best_first(likeness, _NEAREST)
        if near := [predicted[one].text for one in order if likeness[one] >= _LEAST_COSINE]:
            added, _ = covering(stems(gold[at].text) - stems(near[0]), near, _JOINED - 1)
            several = " ".join(f"{near[one].rstrip('.')}." for one in (0, *added))
            # One alone is worded as it was for matching, so that reading is not paid for twice.
            joined[at] = several if added else respelt(near[0], gold[at].text)
            cosines[at] = float(likeness.max())
    read = models.classify([(text, gold[at].text) for at, text in joined.items()], multilingual)
    found: dict[int, Features] = {}
    everything = {term for one in predicted for term in search_terms(one.text)}
    for (at, text), chances in zip(joined.items(), read, strict=True):
        wanted = set(search_terms(gold[at].predicate))
        found[at] = {
            "same": log_odds(chances["same"]),
            "main": log_odds(chances["same"] + chances["main"]),
            "partial": log_odds(chances["same"] + chances["main"] + chances["partial"]),
            "conflict": log_odds(chances["conflict"]),
            "cosine": cosines[at],
            "words_found": len(wanted & set(search_terms(text))) / max(1, len(wanted)),
            "words_anywhere": len(wanted & everything) / max(1, len(wanted)),
            "length": math.log1p(len(wanted)),
        }
    return found


# Citations: whether the messages that a claim cites back it.

_TELLING_TERMS = 3
_LEAST_LEAD = 0.12


def _backed(
    claim: ChatClaim, parts: Sequence[Part], messages: Sequence[int], layer: Layer
) -> Inquiry[bool | Failure]:
    """A claim that has `known` texts is true, so it only remains to see where it was taken from."""
    cited: ChatIndex | None = None
    for part in parts:
        if claim.known and not part.multilingual and _is_drawn_from(part, claim.chat, messages):
            continue
        cited = cited or claim.chat.only(messages)
        there = Part(claim._replace(chat=cited, known=()), part.words, part.multilingual)
        if (yield from there.is_said_outright()):
            continue
        if (yield from there.support(layer)).truth not in (*TRUE, "stale"):
            return UNREADABLE if part.multilingual and not cited.is_readable else False
    return True if parts else UNREADABLE


def _is_drawn_from(part: Part, chat: ChatIndex, messages: Sequence[int]) -> bool:
    """The user's words there are much like it. A few like words must also be the likest of all."""
    terms = set(search_terms(part.words)) - {"user"}
    alike = [
        sentence
        for at in messages
        if chat.history[at].role == "user"
        for sentence in sentences(chat.history[at].text)
        # Like words can ask, deny, or be about a relative.
        if "?" not in sentence
        and is_negated(sentence) == is_negated(part.words)
        and kin_mentioned(sentence) <= kin_mentioned(part.words)
    ]
    shared = terms.intersection(search_terms(" ".join(alike)))
    if not shared or 2 * len(shared) < len(terms):
        return False
    if len(shared) >= _TELLING_TERMS:
        return True
    scores = chat.index.scores(part.query, False)
    return all(
        any(one.span.message in messages for one in chat.own[at].sentences)
        for at in np.flatnonzero(scores > scores.max() - _LEAST_LEAD)
    )
