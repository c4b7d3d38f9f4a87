"""An LLM's answers to the questions of scoring, many claims a call."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from personajudge.core.models.batching import pack
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import (
    checked_quote,
    numbered,
    require_each_once,
    tagged,
    transcript,
)
from personajudge.core.models.questions import Failure, Question
from personajudge.core.models.settings import EngineSettings
from personajudge.core.progress import progress
from personajudge.core.records import Message
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature, short_hash
from personajudge.reconstruction.llm import prompts
from personajudge.reconstruction.llm.context import Context, Needs, size
from personajudge.reconstruction.questions import Link, Support
from personajudge.reconstruction.statements import Statement

T = TypeVar("T")

_CLAIMS_A_CALL = 25
_REPLY_TOKENS_A_CLAIM = 80
_MOST_PROMPT_TOKENS = 12_000
_COVERAGE = {"none": 0, "part": 1, "all": 2}


class LLMClaimJudge:
    """`search` finds what to show when gold or a history is too long for one prompt."""

    def __init__(
        self, model: LanguageModel, search: EmbeddedModels, settings: EngineSettings
    ) -> None:
        self._model = model
        self._context = Context(search, self._room)
        self._workers = settings.concurrency

    def describe(self) -> Signature:
        schemas = (prompts.LinkReply, prompts.CoverReply, prompts.TraceReply)
        wording = [prompts.LINK, prompts.COVER, prompts.TRACE]
        return {
            **self._model.describe(),
            "prompts": short_hash([wording, [one.model_json_schema() for one in schemas]]),
            "prompt_tokens": self._room(),
            "claims_a_call": self._claims_a_call(),
            **self._context.describe(),
        }

    async def link(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[list[Link] | Failure]:
        gold_texts, texts = _written(gold), _written(predicted)

        async def ask(asked: list[int], shown: list[int]) -> Sequence[list[Link]] | Failure:
            def check(reply: prompts.LinkReply) -> None:
                require_each_once(
                    (one.prediction for one in reply.predictions), len(asked), "prediction"
                )
                for one in reply.predictions:
                    named = [match.gold for match in one.matches]
                    if len(set(named)) < len(named) or not all(
                        1 <= at <= len(shown) for at in named
                    ):
                        raise ValueError(f"name gold claims from 1 to {len(shown)}, none twice")

            content = tagged(
                {
                    "gold": numbered(gold_texts[at] for at in shown),
                    "predictions": numbered(texts[at] for at in asked),
                }
            )
            answer = await self._model.ask(
                Question(prompts.LINK, content, prompts.LinkReply, check, _reply_tokens(asked))
            )
            if isinstance(answer, Failure):
                return answer
            return [
                [
                    Link(shown[match.gold - 1], match.relation, 1.0, match.ended)
                    for match in one.matches
                ]
                for one in sorted(answer.reply.predictions, key=lambda one: one.prediction)
            ]

        needs = await self._context.gold_for(texts, gold_texts)
        return await self._in_batches(texts, needs, gold_texts, ask)

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        """Only a claim with several parts can be covered by more than its one part says."""
        split = [at for at, (_, parts) in enumerate(gold) if len(parts) > 1]
        texts = _written([gold[at][0] for at in split])
        parts = sorted({text for at in split for text in _written(gold[at][1])})

        async def ask(asked: list[int], shown: list[int]) -> Sequence[int] | Failure:
            def check(reply: prompts.CoverReply) -> None:
                require_each_once((one.gold for one in reply.claims), len(asked), "gold claim")

            content = tagged(
                {
                    "predictions": numbered(parts[at] for at in shown),
                    "gold": numbered(texts[at] for at in asked),
                }
            )
            answer = await self._model.ask(
                Question(prompts.COVER, content, prompts.CoverReply, check, _reply_tokens(asked))
            )
            if isinstance(answer, Failure):
                return answer
            in_order = sorted(answer.reply.claims, key=lambda one: one.gold)
            return [_COVERAGE[one.stated] for one in in_order]

        needs = [[parts.index(text) for text in _written(gold[at][1])] for at in split]
        answers = dict(zip(split, await self._in_batches(texts, needs, parts, ask), strict=True))
        return [answers.get(at, len(found)) for at, (_, found) in enumerate(gold)]

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support | Failure]:
        texts = _written(statements)
        needs = await self._context.messages_for(texts, history)
        return await self._trace(texts, needs, history, cited=None)

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        positions = [found for _, found in cited]
        texts = _written([one for one, _ in cited])
        needs = self._context.around(positions, history)
        answers = await self._trace(texts, needs, history, positions)
        return [one if isinstance(one, Failure) else one.truth == "supported" for one in answers]

    async def _trace(
        self,
        texts: list[str],
        needs: Needs,
        history: Sequence[Message],
        cited: list[list[int]] | None,
        *,
        last_try: bool = False,
    ) -> list[Support | Failure]:
        """Claims with a bad quote are asked about again apart, so that the rest are not lost."""

        async def ask(asked: list[int], shown: list[int]) -> Sequence[Support | None] | Failure:
            messages = [history[at] for at in shown]
            allowed = {
                number: [shown.index(one) + 1 for one in cited[at]]
                for number, at in enumerate(asked, start=1)
                if cited
            }
            claims = [
                texts[at] + (f" (messages {allowed[number]})" if cited else "")
                for number, at in enumerate(asked, start=1)
            ]

            def supported(traced: prompts.Traced) -> Support | None:
                try:
                    return _support(traced, messages, allowed.get(traced.claim))
                except ValueError:
                    if last_try:
                        raise
                    return None

            def read(reply: prompts.TraceReply) -> list[Support | None]:
                require_each_once((one.claim for one in reply.claims), len(asked), "claim")
                return list(map(supported, sorted(reply.claims, key=lambda one: one.claim)))

            content = tagged({"messages": transcript(messages), "claims": numbered(claims)})
            answer = await self._model.ask(
                Question(prompts.TRACE, content, prompts.TraceReply, read, _reply_tokens(asked))
            )
            return answer if isinstance(answer, Failure) else read(answer.reply)

        found = await self._in_batches(texts, needs, [one.text for one in history], ask)
        again = [at for at, one in enumerate(found) if one is None]
        retried: list[Support | Failure] = []
        if again:
            retried = await self._trace(
                [texts[at] for at in again],
                [needs[at] for at in again],
                history,
                cited and [cited[at] for at in again],
                last_try=True,
            )
        return [retried.pop(0) if one is None else one for one in found]

    def _room(self) -> int:
        """Half the window: the rest is for the instructions, the reply and a re-ask."""
        return min(_MOST_PROMPT_TOKENS, self._model.context_window() // 2)

    def _claims_a_call(self) -> int:
        """So few that the reply takes no more than about a quarter of the window."""
        return min(_CLAIMS_A_CALL, self._model.context_window() // 4 // _REPLY_TOKENS_A_CLAIM)

    async def _in_batches(
        self,
        texts: Sequence[str],
        needs: Needs,
        context: Sequence[str],
        ask: Callable[[list[int], list[int]], Awaitable[Sequence[T] | Failure]],
    ) -> list[T | Failure]:
        batches = pack(
            list(map(size, texts)),
            needs,
            list(map(size, context)),
            room=self._room(),
            most_questions=self._claims_a_call(),
        )
        with progress("Asking the model", len(texts)) as advance:

            async def answer(at: int) -> Sequence[T | Failure]:
                asked = batches[at].questions
                answers = await ask(asked, sorted(batches[at].context))
                advance(len(asked))
                return [answers] * len(asked) if isinstance(answers, Failure) else answers

            found = await map_bounded(answer, range(len(batches)), self._workers)
        return [one for answers in found for one in answers]


def _support(traced: prompts.Traced, messages: list[Message], allowed: list[int] | None) -> Support:
    if traced.source == "invented":
        return Support("invented")
    if traced.quote is None:
        raise ValueError(f"claim {traced.claim} is {traced.source}, so it needs a quote")
    quote = checked_quote(traced.quote, messages)
    if traced.source == "supported":
        if messages[traced.quote.message - 1].role != "user":
            raise ValueError(f"claim {traced.claim} is supported only by a message of the user's")
        if allowed and traced.quote.message not in allowed:
            raise ValueError(f"claim {traced.claim} may rest only on messages {allowed}")
    return Support(traced.source, quote)


def _written(statements: Sequence[Statement]) -> list[str]:
    return [one.as_written for one in statements]


def _reply_tokens(asked: Sequence[int]) -> int:
    return 200 + _REPLY_TOKENS_A_CLAIM * len(asked)
