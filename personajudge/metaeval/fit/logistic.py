"""Logistic regression in which a feature can only count the way that its name says.

Left free, features that overlap take opposite signs, and unusual input then gets absurd odds.
"""

import re
from collections.abc import Mapping, Sequence
from math import inf

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from personajudge.core.stats.resampling import Floats

Weights = dict[str, float]

_EITHER_WAY = re.compile(
    r"(\w+_)?length|entails_back|words_needed|date_near|assertions|personal|is_\w+"
)
_AGAINST = re.compile(
    "contradict|missing|clash|differs|unlike|new|repeats|only_|denie|added|guesses|declines|vague"
    "|other|absent|none_|no_"
)
# The floor keeps a rare flag from being scaled up until it escapes the penalty.
_LEAST_SPREAD = 0.15
# A change of threshold is one number, and the likeliest one that a user's labels call for.
_BIAS_PENALTY = 0.1


def fit_signed(
    names: Sequence[str],
    values: Floats,
    accepted: ArrayLike,
    strength: float,
    *,
    row_weights: ArrayLike | None = None,
    towards: Mapping[str, float] | None = None,
) -> Weights:
    """Weights for `values` [rows, names]. The lower `strength`, the nearer they stay to `towards`.

    Without `towards` they shrink to 0, and the bias is free.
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

    room = (np.array([_range_of(name) for name in names]) - start[:, None]) * spread[:, None]
    moves = minimize(loss, np.zeros(len(penalty)), jac=True, bounds=[*room, (-inf, inf)]).x
    changes = moves[:-1] / spread
    slopes = dict(zip(names, (start + changes).round(5).tolist(), strict=True))
    bias = round(float(start_bias + moves[-1] - changes @ mean), 5)
    return {"bias": bias, **{name: slope for name, slope in slopes.items() if slope}}


def _range_of(feature: str) -> tuple[float, float]:
    if _EITHER_WAY.fullmatch(feature):
        return -inf, inf
    return (-inf, 0) if _AGAINST.search(feature) else (0, inf)
