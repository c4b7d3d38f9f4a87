"""Logistic regression with a fixed sign for each weight, shrunk towards the shipped weights.

Left free, features that overlap take opposite signs, and unusual input then gets absurd odds.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from personajudge.core.models.host import one_blas_thread
from personajudge.core.signature import short_hash
from personajudge.core.stats.intervals import Floats, Integers

Weights = dict[str, float]

# The features of the `answer` and `grounded` layers, by the way that each may count for a reply.
_FOR = """
    all_found best_alike contains cosine date_contains date_entailed date_same document_cosine
    document_entails document_pairs_found document_reply_found document_words_alike entailed entails
    found_anywhere fragment_found gist_cosine last_found least_alike links_found long_alike
    long_cosine long_recall long_words_found mean_entails mean_words_alike more_specific name_alike
    names_found names_something nothing_else number_found pairs_found personal_cosine
    personal_entails personal_pairs_found personal_reply_found personal_words_alike recall
    same_polarity short_entails short_equivalent stays_close triples_found whole_entails words_alike
    words_found
    base_entails base_least_entails plain_entails
""".split()
_AGAINST = """
    attitude_clash contradicted contradicts contradicts_back date_absent date_declines date_denies
    date_guesses date_other date_vague date_vaguer declines denies document_contradicts
    document_reply_new document_words_unlike found_but_contradicted guesses kin_differs
    member_missing name_clash name_missing name_only_implied negation_differs no_polarity none_found
    number_clash number_missing only_implied only_intended only_some_members other_polarity
    period_clash period_missing personal_contradicts personal_reply_new personal_words_unlike
    repeats_itself vague vague_and_missing whole_contradicts words_new words_unlike
    base_contradicts base_doubts_of_user base_most_contradicts words_unsourced
    source_lacks_content source_lacks_words source_length source_plain_lacks_words
    source_with_aside source_with_reaction
""".split()
_EITHER_WAY = """
    assertions date_near entails_back is_fragment length personal reference_length reply_length
    words_needed
    from_a_document source
""".split()
_FOR += """
    bears_on chat_best_point chat_least_point chat_matches chat_mean_point chat_whole matched
    matched_with_a_word matches matches_whole values_found
""".split()
_AGAINST += "chat_conflict conflicts indefinite matched_in_part values_missing".split()
_EITHER_WAY += "chat chat_recall".split()
WEIGHT_RANGES = {
    **{"partly": (0, inf), "fault": (-inf, 0), "denied": (-inf, 0), "recalls": (-inf, inf)},
    **dict.fromkeys(_FOR, (0, inf)),
    **dict.fromkeys(_AGAINST, (-inf, 0)),
    **dict.fromkeys(_EITHER_WAY, (-inf, inf)),
}

# The floor keeps a rare flag from being scaled up until it escapes the penalty.
_LEAST_SPREAD = 0.15
# A change of threshold is one number, and the likeliest one that a user's labels call for.
_BIAS_PENALTY = 0.1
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


def fit_signed(
    names: Sequence[str],
    values: Floats,
    accepted: ArrayLike,
    strength: float,
    *,
    row_weights: ArrayLike | None = None,
    towards: Mapping[str, float] | None = None,
    ranges: Mapping[str, tuple[float, float]] = WEIGHT_RANGES,
) -> Weights:
    """Weights for `values` [rows, names]. The lower `strength`, the nearer they stay to `towards`.

    Without `towards` they shrink to 0, and the bias is free. Each name is in `ranges`.
    """
    start = np.array([(towards or {}).get(name, 0.0) for name in names])
    start_bias = (towards or {}).get("bias", 0.0)
    mean, spread = values.mean(axis=0), np.maximum(values.std(axis=0), _LEAST_SPREAD)
    inputs = np.column_stack([(values - mean) / spread, np.ones(len(values))])
    offsets, targets = values @ start + start_bias, np.asarray(accepted, dtype=np.float64)
    counts = np.ones(len(values)) if row_weights is None else np.asarray(row_weights)
    penalty = np.append(np.ones(len(names)), _BIAS_PENALTY if towards else 0) / strength

    def loss(moves: Floats) -> tuple[float, Floats]:
        logits = offsets + inputs @ moves
        misfit = counts @ (np.logaddexp(0, logits) - targets * logits)
        gradient = inputs.T @ (counts * (expit(logits) - targets))
        return misfit + penalty @ moves**2 / 2, gradient + penalty * moves

    room = (np.array([ranges[name] for name in names]) - start[:, None]) * spread[:, None]
    moves = minimize(loss, np.zeros(len(penalty)), jac=True, bounds=[*room, (-inf, inf)]).x
    changes = moves[:-1] / spread
    slopes = dict(zip(names, (start + changes).round(5).tolist(), strict=True))
    bias = round(float(start_bias + moves[-1] - changes @ mean), 5)
    return {"bias": bias, **{name: slope for name, slope in slopes.items() if slope}}


def shrunk_fit(examples: Examples, shipped: Weights) -> tuple[Weights, float]:
    """The weights, and the strength that cross-validation among these examples alone chose."""
    # The matrices are tiny, and on a busy machine waiting for BLAS threads takes all the time.
    with one_blas_thread():
        strength = _chosen_strength(examples, shipped)
        return _fitted(examples, shipped, strength), strength


def fold_numbers(clusters: Sequence[Hashable]) -> Integers:
    """Each item's fold. The largest clusters are placed first, each in the emptiest fold."""
    sizes = Counter(clusters)
    filled, fold_of = [0] * _FOLDS, {}
    for cluster in sorted(sizes, key=lambda one: (-sizes[one], short_hash(str(one)))):
        fold_of[cluster] = filled.index(min(filled))
        filled[fold_of[cluster]] += sizes[cluster]
    return np.array([fold_of[one] for one in clusters], dtype=np.intp)


def _chosen_strength(examples: Examples, shipped: Weights) -> float:
    folds = fold_numbers(examples.clusters)
    if len(set(folds)) < 2:
        return 0.0
    losses = np.zeros((len(_STRENGTHS), len(folds)))
    for fold in set(folds):
        seen, unseen = examples.where(folds != fold), examples.where(folds == fold)
        for at, strength in enumerate(_STRENGTHS):
            weights = _fitted(seen, shipped, strength)
            slopes = np.array([weights.get(name, 0.0) for name in unseen.names])
            logits = unseen.values @ slopes + weights["bias"]
            losses[at, folds == fold] = np.logaddexp(0, logits) - unseen.accepted * logits
    # Take the least change whose loss is within one standard error of the best.
    excess = losses - losses[losses.mean(axis=1).argmin()]
    is_as_good = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(len(folds))
    return _STRENGTHS[int(is_as_good.argmax())]


def _fitted(examples: Examples, shipped: Weights, strength: float) -> Weights:
    if not strength:
        return shipped
    return fit_signed(examples.names, examples.values, examples.accepted, strength, towards=shipped)
