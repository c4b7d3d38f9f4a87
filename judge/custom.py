"""Users' own judges and checks. What they raise, or give that is no label, is a failed judgment."""

from asyncio import Semaphore
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np

from personajudge.core import plugins
from personajudge.core.errors import InputError
from personajudge.core.masking import masked
from personajudge.core.models.questions import Failure, Forecast
from personajudge.core.quotes import find_quote
from personajudge.core.readers.notices import shown
from personajudge.core.records import Quote
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature
from personajudge.core.text import fold
from personajudge.judge.cases import Case
from personajudge.judge.protocol import Judge, Judgment, Judgments, Task, count_done, failed
from personajudge.rubrics.schema import NOT_APPLICABLE, QUOTABLE, REPLY, Criterion

# A plain or async function from an item and a criterion to a label.
JudgeFunction = Callable[[Case, Criterion], object]

# An exception fails a whole call, so a call must not hold much.
_TASKS_A_CALL = 32


class FunctionJudge(Judge):
    """Asks a function about each criterion of each reply. A check may take the item alone."""

    def __init__(
        self, function: Callable[..., object], concurrency: int, *, is_check: bool = False
    ) -> None:
        self._arguments = 1 if is_check and plugins.takes(function, 1) else 2
        plugins.require_function(function, *("item", "criterion")[: self._arguments])
        self._function = function
        self._concurrency = concurrency
        self._turns = Semaphore(concurrency)
        self._signature = plugins.describe(function)

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        return await map_bounded(self._grade_one, tasks, self._concurrency)

    def describe(self) -> Signature:
        return self._signature

    async def _grade_one(self, task: Task) -> Judgments:
        judged = {}
        for one in task.criteria:
            async with self._turns:
                said = await plugins.call(self._function, *(task.case, one)[: self._arguments])
            judged[one.id] = _checked(said, task.case, one, str(self._signature["model"]))
        count_done(1)
        return judged


class CustomJudge(Judge):
    """Stands before a user's `Judge`, and holds it to the protocol."""

    def __init__(self, judge: Any) -> None:
        self._name = plugins.name_of(judge)
        self._judge, self._signature = plugins.start(judge, "grade", "tasks")
        self._turn = Semaphore(1)

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        judged: list[Judgments] = []
        for start in range(0, len(tasks), _TASKS_A_CALL):
            some = list(tasks[start : start + _TASKS_A_CALL])
            async with self._turn:
                said = await plugins.call(self._judge.grade, [*some])
            if not (isinstance(said, list | tuple) and len(said) == len(some)):
                said = [self._misshapen(said, "a list with a mapping for each task")] * len(some)
            judged += map(self._judgments, some, said)
            count_done(len(some))
        return judged

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        own = getattr(self._judge, "forecast", None)
        said = own and await plugins.call(own, tasks)
        return said if isinstance(said, Forecast) else await super().forecast(tasks)

    def describe(self) -> Signature:
        return self._signature

    def _judgments(self, task: Task, said: object) -> Judgments:
        judged = {}
        for one in task.criteria:
            if isinstance(said, Mapping) and one.id in said:
                own = said[one.id]
            else:
                own = self._misshapen(said, f"a mapping with the key '{one.id}'")
            judged[one.id] = _checked(own, task.case, one, self._name)
        return judged

    def _misshapen(self, said: object, wanted: str) -> Failure:
        if isinstance(said, Failure):
            return said
        return Failure("bad_label", masked(f"{self._name} gave {shown(said)}, not {wanted}"))


def custom_judge(code: object, concurrency: int) -> Judge:
    if plugins.has_method(code, "grade"):
        return CustomJudge(code)
    if not callable(code):
        raise InputError(
            f"{shown(code)} is not a judge",
            fix="give a function (item, criterion), an object with grade(tasks), or module:name",
        )
    return FunctionJudge(code, concurrency)


def _checked(said: Any, case: Case, criterion: Criterion, name: str) -> Judgment:
    read = plugins.checked(said, lambda given: _as_judgment(given, case, criterion), name)
    judgment = failed(read.kind, read.reason) if isinstance(read, Failure) else read
    return judgment.given_by(name, criterion)


def _as_judgment(said: Any, case: Case, criterion: Criterion) -> Judgment:
    if not isinstance(said, Judgment):
        return Judgment(_label(said, criterion))
    reason = masked(str(said.reason), is_data=True)
    if said.failure is not None:
        return failed(str(said.failure), masked(reason))
    return Judgment(
        None if said.label is None else _label(said.label, criterion),
        reason,
        tuple(_quote(one, case, criterion) for one in _listed(said.quotes)),
        score=None if said.score is None else plugins.share(said.score, "score"),
        confidence=None
        if said.confidence is None
        else plugins.share(said.confidence, "confidence"),
    )


def _label(said: Any, criterion: Criterion) -> str | None:
    """None where it does not apply. True and False are the two labels of a binary scale."""
    value = said.value if isinstance(said, Enum) else said
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    labels = {fold(one): one for one in criterion.labels} | {NOT_APPLICABLE: None}
    if isinstance(value, str | int | float) and fold(str(value)) in labels:
        return labels[fold(str(value))]
    if isinstance(value, bool) and len(criterion.labels) == 2:
        # Where "no" is the better answer, True still means "yes".
        return labels.get("yes" if value else "no", criterion.labels[value])
    raise ValueError(f"{shown(said)}, not one of {', '.join(criterion.labels)}")


def _listed(quotes: Any) -> list[Any]:
    return [quotes] if isinstance(quotes, str | Quote) else list(quotes)


def _quote(given: Quote | str, case: Case, criterion: Criterion) -> Quote:
    words = given.text if isinstance(given, Quote) else str(given)
    inputs = (one for name in (*QUOTABLE, *criterion.columns) for one in case.quotable(name))
    for message in (*inputs, *case.turns()):
        is_named = not isinstance(given, Quote) or given.message == message.id
        if is_named and (quote := find_quote(words, message)):
            return quote
    if (not isinstance(given, Quote) or given.message == REPLY) and (
        own := case.reply_quote(words)
    ):
        return own
    raise ValueError(f"the quote {shown(words)}, which is not in the item's evidence or reply")
