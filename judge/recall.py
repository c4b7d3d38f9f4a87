"""Choosing what a judge is shown of a history: all of it if it fits, or else an excerpt."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import NamedTuple

from personajudge.core.english.clauses import clauses
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.records import Message
from personajudge.core.retrieval import HistoryIndex
from personajudge.core.text import sentences

HISTORY_TOKENS = 4000
METHOD = 2
_BEST = 8
_TOKENS_A_LINE = 7


class Query(NamedTuple):
    prompt: str | None
    reply: str
    references: Sequence[str] = ()
    context: Sequence[str] = ()


@dataclass(frozen=True)
class Recalled:
    positions: Collection[int] = ()
    best: Collection[int] = ()
    passages: Mapping[int, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    tokens: int = 0


class Recall:
    def __init__(self, messages: Sequence[Message], models: EmbeddedModels) -> None:
        self._messages, self._models = messages, models
        self._sizes = [estimate_tokens(one.text) + _TOKENS_A_LINE for one in messages]
        self._size_before = [0, *accumulate(self._sizes)]

    def find(self, query: Query, before: int, tokens: float, given: Collection[int]) -> Recalled:
        texts = [*filter(None, [query.prompt]), *query.references]
        texts += [one for sentence in sentences(query.reply) for one in clauses(sentence)]
        rankings = [self._index.search(one, 100, before=before) for one in texts]
        ranked = [
            *dict.fromkeys(one.message for row in zip_longest(*rankings) for one in row if one)
        ]
        if self._size_before[before] <= tokens:
            return Recalled(range(before), ranked[:_BEST], tokens=self._size_before[before])
        sizes = [one for one in accumulate(self._sizes[at] for at in ranked) if one <= tokens]
        return Recalled(
            ranked[: max(len(sizes), _BEST)], ranked[:_BEST], tokens=max(sizes, default=0)
        )

    @cached_property
    def _index(self) -> HistoryIndex:
        return HistoryIndex(self._messages, self._models)
