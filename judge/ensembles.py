"""Judges made of other judges: a panel, a cascade, and those that share out a rubric."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from statistics import fmean
from typing import NamedTuple

from personajudge.core.models.questions import Forecast
from personajudge.core.records import Vote
from personajudge.core.running import map_bounded, stop_if_cancelled
from personajudge.core.signature import Signature
from personajudge.judge.protocol import (
    Judge,
    Judgment,
    Judgments,
    Task,
    count_done,
    counting_done,
)
from personajudge.judge.results import HOW_TO_JUDGE_ALL, LEFT_TO_LLM, Escalation
from personajudge.rubrics.schema import Criterion, Rubric

PANEL = "panel"


class Voter(NamedTuple):
    """`run` counts the repeats of one judge, from 0."""

    name: str
    run: int
    judge: Judge


class Panel(Judge):
    """Several judges, or repeats of one, voting on each criterion."""

    def __init__(self, voters: Sequence[Voter]) -> None:
        self._voters = voters

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        size, votes = len(self._voters), 0

        def count(more: int) -> None:
            nonlocal votes
            advance((votes + more) // size - votes // size)
            votes += more

        with counting_done(count) as advance:
            by_voter = await map_bounded(lambda one: one.judge.grade(tasks), self._voters, size)
        return [
            {one.id: self._vote(one, [said[one.id] for said in given]) for one in task.criteria}
            for task, *given in zip(tasks, *by_voter, strict=True)
        ]

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        return reduce(add, [await one.judge.forecast(tasks) for one in self._voters])

    def describe(self) -> Signature:
        judges = {one.name: one.judge.describe() for one in self._voters}
        repeats = 1 + max(one.run for one in self._voters)
        if len(judges) == 1:
            return {**next(iter(judges.values())), "repeats": repeats}
        names = sorted(judges)
        return {
            "engine": PANEL,
            "model": " + ".join(names),
            "judges": [judges[name] for name in names],
            "repeats": repeats,
        }

    def _vote(self, criterion: Criterion, said: Sequence[Judgment]) -> Judgment:
        everyone = zip(self._voters, said, strict=True)
        cast = [(voter, one) for voter, one in everyone if one.decided_by != LEFT_TO_LLM]
        votes = tuple(
            Vote(
                judge=voter.name,
                run=voter.run + 1,
                status=one.status,
                label=one.label,
                score=one.score_on(criterion),
                reason=one.reason,
            )
            for voter, one in cast
        )
        name = votes[0].judge if len({one.judge for one in votes}) == 1 else PANEL
        majority = _majority(criterion, [one for _, one in cast])
        return replace(majority, votes=votes, decided_by=name, confidence=None)


def _majority(criterion: Criterion, given: Sequence[Judgment]) -> Judgment:
    """The commonest label, the worse one in a tie, with the mean score of the votes."""
    answered = [one for one in given if one.status != "failed"]
    if 2 * len(answered) <= len(given):
        first = next(one for one in given if one.status == "failed")
        return replace(first, reason=f"{len(answered)} of {len(given)} votes: {first.reason}")
    scores = [score for one in answered if (score := one.score_on(criterion)) is not None]
    if 2 * len(scores) < len(answered):
        return next(one for one in answered if one.status == "not_applicable")
    counts = Counter(one.label for one in answered)
    label = max(criterion.labels, key=lambda one: counts[one])
    return replace(next(one for one in answered if one.label == label), score=fmean(scores))


class Cascade(Judge):
    """The first judge settles what it is sure of, and the second, of `votes` calls, the rest."""

    def __init__(self, first: Judge, second: Judge, confidence: float, votes: int) -> None:
        self._first = first
        self._second = second
        self._confidence = confidence
        self._votes = votes
        self._settled = self._escalated = 0

    @property
    def escalation(self) -> Escalation:
        """In replies, since one doubtful criterion costs a whole call."""
        return Escalation(escalated=self._escalated, calls_saved=self._settled * self._votes)

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        judged, doubtful = await self._first_pass(tasks)
        count_done(len(tasks) - len(doubtful))
        second = await self._second.grade(list(doubtful.values()))
        for at, overruled in zip(doubtful, second, strict=True):
            for name, one in overruled.items():
                if one.decided_by != LEFT_TO_LLM:
                    judged[at][name] = one
        return judged

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        """A first judge that may cost money is not asked, so all is taken to escalate."""
        if (first := await self._first.forecast(tasks)) != Forecast():
            self._escalated += len(tasks)
            return first + await self._second.forecast(tasks)
        _, doubtful = await self._first_pass(tasks)
        return await self._second.forecast(list(doubtful.values()))

    def describe(self) -> Signature:
        first, second = self._first.describe(), self._second.describe()
        return {
            "engine": "cascade",
            "model": f"{first['model']} then {second['model']}",
            "judges": [first, second],
            "escalate_below": self._confidence,
        }

    async def _first_pass(self, tasks: Sequence[Task]) -> tuple[list[Judgments], dict[int, Task]]:
        with counting_done(lambda _tasks: stop_if_cancelled()):
            judged = [dict(one) for one in await self._first.grade(tasks)]
        doubtful = {
            at: Task(task.case, criteria)
            for at, (task, found) in enumerate(zip(tasks, judged, strict=True))
            if (criteria := tuple(one for one in task.criteria if self._doubts(found[one.id])))
        }
        self._escalated += len(doubtful)
        self._settled += len(tasks) - len(doubtful)
        return judged, doubtful

    def _doubts(self, judgment: Judgment) -> bool:
        return judgment.confidence is None or judgment.confidence < self._confidence


class Abstaining(Judge):
    """A judge that is not asked the criteria in `left`, which maps each id to the reason."""

    def __init__(self, judge: Judge, rubric: Rubric, left: Mapping[str, str]) -> None:
        self._judge = judge
        self._checks: Signature = {one.id: one.check for one in rubric.criteria if one.id in left}
        self._left = {
            name: Judgment(
                None, f"Left to an LLM, as {why}: {HOW_TO_JUDGE_ALL}.", decided_by=LEFT_TO_LLM
            )
            for name, why in left.items()
        }

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        left = self._left
        rest = [Task(case, tuple(one for one in due if one.id not in left)) for case, due in tasks]
        return [
            {one.id: left.get(one.id) or found[one.id] for one in task.criteria}
            for task, found in zip(tasks, await self._judge.grade(rest), strict=True)
        ]

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        return await self._judge.forecast(tasks)

    def describe(self) -> Signature:
        return {**self._judge.describe(), LEFT_TO_LLM: self._checks}


class WithChecks(Judge):
    """Each criterion in `checks` has a judge of its own, and `rest` grades the others."""

    def __init__(self, checks: Mapping[str, Judge], rest: Judge | None) -> None:
        self._checks = checks
        self._rest = rest

    async def grade(self, tasks: Sequence[Task]) -> list[Judgments]:
        judged: list[Judgments] = [{} for _ in tasks]

        async def ask(judge: Judge, check: str | None) -> None:
            own = self._share(tasks, check)
            for at, found in zip(own, await judge.grade(list(own.values())), strict=True):
                judged[at] |= found

        with counting_done(None):
            for name, check in self._checks.items():
                await ask(check, name)
        if self._rest is not None:
            await ask(self._rest, None)
        return judged

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        if self._rest is None:
            return Forecast()
        return await self._rest.forecast(list(self._share(tasks, None).values()))

    def describe(self) -> Signature:
        checks = {name: one.describe() for name, one in self._checks.items()}
        names = " + ".join(str(one["model"]) for one in checks.values())
        rest = self._rest.describe() if self._rest else {"engine": "function", "model": names}
        return {**rest, "checks": dict(checks)}

    def _share(self, tasks: Sequence[Task], check: str | None) -> dict[int, Task]:
        """The tasks of one check, or with None those of the rest, by position."""

        def is_its(criterion: Criterion) -> bool:
            return criterion.id == check if check else criterion.id not in self._checks

        return {
            at: Task(task.case, criteria)
            for at, task in enumerate(tasks)
            if (criteria := tuple(filter(is_its, task.criteria)))
        }
