"""What a gold persona says was true when a reply was written."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.records import Claim, Message
from personajudge.core.retrieval import TextIndex
from personajudge.judge.cases import Fact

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


def is_habit(claim: Claim) -> bool:
    marked = claim.scope or claim.exceptions or claim.endorsed is not None
    return bool(marked or re.search(r"(?i)habit|routine", claim.field or ""))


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
