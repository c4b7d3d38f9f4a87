"""What the model that matches claims makes of a reply and its reference, in English or Chinese.

Users' layer files name these features. Add new ones freely; never drop one or change its meaning.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, get_args

from personajudge.core import chinese
from personajudge.core.models.embedded import EmbeddedModels, Features
from personajudge.core.models.embedded.models import Probabilities, excerpt_text, log_odds
from personajudge.core.text import sentences, word_count
from personajudge.core.values import answered_values
from personajudge.judge.embedded.comparison import Comparison, after_polarity, declines
from personajudge.judge.embedded.conclusion import Ending, Turn

_POINT_WORDS = 5
_MOST_POINTS = 6
_BRIEF_WORDS = 6


class Ended(NamedTuple):
    """`naming` is the sentence of the reply that names the reference."""

    compared: Comparison
    naming: str
    ending: Ending


def match_features(models: EmbeddedModels, compared: Sequence[Comparison]) -> list[Features]:
    """The `chat_` ones are 0 unless the reference is itself a chat reply."""
    read = _read(models, compared, [_pairs(one) for one in compared])
    return [
        {**_of_the_whole(one, whole), **_of_the_points(one, whole, points)}
        for one, (whole, *points) in zip(compared, read, strict=True)
    ]


def chinese_features(models: EmbeddedModels, compared: Sequence[Comparison]) -> list[Features]:
    """Read backwards, a vaguer reply is matched by its reference."""
    read = _read(models, compared, [[_pairs(one)[0][::-1]] for one in compared])
    cosines = models.cosines([(one.focus, one.reference) for one in compared], multilingual=True)
    rows: list[Features] = []
    for one, (back,), cosine in zip(compared, read, cosines, strict=True):
        known = f"{one.question} {one.reference}"
        wanted, given = (set(pairwise(chinese.terms(text))) for text in (one.reference, one.reply))
        wanted -= set(pairwise(chinese.terms(one.question)))
        rows.append(
            {
                "cosine": cosine,
                "recall": one.recall,
                "all_found": float(one.recall == 1),
                "pairs_found": len(wanted & given) / len(wanted) if wanted else one.recall,
                "only_implied": back["same"] * (1 - one.recall),
                "contradicts_back": log_odds(back["conflict"]),
                "reference_length": math.log1p(len(one.wanted)),
                "vague": float(bool(chinese.vague_words(one.focus) - chinese.vague_words(known))),
                "declines": float(declines(one.focus) and not declines(one.reference)),
                "guesses": float(chinese.lists_guesses(one.focus) and "或" not in known),
            }
        )
    return rows


def ending_features(models: EmbeddedModels, ended: Sequence[Ended]) -> list[Features]:
    """Whether an ending takes back the sentence that named the reference."""
    asked = [
        [
            (_claim(one, ending.after_the_turn), _claim(one, one.reference)),
            (
                excerpt_text([(False, one.question), (True, f"{naming} {ending.text}")]),
                _claim(one, one.reference),
            ),
        ]
        for one, naming, ending in ended
    ]
    rows: list[Features] = []
    for (one, naming, ending), (alone, both) in zip(
        ended, _read(models, [one for one, *_ in ended], asked), strict=True
    ):
        kept = sum(one.found_in(ending.text)) / max(1, len(one.wanted))
        gives_up = float(declines(ending.text))
        other = answered_values(one.question, one.reference, ending.text).other
        rival = max(alone["conflict"] + alone["over"], gives_up, float(bool(other)))
        rows.append(
            {
                "conflict": log_odds(alone["conflict"] + alone["over"]),
                "same": log_odds(alone["same"] + alone["main"]),
                "said": log_odds(both["said"] + both["partly"]),
                "denied": log_odds(both["denied"] + both["ended"]),
                "declines": gives_up,
                "recall": kept,
                "rival_restates": rival * _restates(one.question, ending.text),
                "naming_restates": _restates(one.question, naming),
                "rival_briefly": rival * (word_count(ending.text) <= _BRIEF_WORDS),
                "follows_working": float(ending.follows_working),
                "rival_after_working": rival * ending.follows_working,
                **{
                    name: value * (ending.turn == turn)
                    for turn in get_args(Turn)
                    for name, value in ((turn, 1.0), (f"rival_{turn}", rival))
                },
            }
        )
    return rows


def details_kept(models: EmbeddedModels, compared: Sequence[Comparison]) -> list[float]:
    """The chance that what follows the reply's yes or no bears out what follows the reference's.

    The question explains a bare "it" or "him", but after a "no" the model can take its false
    premise for a conflict. So the details are read with it and without.
    """
    details = [(after_polarity(one.focus), after_polarity(one.reference)) for one in compared]
    asked = [
        [(_claim(one, given), _claim(one, wanted)), (given, wanted)]
        for one, (given, wanted) in zip(compared, details, strict=True)
    ]
    return [
        max(one["same"] + one["main"] + one["partial"] for one in readings)
        for readings in _read(models, compared, asked)
    ]


def _restates(question: str, text: str) -> float:
    """A sentence that gives the answer tends to repeat the question's words, and few others."""
    asked = set(chinese.terms(question))
    shares = [
        len(asked & (own := set(chinese.terms(one)))) / max(1, len(asked), len(own) - 2)
        for one in sentences(text)
    ]
    return max(shares, default=0.0)


def _read(
    models: EmbeddedModels, compared: Sequence[Comparison], pairs: Sequence[list[tuple[str, str]]]
) -> list[list[Probabilities]]:
    found = {}
    for is_chinese in (False, True):
        own = [
            own for one, own in zip(compared, pairs, strict=True) if one.is_chinese == is_chinese
        ]
        found[is_chinese] = iter(models.classify([pair for one in own for pair in one], is_chinese))
    return [
        [next(found[one.is_chinese]) for _ in own] for one, own in zip(compared, pairs, strict=True)
    ]


def _claim(one: Comparison, answer: str) -> str:
    """The question stands where a claim has its field."""
    return f"{one.question.rstrip('?')}: {answer}" if one.question else answer


def _pairs(one: Comparison) -> list[tuple[str, str]]:
    """The whole reference, and then each point of one that is a chat reply."""
    if not one.is_chat:
        return [(_claim(one, one.focus), _claim(one, one.reference))]
    points = [
        point
        for point in sentences(one.reference)
        if word_count(point) >= _POINT_WORDS and not point.endswith("?")
    ]
    return [(one.focus, part) for part in (one.reference, *points[:_MOST_POINTS])]


def _of_the_whole(one: Comparison, read: Probabilities) -> Features:
    matched = read["same"] + read["main"]
    return {
        "matches": log_odds(matched),
        "matches_whole": log_odds(read["same"]),
        "matched": matched,
        "matched_with_a_word": matched * (len(one.wanted) <= 3 and one.recall > 0),
        "indefinite": bool(re.match(r"(?i)(?:an?|some) ", one.focus)) * (1 - one.recall),
        "matched_in_part": read["partial"],
        "bears_on": log_odds(matched + read["partial"]),
        "conflicts": read["conflict"],
        "values_found": float(bool(one.values.found) and not one.values.missing),
        "values_missing": float(bool(one.values.missing) and not one.is_date),
    }


def _of_the_points(one: Comparison, whole: Probabilities, points: list[Probabilities]) -> Features:
    matched = [log_odds(point["same"] + point["main"]) for point in points or [whole]]
    found = {
        "chat": 1.0,
        "chat_recall": one.recall,
        "chat_matches": log_odds(whole["same"] + whole["main"]),
        "chat_whole": log_odds(whole["same"]),
        "chat_mean_point": sum(matched) / len(matched),
        "chat_least_point": min(matched),
        "chat_best_point": max(matched),
        "chat_conflict": log_odds(max(point["conflict"] for point in (whole, *points))),
    }
    return {name: value * one.is_chat for name, value in found.items()}
