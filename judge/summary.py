"""Means of verdicts: pooled, by person and by tag."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from statistics import fmean
from typing import Any, Final, NamedTuple

from personajudge.core.records import Item, Status, Verdict, Vote
from personajudge.core.signature import VerdictsHash
from personajudge.core.stats.intervals import mean_estimate
from personajudge.judge.results import Disagreement, GradeResult, Group, Summary
from personajudge.rubrics import Rubric

# A tag with more values than this is a name or a note, not a stratum.
MOST_STRATA = 30
# The cluster of an item that shares it with no other.
ALONE: Final = object()
_ONE_CLUSTER = (
    "only one person or cluster: items are resampled, and the interval says nothing of others"
)


class Graded(NamedTuple):
    """An item with its verdicts, in the rubric's order."""

    item: Item
    verdicts: tuple[Verdict, ...]
    cluster: Hashable


class _Score(NamedTuple):
    status: Status
    score: float | None
    label: str | None = None


def _positions() -> "array[int]":
    return array("I")


class Tally:
    """What the summaries need of each item, in a few bytes."""

    def __init__(self, rubric: Rubric, graded: Iterable[Graded] = ()) -> None:
        self._rubric = rubric
        self._criteria = {one.id: _Column(one.labels) for one in rubric.criteria}
        self._overall = _Column(())
        self._clusters = array("q")
        self._cluster_numbers: dict[Hashable, int] = {}
        self._people: dict[str, array[int]] = defaultdict(_positions)
        self._tags: dict[str, dict[str, array[int]]] = defaultdict(lambda: defaultdict(_positions))
        self._failures: Counter[str] = Counter()
        self._votes: dict[str, VoteCount] = defaultdict(VoteCount)
        self._hash = VerdictsHash()
        for one in graded:
            self.add(one)

    def add(self, graded: Graded) -> None:
        item, verdicts, cluster = graded
        at, numbers = len(self._clusters), self._cluster_numbers
        self._clusters.append(
            ~at if cluster is ALONE else numbers.setdefault(cluster, len(numbers))
        )
        for column, one in zip(self._criteria.values(), verdicts, strict=True):
            column.add(_Score(one.status, one.score, one.label))
            if one.status == "failed":
                self._failures[one.failure or "unknown"] += 1
            if one.votes:
                self._votes[one.criterion].add(one.votes)
        self._hash.add(verdicts)
        self._overall.add(_overall(verdicts, self._rubric))
        if item.person is not None:
            self._people[item.person].append(at)
        for tag, value in {"needs_memory": item.needs_memory, **item.tags}.items():
            members = value if isinstance(value, list) else [value]
            plain = [member for member in members if isinstance(member, str | int | float)]
            for name in {str(m).lower() if isinstance(m, bool) else str(m) for m in plain}:
                if len(self._tags[tag]) <= MOST_STRATA:
                    self._tags[tag][name].append(at)

    def pooled(self) -> Group:
        return self._group(range(len(self._clusters)))

    def result(self, **more: Any) -> GradeResult:
        """`more` has the fields that verdicts do not give, such as the signature."""
        pooled = self.pooled()
        figures = {
            "rubric": self._rubric.name,
            **dict(pooled),
            "by_person": {person: self._group(own) for person, own in self._people.items()},
            "by_tag": {
                tag: {value: self._group(strata[value]) for value in sorted(strata)}
                for tag, strata in self._tags.items()
                if len(strata) <= MOST_STRATA
            },
            "failed": self._failures.total(),
            "failures": dict(self._failures),
            "disagreement": {name: one.disagreement() for name, one in self._votes.items()},
            "verdicts_hash": self._hash.value,
        }
        return GradeResult(**figures | more)

    def _group(self, members: Sequence[int]) -> Group:
        return Group(
            items=len(members),
            overall=self._overall.summary(members, self._clusters),
            criteria={
                name: column.summary(members, self._clusters)
                for name, column in self._criteria.items()
            },
        )


class _Column:
    """One criterion's scores and labels. A score is NaN, and a label is -1, where there is none."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._label_numbers = {label: at for at, label in enumerate(labels)}
        self._scores = array("d")
        self._labels = array("i")
        self._failed = bytearray()

    def add(self, given: _Score) -> None:
        status, score, label = given
        self._scores.append(nan if score is None else score)
        self._labels.append(-1 if label is None else self._label_numbers.get(label, -1))
        self._failed.append(status == "failed")

    def summary(self, members: Sequence[int], clusters: Sequence[int]) -> Summary:
        scored = array("I", (at for at in members if not isnan(self._scores[at])))
        scores = array("d", map(self._scores.__getitem__, scored))
        failed = sum(map(self._failed.__getitem__, members))
        counts = Counter(map(self._labels.__getitem__, members))
        people = array("q", map(clusters.__getitem__, scored))
        estimate = mean_estimate(scores, people, failed=failed, if_one_cluster=_ONE_CLUSTER)
        reason = "every judgment failed" if failed else "it applies to no item"
        return Summary.of(
            estimate,
            not_applicable=len(members) - len(scores) - failed,
            reason=None if scores else f"undefined: {reason}",
            interval_note=estimate.note,
            labels={label: counts[at] for label, at in self._label_numbers.items()},
        )


@dataclass
class VoteCount:
    """The votes on one criterion's rows."""

    n: int = 0
    split: int = 0
    failed: int = 0
    scores: "dict[str, array[float]]" = field(default_factory=dict)

    def add(self, votes: Sequence[Vote]) -> None:
        labels = [vote.label for vote in votes if vote.status != "failed"]
        self.n += len(labels) > 1
        self.split += len(set(labels)) > 1
        self.failed += len(votes) - len(labels)
        for vote in votes:
            given = self.scores.setdefault(vote.judge, array("d"))
            if vote.score is not None:
                given.append(vote.score)

    def disagreement(self) -> Disagreement:
        means = {judge: fmean(given) if given else None for judge, given in self.scores.items()}
        return Disagreement(
            n=self.n, split=self.split, failed_votes=self.failed, mean_by_judge=means
        )


def _overall(verdicts: Sequence[Verdict], rubric: Rubric) -> _Score:
    """The weighted mean of the criteria that apply, less penalties, and no lower than 0."""
    counting = [
        (criterion, verdict)
        for criterion, verdict in zip(rubric.criteria, verdicts, strict=True)
        if criterion.weight or criterion.penalty
    ]
    if any(verdict.status == "failed" for _, verdict in counting):
        return _Score("failed", None)
    scores = [(one, verdict.score) for one, verdict in counting if verdict.score is not None]
    weight = sum(criterion.weight for criterion, _ in scores)
    if not weight:
        return _Score("not_applicable", None)
    earned = sum(criterion.weight * score for criterion, score in scores) / weight
    lost = sum(criterion.penalty * (1 - score) for criterion, score in scores)
    return _Score("scored", max(0.0, earned - lost))
