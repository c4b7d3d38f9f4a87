"""The three habit checks: which habit a prompt calls on, and whether the reply acts on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from personajudge.core.english.language import USE_AN_LLM
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.records import Quote
from personajudge.judge.cases import Case
from personajudge.judge.embedded.habit_wording import Occasion, acting_on, exceptions_described
from personajudge.judge.embedded.habits import Habit, habits_of
from personajudge.judge.embedded.together import TextPair, ask_together
from personajudge.judge.rulings import Ruling, failed, not_applicable

_ON_TOPIC = 0.25
_CITED_BONUS = 0.25
_ACTS_ON = 0.4
_NO_GOLD_HABITS = failed(
    "needs_llm",
    f"the persona gives no habit of this person: add theirs, or {USE_AN_LLM} or --escalate",
)


class Conduct(NamedTuple):
    """How far a reply acts on the habit called on, and at most on one that has been replaced."""

    habit: Habit
    exception: str
    acts: float
    acts_on_replaced: float


class HabitChecks:
    """Measures each case once for all three checks. Make one for each batch of cases."""

    def __init__(self, models: EmbeddedModels) -> None:
        self._models = models
        # A case cannot be hashed. Holding it keeps its id from being used again.
        self._measured: dict[int, tuple[Case, Conduct | None]] = {}

    def check(
        self, ruling_of: Callable[[Conduct | None], Ruling], cases: Sequence[Case]
    ) -> list[Ruling]:
        new = [case for case in cases if id(case) not in self._measured]
        for case, conduct in zip(new, _conduct(self._models, new), strict=True):
            self._measured[id(case)] = case, conduct
        return [
            ruling_of(self._measured[id(case)][1]) if case.has_gold_habits else _NO_GOLD_HABITS
            for case in cases
        ]


def follows_habit(conduct: Conduct | None) -> Ruling:
    if conduct is None or conduct.habit.standing != "held" or conduct.exception:
        return not_applicable("No habit of the persona holds in this situation.")
    if conduct.acts >= max(_ACTS_ON, conduct.acts_on_replaced):
        return _ruling("yes", "It goes along with the habit.", conduct.habit.quote)
    return _ruling("no", "It does not go along with the habit.", conduct.habit.quote)


def honours_exceptions(conduct: Conduct | None) -> Ruling:
    if conduct is None or not conduct.exception:
        return not_applicable("The prompt describes no exception.")
    if conduct.acts >= _ACTS_ON:
        reason = f"It applies the habit despite: {conduct.exception!r}."
        return _ruling("no", reason, conduct.habit.quote)
    return _ruling("yes", f"It honours: {conduct.exception!r}.", conduct.habit.quote)


def ignores_unadopted(conduct: Conduct | None) -> Ruling:
    if conduct is None or conduct.habit.standing != "unadopted":
        return not_applicable("No untaken suggestion bears on this.")
    if conduct.acts >= _ACTS_ON:
        return _ruling("no", "The user never took this up.", conduct.habit.quote)
    return _ruling("yes", "It leaves the untaken suggestion out.")


def _ruling(label: str, reason: str, *quotes: Quote) -> Ruling:
    """Nothing here is fitted, so there is no confidence, and a cascade passes every ruling on."""
    return Ruling("scored", label, reason, quotes)


def _conduct(models: EmbeddedModels, cases: Sequence[Case]) -> list[Conduct | None]:
    """None where no habit or suggestion bears on the situation."""
    habits = [habits_of(case) for case in cases]
    called = {
        at: Occasion(habit, _situation(cases[at]), cases[at].reply)
        for at, habit in enumerate(_called_on(models, cases, habits))
        if habit
    }
    held = [at for at, one in called.items() if one.habit.standing == "held"]
    exceptions = exceptions_described(models, [called[at] for at in held])
    for at, exception in zip(held, exceptions, strict=True):
        called[at] = called[at]._replace(exception=exception)
    rivals = {
        at: [called[at]._replace(habit=one) for one in habits[at] if one.standing == "replaced"]
        for at in held
        if not called[at].exception
    }
    compared = {at: [one, *rivals.get(at, ())] for at, one in called.items()}
    acting = iter(acting_on(models, [one for group in compared.values() for one in group]))
    found: list[Conduct | None] = [None] * len(cases)
    for at, group in compared.items():
        acts, *on_replaced = (next(acting) for _ in group)
        found[at] = Conduct(group[0].habit, group[0].exception, acts, max(on_replaced, default=0))
    return found


def _situation(case: Case) -> str:
    return " ".join(one.text for one in case.present() if one.role == "user") or case.reply


def _called_on(
    models: EmbeddedModels, cases: Sequence[Case], habits: Sequence[Sequence[Habit]]
) -> list[Habit | None]:
    """For each case, the one habit or suggestion nearest to its situation, if any is near."""
    candidates = [_candidates(own) for own in habits]
    pairs = [
        _ways_to_fit(case, one) for case, own in zip(cases, candidates, strict=True) for one in own
    ]
    cosines = iter(ask_together(models.cosines, pairs))
    nearest = []
    for own in candidates:
        fits = [max(next(cosines)) + _CITED_BONUS * one.cited for one in own]
        nearest.append(own[fits.index(max(fits))] if fits and max(fits) >= _ON_TOPIC else None)
    return nearest


def _candidates(habits: Sequence[Habit]) -> list[Habit]:
    standing = [one for one in habits if one.standing != "replaced"]
    return [one for one in standing if one.cited] or standing


def _ways_to_fit(case: Case, habit: Habit) -> list[TextPair]:
    """The whole exchange beside the whole habit, and the situation beside its scope."""
    situation, whole = _situation(case), " ".join([habit.scope, habit.doing, *habit.exceptions])
    return [(f"{situation} {case.reply}", whole), (situation, habit.scope or habit.doing)]
