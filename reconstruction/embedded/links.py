"""What a prediction is to the gold claims nearest to it: one reading each, and a fitted layer."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from personajudge.core.claim_parts import is_surely_a_list, list_members
from personajudge.core.english.attitudes import attitudes
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.core.models.embedded.heads import Chances, log_odds
from personajudge.core.retrieval import TextIndex, best_first, search_terms
from personajudge.core.values import respelt, values_clash
from personajudge.reconstruction.questions import Ended, Link
from personajudge.reconstruction.statements import Statement

CANDIDATES = 3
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
    chances: Chances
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
        order = best_first(likeness, CANDIDATES)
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
        Candidate(
            g,
            at,
            chances,
            {**_features(gold[g], predicted[at], chances), "margin": margin, "cosine": cosine},
        )
        for (g, at, margin), chances, cosine in found
    ]


def link_of(candidate: Candidate, gold: Statement, predicted: Statement, layer: Layer) -> Link:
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


def _features(gold: Statement, predicted: Statement, chances: Chances) -> Features:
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
    }
