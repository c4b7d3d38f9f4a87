"""Choosing what a judge is shown of a history: all of it if it fits, or else an excerpt.

Several searches share the excerpt, so that none of them can crowd out the others.
"""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from personajudge.core.english.clauses import clauses
from personajudge.core.english.words import tidy
from personajudge.core.language import needs_multilingual
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.records import Message
from personajudge.core.retrieval import Passage, best_first, passages, search_terms
from personajudge.core.text import passage_spans, sentences, word_count
from personajudge.judge.cues import CONSTRAINT, ENDING, Cue
from personajudge.judge.relevance import Relevance, Scores, with_neighbours

HISTORY_TOKENS = 5000
# Each search's part of an excerpt. The prompt's is the largest, since a reply that ignores what
# the user once said gives no hint of it.
SHARES = {
    "prompt": 16.0,
    "context": 2.0,
    "clauses": 3.0,
    "assistant": 1.0,
    "assistant_of_itself": 6.0,
    "constraints": 2.5,
    "endings": 1.0,
    "latest": 1.0,
}

_OF_ONESELF = re.compile(r"(?i)\b(?:i|im|ive|my|me|we|our)\b")
_OF_ONESELF_BONUS = 0.6
_CUE_COSINE, _CUE_WORD = 5.0, 3.0
_BEST, _BEST_OF_A_QUERY = 8, 3
_MOST_CLAUSES, _MOST_TOPICS, _TOPIC_WORDS = 24, 4, 40
_SHORT_ANSWER_WORDS = 8
_LONGEST_SHOWN_WHOLE = 150
# More tokens than this in so few words are pasted data.
_LARGEST_PASSAGE = 600
# Its number, its speaker, and its part of the dates and the marks for gaps.
_TOKENS_A_LINE = 7


class Query(NamedTuple):
    prompt: str | None
    reply: str
    references: Sequence[str] = ()
    context: Sequence[str] = ()


@dataclass(frozen=True)
class Recalled:
    """Positions of messages, the `best` among them, and the spans of those shown only in part."""

    positions: Collection[int] = ()
    best: Collection[int] = ()
    passages: Mapping[int, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    tokens: int = 0


class _Search(NamedTuple):
    share: float
    found: Iterable[int]


class Recall:
    """Searches go by passage, so that a long message is read whole and can be shown in part."""

    def __init__(self, messages: Sequence[Message], models: EmbeddedModels) -> None:
        self._messages, self._models = messages, models
        self._size_before = [0, *accumulate(_size(one.text) for one in messages)]
        self._likeness: dict[tuple[Cue, bool], Scores] = {}

    def find(
        self, query: Query, before: int, tokens: float, *, given: range, needs_best: bool
    ) -> Recalled:
        """Of the messages `before` a position. Those `given` are shown anyway, and cost nothing."""
        size = self._size_before[before] - sum(_size(self._messages[at].text) for at in given)
        if size <= tokens and (before <= 1 or not needs_best):
            return Recalled(range(before), range(before) if needs_best else (), tokens=size)
        count = int(self._owners.searchsorted(before))
        best, searches = self._search(query, count, tokens) if count else ([], [])
        positions = {
            self._passages[at].message for one in best for at in self._with_its_pair(one, count)
        }
        if size <= tokens:
            return Recalled(range(before), positions, tokens=size)
        chosen, size = self._share_out(best, searches, count, tokens, given)
        spans = defaultdict(list)
        for position, start, end in map(self._passages.__getitem__, sorted(chosen)):
            spans[position].append((start, end))
        parts = {
            at: tuple(own)
            for at, own in spans.items()
            if at not in given and len(own) < self._passages_in[at]
        }
        return Recalled({*spans, *given}, positions & {*spans, *given}, parts, size)

    def _search(self, query: Query, count: int, tokens: float) -> tuple[list[int], list[_Search]]:
        """The passages that bear most directly on the reply, and each search's ranking."""
        asked = query.prompt or " ".join(query.context) or query.reply
        around = " ".join([*query.context, query.prompt or ""]) if query.context else None
        topics = _at_most(_MOST_TOPICS, [asked[a:b] for a, b in passage_spans(asked, _TOPIC_WORDS)])
        topics = [asked, *topics] if len(topics) > 1 else [asked]
        parts = [*query.references, *_clauses(query.reply)] or [asked]
        multilingual = self._is_foreign or needs_multilingual([asked, query.reply or asked])
        queries = [around or f"{asked} {query.reply}", *topics, *parts]
        scores = self._relevance.scores(queries, count, multilingual)
        context, by_topic, by_part = scores[0], scores[1 : -len(parts)], scores[-len(parts) :]
        users = self._from_user[:count]
        bonus = _OF_ONESELF_BONUS * self._of_oneself[:count] * users
        depth = int(tokens / _TOKENS_A_LINE) + 1 if tokens < self._size_before[-1] else count

        def ranked(row: Scores, among: NDArray[np.bool_] = users) -> Iterator[int]:
            allowed = np.flatnonzero(among)
            yield from map(int, allowed[best_first((row + bonus)[allowed], depth)])

        def split(share: float, rows: Scores) -> Iterator[_Search]:
            return (_Search(share / len(rows), ranked(row)) for row in rows)

        constraints = self._like(CONSTRAINT, multilingual)[:count] + scores.max(axis=0) / 2
        endings = self._like(ENDING, multilingual)[:count] + by_part.max(axis=0) / 2
        searches = [
            *split(SHARES["prompt"], np.array([*map(with_neighbours, by_topic)])),
            *split(SHARES["clauses"], by_part),
            _Search(SHARES["context"], ranked(with_neighbours(context))),
            _Search(SHARES["constraints"], ranked(constraints)),
            _Search(SHARES["endings"], ranked(endings)),
            _Search(SHARES["latest"], reversed(range(count))),
            _Search(SHARES["assistant"], ranked(context, ~users)),
        ]
        for part, row in zip(parts, by_part, strict=True):
            share = SHARES["assistant_of_itself" if _OF_ONESELF.search(part) else "assistant"]
            searches.append(_Search(share / len(parts), ranked(row, ~users)))
        direct = (best_first(row + bonus, _BEST_OF_A_QUERY) for row in (by_topic[0], *by_part))
        in_turn = (at for rank in zip_longest(*direct) for at in rank if at is not None)
        return [*islice(dict.fromkeys(in_turn), _BEST)], searches

    def _like(self, cue: Cue, multilingual: bool) -> Scores:
        if (cue, multilingual) not in self._likeness:
            cosines = self._relevance.likeness(cue.examples, multilingual)
            signalled = np.array([bool(cue.words.search(tidy(one))) for one in self._texts])
            self._likeness[cue, multilingual] = _CUE_COSINE * cosines + _CUE_WORD * signalled
        return self._likeness[cue, multilingual]

    def _share_out(
        self, best: list[int], searches: list[_Search], count: int, tokens: float, given: range
    ) -> tuple[set[int], int]:
        """After the best, the search that has had least of its share takes the next passage."""
        chosen: set[int] = set()
        used = 0

        def take(passage: int) -> int | None:
            nonlocal used
            new = [at for at in self._with_its_pair(passage, count) if at not in chosen]
            size = sum(self._sizes[at] for at in new if self._passages[at].message not in given)
            if used + size > tokens:
                return None
            chosen.update(new)
            used += size
            return size

        for passage in best:
            take(passage)
        queue = [(0.0, at, iter(one.found)) for at, one in enumerate(searches)]
        while queue:
            had, at, found = heapq.heappop(queue)
            fitting = (one for one in found if self._sizes[one] <= _LARGEST_PASSAGE)
            if (next_ := next(fitting, None)) is not None and (size := take(next_)) is not None:
                heapq.heappush(queue, (had + size / searches[at].share, at, found))
        return chosen, used

    def _with_its_pair(self, at: int, count: int) -> list[int]:
        """A short answer needs its question, and a suggestion what the user said to it."""
        is_answered = at + 1 < count and not self._from_user[at] and self._follows_the_other(at + 1)
        is_asked = self._is_short_answer(at) and (
            "?" in self._texts[at - 1] or word_count(self._texts[at]) <= _SHORT_ANSWER_WORDS / 2
        )
        return [at - 1] * is_asked + [at] + [at + 1] * is_answered

    def _follows_the_other(self, at: int) -> bool:
        before, own = (self._messages[self._passages[one].message] for one in (at - 1, at))
        return at > 0 and before.role != own.role and before.session == own.session

    def _is_short_answer(self, at: int) -> bool:
        return word_count(self._texts[at]) <= _SHORT_ANSWER_WORDS and self._follows_the_other(at)

    @cached_property
    def _passages(self) -> list[Passage]:
        return [
            passage
            for at, one in enumerate(self._messages)
            for passage in (
                (_size(one.text) > _LONGEST_SHOWN_WHOLE and passages(self._messages, at))
                or [Passage(at, 0, len(one.text))]
            )
        ]

    @cached_property
    def _texts(self) -> list[str]:
        return [self._messages[at].text[start:end] for at, start, end in self._passages]

    @cached_property
    def _sizes(self) -> list[int]:
        return [*map(_size, self._texts)]

    @cached_property
    def _owners(self) -> NDArray[np.intp]:
        return np.array([one.message for one in self._passages], dtype=np.intp)

    @cached_property
    def _passages_in(self) -> NDArray[np.intp]:
        return np.bincount(self._owners)

    @cached_property
    def _from_user(self) -> NDArray[np.bool_]:
        return np.array([self._messages[at].role == "user" for at in self._owners], dtype=bool)

    @cached_property
    def _of_oneself(self) -> NDArray[np.bool_]:
        return np.array([bool(_OF_ONESELF.search(one)) for one in self._texts])

    @cached_property
    def _is_foreign(self) -> bool:
        return needs_multilingual(self._texts)

    @cached_property
    def _relevance(self) -> Relevance:
        """A short answer is about whatever was asked."""
        texts = self._texts
        topics = [
            " ".join([*sentences(texts[at - 1])[-1:], text]) if self._is_short_answer(at) else text
            for at, text in enumerate(texts)
        ]
        return Relevance(topics, self._models)


def _size(text: str) -> int:
    return estimate_tokens(text) + _TOKENS_A_LINE


def _clauses(reply: str) -> list[str]:
    found = [one for whole in sentences(reply) for one in clauses(whole) if search_terms(one)]
    return _at_most(_MOST_CLAUSES, found)


def _at_most(count: int, texts: Sequence[str]) -> list[str]:
    """Too many are joined in runs, so that none is left out."""
    step = max(math.ceil(len(texts) / count), 1)
    return [" ".join(texts[at : at + step]) for at in range(0, len(texts), step)]
