"""From links to outcomes: pairing claims one to one, and naming the rest. It asks no model."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment

from personajudge.core.english.people import about_the_user, kin_subject
from personajudge.core.english.verbs import mentions_an_end, starts_in_the_past
from personajudge.core.english.words import stems
from personajudge.core.models.questions import Failure
from personajudge.core.retrieval import search_terms
from personajudge.reconstruction.linking import copy_numbers
from personajudge.reconstruction.protocol import Link, Links
from personajudge.reconstruction.statements import Statement

Outcome = Literal[
    "correct",
    "partial",
    "wrong",
    "stale",
    "duplicate",
    "extra",
    "supported",
    "inferred",
    "unverified",
    "misattributed",
    "invented",
    "past",
    "failed",
]
GoldOutcome = Literal["recovered", "partial", "wrong", "missed", "failed"]
ERRORS = ("wrong", "stale", "misattributed", "invented")

# What a link means once it is known which claims are over.
Effect = Literal["correct", "past", "stale", "partial", "wrong"]


class Decision(NamedTuple):
    """An outcome, and the position of the gold claim that it rests on."""

    outcome: Outcome
    gold: int | None = None


class Pairing:
    """One person's outcomes. Ties go to the earlier claim, so give claims in a fixed order."""

    def __init__(
        self,
        gold: Sequence[Statement],
        predicted: Sequence[Statement],
        links: Sequence[Links],
        now: datetime,
    ) -> None:
        self._gold, self._predicted, self._now = gold, predicted, now
        self._failed = {at for at, one in enumerate(links) if isinstance(one, Failure)}
        self.current = [at for at, one in enumerate(gold) if not one.claim.is_superseded(now)]
        self._slots = defaultdict(list)
        for at in self.current:
            self._slots[gold[at].field.slot].append(at)
        self._effects = [
            [] if isinstance(found, Failure) else self._read(at, found)
            for at, found in enumerate(links)
        ]
        self._copy = copy_numbers(predicted)
        self._paired = assign(self._eligible())
        self._taken = {gold_at: at for at, gold_at in self._paired.items()}
        self._rivals: dict[object, int | None] = {}
        self.decisions = [self._decide(at) for at in range(len(predicted))]

    def stating(self, effect: Effect, *, wholly: bool = False) -> dict[int, list[int]]:
        """For each gold claim, the predictions that bear on it in this way."""
        found = defaultdict(list)
        for at, effects in enumerate(self._effects):
            for kind, link in effects:
                if kind == effect and (link.whole or not wholly):
                    found[link.gold].append(at)
        return dict(found)

    def backing(self, at: int) -> list[int]:
        """The gold claims that a prediction states, wholly or in part."""
        return [link.gold for kind, link in self._effects[at] if kind in ("correct", "partial")]

    def sure_matches(self) -> set[int]:
        """The correct predictions whose gold claim no other states, and their repeats.

        No further link of one of these could make more pairs.
        """
        stating = self.stating("correct")
        keys = [one.key for one in self._predicted]
        sure = {
            keys[at]
            for at, gold_at in self._paired.items()
            if {keys[other] for other in stating.get(gold_at, ())} == {keys[at]}
        }
        return {at for at, key in enumerate(keys) if key in sure}

    def gold_decisions(self) -> dict[int, tuple[GoldOutcome, int | None]]:
        """For each current gold claim, its outcome and the prediction that this rests on."""
        partly = self.stating("partial") | self.stating("correct")
        wrongly = {
            self._displaced(at) if one.outcome == "stale" else one.gold: at
            for at, one in reversed(list(enumerate(self.decisions)))
            if one.outcome in ("wrong", "stale")
        }

        def decide(at: int) -> tuple[GoldOutcome, int | None]:
            if at in self._taken:
                return "recovered", self._taken[at]
            if self._failed:
                return "failed", None
            if at in partly:
                return "partial", partly[at][0]
            return ("wrong", wrongly[at]) if at in wrongly else ("missed", None)

        return {at: decide(at) for at in self.current}

    def _read(self, at: int, links: list[Link]) -> list[tuple[Effect, Link]]:
        """Strongest first. What is part of one value of a field is no error for the others."""
        ranked = sorted(
            (link for link in links if not link.failure),
            key=lambda x: (x.relation != "same", -x.strength, x.relation == "conflict", x.gold),
        )
        return [(effect, link) for link in ranked if (effect := self._effect(at, link))]

    def _effect(self, at: int, link: Link) -> Effect | None:
        gold, predicted = self._gold[link.gold], self._predicted[at]
        marked_past = predicted.claim.is_superseded(self._now)
        said_over = marked_past or link.ended == "prediction"
        if gold.claim.is_superseded(self._now):
            if link.relation == "conflict":
                return None
            as_past = mentions_an_end(predicted.wording) or starts_in_the_past(predicted.predicate)
            return "past" if said_over or as_past else "stale"
        gold_over = link.ended == "gold" or (marked_past and mentions_an_end(gold.wording))
        if link.relation == "same":
            return "correct" if said_over == gold_over else "wrong"
        if said_over != gold_over:
            return None
        return "partial" if link.relation == "partial" else "wrong"

    def _eligible(self) -> dict[tuple[int, int], float]:
        eligible = {}
        gold_copy = copy_numbers(self._gold)
        for at, effects in enumerate(self._effects):
            same = [(kind, link) for kind, link in effects if link.relation == "same"]
            outdated = max((one.strength for kind, one in same if kind == "stale"), default=0)
            for kind, link in same:
                # A repeat may only pair with a repeat in gold, or saying it twice would pay.
                may_pair = not self._copy[at] or (
                    self._gold[link.gold].key == self._predicted[at].key
                    and gold_copy[link.gold] == self._copy[at]
                )
                if kind in ("correct", "past") and may_pair and link.strength >= outdated:
                    eligible[at, link.gold] = link.strength + (kind == "correct")
        # Nothing else can pair with a repeat, so it is no loss to keep its gold claim for it.
        kept = {gold_at for at, gold_at in eligible if self._copy[at]}
        return {
            (at, gold_at): strength
            for (at, gold_at), strength in eligible.items()
            if self._copy[at] or gold_at not in kept
        }

    def _decide(self, at: int) -> Decision:
        if at in self._failed:
            return Decision("failed")
        if at in self._paired:
            is_past = self._gold[self._paired[at]].claim.is_superseded(self._now)
            return Decision("past" if is_past else "correct", self._paired[at])
        if self._copy[at]:
            return Decision("duplicate")
        effects = self._effects[at]
        same = [(kind, link.gold) for kind, link in effects if link.relation == "same"]
        for kind, gold_at in same:
            if kind == "correct":
                return self._second_to_match(at, gold_at)
            if kind != "wrong":
                return Decision("stale" if kind == "stale" else "duplicate", gold_at)
        kinds = {kind: link.gold for kind, link in reversed(effects)}
        if not same and "partial" not in kinds:
            outdated: tuple[Effect, ...] = ("stale", "past")
            for kind in outdated:
                if kind in kinds:
                    return Decision(kind, kinds[kind])
        for kind, link in effects:
            if kind in ("partial", "wrong"):
                return Decision(kind, link.gold)
        rival = self._rival(at)
        return Decision("extra") if rival is None else Decision("wrong", rival)

    def _second_to_match(self, at: int, gold_at: int) -> Decision:
        if self._tells_something_new(at, gold_at):
            return Decision("extra")
        return Decision("partial" if self._has_another_part(at, gold_at) else "duplicate", gold_at)

    def _tells_something_new(self, at: int, gold_at: int) -> bool:
        """ "Her sister Ana is a vet" implies "has a sister named Ana", but does not repeat it."""
        counted = self._predicted[self._taken[gold_at]].text if gold_at in self._taken else ""
        one, gold = self._predicted[at], self._gold[gold_at]
        relative, in_gold = (kin_subject(about_the_user(own.wording, ())) for own in (one, gold))
        new = stems(one.text) - stems(f"{gold.text} {counted} name")
        return bool(new and relative and not one.is_bare and (gold.is_bare or not in_gold))

    def _has_another_part(self, at: int, gold_at: int) -> bool:
        """Two predictions may each give a part of one gold claim. Neither repeats the other."""
        is_whole = any(link.whole for _, link in self._effects[at] if link.gold == gold_at)
        if is_whole or gold_at not in self._taken:
            return False
        claims = self._predicted[at], self._gold[gold_at], self._predicted[self._taken[gold_at]]
        one, gold, counted = (set(search_terms(own.predicate)) for own in claims)
        return bool(one & gold - counted)

    def _rival(self, at: int) -> int | None:
        """The gold claim whose place a prediction takes, in a field that holds one value."""
        one = self._predicted[at]
        is_single = one.field.slot and not one.field.holds_many
        is_over = one.claim.is_superseded(self._now) or mentions_an_end(one.wording)
        if not (is_single and (one.is_bare or one.field.attribute)) or is_over:
            return None
        place = one.field.slot, bool(one.field.attribute)
        if place not in self._rivals:
            in_slot = self._slots.get(one.field.slot, [])
            rivals = [g for g in in_slot if self._gold[g].is_bare or one.field.attribute]
            open_places = [gold_at for gold_at in rivals if gold_at not in self._taken]
            self._rivals[place] = next(iter(rivals if len(rivals) == 1 else open_places), None)
        return self._rivals[place]

    def _displaced(self, at: int) -> int | None:
        """The current gold claim that a stale prediction contradicts."""
        conflicts = (link.gold for kind, link in self._effects[at] if kind == "wrong")
        return next(conflicts, self._rival(at))


def assign(eligible: Mapping[tuple[int, int], float]) -> dict[int, int]:
    """As many (row, column) pairs as there can be; among such pairings, the strongest.

    Only eligible pairs take part: pairing first and filtering afterwards would lose matches.
    """
    pairing: dict[int, int] = {}
    for group in _connected_groups(list(eligible)):
        rows, columns = (sorted(set(side)) for side in zip(*group, strict=True))
        # One more pair must outweigh any gain in strength.
        for_pairing = 1 + len(rows) * max(eligible[pair] for pair in group)
        worth = np.zeros((len(rows), len(columns)))
        for row, column in group:
            place = bisect_left(rows, row), bisect_left(columns, column)
            worth[place] = for_pairing + eligible[row, column]
        chosen = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        pairing |= {rows[row]: columns[column] for row, column in chosen if worth[row, column]}
    return pairing


def _connected_groups(pairs: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    ends = [(("row", row), ("column", column)) for row, column in pairs]
    linked = DisjointSet(end for both in ends for end in both)
    for both in ends:
        linked.merge(*both)
    groups = defaultdict(list)
    for pair in pairs:
        groups[linked["row", pair[0]]].append(pair)
    return list(groups.values())
