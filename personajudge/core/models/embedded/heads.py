"""The two questions that the entailment model was fine-tuned on: their inputs and their labels.

Training and inference both word their inputs here. benchmarks/fitting/pairs defines the labels.
"""

import math
import re
from collections.abc import Iterable

from personajudge.core.text import plain

SUPPORT = ("said", "partly", "shown", "ended", "denied", "other", "none")
MATCH = ("same", "main", "partial", "over", "held", "conflict", "unrelated")
# After both sets of labels comes one logit for "people show this, and seldom state it".
OUTPUTS = (*SUPPORT, *MATCH, "trait")

Chances = dict[str, float]

_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|[_/.]")


def claim_text(field: str | None, value: str) -> str:
    path = re.sub(r"^(?:profile|persona)\.", "", field or "")
    name = plain(_BETWEEN_WORDS.sub(" ", path)).lower()
    return f"{name}: {plain(value)}" if name else plain(value)


def log_odds(chance: float) -> float:
    """Bounded, since the network is at times surer than it has reason to be."""
    return math.log((chance + 0.003) / (1.003 - chance))


def excerpt_text(turns: Iterable[tuple[bool, str]]) -> str:
    """Each turn is whether the user speaks, and the words."""
    return " ".join(f"{'User' if own else 'Friend'}: {plain(text)}" for own, text in turns)
