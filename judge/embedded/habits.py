"""The person's habits, as a gold persona gives them."""

import re
from typing import Literal, NamedTuple

from personajudge.core.records import Quote
from personajudge.judge.cases import Case, Fact
from personajudge.judge.facts import is_habit

Standing = Literal["held", "replaced", "unadopted"]


class Habit(NamedTuple):
    """`cited` is true when the item's own evidence is this habit's."""

    doing: str
    scope: str
    exceptions: tuple[str, ...]
    standing: Standing
    quote: Quote
    cited: bool


def habits_of(case: Case) -> list[Habit]:
    cited = set(case.item.evidence)
    return [_from_fact(fact, cited) for fact in case.facts if is_habit(fact.claim)]


def _from_fact(fact: Fact, cited: set[str]) -> Habit:
    claim = fact.claim
    standing: Standing = "replaced" if fact.superseded else "held"
    topic = re.sub(r"(?i)habits?|[._]", " ", claim.field or "").strip()
    return Habit(
        str(claim.value),
        claim.scope or topic,
        claim.exceptions,
        "unadopted" if claim.endorsed is False else standing,
        fact.quote,
        not cited.isdisjoint(claim.evidence),
    )
