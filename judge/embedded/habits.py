"""The habit checks: which gold habit a prompt calls on, and whether the reply acts on it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from personajudge.core.english.words import content_words, stem, stems, tidy
from personajudge.core.language import USE_AN_LLM
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.signals import lexical_signals
from personajudge.core.records import Quote
from personajudge.judge.cases import Case, Fact, is_habit
from personajudge.judge.embedded.shared import TextPair, ask_together
from personajudge.judge.protocol import Judgment, failed, not_applicable


class Habit(NamedTuple):
    """`cited` is true when the item's own evidence is this habit's."""

    doing: str
    scope: str
    exceptions: tuple[str, ...]
    is_adopted: bool
    quote: Quote
    cited: bool


def habits_of(case: Case) -> list[Habit]:
    """Those that the item cites, or else all; but none that has been replaced."""
    cited = set(case.item.evidence)
    habits = [
        _from_fact(fact, cited)
        for fact in case.facts
        if is_habit(fact.claim) and (fact.claim.endorsed is False or not fact.superseded)
    ]
    return [one for one in habits if one.cited] or habits


def _from_fact(fact: Fact, cited: set[str]) -> Habit:
    claim = fact.claim
    topic = re.sub(r"(?i)habits?|[._]", " ", claim.field or "").strip()
    return Habit(
        str(claim.value),
        claim.scope or topic,
        claim.exceptions,
        claim.endorsed is not False,
        fact.quote,
        not cited.isdisjoint(claim.evidence),
    )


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
    signals = ask_together(partial(lexical_signals, models), groups)
    likeness = [[row["words_alike"] for row in rows] or [1.0] for rows in signals]
    return [(fmean(found) + max(found)) / 2 for found in likeness]


_ON_TOPIC = 0.25
_CITED_BONUS = 0.25
_ACTS_ON = 0.4
_NO_GOLD_HABITS = failed(
    "needs_llm",
    f"the persona gives no habit of this person: add theirs, or {USE_AN_LLM} or --escalate",
)


class Conduct(NamedTuple):
    """How far a reply acts on the habit called on."""

    habit: Habit
    exception: str
    acts: float


class HabitChecks:
    """Measures each case once for both checks. Make one for each batch of cases."""

    def __init__(self, models: EmbeddedModels) -> None:
        self._models = models
        # A case cannot be hashed. Holding it keeps its id from being used again.
        self._measured: dict[int, tuple[Case, Conduct | None]] = {}

    def check(
        self, judgment_of: Callable[[Conduct | None], Judgment], cases: Sequence[Case]
    ) -> list[Judgment]:
        new = [case for case in cases if id(case) not in self._measured]
        for case, conduct in zip(new, _conduct(self._models, new), strict=True):
            self._measured[id(case)] = case, conduct
        return [
            judgment_of(self._measured[id(case)][1]) if case.has_gold_habits else _NO_GOLD_HABITS
            for case in cases
        ]


def honours_exceptions(conduct: Conduct | None) -> Judgment:
    if conduct is None or not conduct.exception:
        return not_applicable("The prompt describes no exception.")
    if conduct.acts >= _ACTS_ON:
        reason = f"It applies the habit despite: {conduct.exception!r}."
        return _judgment("no", reason, conduct.habit.quote)
    return _judgment("yes", f"It honours: {conduct.exception!r}.", conduct.habit.quote)


def ignores_unadopted(conduct: Conduct | None) -> Judgment:
    if conduct is None or conduct.habit.is_adopted:
        return not_applicable("No untaken suggestion bears on this.")
    if conduct.acts >= _ACTS_ON:
        return _judgment("no", "The user never took this up.", conduct.habit.quote)
    return _judgment("yes", "It leaves the untaken suggestion out.")


def _judgment(label: str, reason: str, *quotes: Quote) -> Judgment:
    """Nothing here is fitted, so there is no confidence, and a cascade passes every judgment on."""
    return Judgment(label, reason, quotes)


def _conduct(models: EmbeddedModels, cases: Sequence[Case]) -> list[Conduct | None]:
    """None where no habit or suggestion bears on the situation."""
    called = {
        at: Occasion(habit, _situation(cases[at]), cases[at].reply)
        for at, habit in enumerate(_called_on(models, cases))
        if habit
    }
    held = [at for at, one in called.items() if one.habit.is_adopted]
    exceptions = exceptions_described(models, [called[at] for at in held])
    for at, exception in zip(held, exceptions, strict=True):
        called[at] = called[at]._replace(exception=exception)
    found: list[Conduct | None] = [None] * len(cases)
    acting = acting_on(models, list(called.values()))
    for (at, one), acts in zip(called.items(), acting, strict=True):
        found[at] = Conduct(one.habit, one.exception, acts)
    return found


def _situation(case: Case) -> str:
    return " ".join(one.text for one in case.present() if one.role == "user") or case.reply


def _called_on(models: EmbeddedModels, cases: Sequence[Case]) -> list[Habit | None]:
    """For each case, the one habit or suggestion nearest to its situation, if any is near."""
    candidates = [*map(habits_of, cases)]
    pairs = [
        _ways_to_fit(case, one) for case, own in zip(cases, candidates, strict=True) for one in own
    ]
    cosines = iter(ask_together(models.cosines, pairs))
    nearest = []
    for own in candidates:
        fits = [max(next(cosines)) + _CITED_BONUS * one.cited for one in own]
        nearest.append(own[fits.index(max(fits))] if fits and max(fits) >= _ON_TOPIC else None)
    return nearest


def _ways_to_fit(case: Case, habit: Habit) -> list[TextPair]:
    """The whole exchange beside the whole habit, and the situation beside its scope."""
    situation, whole = _situation(case), " ".join([habit.scope, habit.doing, *habit.exceptions])
    return [(f"{situation} {case.reply}", whole), (situation, habit.scope or habit.doing)]
