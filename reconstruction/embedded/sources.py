"""Choosing, among the passages that may say a claim, the one that decides whose it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from personajudge.core.models.embedded import EmbeddedModels, Features, Inference, Layer
from personajudge.core.models.embedded.early_exit import WHOLLY_AGAINST, WHOLLY_FOR
from personajudge.reconstruction.embedded.support import (
    Reading,
    View,
    with_inferences,
    wording_features,
)

# In log-odds, when several passages pass. An assistant often repeats the person's news in
# clearer words, so that counts for less; a friend's own news counts for a little more.
_HEAD_START: dict[View, float] = {"own": 0, "relative": -1.5, "other speaker": 0.9, "told": -2}


@dataclass
class _Contender:
    """Until the model is asked, its standing is only known to lie from `least` to `most`."""

    reading: Reading
    wording: Features
    least: float = -math.inf
    most: float = math.inf

    def standing(self, layer: Layer, of_focus: Inference, as_answer: Inference) -> float:
        """Minus infinity if the passage does not say the claim."""
        logits = layer.logits(with_inferences(self.reading, self.wording, of_focus, as_answer))
        odds = logits["said"] - logits["not said"]
        return odds + _HEAD_START[self.reading.view] if odds >= 0 else -math.inf

    def could_overturn(self, leader: "_Contender") -> bool:
        is_rival = (self.reading.view == "own") != (leader.reading.view == "own")
        return is_rival and self.most > leader.least


def deciding_readings(
    models: EmbeddedModels, layer: Layer, readings: Sequence[Sequence[Reading]]
) -> list[Reading | None]:
    """For each claim a reading that says it, or None.

    It is the person's own exactly when the best of all its readings is. The entailment model
    sees only those readings that could change that.
    """
    rows = iter(wording_features(models, [one for own in readings for one in own]))
    fields = [[_Contender(one, next(rows)) for one in own] for own in readings]
    for one in chain.from_iterable(fields):
        one.least = one.standing(layer, WHOLLY_AGAINST, WHOLLY_AGAINST)
        one.most = one.standing(layer, WHOLLY_FOR, WHOLLY_FOR)
    while asked := list(filter(None, map(_worth_asking, fields))):
        found = iter(models.infer([pair for one in asked for pair in one.reading.pairs]))
        for one in asked:
            one.least = one.most = one.standing(layer, next(found), next(found))
    return [leader.reading if (leader := _leader(field)) else None for field in fields]


def _leader(field: Sequence[_Contender]) -> _Contender | None:
    sure = [one for one in field if one.least > -math.inf]
    return max(sure, key=lambda one: one.least, default=None)


def _worth_asking(field: Sequence[_Contender]) -> _Contender | None:
    leader = _leader(field)
    if leader is None:
        doubtful = [one for one in field if one.most > -math.inf]
    elif rivals := [one for one in field if one.could_overturn(leader)]:
        doubtful = [one for one in (leader, *rivals) if one.least < one.most]
    else:
        return None
    return max(doubtful, key=lambda one: one.most, default=None)
