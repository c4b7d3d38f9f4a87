"""Gathering each item's evidence, from its person's history and gold persona."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import Literal

from personajudge.core.errors import InputError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.people import listed_people, match_people
from personajudge.core.readers import Histories
from personajudge.core.records import Claim, Item, Message, Persona, utc_now
from personajudge.core.retrieval import TextIndex
from personajudge.core.signature import Signature, short_hash
from personajudge.core.text import without_reasoning
from personajudge.judge.cases import Case, Fact, as_messages, is_habit, needs_memory
from personajudge.judge.recall import HISTORY_TOKENS, SHARES, Query, Recalled
from personajudge.judge.timeline import Timeline
from personajudge.rubrics import Rubric

_MOST_FACTS = 24


class GoldFacts:
    def __init__(self, claims: Sequence[Claim], models: EmbeddedModels) -> None:
        self._claims = claims
        self._models = models
        self._index: TextIndex | None = None
        self.has_habits = any(map(is_habit, claims))

    def known(self, now: datetime, is_later: Callable[[str], bool], query: str) -> tuple[Fact, ...]:
        """Those that bear most on `query`, less any that began, or were first told, later."""
        positions = [
            at
            for at, claim in enumerate(self._claims)
            if (claim.valid_from or now) <= now
            and not (claim.evidence and all(map(is_later, claim.evidence)))
        ]
        if len(positions) > _MOST_FACTS:
            self._index = self._index or TextIndex([*map(_worded, self._claims)], self._models)
            scores = self._index.scores(query)
            positions = sorted(sorted(positions, key=lambda at: -scores[at])[:_MOST_FACTS])
        return tuple(_fact(self._claims[at], at + 1, now) for at in positions)


def _fact(claim: Claim, number: int, now: datetime) -> Fact:
    superseded = claim.is_superseded(now)
    notes = [
        "superseded" if superseded else "current",
        *([f"scope: {claim.scope}"] if claim.scope else []),
        *(f"exception: {one}" for one in claim.exceptions),
        *(["suggested, never taken up"] if claim.endorsed is False else []),
    ]
    text = f"{_worded(claim)} ({'; '.join(notes)})"
    source = Message(id=f"persona-{number}", role="user", speaker="persona", text=text)
    return Fact(claim, superseded, source)


def _worded(claim: Claim) -> str:
    return f"{claim.field}: {claim.value}" if claim.field else str(claim.value)


HistoryTokens = int | Literal["all"]

_TURNS_SEARCHED_FOR = 2
_PEOPLE_AT_ONCE = 4


class CaseBuilder:
    """With `lean`, only a few people's timelines and indexes are kept.

    Items must then come in the order that `order_of` gives, or these are built again and again.
    """

    def __init__(
        self,
        rubric: Rubric,
        history: Sequence[Message] | Histories | None,
        personas: Sequence[Persona] | None,
        models: EmbeddedModels,
        *,
        lean: bool = False,
        history_tokens: HistoryTokens | None = None,
    ) -> None:
        self._history_tokens = _allowance(rubric, history_tokens)
        self._inputs = rubric.inputs
        self._models = models
        self._now = utc_now()
        chats = history if isinstance(history, Histories) else Histories.of(history or ())
        claims = {one.person: one.claims for one in personas or ()}
        self._chatters, self._described = chats.keys(), claims.keys()
        kept = lru_cache(_PEOPLE_AT_ONCE if lean else None)
        self._timeline = kept(lambda person: Timeline(chats.as_listed(person), models))
        self._gold = kept(lambda person: GoldFacts(claims[person], models))
        self._must_group = lean and max(len(chats), len(claims)) > _PEOPLE_AT_ONCE
        self.has_history = bool(chats)
        self.has_persona = bool(claims)
        # What the rubric does not read moves no number, and so stays out of the signature.
        self._with_history = bool(chats) and self._inputs != {"reference"}
        self._with_persona = bool(claims) and "persona" in self._inputs
        self._recalls = bool(chats) and not self._inputs.isdisjoint(("evidence", "history"))
        self.searches = self._recalls or self._with_persona

    def order_of(self, items: Sequence[Item]) -> Sequence[int]:
        """The items' positions: person by person, if not everyone can be kept at once."""
        if not self._must_group:
            return range(len(items))
        positions: dict[str | None, array[int]] = defaultdict(lambda: array("I"))
        for at, item in enumerate(items):
            positions[item.person].append(at)
        return array("I", chain.from_iterable(positions.values()))

    def case(self, item: Item, *, searched: str | None = None) -> Case:
        """`searched` is the text that evidence is found for, if it is not the reply."""
        reply = without_reasoning(item.reply)
        searched = searched or reply
        timeline, gold = self.timeline_of(item), self.gold_of(item)
        has_gold_habits = self._with_persona and gold is not None and gold.has_habits
        if timeline is None:
            return Case(
                item,
                reply,
                item.prompt,
                evidence=as_messages("evidence", item.evidence),
                facts=self._facts(item, f"{item.prompt or ''} {searched}", None),
                needs_memory=needs_memory(item),
                has_gold_habits=has_gold_habits,
            )
        asked = timeline.asked(item)
        earlier, end = asked.start, asked.stop
        prompt = item.prompt or (timeline.messages[earlier].text if asked else None)
        recent = timeline.recent(item) if self._with_history and not item.context else range(0)
        cited = {at for one in item.evidence if (at := timeline.position[one]) < end}
        found = Recalled()
        needs_best = "evidence" in self._inputs and not cited
        if needs_best or "history" in self._inputs:
            present = [*item.context, *(timeline.messages[at].text for at in recent)]
            query = Query(prompt, searched, item.reference[:1], present[-_TURNS_SEARCHED_FOR:])
            found = timeline.recall.find(
                query, earlier, self._history_tokens, given=recent, needs_best=needs_best
            )
        positions = sorted(cited.union(found.positions))
        return Case(
            item,
            reply,
            prompt,
            evidence=timeline.at(cited or found.best),
            history=timeline.at(set(found.positions) - cited),
            facts=self._facts(item, f"{prompt or ''} {searched}", timeline),
            needs_memory=needs_memory(item),
            order=tuple(one.id for one in timeline.at(positions)),
            has_gold_habits=has_gold_habits,
            recent=timeline.at(recent),
            earlier=earlier,
            positions=tuple(positions),
            passages={
                timeline.messages[at].id: spans
                for at, spans in found.passages.items()
                if at not in cited
            },
            history_tokens=found.tokens,
            written=timeline.time_of(item),
        )

    def timeline_of(self, item: Item) -> Timeline | None:
        """Raises InputError if there is a history, but none of the item's person."""
        return self._timeline(_own(self._chatters, item, "history")) if self.has_history else None

    def gold_of(self, item: Item) -> GoldFacts | None:
        return self._gold(_own(self._described, item, "persona")) if self.has_persona else None

    def describe(self) -> Signature:
        inputs: Signature = {"with_history": self._with_history, "with_persona": self._with_persona}
        if self.searches:
            inputs["retrieval"] = short_hash([self._models.describe(), SHARES])
        if self._recalls:
            limit = self._history_tokens
            inputs["history_tokens"] = "all" if limit == math.inf else limit
        return inputs

    def _facts(self, item: Item, query: str, timeline: Timeline | None) -> tuple[Fact, ...]:
        gold = self.gold_of(item)
        if gold is None or "persona" not in self._inputs:
            return ()
        if timeline is None:
            return gold.known(item.cutoff or self._now, lambda _id: False, query)
        end, then = timeline.end_for(item), timeline.time_of(item)
        return gold.known(
            then or self._now, lambda one: timeline.position.get(one, -1) >= end, query
        )


def _own(people: Collection[str | None], item: Item, what: str) -> str | None:
    """Which of `people` the item is about."""
    if item.person in people:
        return item.person
    if found := match_people([item.person], people):
        return found[item.person]
    raise InputError(
        f"the {what} has nothing of {listed_people([item.person])}; it has {listed_people(people)}",
        row=item.row,
        field="person",
        fix=f"give the item the `person` that the {what} uses",
    )


def _allowance(rubric: Rubric, given: HistoryTokens | None) -> float:
    if not (given in (None, "all") or (type(given) is int and given > 0)):
        raise InputError(
            f"--history-tokens {given} is no amount", fix="give a number above 0, or all"
        )
    if given == "all" or any(one.whole_history for one in rubric.criteria):
        return math.inf
    return given or HISTORY_TOKENS
