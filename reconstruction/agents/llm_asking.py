"""Asking about more than one prompt holds: a part that proves too large is asked in halves."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from personajudge.cache import Cache, digest
from personajudge.core.errors import InputError
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.llm.sizes import question_tokens
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.models.questions import Failure, Question, Reply
from personajudge.core.models.settings import EngineSettings
from personajudge.core.progress import progress
from personajudge.core.running import map_bounded
from personajudge.reconstruction.agents.llm_prompts import ReadReply

Part = TypeVar("Part")

_MOST_REPLY_TOKENS = 16_000
_REPLY_TOKENS_A_CLAIM = 25
_FRAME_TOKENS = 100
_LEAST_ROOM = 900
_TOO_LARGE = ("truncated", "context_overflow")
# A model that never stops writing must not be asked about every message on its own.
_FREE_HALVINGS = 4
_SMALL_PROMPT_TOKENS = 300


@dataclass(frozen=True)
class Sizes:
    """Tokens for the content of a prompt, and for its reply."""

    room: int
    reply: int

    @property
    def most_claims(self) -> int:
        """How many claims one reply has room to rule on."""
        return max(1, self.reply // _REPLY_TOKENS_A_CLAIM)


def sizes_for(context: int, instructions: str, max_tokens: int | None) -> Sizes:
    """Space is kept for a re-ask, which sends the faulty reply back."""
    usual_reply = min(context // 6, _MOST_REPLY_TOKENS)
    reply = max_tokens or usual_reply
    fixed = question_tokens(Question(instructions, "", ReadReply))
    room = context - fixed - _FRAME_TOKENS - reply - min(reply, usual_reply)
    if room < _LEAST_ROOM:
        raise InputError(
            f"a context of {context} tokens leaves no room for messages beside the instructions "
            f"and template ({fixed}) and the reply ({reply})",
            fix="raise --context-tokens, lower --max-tokens, or shorten the template",
        )
    return Sizes(room, reply)


@dataclass(frozen=True)
class Asker:
    """Asks for one run. `slots` bounds the requests of all runs together."""

    model: LanguageModel
    settings: EngineSettings
    cache: Cache
    slots: asyncio.Semaphore
    sizes: Sizes
    run: int

    async def ask_each(
        self,
        doing: str,
        parts: Sequence[Part],
        question_of: Callable[[Part], Question[Reply]],
        halves_of: Callable[[Part], Sequence[Part]],
    ) -> list[tuple[Part, Reply | Failure]]:
        """Each part, or each of the smaller parts that it became, in order with its outcome."""

        async def settle(part: Part, depth: int) -> list[tuple[Part, Reply | Failure]]:
            question = replace(question_of(part), max_tokens=self.sizes.reply, run=self.run)
            key = self._halving_key(question)
            if not self.cache.get(key):
                async with self.slots:
                    answer = await self.model.ask(question)
                if not isinstance(answer, Failure):
                    return [(part, answer.reply)]
                is_small = estimate_tokens(question.content) < _SMALL_PROMPT_TOKENS
                gives_up = is_small and depth >= _FREE_HALVINGS
                if answer.kind not in _TOO_LARGE or gives_up or not halves_of(part):
                    return [(part, answer)]
                # A cut-off reply is paid for but not cached, so a rerun must know to skip it.
                self.cache.set(self._halving_key(question), True)
            halves = await map_bounded(lambda half: settle(half, depth + 1), halves_of(part), 2)
            return [one for half in halves for one in half]

        with progress(doing, len(parts)) as advance:

            async def counted(part: Part) -> list[tuple[Part, Reply | Failure]]:
                outcomes = await settle(part, 0)
                advance(1)
                return outcomes

            settled = await map_bounded(counted, parts, self.settings.concurrency)
        return [one for outcomes in settled for one in outcomes]

    def _halving_key(self, question: Question[Reply]) -> str:
        asked = [question.instructions, question.content, question.max_tokens, question.run]
        return "halved:" + digest([self.model.describe(), *asked])


def in_two(positions: Sequence[int]) -> list[Sequence[int]]:
    middle = len(positions) // 2
    return [positions[:middle], positions[middle:]] if middle else []
