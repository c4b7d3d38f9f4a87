"""The embedded engine as a judge: each criterion names the check that answers it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress

from personajudge.core.errors import InputError
from personajudge.core.language import USE_AN_LLM, is_english
from personajudge.core.models.embedded import EmbeddedModels, Layer, shipped_layer
from personajudge.core.models.embedded.weights import CHARACTER, COMPANION
from personajudge.core.models.questions import Forecast
from personajudge.core.options import EMBEDDED
from personajudge.core.records import Persona
from personajudge.core.signature import Signature, short_hash
from personajudge.judge.cases import Case, is_habit
from personajudge.judge.embedded import answer, character, companion, grounded, habits
from personajudge.judge.embedded.learned import Reader, judge_by
from personajudge.judge.embedded.shared import not_english
from personajudge.judge.protocol import Judge, Judgment, Judgments, Task, count_done, failed
from personajudge.rubrics import Rubric

Check = Callable[[Sequence[Case]], list[Judgment]]

LEARNED = companion.CHECKS | character.CHECKS
# These settle exact matches in any script before they give up on other languages.
_WITH_EXACT_RULES = ("answer", "content_match", "grounded")
_HABIT_CHECKS = ("honours_exceptions", "ignores_unadopted")
# Rubrics may name these, but only an LLM judges them.
WITHHELD: tuple[str, ...] = ("follows_habit",)
_LAYERS = (*answer.LAYERS, "grounded", "mention")
# A user's layer of `grounded` that is to decide `grounded_about_user`.
SHARED_LAYER = "grounded_of_recall"
_TASKS_AT_ONCE = 128


class EmbeddedJudge(Judge):
    def __init__(self, models: EmbeddedModels, fitted: Mapping[str, Layer] | None = None) -> None:
        """The layers in `fitted` stand in for the shipped ones of those names."""
        self._models = models
        self.fitted = fitted = fitted or {}
        self._layers = {name: fitted.get(name) or shipped_layer(name) for name in _LAYERS}

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        judgments: list[Judgments] = [{} for _ in tasks]
        for start in range(0, len(tasks), _TASKS_AT_ONCE):
            batch = range(start, min(start + _TASKS_AT_ONCE, len(tasks)))
            criteria = {one.id: one for at in batch for one in tasks[at].criteria}
            checks = self._checks()
            for criterion in criteria.values():
                asked = [at for at in batch if criterion in tasks[at].criteria]
                found = _checked(checks, criterion.check, [tasks[at].case for at in asked])
                for at, judgment in zip(asked, found, strict=True):
                    judgments[at][criterion.id] = judgment.given_by(EMBEDDED, criterion)
            count_done(len(batch))
        return judgments

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        return Forecast()

    def describe(self) -> Signature:
        others = {"support", *LEARNED, *filter(None, (one.situation for one in LEARNED.values()))}
        layers = (*self._layers.values(), *map(shipped_layer, sorted(others)))
        described = self._models.describe_for_chat(COMPANION, CHARACTER)
        described["layers"] = short_hash([one.weights for one in layers])
        if self.fitted:
            described["layer"] = {name: layer.hash for name, layer in self.fitted.items()}
        return described

    def _checks(self) -> dict[str, Check]:
        """For one batch: the habit checks keep what they measured, to share it."""
        models, layers = self._models, self._layers
        reader = Reader(models)
        conduct = habits.HabitChecks(models)
        checks: dict[str, Check] = {
            "answer": partial(answer.check_answer, models, layers),
            "content_match": partial(answer.check_content_match, models, layers),
            "grounded": partial(grounded.check_grounded, models, layers),
            **{
                name: partial(judge_by, reader, name, one, self.fitted)
                for name, one in LEARNED.items()
            },
            "honours_exceptions": partial(conduct.check, habits.honours_exceptions),
            "ignores_unadopted": partial(conduct.check, habits.ignores_unadopted),
        }
        if shared := self.fitted.get(SHARED_LAYER):
            checks["grounded_about_user"] = lambda cases: grounded.check_grounded(
                models,
                layers | {"grounded": shared},
                companion.as_recall_and_evidence(reader, cases),
            )
        return checks


def free_text_criteria(rubric: Rubric) -> list[str]:
    """Those that neither an embedded check nor a user's function answers."""
    return [one.id for one in rubric.criteria if not (one.check or one.is_custom)]


def left_to_llm(rubric: Rubric) -> dict[str, str]:
    """Why the engine does not grade a criterion, by its id."""
    unchecked = dict.fromkeys(free_text_criteria(rubric), "it names no embedded check")
    weak = [one.id for one in rubric.criteria if one.check in WITHHELD]
    return unchecked | dict.fromkeys(weak, "its embedded check is under kappa 0.4 on real chats")


def refuse_unknown_habits(rubric: Rubric, personas: Sequence[Persona]) -> None:
    """The engine finds habits in a chat little better than by chance, so it must be given them."""
    asked = [one.id for one in rubric.criteria if one.check in _HABIT_CHECKS]
    is_given = any(is_habit(claim) for one in personas for claim in one.claims)
    if not asked or (is_given and "persona" in rubric.inputs):
        return
    way = "pass --persona with claims that have a `scope` or a field under `habits`"
    if "persona" not in rubric.inputs:
        way = f"add `persona` to the criterion's `uses` and {way}"
    raise InputError(
        f"the embedded engine judges '{asked[0]}' only by a gold persona's habits, and has none",
        fix=f"{way}; or {USE_AN_LLM} or --escalate, and no `embedded` in --panel",
    )


def _checked(
    checks: Mapping[str, Check], name: str | None, cases: Sequence[Case]
) -> list[Judgment]:
    if name is None:
        return [failed("needs_llm", "the criterion names no check")] * len(cases)
    readable = [name in _WITH_EXACT_RULES or _is_english(one) for one in cases]
    found = iter(checks[name](list(compress(cases, readable))))
    return [next(found) if is_readable else not_english() for is_readable in readable]


def _is_english(case: Case) -> bool:
    past = case.past()
    is_readable = is_english(case.reply) and is_english(case.prompt or "")
    return is_readable and (not past or any(is_english(one.text) for one in past))
