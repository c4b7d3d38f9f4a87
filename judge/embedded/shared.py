"""What all checks share: refusing text that they cannot read, and asking a model in batches."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from personajudge.core.language import ENGLISH_ONLY, USE_AN_LLM
from personajudge.judge.protocol import Judgment, failed

NOT_ENGLISH = "not_english"


def not_english() -> Judgment:
    return failed(NOT_ENGLISH, f"{ENGLISH_ONLY}; {USE_AN_LLM}")


T = TypeVar("T")
TextPair = tuple[str, str]

# Bounds the vectors in memory, however long the messages are.
_MOST_PAIRS_A_CALL = 4096


def ask_together(
    ask: Callable[[Sequence[TextPair]], Sequence[T]], groups: Sequence[Sequence[TextPair]]
) -> list[list[T]]:
    """What `ask` gives for each group, with each distinct pair asked once."""
    distinct = list(dict.fromkeys(pair for group in groups for pair in group))
    found: dict[TextPair, T] = {}
    for start in range(0, len(distinct), _MOST_PAIRS_A_CALL):
        pairs = distinct[start : start + _MOST_PAIRS_A_CALL]
        found.update(zip(pairs, ask(pairs), strict=True))
    return [[found[pair] for pair in group] for group in groups]
