"""The judge of a suite's run, which may grade several times under one limit of cost."""

from collections.abc import Sequence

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
from personajudge.suites.systems import judge_options


class SuiteGrader:
    """`grade` with the run's options. `usage` is what the judge has spent so far."""

    def __init__(self, options: EngineOptions, judge: JudgeChoice | None = None) -> None:
        self._options = judge_options(options)
        self._judge = judge
        # Checked now, since a slip must not surface only after a system has been run.
        engine_settings(**self._options)
        (self._chosen,) = JudgeSettings.of(self._options, judge, (), None, None, 1, False).voters
        self._spent_by_others = Usage()
        self.usage = Usage()

    @property
    def name(self) -> str:
        return self._chosen if isinstance(self._chosen, str) else plugins.name_of(self._chosen)

    def can_judge(self, rubric: RubricSource) -> bool:
        return can_judge(load_rubric(rubric), self._chosen)

    def deduct(self, spent: Usage) -> None:
        """Leave the judge only what the answerer has left of `max_cost`."""
        self._spent_by_others += spent

    def grade(
        self, items: Sequence[Item], rubric: RubricSource, history: Sequence[Message] = ()
    ) -> GradeResult:
        options = judge_options(self._options, self._spent_by_others + self.usage)
        result = grade(items, rubric, history=history or None, judge=self._judge, **options)
        self.usage += result.usage
        return result


def judge_signature(result: GradeResult) -> Signature:
    """The judge's part of the suite's signature, which has an `id` of its own."""
    return {key: value for key, value in result.signature.items() if key != "id"}
