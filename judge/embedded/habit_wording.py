"""How far a text describes a habit's exception, or acts on the habit, going by its words."""

import re
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from personajudge.core.english.words import content_words, stem, stems, tidy
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.signals import wording_signals
from personajudge.judge.embedded.habits import Habit
from personajudge.judge.embedded.together import TextPair, ask_together

_EXCEPTION_HOLDS = 0.4
_PROPOSES = 0.7
_CONDITION = re.compile(r"(?i)\b(?:when|if|on|for|in|with|after|before|during) ([^,;:.]+)")
_EMPTY_WORDS = stems("always usually every take get go make keep order book buy pick want send use")
_AVOIDED = re.compile(r"(?i)\b(?:never|not|no|avoids?|without) ([^,.;:!?]+)")
_SET_ASIDE = re.compile(
    r"(?i)\b(?:not|no|skip\w*|without|instead of|rather than|forget|never|unlike"
    r"|swap\w*)\b[^,.;:!?]*"
)


class Occasion(NamedTuple):
    """A habit beside one reply. `exception` is the one that the situation describes, if any."""

    habit: Habit
    situation: str
    reply: str
    exception: str = ""


def exceptions_described(models: EmbeddedModels, occasions: Sequence[Occasion]) -> list[str]:
    """For each, the first of the habit's exceptions that holds in the situation, or ""."""
    asked = [
        _word_pairs(_condition(one), f"{habit.doing} {habit.scope}", situation)
        for habit, situation, *_ in occasions
        for one in habit.exceptions
    ]
    presence = iter(_presence(models, asked))
    holding = [
        [one for one in occasion.habit.exceptions if next(presence) >= _EXCEPTION_HOLDS]
        for occasion in occasions
    ]
    return [next(iter(found), "") for found in holding]


def acting_on(models: EmbeddedModels, occasions: Sequence[Occasion]) -> list[float]:
    """For each, how much of what sets the habit apart is in the reply, from 0 to 1."""
    avoided, doings = [], []
    for habit, situation, reply, exception in occasions:
        given, text = f"{habit.scope} {situation} {exception}", tidy(habit.doing)
        avoided.append([_word_pairs(one, given, reply) for one in _AVOIDED.findall(text)])
        doing = _AVOIDED.sub("", text)
        doings.append(_word_pairs(doing, given, reply) if stems(doing) - _EMPTY_WORDS else [])
    proposed = iter(_presence(models, [one for own in avoided for one in own]))
    worst = [max((next(proposed) for _ in own), default=0) for own in avoided]
    # Where a habit is only to avoid something, any reply without that thing keeps to it.
    return [
        0.0 if against >= _PROPOSES else done
        for against, done in zip(worst, _presence(models, doings), strict=True)
    ]


def _condition(exception: str) -> str:
    found = _CONDITION.search(exception)
    return found[1] if found else exception


def _word_pairs(wanted: str, given: str, text: str) -> list[TextPair]:
    """The text, less what it sets aside, with each word of `wanted` that `given` lacks."""
    plain = stems(given) | _EMPTY_WORDS
    own = [word for word in content_words(wanted) if stem(word) not in plain] or [wanted]
    kept = _SET_ASIDE.sub("", tidy(text))
    return [(kept, word) for word in own]


def _presence(models: EmbeddedModels, groups: Sequence[Sequence[TextPair]]) -> list[float]:
    """Halfway between the mean and the best likeness of each group's words; 1 if it has none."""
    signals = ask_together(partial(wording_signals, models), groups)
    likeness = [[row["words_alike"] for row in rows] or [1.0] for rows in signals]
    return [(fmean(found) + max(found)) / 2 for found in likeness]
