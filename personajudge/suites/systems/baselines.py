"""The built-in systems. They store messages word for word, and differ in which they hand back.

The two oracles are told the gold, through `reveal` alone, and so bound what retrieval could give.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.host import logs_dropped
from personajudge.core.retrieval import search_terms
from personajudge.core.text import passage_spans
from personajudge.suites.systems.protocol import Memory, Session
from personajudge.suites.systems.schedule import Probe

_Scores = NDArray[np.float32]

_PASSAGE_WORDS = 120
_RECENCY_WEIGHT = 0.1
_HALF_LIFE_DAYS = 30
_HALF_LIFE_MESSAGES = 200


class Baseline:
    """It stores, and finds nothing. One that `is_uncut` ignores `k`, and returns all it finds."""

    is_uncut = False

    def __init__(self) -> None:
        self.reset("")

    def reset(self, person: str) -> None:
        self._stored: list[Memory] = []

    def ingest(self, session: Session) -> None:
        self._stored += [
            Memory(text=f"{one.speaker or one.role}: {one.text}", sources=(one.id,), time=one.time)
            for one in session.messages
        ]

    def memories(self) -> list[Memory]:
        return list(self._stored)

    def search(self, query: str, k: int) -> list[Memory]:
        return []

    def _best(self, scores: _Scores, k: int) -> list[Memory]:
        """Ties go to the later message."""
        return [self._stored[at] for at in np.argsort(scores, kind="stable")[::-1][:k]]


class NoMemory(Baseline):
    def ingest(self, session: Session) -> None:
        """Keeps nothing."""


class Recency(Baseline):
    def __init__(self, count: int | None = None) -> None:
        super().__init__()
        self._count = count
        self.is_uncut = count is not None

    def search(self, query: str, k: int) -> list[Memory]:
        return self._stored[: -(self._count or k) - 1 : -1]


class FullHistory(Baseline):
    """Newest first, so that the oldest messages are the ones that a small window loses."""

    is_uncut = True

    def search(self, query: str, k: int) -> list[Memory]:
        return self._stored[::-1]


class Keywords(Baseline):
    def reset(self, person: str) -> None:
        super().reset(person)
        self._terms: list[list[str]] = []
        self._index: Any = None

    def ingest(self, session: Session) -> None:
        super().ingest(session)
        self._terms += [search_terms(one.text) for one in self._stored[len(self._terms) :]]
        self._index = None

    def search(self, query: str, k: int) -> list[Memory]:
        scores = self._keyword_scores(query)
        return self._best(scores, min(k, int(np.count_nonzero(scores))))

    def _keyword_scores(self, query: str) -> _Scores:
        import bm25s

        terms = search_terms(query)
        if not terms or not any(self._terms):
            return np.zeros(len(self._stored), dtype=np.float32)
        if self._index is None:
            self._index = bm25s.BM25()
            with logs_dropped("bm25s"):
                self._index.index(self._terms, show_progress=False)
        return np.asarray(self._index.get_scores(terms), dtype=np.float32)


class Dense(Baseline):
    """A long message scores as its best passage does."""

    def __init__(self, models: EmbeddedModels) -> None:
        self._models = models
        super().__init__()

    def reset(self, person: str) -> None:
        super().reset(person)
        self._vectors: list[_Scores] = []
        self._owners: list[int] = []

    def ingest(self, session: Session) -> None:
        first = len(self._stored)
        super().ingest(session)
        passages = [
            (at, one.text[start:end])
            for at, one in enumerate(self._stored[first:], first)
            for start, end in passage_spans(one.text, _PASSAGE_WORDS)
        ]
        self._owners += [at for at, _ in passages]
        self._vectors.append(self._models.embed([text for _, text in passages]))

    def search(self, query: str, k: int) -> list[Memory]:
        return self._best(self._cosines(query), k) if self._stored else []

    def _cosines(self, query: str) -> _Scores:
        if len(self._vectors) > 1:
            self._vectors = [np.concatenate(self._vectors)]
        scores = np.full(len(self._stored), -1, dtype=np.float32)
        np.maximum.at(scores, self._owners, self._vectors[0] @ self._models.embed([query])[0])
        return scores


class TimeWeightedHybrid(Dense, Keywords):
    def search(self, query: str, k: int) -> list[Memory]:
        if not self._stored:
            return []
        relevance = (
            _min_max_scaled(self._cosines(query)) + _min_max_scaled(self._keyword_scores(query))
        ) / 2
        scores = (1 - _RECENCY_WEIGHT) * relevance + _RECENCY_WEIGHT * 0.5 ** self._half_lives()
        return self._best(scores.astype(np.float32), k)

    def _half_lives(self) -> NDArray[np.float64]:
        times = [one.time for one in self._stored if one.time]
        if len(times) < len(self._stored):
            return np.arange(len(self._stored))[::-1] / _HALF_LIFE_MESSAGES
        now = max(times)
        days = np.array([(now - time).total_seconds() / 86400 for time in times], np.float64)
        return days / _HALF_LIFE_DAYS


def _min_max_scaled(scores: _Scores) -> _Scores:
    return np.asarray((scores - scores.min()) / max(float(np.ptp(scores)), 1e-9), np.float32)


class OracleEvidence(Baseline):
    """The cited messages, or sessions, among those ingested so far."""

    is_uncut = True

    def reset(self, person: str) -> None:
        super().reset(person)
        self._by_message: dict[str, list[Memory]] = {}
        self._by_session: dict[str, list[Memory]] = defaultdict(list)

    def ingest(self, session: Session) -> None:
        first = len(self._stored)
        super().ingest(session)
        self._by_message.update((one.sources[0], [one]) for one in self._stored[first:])
        self._by_session[session.id] += self._stored[first:]

    def reveal(self, probe: Probe) -> list[Memory]:
        cited = dict.fromkeys(probe.evidence)
        return [one for name in cited for one in self._by_message.get(name, self._by_session[name])]


class OracleState(Baseline):
    is_uncut = True

    def reveal(self, probe: Probe) -> list[Memory]:
        return [Memory(text=fact) for fact in probe.state]


_MAKERS: dict[str, Callable[[EmbeddedModels], Baseline]] = {
    "no-memory": lambda _: NoMemory(),
    "recency": lambda _: Recency(),
    "bm25": lambda _: Keywords(),
    "dense": Dense,
    "hybrid": TimeWeightedHybrid,
    "full-history": lambda _: FullHistory(),
    "oracle-evidence": lambda _: OracleEvidence(),
    "oracle-state": lambda _: OracleState(),
}
BASELINES = tuple(_MAKERS)
_RECENCY = re.compile(r"recency-([1-9][0-9]{0,8})")


def baseline_name(source: object) -> str | None:
    """The baseline's name as it is listed, however it was spelt. None for any other system."""
    name = source.lower().replace("_", "-") if isinstance(source, str) else ""
    return name if name in _MAKERS or _RECENCY.fullmatch(name) else None


def make_baseline(name: str, models: EmbeddedModels) -> Baseline:
    recency = _RECENCY.fullmatch(name)
    return Recency(int(recency[1])) if recency else _MAKERS[name](models)
