"""Folds that keep clusters whole, and the choice of how far a layer may leave the shipped one."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from personajudge.core.signature import short_hash
from personajudge.core.stats.resampling import Floats, Integers
from personajudge.metaeval.fit.logistic import Weights, fit_signed

_FOLDS = 5
# From the shipped weights themselves, to as free as they were when they were fitted.
_STRENGTHS = (0.0, 0.003, 0.01, 0.03, 0.1, 0.3)


@dataclass(frozen=True)
class Examples:
    """The labelled items that a layer decides: `values` is [items, names]."""

    names: list[str]
    values: Floats
    accepted: NDArray[np.bool_]
    clusters: list[Hashable]

    def where(self, kept: NDArray[np.bool_]) -> "Examples":
        clusters = [one for one, is_kept in zip(self.clusters, kept, strict=True) if is_kept]
        return Examples(self.names, self.values[kept], self.accepted[kept], clusters)


def fold_numbers(clusters: Sequence[Hashable]) -> Integers:
    """Each item's fold. The largest clusters are placed first, each in the emptiest fold."""
    sizes = Counter(clusters)
    filled, fold_of = [0] * _FOLDS, {}
    for cluster in sorted(sizes, key=lambda one: (-sizes[one], short_hash(str(one)))):
        fold_of[cluster] = filled.index(min(filled))
        filled[fold_of[cluster]] += sizes[cluster]
    return np.array([fold_of[one] for one in clusters], dtype=np.intp)


def shrunk_fit(examples: Examples, shipped: Weights) -> tuple[Weights, float]:
    """The weights, and the strength that cross-validation among these examples alone chose."""
    # The matrices are tiny, and on a busy machine waiting for BLAS threads takes all the time.
    with threadpool_limits(1, user_api="blas"):
        strength = _chosen_strength(examples, shipped)
        return _fitted(examples, shipped, strength), strength


def _chosen_strength(examples: Examples, shipped: Weights) -> float:
    folds = fold_numbers(examples.clusters)
    if len(set(folds)) < 2:
        return 0.0
    losses = np.zeros((len(_STRENGTHS), len(folds)))
    for fold in set(folds):
        seen, unseen = examples.where(folds != fold), examples.where(folds == fold)
        for at, strength in enumerate(_STRENGTHS):
            losses[at, folds == fold] = _log_losses(unseen, _fitted(seen, shipped, strength))
    # Take the least change whose loss is within one standard error of the best.
    excess = losses - losses[losses.mean(axis=1).argmin()]
    is_as_good = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(len(folds))
    return _STRENGTHS[int(is_as_good.argmax())]


def _fitted(examples: Examples, shipped: Weights, strength: float) -> Weights:
    if not strength:
        return shipped
    return fit_signed(examples.names, examples.values, examples.accepted, strength, towards=shipped)


def _log_losses(examples: Examples, weights: Weights) -> Floats:
    slopes = np.array([weights.get(name, 0.0) for name in examples.names])
    logits = examples.values @ slopes + weights["bias"]
    return np.asarray(np.logaddexp(0, logits) - examples.accepted * logits)
