"""What to show an LLM beside each claim: everything when it fits, otherwise the nearest parts."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from itertools import groupby, zip_longest

from personajudge.core.claim_parts import claim_parts
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.weights import MULTILINGUAL_EMBEDDING
from personajudge.core.models.prompting import estimate_tokens, transcript
from personajudge.core.records import Message
from personajudge.core.retrieval import HistoryIndex, TextIndex
from personajudge.core.signature import Signature
from personajudge.reconstruction.llm.prompts import GAP
from personajudge.reconstruction.statements import Statement

Needs = Sequence[Collection[int]]

_SHORTLIST = 8
_MESSAGES = {"user": 6, "assistant": 2, "each_part": 3, "later": 3}
_MOST_PARTS = 6
_MOST_TOKENS_FOR_CLAIMS = 3000
_ENDING = "Not anymore. I quit, stopped, left, moved, got fired, broke up, gave it up."


def size(text: str) -> int:
    return estimate_tokens(text) + 8


def message_sizes(history: Sequence[Message]) -> list[int]:
    return [size(f"{one.role} {one.speaker or ''}: {one.text}") for one in history]


def with_gaps(history: Sequence[Message], shown: Sequence[int]) -> str:
    """Numbered from 1. The gaps are marked, or a "yes" would seem to answer the wrong question."""
    lines, first, visible = [], 1, set(shown)
    for is_shown, run in groupby(range(len(history)), visible.__contains__):
        messages = [history[at] for at in run] if is_shown else []
        lines.append(transcript(messages, first, weekdays=True) or GAP)
        first += len(messages)
    return "\n".join(lines)


class Context:
    """Positions of the texts to show for each claim. `room` gives the tokens of a prompt."""

    def __init__(self, models: EmbeddedModels, room: Callable[[], int]) -> None:
        self._models = models
        self._room = room
        self._searching = asyncio.Lock()

    def describe(self) -> Signature:
        return {
            "embedding_model": self._models.describe()["embedding_model"],
            "multilingual_models": [MULTILINGUAL_EMBEDDING.name],
            "candidates": _SHORTLIST,
            "messages": {**_MESSAGES},
        }

    async def gold_for(self, claims: Sequence[str], gold: Sequence[str]) -> Needs:
        if sum(map(size, gold)) <= self._budget():
            return [range(len(gold))] * len(claims)

        def search() -> Needs:
            index = TextIndex(gold, self._models)
            return [index.search(claim, _SHORTLIST) for claim in claims]

        return await self._aside(search)

    async def messages_for(self, claims: Sequence[Statement], history: Sequence[Message]) -> Needs:
        sizes, budget = message_sizes(history), self._budget()
        if sum(sizes) <= budget:
            return [range(len(history))] * len(claims)

        def search() -> Needs:
            index = HistoryIndex(history, self._models)
            endings = {at: rank for rank, at in enumerate(_ranked(index, _ENDING), 1)}
            hits = [_hits(claim, index, endings) for claim in claims]
            # A short answer needs its question, and a question its answer.
            return [
                _filled(found[:1], [at + by for at in found for by in (0, -1, 1)], sizes, budget)
                for found in hits
            ]

        return await self._aside(search)

    def around(self, cited: Sequence[list[int]], history: Sequence[Message]) -> Needs:
        sizes = message_sizes(history)
        return [_filled(one, [at - 1 for at in one], sizes, self._budget()) for one in cited]

    def _budget(self) -> int:
        """The rest of a prompt is for the claims that are asked about."""
        room = self._room()
        return room - min(room // 4, _MOST_TOKENS_FOR_CLAIMS)

    async def _aside(self, search: Callable[[], Needs]) -> Needs:
        """Embedding a long history on the event loop would time out the requests in flight."""
        async with self._searching:
            return await asyncio.to_thread(search)


def _ranked(index: HistoryIndex, query: str, role: str = "user") -> list[int]:
    found = index.search(query, len(index.passages), role=role)
    return list(dict.fromkeys(one.message for one in found))


def _hits(claim: Statement, index: HistoryIndex, endings: dict[int, int]) -> list[int]:
    """The best of each search first, so that a small window holds something of every one."""
    said = _ranked(index, claim.as_written)
    parts = claim_parts(str(claim.claim.value), bool(claim.claim.field))[:_MOST_PARTS]
    best = said[: _MESSAGES["user"]]
    # What ends a fact shares few words with it, so it is ranked by sounding like an end as well.
    later = sorted(
        (rank * endings[at], at)
        for rank, at in enumerate(said[len(best) :], len(best) + 1)
        if at > min(best)
    )
    searches = [
        best,
        *(_ranked(index, part)[: _MESSAGES["each_part"]] for part in parts),
        [at for _, at in later[: _MESSAGES["later"]]],
        _ranked(index, claim.as_written, "assistant")[: _MESSAGES["assistant"]],
    ]
    return [at for rank in zip_longest(*searches) for at in rank if at is not None]


def _filled(needed: list[int], wanted: list[int], sizes: list[int], budget: int) -> set[int]:
    """Messages are shown whole, so a few long ones could overflow the window."""
    shown = set(needed)
    budget -= sum(sizes[at] for at in shown)
    for at in wanted:
        if 0 <= at < len(sizes) and at not in shown and sizes[at] <= budget:
            shown.add(at)
            budget -= sizes[at]
    return shown
