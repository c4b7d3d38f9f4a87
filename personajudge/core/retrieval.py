"""Finding the texts that bear on a query: BM25 and sentence vectors together."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from personajudge.core.english.words import FUNCTION_WORDS, stem, words
from personajudge.core.language import needs_multilingual
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.host import logs_dropped
from personajudge.core.records import Message
from personajudge.core.text import UNSPACED, passage_spans

_KEYWORD_WEIGHT = 0.35
_PASSAGE_WORDS = 60


class Passage(NamedTuple):
    """A span of the message at position `message`."""

    message: int
    start: int
    end: int


def search_terms(text: str) -> list[str]:
    """Stems; in scripts without spaces, pairs of characters."""
    terms = []
    for word in words(text):
        if UNSPACED.search(word):
            terms += [word[at : at + 2] for at in range(max(1, len(word) - 1))]
        elif word not in FUNCTION_WORDS:
            terms.append(stem(word))
    return terms


def best_first(scores: NDArray[np.float32], count: int) -> list[int]:
    """Positions of the highest scores, the earlier of equal ones first."""
    least = np.partition(scores, -count)[-count] if 0 < count < len(scores) else -np.inf
    high = np.flatnonzero(scores >= least)
    return [int(at) for at in high[np.argsort(-scores[high], kind="stable")[:count]]]


class TextIndex:
    def __init__(self, texts: Sequence[str], models: EmbeddedModels) -> None:
        import bm25s

        self._models, self._texts = models, texts
        self._vectors: dict[bool, NDArray[np.float32]] = {}
        terms = [search_terms(text) for text in texts]
        self._keywords = bm25s.BM25() if any(terms) else None
        if self._keywords:
            with logs_dropped("bm25s"):  # It sets its own level to DEBUG.
                self._keywords.index(terms, show_progress=False)

    @cached_property
    def _is_foreign(self) -> bool:
        return needs_multilingual(self._texts)

    def is_multilingual(self, queries: Iterable[str]) -> bool:
        return self._is_foreign or needs_multilingual(queries)

    def cosines(self, query: str, multilingual: bool) -> NDArray[np.float32]:
        if multilingual not in self._vectors:
            self._vectors[multilingual] = self._models.embed(self._texts, multilingual)
        return np.asarray(
            self._vectors[multilingual] @ self._models.embed([query], multilingual)[0]
        )

    def scores(self, query: str, multilingual: bool | None = None) -> NDArray[np.float32]:
        """Cosine, plus a bonus for keywords that is largest for the best of them."""
        if multilingual is None:
            multilingual = self.is_multilingual([query])
        scores = self.cosines(query, multilingual)
        terms = search_terms(query)
        if self._keywords and terms:
            keyword = self._keywords.get_scores(terms)
            scores += _KEYWORD_WEIGHT * keyword / max(keyword.max(), 1e-9)
        return scores

    def by_keywords(self, query: str, count: int) -> list[int]:
        """Positions of the best texts that share a word with the query. It embeds nothing."""
        terms = search_terms(query)
        if not (self._keywords and terms):
            return []
        scores = self._keywords.get_scores(terms)
        return [at for at in best_first(scores, count) if scores[at]]

    def search(
        self,
        query: str,
        count: int,
        among: NDArray[np.bool_] | None = None,
        multilingual: bool | None = None,
    ) -> list[int]:
        """Positions of the best texts, best first."""
        if not self._texts or (len(self._texts) == 1 and among is None):
            return [0] * len(self._texts)
        scores = self.scores(query, multilingual)
        allowed = np.arange(len(scores)) if among is None else np.flatnonzero(among)
        return [int(allowed[at]) for at in best_first(scores[allowed], count)]


class HistoryIndex:
    """One person's messages, searched passage by passage so that long ones are read whole."""

    def __init__(self, messages: Sequence[Message], models: EmbeddedModels) -> None:
        self.passages = [one for at in range(len(messages)) for one in passages(messages, at)]
        self._index = TextIndex(
            [messages[at].text[start:end] for at, start, end in self.passages], models
        )
        self._positions = np.array([one.message for one in self.passages], dtype=np.int64)
        self._from_user = np.array([messages[at].role == "user" for at in self._positions], bool)

    def search(
        self, query: str, count: int, *, role: str | None = None, before: int | None = None
    ) -> list[Passage]:
        """The best passages, from one role or from messages before a position if asked."""
        among = np.ones(len(self.passages), dtype=bool)
        if role is not None:
            among &= self._from_user == (role == "user")
        if before is not None:
            among &= self._positions < before
        return [self.passages[at] for at in self._index.search(query, count, among)]


def passages(messages: Sequence[Message], position: int) -> list[Passage]:
    spans = passage_spans(messages[position].text, _PASSAGE_WORDS)
    return [Passage(position, start, end) for start, end in spans]
