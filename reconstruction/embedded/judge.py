"""The embedded engine's answers to the questions of scoring."""

from collections.abc import Sequence
from dataclasses import replace

from personajudge.core.english.people import SUBJECT
from personajudge.core.models.embedded import EmbeddedModels, Layer, shipped_layer
from personajudge.core.quotes import find_quote, quote_of
from personajudge.core.records import Message
from personajudge.core.retrieval import HistoryIndex, Passage, passages
from personajudge.core.signature import Signature, short_hash
from personajudge.reconstruction.aliases import leading_name
from personajudge.reconstruction.embedded.candidates import (
    CANDIDATES,
    LEAST_COSINE,
    candidate_pairs,
)
from personajudge.reconstruction.embedded.coverage import coverage_levels
from personajudge.reconstruction.embedded.relations import EarlyExits, relate
from personajudge.reconstruction.embedded.sources import deciding_readings
from personajudge.reconstruction.embedded.support import Reading, readings
from personajudge.reconstruction.questions import Link, Support
from personajudge.reconstruction.statements import Statement

_LAYERS = ("match", "match_by_wording", "match_by_forward", "covers_some", "covers_all", "support")
_PASSAGES = {"user": 3, "assistant": 3}
# Once a prediction has its match, a second one is unlikely.
_RUNNER_UP_UNRELATED = 0.5


class EmbeddedClaimJudge:
    """Text in other languages gets exact comparisons only."""

    def __init__(self, models: EmbeddedModels, layers: dict[str, Layer] | None = None) -> None:
        self._models = models
        self._layers = layers or {one: shipped_layer(one) for one in _LAYERS}
        self._searched: tuple[Sequence[Message], HistoryIndex] | None = None

    def describe(self) -> Signature:
        exits = EarlyExits()
        return {
            **self._models.describe(),
            "layers": short_hash([layer.weights for layer in self._layers.values()]),
            "candidates": CANDIDATES,
            "least_cosine": LEAST_COSINE,
            "early_exits": [exits.unrelated_by_wording, _RUNNER_UP_UNRELATED, exits.by_forward],
        }

    async def link(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[list[Link]]:
        links: list[list[Link]] = [[] for _ in predicted]

        def add(pairs: list[tuple[int, int]], exits: EarlyExits) -> None:
            sides = [(gold[g], predicted[p]) for g, p in pairs]
            found = relate(self._models, self._layers, sides, exits)
            for (gold_at, predicted_at), link in zip(pairs, found, strict=True):
                links[predicted_at].append(replace(link, gold=gold_at))

        pairs = candidate_pairs(self._models, gold, predicted)
        exits = EarlyExits(only_same=only_same)
        nearest = {predicted_at: gold_at for gold_at, predicted_at in reversed(pairs)}
        add([(g, p) for g, p in pairs if nearest[p] == g], exits)
        matched = {at for at in nearest if links[at][0].relation == "same"}
        rest = [(g, p) for g, p in pairs if nearest[p] != g]
        add([(g, p) for g, p in rest if p not in matched], exits)
        add(
            [(g, p) for g, p in rest if p in matched],
            replace(exits, unrelated_by_wording=_RUNNER_UP_UNRELATED),
        )
        return links

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int]:
        readable = [at for at, (one, _) in enumerate(gold) if one.in_english]
        levels = coverage_levels(
            self._models,
            self._layers["covers_some"],
            self._layers["covers_all"],
            [gold[at][0] for at in readable],
            [one for one in predicted if one.in_english],
        )
        coverage = [int(bool(parts)) for _, parts in gold]
        for row, level in levels.items():
            coverage[readable[row]] = level
        return coverage

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support]:
        found: list[list[Passage]] = [[] for _ in statements]
        if any(one.in_english for one in statements):
            found = retrieved_passages(self._models, statements, self._index_of(history))
        return [
            _source(one, best, history) if one.in_english else _word_for_word(one, history)
            for one, best in zip(statements, self._best(statements, found, history), strict=True)
        ]

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool]:
        statements = [one for one, _ in cited]
        found = [
            [one for at in positions for one in passages(history, at)] for _, positions in cited
        ]
        sources = [
            _source(one, best, history)
            if one.in_english
            else _word_for_word(one, [history[at] for at in positions])
            for (one, positions), best in zip(
                cited, self._best(statements, found, history), strict=True
            )
        ]
        return [one.truth == "supported" for one in sources]

    def _best(
        self,
        statements: Sequence[Statement],
        found: Sequence[Sequence[Passage]],
        history: Sequence[Message],
    ) -> list[Reading | None]:
        candidates = [
            [one for passage in near for one in readings(statement, passage, history)]
            if statement.in_english
            else []
            for statement, near in zip(statements, found, strict=True)
        ]
        return deciding_readings(self._models, self._layers["support"], candidates)

    def _index_of(self, history: Sequence[Message]) -> HistoryIndex:
        """Each run of a person searches the same history."""
        if self._searched is None or self._searched[0] is not history:
            self._searched = history, HistoryIndex(history, self._models)
        return self._searched[1]


def retrieved_passages(
    models: EmbeddedModels, statements: Sequence[Statement], index: HistoryIndex
) -> list[list[Passage]]:
    models.embed([one.predicate for one in statements])
    return [
        [
            passage
            for role, count in _PASSAGES.items()
            for passage in index.search(one.predicate, count, role=role)
        ]
        for one in statements
    ]


def _source(statement: Statement, best: Reading | None, history: Sequence[Message]) -> Support:
    if best is None:
        return Support("invented")
    position, start, end = best.span
    is_own = best.view == "own" and not _about_the_other_speaker(statement, history)
    quote = quote_of(history[position], start, end)
    return Support("supported" if is_own else "misattributed", quote)


def _about_the_other_speaker(statement: Statement, history: Sequence[Message]) -> bool:
    name = leading_name(statement.text)
    if name is None or SUBJECT in statement.text:
        return False
    return any(one.role != "user" and one.speaker == name for one in history)


def _word_for_word(statement: Statement, history: Sequence[Message]) -> Support:
    for message in sorted(history, key=lambda one: one.role != "user"):
        if quote := find_quote(statement.value, message):
            return Support("supported" if message.role == "user" else "misattributed", quote)
    return Support("unverified")
