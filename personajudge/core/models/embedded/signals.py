"""The features that say whether a premise backs a hypothesis. Every fitted layer reads them."""

import math
from collections.abc import Sequence

import numpy as np

from personajudge.core.english.quantities import (
    is_number_word,
    periods,
    periods_clash,
    unmatched_quantities,
)
from personajudge.core.english.stance import attitudes_clash
from personajudge.core.english.words import content_words, is_negated, names, stem, stems
from personajudge.core.models.embedded.models import EmbeddedModels
from personajudge.core.text import memoized

_LOG_ODDS_LIMIT = 7.0
_UNLIKE = 0.5
_WORD_FLOOR = 0.3


def backing_signals(
    models: EmbeddedModels, pairs: Sequence[tuple[str, str]]
) -> list[dict[str, float]]:
    """For each (premise, hypothesis): entailment, and what of the hypothesis the premise lacks."""
    found = zip(models.infer(pairs), lexical_signals(models, pairs), strict=True)
    return [
        {
            "entails": bounded(inference.entails),
            "entailed": 1 / (1 + math.exp(-inference.entails)),
            "contradicts": bounded(inference.contradicts),
            **lexical,
        }
        for inference, lexical in found
    ]


def lexical_signals(
    models: EmbeddedModels, pairs: Sequence[tuple[str, str]]
) -> list[dict[str, float]]:
    """The signals that need no entailment, and so cost little."""
    vocabulary = sorted({word for pair in pairs for text in pair for word in _plain_words(text)})
    vectors = models.embed(vocabulary)
    row = {word: at for at, word in enumerate(vocabulary)}
    signals = {}
    distinct = list(dict.fromkeys(pairs))
    for (premise, hypothesis), cosine in zip(distinct, models.cosines(distinct), strict=True):
        wanted = _plain_words(hypothesis)
        given = vectors[[row[word] for word in _plain_words(premise)]]
        found = np.array([stem(word) in stems(premise) for word in wanted] or [True])
        nearest = (vectors[[row[word] for word in wanted]] @ given.T).max(axis=1, initial=0)
        likeness = np.where(found, 1.0, nearest if wanted else 1.0)
        signals[premise, hypothesis] = {
            "cosine": cosine,
            "words_found": float(found.mean()),
            "words_alike": float(np.clip((likeness - _WORD_FLOOR) / 0.7, 0, 1).mean()),
            "least_alike": float(likeness.min()),
            "words_unlike": math.log1p(int((likeness < _UNLIKE).sum())),
            "length": math.log1p(len(wanted)),
            **detail_signals(premise, hypothesis),
        }
    return [signals[pair] for pair in pairs]


def detail_signals(premise: str, hypothesis: str) -> dict[str, float]:
    """Details of the hypothesis that the premise lacks, or replaces by others."""
    lost_numbers = unmatched_quantities(hypothesis, premise)
    lost_names = _unmatched_names(hypothesis, premise)
    return {
        "number_missing": float(bool(lost_numbers)),
        "number_clash": float(bool(lost_numbers and unmatched_quantities(premise, hypothesis))),
        "name_missing": float(bool(lost_names)),
        "name_clash": float(bool(lost_names and _unmatched_names(premise, hypothesis))),
        "period_missing": float(bool(periods(hypothesis) - periods(premise))),
        "period_clash": float(periods_clash(premise, hypothesis)),
        "negation_differs": float(is_negated(premise) != is_negated(hypothesis)),
        "attitude_clash": float(attitudes_clash(premise, hypothesis)),
    }


def bounded(log_odds: float) -> float:
    return max(-_LOG_ODDS_LIMIT, min(_LOG_ODDS_LIMIT, log_odds))


@memoized
def _plain_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in content_words(text) if not is_number_word(word))


def _unmatched_names(text: str, other: str) -> set[str]:
    """ "Spain" is not matched by "Spanish", but "Canada" is by "Canadian"."""
    return {
        name
        for name in names(text) - stems(other)
        if not periods(name)
        and not any(len(name) > 5 and name[:5] == one[:5] for one in stems(other))
    }
