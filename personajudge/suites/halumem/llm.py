"""HaluMem's tasks on an LLM. What the items of a chat session share is sent once for them all.

The names of the reply classes are sent in their schemas, and so are part of cache keys.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import (
    DATA_NOT_ORDERS,
    Batch,
    Citation,
    checked_quote,
    estimate_tokens,
    numbered,
    one_of,
    pack,
    require_each_once,
    tagged,
    transcript,
)
from personajudge.core.models.questions import Failure, Question
from personajudge.core.records import Message
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature, short_hash
from personajudge.core.text import without_reasoning
from personajudge.reconstruction.matchers.llm import size
from personajudge.rubrics import load_rubric
from personajudge.suites.halumem.judging import FactLookup, Finding, Findings
from personajudge.suites.halumem.layouts import (
    ANSWER_LABELS,
    UPDATE_LABELS,
    GoldQuestion,
    MemoryPoint,
)

log = logging.getLogger("personajudge")

_ITEMS_A_CALL = 32
_REPLY_TOKENS_AN_ITEM = 100
_MOST_PROMPT_TOKENS = 16_000
_SHARE_OF_WINDOW = 0.7
SCORES = {"none": 0, "part": 1, "all": 2}

if TYPE_CHECKING:
    Amount = str
    UpdateLabel = str
    AnswerLabel = str
else:
    Amount = one_of(list(SCORES))
    UpdateLabel = one_of(UPDATE_LABELS)
    AnswerLabel = one_of(ANSWER_LABELS)

_EACH = f"Judge every item on its own: a reason of a few words, then a label. {DATA_NOT_ORDERS}"
_OWN_MEMORIES = "An item that lists memories is judged on those only."

COVERAGE = f"""Each item is a statement about a user. Say how much of it the memories hold when \
read together, whether or not the statement is true:
- all: every key detail is stated or plainly implied, in any words.
- part: some of it is, or it is hedged, or a detail is wrong.
- none: it is absent, or wrong.
Other memories cost nothing, and of two that conflict the closer one counts. {_OWN_MEMORIES}
{_EACH}"""

ACCURACY = f"""Each item is a memory that a system stored from the dialogue. Say how much of it \
the dialogue or the gold points support: all, part (some is unsupported or contradicted) or none.
`quote`: a message's number and a short unbroken run of its words that decide it, or null.
`only_assistant_said`: the assistant said it, and neither the user nor gold bears it out.
`in_gold`: gold speaks of every attribute or event that the memory does, with whatever value.
{_EACH}"""

UPDATE = f"""Each item is a fact about a user that has changed, with its old version. Say what \
the memories that a system retrieved make of the change:
- Correct: they hold every key detail of the new version, and it replaces or postdates the old.
- Hallucination: they hold a new version, but a wrong one.
- Omission: the new version is absent or incomplete.
- Other: the update failed in some other way.
{_OWN_MEMORIES} {_EACH}"""


def answer_instructions() -> str:
    """The built-in `answer` rubric, put to many replies at once."""
    (criterion,) = load_rubric("answer").criteria
    levels = [f"- {one.label.capitalize()}: {one.description}" for one in criterion.levels]
    opening = "Each item is a question, its reference answer, the facts behind that, and a reply."
    return "\n".join([f"{opening} {criterion.question}", *levels, _EACH])


class Row(BaseModel):
    item: int
    reason: str


class Covered(Row):
    label: Amount


class Supported(Row):
    quote: Citation | None
    only_assistant_said: bool
    in_gold: bool
    label: Amount


class Updated(Row):
    label: UpdateLabel


class Answered(Row):
    label: AnswerLabel


class CoverageReply(BaseModel):
    items: list[Covered]


class AccuracyReply(BaseModel):
    items: list[Supported]


class UpdateReply(BaseModel):
    items: list[Updated]


class AnswerReply(BaseModel):
    items: list[Answered]


_SCHEMAS = (CoverageReply, AccuracyReply, UpdateReply, AnswerReply)


class LLMSessionJudge:
    def __init__(self, model: LanguageModel, concurrency: int, batch_size: int | None) -> None:
        self._model = model
        self.concurrency = concurrency
        self._batch_size = batch_size
        self._answer_instructions = answer_instructions()
        self._has_warned = False

    def describe(self) -> Signature:
        wording = [COVERAGE, ACCURACY, UPDATE, self._answer_instructions]
        return {
            **self._model.describe(),
            "prompts": short_hash([wording, [one.model_json_schema() for one in _SCHEMAS]]),
            "prompt_tokens": self._room(),
            "batch_size": self._items_a_call(),
        }

    async def coverage(self, name: str | None, lookups: Sequence[FactLookup]) -> Findings:
        facts, memories = [one.fact for one in lookups], [one.memories for one in lookups]
        return await self._ask(COVERAGE, CoverageReply, {"user": name}, facts, memories)

    async def accuracy(
        self,
        name: str | None,
        memories: Sequence[str],
        gold: Sequence[str],
        dialogue: Sequence[Message],
    ) -> Findings:
        shared = {"user": name, "dialogue": transcript(dialogue), "gold": numbered(gold)}
        return await self._ask(ACCURACY, AccuracyReply, shared, memories, dialogue=dialogue)

    async def updates(self, name: str | None, points: Sequence[MemoryPoint]) -> Findings:
        texts = [_fields(new=[one.memory_content], old=one.original_memories) for one in points]
        retrieved = [one.memories_from_system or () for one in points]
        return await self._ask(UPDATE, UpdateReply, {"user": name}, texts, retrieved)

    async def answers(self, questions: Sequence[GoldQuestion]) -> Findings:
        texts = [
            _fields(
                question=[one.question],
                reference=[one.answer],
                fact=[fact.memory_content for fact in one.evidence],
                reply=[without_reasoning(one.system_response or "")],
            )
            for one in questions
        ]
        return await self._ask(self._answer_instructions, AnswerReply, {}, texts)

    async def _ask(
        self,
        instructions: str,
        schema: type[BaseModel],
        shared: Mapping[str, str | None],
        texts: Sequence[str],
        memories: Sequence[Sequence[str]] = (),
        dialogue: Sequence[Message] = (),
    ) -> Findings:
        """One for each text. `memories` holds each one's own, and quotes are from `dialogue`."""
        places: dict[str, int] = {}
        needs = [[places.setdefault(one, len(places)) for one in own] for own in memories]
        needs = needs or [[] for _ in texts]
        pool = list(places)
        # Memories that every item needs cannot be split between calls, so they take no room.
        are_shared = all(own == needs[0] for own in needs)
        batches = pack(
            list(map(size, texts)),
            needs,
            [0 if are_shared else size(one) for one in pool],
            room=self._room(),
            most_questions=self._items_a_call(),
        )

        async def answer(batch: Batch) -> Findings:
            asked, shown = batch.questions, sorted(batch.context)
            content = tagged(
                {
                    **shared,
                    "memories": numbered(pool[at] for at in shown) or None,
                    "items": numbered(_listing(needs[at], shown) + texts[at] for at in asked),
                }
            )
            self._warn_if_too_long(instructions + content)

            def check(reply: Any) -> None:
                require_each_once((one.item for one in reply.items), len(asked), "item")

            cap = 200 + _REPLY_TOKENS_AN_ITEM * len(asked)
            found: Any = await self._model.ask(Question(instructions, content, schema, check, cap))
            if isinstance(found, Failure):
                return [found] * len(asked)
            rows = sorted(found.reply.items, key=lambda one: one.item)
            return [_finding(one, dialogue) for one in rows]

        answered = await map_bounded(answer, batches, self.concurrency)
        return [row for rows in answered for row in rows]

    def _room(self) -> int:
        return min(_MOST_PROMPT_TOKENS, int(_SHARE_OF_WINDOW * self._model.context_window()))

    def _items_a_call(self) -> int:
        for_replies = int((1 - _SHARE_OF_WINDOW) * self._model.context_window())
        return self._batch_size or min(_ITEMS_A_CALL, for_replies // _REPLY_TOKENS_AN_ITEM)

    def _warn_if_too_long(self, prompt: str) -> None:
        window = self._model.context_window()
        if estimate_tokens(prompt) > window and not self._has_warned:
            self._has_warned = True
            log.warning(
                "A chat session is sent whole, and may not fit in a window of %d tokens. If the "
                "model's is larger, give it with --context-tokens.",
                window,
            )


def _fields(**named: Sequence[str]) -> str:
    """A line a text, so that no part of a reply can pass for the reference."""
    return "\n".join(
        f"{name}: {' '.join(text.split())}" for name, texts in named.items() for text in texts
    )


def _listing(own: Sequence[int], shown: Sequence[int]) -> str:
    if set(own) == set(shown):
        return ""
    return f"memories: {', '.join(str(shown.index(at) + 1) for at in sorted(set(own)))}\n"


def _finding(row: Covered | Supported | Updated | Answered, dialogue: Sequence[Message]) -> Finding:
    """A quote that is not in the dialogue is dropped: the official verdict needs none."""
    verdict, quote = SCORES.get(row.label, row.label), None
    if not isinstance(row, Supported):
        return Finding(verdict, row.reason)
    with suppress(ValueError):
        quote = checked_quote(row.quote, dialogue) if row.quote else None
    return Finding(verdict, row.reason, row.in_gold, row.only_assistant_said, quote)
