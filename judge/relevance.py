"""How much each passage of a history bears on a query, judged by the passages before a point alone.

Later messages move no score, so a log that has grown asks the same questions about its old turns.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from personajudge.core.english.words import content_words
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.retrieval import search_terms

Scores = NDArray[np.float32]

# In standard deviations of the likeness of whole texts.
_NEAREST_WORD = 0.6
_KEYWORDS = 1.5
_NEIGHBOURS = np.array([1, 2, 12, 2, 1], dtype=np.float32) / 12


class Relevance:
    def __init__(self, texts: Sequence[str], models: EmbeddedModels) -> None:
        self._models = models
        holders = defaultdict(list)
        for at, text in enumerate(texts):
            for term in dict.fromkeys(search_terms(text)):
                holders[term].append(at)
        self._holders = {term: np.array(found) for term, found in holders.items()}
        # Words are numbered as they first occur, and listed text after text.
        numbers: dict[str, int] = {}
        listed = [
            [numbers.setdefault(word, len(numbers)) for word in content_words(text) or [text]]
            for text in texts
        ]
        self._words = np.array([number for own in listed for number in own], dtype=np.intp)
        self._starts = np.cumsum([0, *map(len, listed)])
        self._vectors = cache(lambda multilingual: models.embed(texts, multilingual))
        self._word_vectors = cache(lambda multilingual: models.embed([*numbers], multilingual))

    def scores(self, queries: Sequence[str], count: int, multilingual: bool) -> Scores:
        """A row a query, and a column for each of the first `count` texts."""
        wanted = self._models.embed(queries, multilingual)
        texts = self._vectors(multilingual)[:count]
        # Without the mean taken off, small talk is near to every question.
        scores = standardised((wanted - texts.mean(axis=0)) @ texts.T)
        scores += _NEAREST_WORD * standardised(self._nearest_word(wanted, count, multilingual))
        scores += _KEYWORDS * np.array([self._keywords(one, count) for one in queries])
        return scores

    def likeness(self, examples: Sequence[str], multilingual: bool) -> Scores:
        """Each text's cosine with the nearest example."""
        cosines = self._vectors(multilingual) @ self._models.embed(examples, multilingual).T
        return np.asarray(cosines.max(axis=1))

    def _nearest_word(self, wanted: Scores, count: int, multilingual: bool) -> Scores:
        """One rare word can be all that ties two texts together: "cheese", for "ice cream"."""
        words = self._words[: self._starts[count]]
        rarity = np.log((count + 1) / np.bincount(words), dtype=np.float32)
        near = wanted @ self._word_vectors(multilingual)[: len(rarity)].T * rarity
        return np.maximum.reduceat(near[:, words], self._starts[:count], axis=1)

    def _keywords(self, query: str, count: int) -> Scores:
        scores = np.zeros(count, dtype=np.float32)
        for term in sorted(self._holders.keys() & search_terms(query)):
            holders = self._holders[term][: self._holders[term].searchsorted(count)]
            scores[holders] += np.log((count + 1) / max(len(holders), 1))
        return scores / max(float(scores.max()), 1e-9)


def standardised(scores: Scores) -> Scores:
    centred = scores - scores.mean(axis=-1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=-1, keepdims=True) + 1e-6))


def with_neighbours(scores: Scores) -> Scores:
    """People spread one subject over several short messages, and name it in only one."""
    return np.asarray(np.convolve(scores, _NEIGHBOURS)[2:-2], dtype=np.float32)
