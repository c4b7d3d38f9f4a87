"""The few gold claims that are worth comparing with a prediction."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from personajudge.core.english.words import stems
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.reconstruction.statements import Statement

CANDIDATES = 4
LEAST_COSINE = 0.25
_BEHIND_THE_BEST = 0.2
_SAME_FIELD_BONUS = 0.25
_SHARED_VALUE_BONUS = 0.15


def candidate_pairs(
    models: EmbeddedModels, gold: Sequence[Statement], predicted: Sequence[Statement]
) -> list[tuple[int, int]]:
    """(gold, predicted) positions, nearest first, chosen without regard to other predictions."""
    gold_at = [at for at, one in enumerate(gold) if one.in_english]
    predicted_at = [at for at, one in enumerate(predicted) if one.in_english]
    if not gold_at or not predicted_at:
        return []
    gold_vectors = models.embed([gold[at].predicate for at in gold_at])
    vectors = models.embed([predicted[at].predicate for at in predicted_at])
    slots = np.array([hash(gold[at].field.slot) for at in gold_at])
    # Each bare value is listed under one of its stems, so that a prediction checks few of them.
    values = defaultdict(list)
    for row, at in enumerate(gold_at):
        if gold[at].is_bare and (value := stems(gold[at].value)):
            values[min(value)].append((row, value))
    pairs = []
    for at, vector in zip(predicted_at, vectors, strict=True):
        likeness = gold_vectors @ vector
        if predicted[at].field.slot:
            likeness += _SAME_FIELD_BONUS * (slots == hash(predicted[at].field.slot))
        said = stems(predicted[at].text)
        shared = [row for stem in said for row, value in values.get(stem, ()) if value <= said]
        likeness[shared] += _SHARED_VALUE_BONUS
        near = np.flatnonzero(likeness >= max(LEAST_COSINE, likeness.max() - _BEHIND_THE_BEST))
        nearest = near[np.argsort(-likeness[near], kind="stable")[:CANDIDATES]]
        pairs += [(gold_at[other], at) for other in nearest]
    return [(one, other) for one, other in pairs if gold[one] is not predicted[other]]
