"""What every judge is: tasks go in, and a judgment for each criterion comes out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from personajudge.core.models.questions import Forecast
from personajudge.core.progress import Advance
from personajudge.core.records import Quote, Status, Vote
from personajudge.core.signature import Signature
from personajudge.judge.cases import Case
from personajudge.rubrics.schema import Criterion

_counter: ContextVar[Advance | None] = ContextVar("task_counter", default=None)


class Task(NamedTuple):
    """One reply with its evidence, and the criteria that apply to it."""

    case: Case
    criteria: tuple[Criterion, ...]


@dataclass(frozen=True)
class Judgment:
    """A judge's answer on one criterion. Without a `label` or a `failure`, it is not applicable.

    `score` is set only where it is not simply the label's. `confidence` is the probability that
    the label is right; a cascade escalates what has none.
    """

    label: str | None
    reason: str = ""
    quotes: tuple[Quote, ...] = ()
    score: float | None = None
    confidence: float | None = None
    failure: str | None = None
    decided_by: str | None = None
    votes: tuple[Vote, ...] = ()

    @property
    def status(self) -> Status:
        if self.failure is not None:
            return "failed"
        return "not_applicable" if self.label is None else "scored"

    def score_on(self, criterion: Criterion) -> float | None:
        if self.label is None:
            return None
        return criterion.score_of(self.label) if self.score is None else self.score

    def given_by(self, judge: str, criterion: Criterion) -> "Judgment":
        """Signed, and with the rubric's own label, if any, for a reply outside the situation."""
        label = criterion.applies_when.otherwise if self.status == "not_applicable" else self.label
        return replace(self, label=label, decided_by=judge)


Judgments = dict[str, Judgment]


class Judge(Protocol):
    """Grades replies. A subclass needs only `grade`."""

    async def grade(self, tasks: Sequence[Task]) -> Sequence[Mapping[str, Judgment]]:
        """For each task, in order, a judgment under the id of each of its criteria."""
        raise NotImplementedError

    def describe(self) -> Signature:
        """Whatever can move a verdict, as JSON values. It goes into the result's signature."""
        return {}

    async def forecast(self, tasks: Sequence[Task]) -> Forecast:
        """What `grade` would spend, for a dry run."""
        return Forecast(cost=None, cost_reason="what your own judge spends is not known")


def scored(
    label: str, reason: str, confidence: float = 1.0, quotes: Sequence[Quote] = ()
) -> Judgment:
    return Judgment(label, reason, tuple(quotes), confidence=round(confidence, 4))


def not_applicable(reason: str, confidence: float | None = None) -> Judgment:
    return Judgment(None, reason, confidence=confidence)


def failed(kind: str, reason: str) -> Judgment:
    return Judgment(None, reason, failure=kind)


def count_done(tasks: int) -> None:
    """A judge reports its progress here."""
    if advance := _counter.get():
        advance(tasks)


@contextmanager
def counting_done(advance: Advance | None) -> Iterator[Advance]:
    """Send what judges report within the block to `advance`. Gives where it went before."""
    outer = _counter.get() or (lambda _tasks: None)
    token = _counter.set(advance)
    try:
        yield outer
    finally:
        _counter.reset(token)
