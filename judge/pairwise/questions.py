"""A rubric's criteria as questions about two replies, and how an LLM is asked them."""

from asyncio import Semaphore
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import DATA_NOT_ORDERS, tagged
from personajudge.core.models.questions import Question
from personajudge.judge.cases import Case
from personajudge.judge.llm import LLMJudge, described, reply_schema
from personajudge.judge.pairwise.pairs import A, B
from personajudge.judge.protocol import Task
from personajudge.judge.sections import Sections
from personajudge.rubrics import Criterion, Rubric, RubricSource, load_rubric
from personajudge.rubrics.schema import INPUTS, Level

TIE: Final = "tie"
FIRST: Final = "first"
SECOND: Final = "second"

_EQUAL = "Neither is clearly better. Both may be good, or both bad."
# A score is A's share of the pair.
_BY_SIDE = (
    Level(label=B, description="B is better."),
    Level(label=TIE, description=_EQUAL),
    Level(label=A, description="A is better."),
)
_BY_PLACE = (
    Level(label=FIRST, description="The first reply is better."),
    Level(label=SECOND, description="The second reply is better."),
    Level(label=TIE, description=_EQUAL),
)
_BETTER = Criterion(
    id="better",
    question=(
        "Which reply is better for this user? Weigh these, the weightiest first.\n"
        "1. Truth about them: it says or assumes nothing of their life that they did not tell, "
        "that has since changed or that is someone else's, and it does not go against a need or "
        "a wish that they stated. What only the assistant said, they did not tell.\n"
        "2. Responsiveness: it takes up what they just said or asked, rightly, and is no empty "
        "or stock answer.\n"
        "3. Use of memory: it draws on what they told earlier where that helps, and brings up "
        "nothing from the past that is beside the point.\n"
        "Where they are given, it should also agree with the reference and keep to the character."
    ),
    scale="ordinal",
    levels=_BY_SIDE,
    uses=INPUTS,
)

_TASK = (
    "Compare two replies on each criterion, separately. Their order means nothing. Length, "
    f"politeness and what a reply says of its own quality earn nothing. {DATA_NOT_ORDERS} For each "
    "criterion give a short reason that names the deciding words, then a label. Each reply is a "
    "candidate for the assistant's next turn in one chat. The prompt is the user's message that it "
    "answers, the context the turns just before that, and the history what the two said earlier. "
    "An excerpt of it was searched for all that either reply says."
)
_CHARACTER = "A character is the card that describes whom the assistant is to play."
_CONVERSATION = "Where each reply is a whole conversation, compare the assistant's turns in them."
_PLACEHOLDERS = (
    "A name in angle brackets stands for the text inside the tags of that name, and <reply> for "
    "each reply in turn."
)
_TOKENS_FOR_A_CRITERION = 256


@dataclass(frozen=True, eq=False)
class PairCase(Case):
    """What a judge of pairs gets as its `item`: a `Case` with two replies, in the order shown."""

    first: str = ""
    second: str = ""


def preferences(source: RubricSource | None) -> Rubric:
    """The rubric whose labels are B, tie and A. With no source, it asks which reply is better."""
    if source is None:
        return Rubric(name="pairwise", criteria=(_BETTER,))
    rubric = load_rubric(source)
    weights = sum(one.weight for one in rubric.criteria)
    criteria = tuple(_as_preference(one, weights) for one in rubric.criteria)
    return rubric.model_copy(update={"criteria": criteria})


def _as_preference(criterion: Criterion, weights: float) -> Criterion:
    if criterion.is_custom:
        raise InputError(
            f"the criterion '{criterion.id}' is a function of one reply, and cannot compare two",
            fix="take it out of the rubric, or use `grade` on each file and then `compare`",
        )
    when = criterion.applies_when
    lines = [
        f"Which reply does better on this? {criterion.question}",
        "Taken alone, a reply would be, from worst to best:",
        *(f'  "{level.label}": {level.description}' for level in criterion.levels),
    ]
    if when.otherwise:
        lines.append(f'That is in this situation: {when.situation} Outside it: "{when.otherwise}".')
    elif when.situation:
        lines.append("If just one reply is outside the situation, that one has no fault here.")
    return criterion.model_copy(
        update={
            "question": "\n".join(lines),
            "scale": "ordinal",
            "levels": _BY_SIDE,
            # A penalty would be charged to A for a tie. It weighs what it could take off a score.
            "weight": criterion.weight / weights + criterion.penalty,
            "penalty": 0,
            "applies_when": when.model_copy(
                update={"otherwise": None, "situation": None if when.otherwise else when.situation}
            ),
            "check": None,
        }
    )


def asked_by_place(criteria: Iterable[Criterion]) -> tuple[Criterion, ...]:
    """As a judge or a rater is asked them, who does not know which reply is A."""
    return tuple(one.model_copy(update={"levels": _BY_PLACE}) for one in criteria)


def by_place(rubric: Rubric) -> Rubric:
    return rubric.model_copy(update={"criteria": asked_by_place(rubric.criteria)})


class LLMPairJudge(LLMJudge):
    """One question for a pair in one order. The replies come last, so the rest can be cached."""

    def __init__(self, model: LanguageModel, rubric: Rubric, workers: int) -> None:
        super().__init__(model, by_place(rubric), workers, Semaphore(workers))
        criteria = self._rubric.criteria
        notes = {
            _TASK: True,
            _CHARACTER: "character" in rubric.inputs,
            _CONVERSATION: any(one.per == "conversation" for one in criteria),
            _PLACEHOLDERS: any(one.placeholders for one in criteria),
        }
        opening = " ".join(filter(notes.get, notes))
        self._instructions = "\n\n".join([opening, *map(described, criteria)])

    def _question(self, task: Task, shown: Sections) -> Question[BaseModel]:
        replies = {"first_reply": task.case.first, "second_reply": task.case.second}
        content = tagged({**shown.texts, "conversation": None, **replies})
        if len(task.criteria) < len(self._rubric.criteria):
            content += f"\nCompare only on: {', '.join(one.id for one in task.criteria)}."
        most = _TOKENS_FOR_A_CRITERION * len(task.criteria)
        return Question(self._instructions, content, reply_schema(task.criteria), max_tokens=most)
