"""The judge of a suite's run, which may grade several times under one limit of cost."""

from collections.abc import Sequence
from typing import cast

from personajudge.core import plugins
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import engine_settings
from personajudge.core.options import EngineOptions
from personajudge.core.records import Item, Message
from personajudge.core.signature import Signature
from personajudge.judge.factory import JudgeChoice, JudgeSettings, can_judge
from personajudge.judge.grading import grade
from personajudge.judge.results import GradeResult
from personajudge.rubrics import RubricSource, load_rubric
from personajudge.suites.systems import RunOptions, judge_options


class SuiteGrader:
    """`grade` with the run's `options`. `usage` is what the judge has spent so far."""

    def __init__(self, options: EngineOptions, judge: JudgeChoice | None = None) -> None:
        (chosen,) = JudgeSettings.of(options, judge, (), None, None, 1, False).voters
        self._chosen = chosen
        self.name = chosen if isinstance(chosen, str) else plugins.name_of(chosen)
        # An LLM that `judge` names is the run's `model`, and so has its server and key.
        self._own_judge = None if isinstance(chosen, str) else chosen
        named = {"model": chosen} if isinstance(chosen, str) else {}
        self.options = cast(RunOptions, {**options, **named})
        # Checked now, since a slip must not surface only after a system has been run.
        engine_settings(**judge_options(self.options))
        self.usage = self._spent_by_others = Usage()

    def can_judge(self, rubric: RubricSource) -> bool:
        return can_judge(load_rubric(rubric), self._chosen)

    def deduct(self, spent: Usage) -> None:
        """Leave the judge only what the answerer has left of `max_cost`."""
        self._spent_by_others += spent

    def grade(
        self, items: Sequence[Item], rubric: RubricSource, history: Sequence[Message] = ()
    ) -> GradeResult:
        options = judge_options(self.options, self._spent_by_others + self.usage)
        result = grade(items, rubric, history=history or None, judge=self._own_judge, **options)
        self.usage += result.usage
        return result


def judge_signature(result: GradeResult) -> Signature:
    """The judge's part of the suite's signature, which has an `id` of its own."""
    return {key: value for key, value in result.signature.items() if key != "id"}
