"""A fitted layer: a logistic regression over named features, stored as plain JSON."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from operator import mul

from personajudge.core.records import Record
from personajudge.core.signature import short_hash

Features = Mapping[str, float]


class Layer(Record):
    """`weights[label][feature]`; the feature `bias` is always 1."""

    format_version: int = 1
    fitted_on: str
    weights: dict[str, dict[str, float]]

    @property
    def hash(self) -> str:
        return short_hash(self.weights)

    def logits(self, features: Features) -> dict[str, float]:
        value_of = {**features, "bias": 1.0}.__getitem__
        return {
            label: sum(map(mul, weights.values(), map(value_of, weights)))
            for label, weights in self.weights.items()
        }

    def probabilities(self, features: Features) -> dict[str, float]:
        logits = self.logits(features)
        top = max(logits.values())
        odds = {label: math.exp(logit - top) for label, logit in logits.items()}
        total = sum(odds.values())
        return {label: value / total for label, value in odds.items()}


@cache
def shipped_layer(name: str) -> Layer:
    """One of those in `layers/`."""
    return Layer.model_validate_json((files(__package__) / f"layers/{name}.json").read_bytes())
