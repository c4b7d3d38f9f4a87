"""Asking about a pair in both orders, on the same evidence, and making one verdict of the two."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Final

from personajudge.core.models.questions import Forecast
from personajudge.core.records import Item, Vote
from personajudge.core.signature import Signature
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.cases import Case
from personajudge.judge.pairwise.pairs import LONGER, A, B, Pair
from personajudge.judge.pairwise.questions import FIRST, SECOND, TIE, PairCase, asked_by_place
from personajudge.judge.protocol import Judge, Judgment, Judgments, Task, count_done, counting_done
from personajudge.rubrics import Criterion

# For each order, by the name that its vote has, the side in each place.
ORDERS: Final = {"A first": {FIRST: A, SECOND: B}, "B first": {FIRST: B, SECOND: A}}

_IDENTICAL = Judgment(TIE, "The replies are the same.", confidence=1.0, decided_by="rule")


class PairCaseBuilder(CaseBuilder):
    """The evidence is searched for both replies, and does not depend on which of them is A."""

    def case(self, item: Item, *, searched: str | None = None) -> PairCase:
        assert isinstance(item, Pair)
        texts = sorted((item.a, item.b))
        sides = [item.model_copy(update={"reply": text}) for text in texts]
        # The history may hold either reply, and must end before it.
        timeline = self.timeline_of(item)
        placed = min(sides, key=timeline.end_for) if timeline else sides[0]
        case = super().case(placed, searched=searched or "\n".join(texts))
        return PairCase(**vars(replace(case, item=item)), first=item.a, second=item.b)


class BothOrders(Judge):
    """`judge` says which place has the better reply. This says which side has."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        asked, calls = _in_both_orders(tasks), count()

        def count_pairs(done: int) -> None:
            advance(sum(next(calls) % len(ORDERS) for _ in range(done)))

        with counting_done(count_pairs) as advance:
            answers = iter(await self._judge.grade(asked))
        count_done(len(tasks) - len(asked) // len(ORDERS))
        judged = []
        for task in tasks:
            said = {} if _are_identical(task) else {order: next(answers) for order in ORDERS}
            judged.append({one.id: _verdict(one, said) for one in task.criteria})
        return judged

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        return await self._judge.forecast(_in_both_orders(tasks))

    def describe(self) -> Signature:
        return {**self._judge.describe(), "task": "pairwise"}


def _are_identical(task: Task) -> bool:
    return bool(task.case.first.splitlines() == task.case.second.splitlines())


def _in_both_orders(tasks: Sequence[Task]) -> list[Task]:
    """A pair's two stand together, so that a budget that runs out leaves whole pairs."""
    return [
        Task(_shown(task.case, *replies), asked_by_place(task.criteria))
        for task in tasks
        if not _are_identical(task)
        for replies in ((task.case.first, task.case.second), (task.case.second, task.case.first))
    ]


def _shown(case: Case, first: str, second: str) -> PairCase:
    """With nothing left that tells which reply is A."""
    tags = {name: one for name, one in case.item.tags.items() if name != LONGER}
    fields = {name: getattr(case.item, name) for name in Item.model_fields}
    item = Item.model_validate(fields | {"reply": "", "tags": tags})
    assert isinstance(case, PairCase)
    return replace(case, item=item, reply="", first=first, second=second)


def _verdict(criterion: Criterion, said: Mapping[str, Mapping[str, Judgment]]) -> Judgment:
    if not said:
        return _IDENTICAL
    given = {
        order: replace(one, label=ORDERS[order].get(one.label or "", one.label), score=None)
        for order, answers in said.items()
        for one in [answers[criterion.id]]
    }
    votes = tuple(
        Vote(
            judge=order,
            run=0,
            status=one.status,
            label=one.label,
            score=one.score_on(criterion),
            reason=one.reason,
        )
        for order, one in given.items()
    )
    one, other = given.values()
    if failure := next((each for each in (one, other) if each.failure is not None), None):
        return replace(failure, votes=votes)
    reasons = [f"With {vote.judge}: {vote.reason}" for vote in votes if vote.reason]
    if one.label != other.label:
        reasons.insert(0, "The two orders disagree, so it is a tie.")
    label = one.label if one.label == other.label else TIE
    quotes = tuple(dict.fromkeys((*one.quotes, *other.quotes)))
    return Judgment(label, " ".join(reasons), quotes, decided_by=one.decided_by, votes=votes)
