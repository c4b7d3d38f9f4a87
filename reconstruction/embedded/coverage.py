"""How much of a gold claim all the predictions state together."""

import math
from collections.abc import Sequence

from personajudge.core.english.words import covering, stems
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.core.models.embedded.heads import log_odds
from personajudge.core.retrieval import best_first, search_terms
from personajudge.core.values import respelt
from personajudge.reconstruction.statements import Statement

_NEAREST = 6
_JOINED = 3
_LEAST_COSINE = 0.3
# A short claim has all its words by chance: "born in Leeds" holds those of "city: Leeds".
_A_FEW_WORDS = math.log1p(3)
_UNRELATED = log_odds(0.5)


def coverage_level(layer: Layer, features: Features) -> int:
    """The median of 0, 1 and 2."""
    chances = layer.probabilities(features)
    if features["partial"] < _UNRELATED and features["length"] < _A_FEW_WORDS:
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
