"""An LLM as a judge: one call a reply, with every quote checked."""

from asyncio import Semaphore
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import checked_quote
from personajudge.core.models.questions import Answer, Failure, Forecast, Question
from personajudge.core.records import Message, Quote
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature, short_hash
from personajudge.judge.cases import Case
from personajudge.judge.llm import prompt
from personajudge.judge.protocol import (
    Judge,
    Judgment,
    Judgments,
    Task,
    count_done,
    failed,
    not_applicable,
)
from personajudge.rubrics.schema import NOT_APPLICABLE, QUOTABLE, Criterion, Rubric

_TOKENS_FOR_A_CRITERION = 192
_TOKENS_FOR_QUOTES = 192


class LLMJudge(Judge):
    """`turns` is shared by a panel's judges, and `run` tells repeats apart.

    With `weighted`, a score is the mean of the labels' scores, by their probabilities.
    """

    def __init__(
        self,
        model: LanguageModel,
        rubric: Rubric,
        workers: int,
        turns: Semaphore,
        *,
        run: int = 0,
        weighted: bool = False,
    ) -> None:
        self._model = model
        self._rubric = rubric
        self._instructions = prompt.instructions(rubric)
        self._workers = workers
        self._turns = turns
        self._run = run
        self._weighted = weighted
        self._foreseen: set[int] = set()

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        name = str(self._model.describe()["model"])

        async def grade_one(task: Task) -> Judgments:
            async with self._turns:
                answer = await self._model.ask(self._question(task))
            count_done(1)
            judgments = self._judgments(task, answer)
            return {
                one.id: judgment.given_by(name, one)
                for one, judgment in zip(task.criteria, judgments, strict=True)
            }

        return await map_bounded(grade_one, tasks, self._workers)

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        """What an earlier forecast held will be in the cache by the time that these are asked."""
        questions = [self._question(task) for task in tasks]
        keys = [
            hash((one.content, *(c.id for c in task.criteria)))
            for one, task in zip(questions, tasks, strict=True)
        ]
        new = [one for one, key in zip(questions, keys, strict=True) if key not in self._foreseen]
        self._foreseen.update(keys)
        return self._model.forecast(new) + Forecast(cached=len(questions) - len(new))

    def describe(self) -> Signature:
        schema = prompt.reply_schema(self._rubric.criteria).model_json_schema()
        return {
            **self._model.describe(),
            "prompt": short_hash([self._instructions, schema]),
            "scoring": "probability_weighted" if self._weighted else "label",
        }

    def _question(self, task: Task) -> Question[BaseModel]:
        quoted = sum(map(prompt.asks_for_quotes, task.criteria))
        return Question(
            self._instructions,
            prompt.content(task.case, task.criteria, self._rubric),
            prompt.reply_schema(task.criteria),
            check=lambda reply: _all_quotes(task, reply),
            max_tokens=_TOKENS_FOR_A_CRITERION * len(task.criteria) + _TOKENS_FOR_QUOTES * quoted,
            run=self._run,
            logprobs=self._weighted,
        )

    def _judgments(self, task: Task, answer: Answer[BaseModel] | Failure) -> list[Judgment]:
        if isinstance(answer, Failure):
            return [failed(answer.kind, answer.reason)] * len(task.criteria)
        judgments = []
        checked = _all_quotes(task, answer.reply)
        for criterion, (_, grade), quotes in zip(task.criteria, answer.reply, checked, strict=True):
            if grade.label == NOT_APPLICABLE:
                judgments.append(not_applicable(grade.reason))
                continue
            judgment = Judgment(grade.label, grade.reason, quotes)
            judgments.append(_weighted(judgment, criterion, answer) if self._weighted else judgment)
        return judgments


def _weighted(judgment: Judgment, criterion: Criterion, answer: Answer[BaseModel]) -> Judgment:
    chances = answer.chances((criterion.id, "label"), criterion.labels)
    if chances is None:
        # Falling back on the label would mix two methods in one mean.
        return failed("no_logprobs", "the reply has no usable logprobs; run without --weighted")
    score = sum(chance * criterion.score_of(label) for label, chance in chances.items())
    return replace(judgment, score=round(score, 6))


def _all_quotes(task: Task, reply: BaseModel) -> list[tuple[Quote, ...]]:
    """Raises ValueError, worded for the model, for a quote that is made up or missing."""
    if not any(map(prompt.asks_for_quotes, task.criteria)):
        return [()] * len(task.criteria)
    shown = prompt.numbered_texts(task.case, task.criteria)
    return [
        _quotes(criterion, grade, task.case, shown)
        for criterion, (_, grade) in zip(task.criteria, reply, strict=True)
    ]


def _quotes(
    criterion: Criterion, grade: Any, case: Case, shown: Sequence[Message]
) -> tuple[Quote, ...]:
    citations = getattr(grade, "quotes", [])
    quotes = tuple(dict.fromkeys(checked_quote(citation, shown) for citation in citations))
    required = grade.label != NOT_APPLICABLE and criterion.level(grade.label).quote
    if not required:
        return quotes
    sources = [name for name in QUOTABLE if name in criterion.inputs]
    allowed = [message for name in sources for message in case.quotable(name)]
    quoted = [one for citation in citations if (one := shown[citation.message - 1]) in allowed]
    needs = f"'{grade.label}' for {criterion.id} needs a quote"
    if not quoted:
        raise ValueError(f"{needs} from the {' or '.join(sources)}")
    if required == "user" and all(one.role != "user" for one in quoted):
        raise ValueError(f"{needs} of the user's words, not the assistant's")
    return quotes
