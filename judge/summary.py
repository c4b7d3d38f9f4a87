"""Means of verdicts: pooled, by person and by tag."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import isnan, nan
from statistics import fmean
from typing import Final, NamedTuple

from personajudge.core.records import Item, Status, Verdict, Vote
from personajudge.core.stats.intervals import Estimate, mean_estimate
from personajudge.judge.results import Disagreement, Group, Summary
from personajudge.rubrics import Rubric

# A tag with more values than this is a name or a note, not a stratum.
MOST_STRATA = 30
# The cluster of an item that shares it with no other.
ALONE: Final = object()


class Graded(NamedTuple):
    """An item with its verdicts, in the rubric's order."""

    item: Item
    verdicts: tuple[Verdict, ...]
    cluster: Hashable


class _Outcome(NamedTuple):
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
        for one in graded:
            self.add(one)

    def add(self, graded: Graded) -> None:
        item, verdicts, cluster = graded
        at, numbers = len(self._clusters), self._cluster_numbers
        self._clusters.append(
            ~at if cluster is ALONE else numbers.setdefault(cluster, len(numbers))
        )
        for column, one in zip(self._criteria.values(), verdicts, strict=True):
            column.add(_Outcome(one.status, one.score, one.label))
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

    def by_person(self) -> dict[str, Group]:
        return {person: self._group(own) for person, own in self._people.items()}

    def by_tag(self) -> dict[str, dict[str, Group]]:
        return {
            tag: {value: self._group(strata[value]) for value in sorted(strata)}
            for tag, strata in self._tags.items()
            if len(strata) <= MOST_STRATA
        }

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
    """One criterion's outcomes. A score is NaN, and a label is -1, where there is none."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._label_numbers = {label: at for at, label in enumerate(labels)}
        self._scores = array("d")
        self._labels = array("i")
        self._failed = bytearray()

    def add(self, outcome: _Outcome) -> None:
        status, score, label = outcome
        self._scores.append(nan if score is None else score)
        self._labels.append(-1 if label is None else self._label_numbers.get(label, -1))
        self._failed.append(status == "failed")

    def summary(self, members: Sequence[int], clusters: Sequence[int]) -> Summary:
        scored = array("I", (at for at in members if not isnan(self._scores[at])))
        scores = array("d", map(self._scores.__getitem__, scored))
        failed = sum(map(self._failed.__getitem__, members))
        counts = Counter(map(self._labels.__getitem__, members))
        due = len(scores) + failed
        estimate = _estimate(scores, array("q", map(clusters.__getitem__, scored)))
        reason = "every judgment failed" if failed else "it applies to no item"
        return Summary(
            mean=estimate.value,
            interval=estimate.interval,
            n=len(scores),
            failed=failed,
            not_applicable=len(members) - due,
            bounds=(sum(scores) / due, (sum(scores) + failed) / due) if due else None,
            coverage=len(scores) / due if due else None,
            reason=None if scores else f"undefined: {reason}",
            interval_note=estimate.note,
            labels={label: counts[at] for label, at in self._label_numbers.items()},
        )


@dataclass
class Polls:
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


def summarise(graded: Iterable[Graded], rubric: Rubric) -> Group:
    return Tally(rubric, graded).pooled()


def by_person(graded: Iterable[Graded], rubric: Rubric) -> dict[str, Group]:
    return Tally(rubric, graded).by_person()


def by_tag(graded: Iterable[Graded], rubric: Rubric) -> dict[str, dict[str, Group]]:
    return Tally(rubric, graded).by_tag()


def disagreement(verdicts: Iterable[Verdict]) -> dict[str, Disagreement]:
    polls: dict[str, Polls] = defaultdict(Polls)
    for verdict in verdicts:
        if verdict.votes:
            polls[verdict.criterion].add(verdict.votes)
    return {criterion: one.disagreement() for criterion, one in polls.items()}


def _overall(verdicts: Sequence[Verdict], rubric: Rubric) -> _Outcome:
    """The weighted mean of the criteria that apply, less penalties, and no lower than 0."""
    counting = [
        (criterion, verdict)
        for criterion, verdict in zip(rubric.criteria, verdicts, strict=True)
        if criterion.weight or criterion.penalty
    ]
    if any(verdict.status == "failed" for _, verdict in counting):
        return _Outcome("failed", None)
    scores = [(one, verdict.score) for one, verdict in counting if verdict.score is not None]
    weight = sum(criterion.weight for criterion, _ in scores)
    if not weight:
        return _Outcome("not_applicable", None)
    earned = sum(criterion.weight * score for criterion, score in scores) / weight
    lost = sum(criterion.penalty * (1 - score) for criterion, score in scores)
    return _Outcome("scored", max(0.0, earned - lost))


def _estimate(scores: Sequence[float], clusters: Sequence[int]) -> Estimate:
    if not scores:
        return Estimate(None, note="undefined: there is no score")
    if min(clusters) < max(clusters) or len(scores) == 1:
        return mean_estimate(scores, clusters)
    note = (
        "only one person or cluster: items are resampled, and the interval says nothing of others"
    )
    return replace(mean_estimate(scores), note=note)
