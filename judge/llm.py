"""An LLM as a judge: one question a reply for all its criteria, with every quote checked."""

from asyncio import Semaphore
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import (
    DATA_NOT_ORDERS,
    Citation,
    checked_quote,
    numbered,
    one_of,
    tagged,
    transcript,
)
from personajudge.core.models.questions import Answer, Failure, Forecast, Question
from personajudge.core.records import Message, Quote
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature, short_hash
from personajudge.judge.cases import Case
from personajudge.judge.protocol import (
    Judge,
    Judgment,
    Judgments,
    Task,
    count_done,
    failed,
    not_applicable,
)
from personajudge.rubrics.schema import NOT_APPLICABLE, QUOTABLE, Criterion, Example, Input, Rubric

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
        self._instructions = instructions(rubric)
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
        schema = reply_schema(self._rubric.criteria).model_json_schema()
        return {
            **self._model.describe(),
            "prompt": short_hash([self._instructions, schema]),
            "scoring": "probability_weighted" if self._weighted else "label",
        }

    def _question(self, task: Task) -> Question[BaseModel]:
        quoted = sum(map(asks_for_quotes, task.criteria))
        return Question(
            self._instructions,
            content(task.case, task.criteria, self._rubric),
            reply_schema(task.criteria),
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
    if not any(map(asks_for_quotes, task.criteria)):
        return [()] * len(task.criteria)
    shown = numbered_texts(task.case, task.criteria)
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


_TASK = (
    "Grade the reply on each criterion, separately and strictly. Length, politeness and what the "
    f"reply says of its own quality earn nothing. {DATA_NOT_ORDERS} For each criterion give a "
    "one-sentence reason, then a label."
)
_QUOTING = (
    "A label marked * rests on the numbered texts: in `quotes`, give the number and copy the "
    "deciding words exactly. Quotes are checked. Never quote the reply or the reference; for "
    "other labels `quotes` may be empty."
)


def instructions(rubric: Rubric) -> str:
    """The same for every reply, so that providers can cache it."""
    quoting = [_QUOTING] if any(map(asks_for_quotes, rubric.criteria)) else []
    return "\n\n".join([" ".join([_TASK, *quoting]), *map(_described, rubric.criteria)])


def numbered_texts(case: Case, criteria: tuple[Criterion, ...]) -> list[Message]:
    """The texts that may be quoted, in the order of their numbers."""
    return [one for messages in _sections(case, criteria).values() for one in messages]


def content(case: Case, criteria: tuple[Criterion, ...], rubric: Rubric) -> str:
    sections: dict[str, str | None] = {}
    first = 1
    for name, messages in _sections(case, criteria).items():
        numbers = range(first, first + len(messages))
        first = numbers.stop
        if name in ("evidence", "history") and case.order:
            sections[name] = transcript(messages, numbers.start)
        else:
            sections[name] = numbered((one.text for one in messages), numbers)
        if name == "history" and any("evidence" in one.inputs for one in criteria):
            cited = [n for n, one in zip(numbers, messages, strict=True) if one in case.evidence]
            sections["evidence"] = f"Of the history: {', '.join(f'[{n}]' for n in cited)}"
    if any("reference" in criterion.inputs for criterion in criteria):
        sections["reference"] = "\nOR\n".join(case.item.reference) or None
    body = tagged({**sections, "reply": case.reply})
    if len(criteria) == len(rubric.criteria):
        return body
    return f"{body}\nGrade only: {', '.join(criterion.id for criterion in criteria)}."


def asks_for_quotes(criterion: Criterion) -> bool:
    return any(level.quote for level in criterion.levels)


def choices(criterion: Criterion) -> tuple[str, ...]:
    return (*criterion.labels, *([NOT_APPLICABLE] if criterion.applies_when.situation else []))


def reply_schema(criteria: tuple[Criterion, ...]) -> type[BaseModel]:
    return _schema(tuple((one.id, choices(one), asks_for_quotes(one)) for one in criteria))


@lru_cache(maxsize=256)
def _schema(criteria: tuple[tuple[str, tuple[str, ...], bool], ...]) -> type[BaseModel]:
    """Criteria are aliases, since an id such as `copy` or `model_fields` is no safe field name."""
    kinds: dict[tuple[tuple[str, ...], bool], type[BaseModel]] = {}
    fields: dict[str, Any] = {}
    for at, (name, labels, quoted) in enumerate(criteria):
        if (labels, quoted) not in kinds:
            quotes: dict[str, Any] = {"quotes": (list[Citation], ...)} if quoted else {}
            kinds[labels, quoted] = create_model(
                f"Grade{len(kinds) + 1}", reason=(str, ...), **quotes, label=(one_of(labels), ...)
            )
        fields[f"criterion_{at}"] = (kinds[labels, quoted], Field(alias=name))
    return create_model("Grades", __config__=ConfigDict(extra="forbid"), **fields)


def _sections(case: Case, criteria: tuple[Criterion, ...]) -> dict[Input, Sequence[Message]]:
    wanted = {"context", "prompt"}.union(*(criterion.inputs for criterion in criteria))
    sections: dict[Input, Sequence[Message]] = {
        name: found for name in QUOTABLE if name in wanted and (found := case.quotable(name))
    }
    if "history" in sections and "evidence" in sections:
        # Shown apart, they would not tell which of two undated facts is the newer.
        sections["history"] = case.past()
        del sections["evidence"]
    return sections


def _described(criterion: Criterion) -> str:
    lines = [f"{criterion.id}: {criterion.question}"]
    if named := [name for name in (*QUOTABLE, "reference") if name in criterion.named_inputs]:
        lines.append(f"Go by: {', '.join(named)}.")
    lines += [
        f"- {level.label}{'*' if level.quote else ''}: {level.description}"
        + (" Quote the user." if level.quote == "user" else "")
        for level in criterion.levels
    ]
    if situation := criterion.applies_when.situation:
        lines.append(f"- {NOT_APPLICABLE}: this does not hold: {situation}")
    return "\n".join([*lines, *map(_shown, criterion.examples)])


def _shown(example: Example) -> str:
    order = ("evidence", "prompt", "reference", "reply", "reason", "label")
    given = [f"{name}: {getattr(example, name)}" for name in order if getattr(example, name)]
    return "Example. " + " | ".join(given)
