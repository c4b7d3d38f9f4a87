"""Means of verdicts: pooled, and by person, conversation and tag."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import isnan, nan
from statistics import fmean
from typing import Any, Final, NamedTuple

from personajudge.core.readers.logs import CONVERSATION, PER, TURN, is_from_a_log
from personajudge.core.records import Item, Status, Tags, Verdict, Vote
from personajudge.core.signature import VerdictsHash
from personajudge.core.stats.intervals import mean_estimate
from personajudge.core.temporary import Spool
from personajudge.judge.results import (
    LEFT_TO_LLM,
    Disagreement,
    GradeResult,
    Group,
    ItemScore,
    LeftToLLM,
    Summary,
)
from personajudge.rubrics import Criterion, Rubric

# A tag with more values than this is a name or a note, not a stratum.
MOST_STRATA = 30
_FEW = 50
# The cluster of an item that shares it with no other.
ALONE: Final = object()
ONE_CLUSTER = (
    "only one person or cluster: items are resampled, and the interval says nothing of others"
)


class Graded(NamedTuple):
    """An item with its verdicts. A conversation comes before its turns."""

    item: Item
    verdicts: tuple[Verdict, ...]
    cluster: Hashable


class _Score(NamedTuple):
    status: Status
    score: float | None
    label: str | None = None


def criteria_for(item: Item, rubric: Rubric) -> tuple[Criterion, ...]:
    """Those that it has rows on. A log's turn has none on a criterion about conversations."""
    if not is_from_a_log(item.tags):
        return rubric.criteria
    return tuple(one for one in rubric.criteria if one.per == item.tags[PER])


def strata_of(tags: Tags) -> Tags:
    """Less those that only place a turn in its log."""
    placing = (PER, CONVERSATION, TURN) if is_from_a_log(tags) else ()
    return {name: value for name, value in tags.items() if name not in placing}


def _positions() -> "array[int]":
    return array("I")


class Tally:
    """What the summaries need of each item, in a few bytes."""

    def __init__(self, rubric: Rubric, graded: Iterable[Graded] = ()) -> None:
        self._rubric = rubric
        self._criteria = {one.id: _Column(one.labels) for one in rubric.criteria}
        self._overall = _Column(())
        self._item_scores: Spool[ItemScore] = Spool()
        self._clusters = array("q")
        self._cluster_numbers: dict[Hashable, int] = {}
        self._people: dict[str, array[int]] = defaultdict(_positions)
        self._conversations: dict[str, array[int]] = defaultdict(_positions)
        self._has_turns = any(one.per == TURN for one in rubric.criteria)
        self._inherited: dict[str, dict[str, _Score]] = {}
        self._left: dict[str, tuple[int, str]] = {}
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
        scores = {one.criterion: _Score(one.status, one.score, one.label) for one in verdicts}
        for name, column in self._criteria.items():
            column.add(scores.get(name))
        for one in verdicts:
            if one.decided_by == LEFT_TO_LLM:
                self._left[one.criterion] = self._left.get(one.criterion, (0,))[0] + 1, one.reason
            if one.status == "failed":
                self._failures[one.failure or "unknown"] += 1
            if one.votes:
                self._votes[one.criterion].add(one.votes)
        self._hash.add(verdicts)
        conversation = str(item.tags[CONVERSATION]) if is_from_a_log(item.tags) else ""
        if conversation:
            self._conversations[conversation].append(at)
        if conversation and item.tags[PER] == CONVERSATION and self._has_turns:
            # It counts in each of its turns, so that its weight means what any other does.
            self._inherited[conversation] = scores
            self._overall.add(None)
        else:
            overall = _overall(self._inherited.get(conversation, {}) | scores, self._rubric)
            self._overall.add(overall)
            self._item_scores.append(
                ItemScore(
                    id=item.id,
                    person=item.person,
                    conversation=conversation or None,
                    status=overall.status,
                    score=overall.score,
                )
            )
        if item.person is not None:
            self._people[item.person].append(at)
        for tag, value in {"needs_memory": item.needs_memory, **strata_of(item.tags)}.items():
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
        people = {person: self._group(own) for person, own in self._people.items()}
        figures = {
            "rubric": self._rubric.name,
            **dict(pooled),
            "overall_rests_on": [
                one.id
                for one in self._rubric.criteria
                if _counts(one) and pooled.criteria[one.id].n
            ],
            "left_to_llm": {
                one.id: LeftToLLM(items=n, reason=why, blocks_gate=_counts(one) and not one.check)
                for one in self._rubric.criteria
                if one.id in self._left
                for n, why in [self._left[one.id]]
            },
            "by_person": people,
            "by_conversation": {
                name: people[name] if self._people.get(name) == own else self._group(own)
                for name, own in self._conversations.items()
            },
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
        # Validating the scores would load them all.
        return GradeResult(**figures | more).model_copy(update={"item_scores": self._item_scores})

    def _group(self, members: Sequence[int]) -> Group:
        overall = self._overall.summary(members, self._clusters)
        return Group(
            items=overall.n + overall.failed + overall.not_applicable,
            overall=overall,
            criteria={
                name: column.summary(members, self._clusters, self._left.get(name, (0, ""))[1])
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
        self._has_row = bytearray()

    def add(self, given: _Score | None) -> None:
        status, score, label = given or _Score("not_applicable", None)
        self._has_row.append(given is not None)
        self._scores.append(nan if score is None else score)
        self._labels.append(-1 if label is None else self._label_numbers.get(label, -1))
        self._failed.append(status == "failed")

    def summary(
        self, members: Sequence[int], clusters: Sequence[int], why_left: str = ""
    ) -> Summary:
        scored = array("I", (at for at in members if not isnan(self._scores[at])))
        scores = array("d", map(self._scores.__getitem__, scored))
        failed = sum(map(self._failed.__getitem__, members))
        counts = Counter(map(self._labels.__getitem__, members))
        people = array("q", map(clusters.__getitem__, scored))
        unscored = sum(map(self._has_row.__getitem__, members)) - len(scores) - failed
        labels = tuple((label, counts[at]) for label, at in self._label_numbers.items())
        if len(scores) <= _FEW and len(set(people)) <= 1:
            alike = tuple(sorted(scores)), (0,) * len(scores)
            return _shared_summary(*alike, failed, unscored, labels, why_left)
        return _summary(scores, people, failed, unscored, labels, why_left)


def _summary(
    scores: Sequence[float],
    clusters: Sequence[int],
    failed: int,
    not_applicable: int,
    labels: Iterable[tuple[str, int]],
    why_left: str,
) -> Summary:
    estimate = mean_estimate(scores, clusters, failed=failed, if_one_cluster=ONE_CLUSTER)
    reason = "every judgment failed" if failed else "it applies to no item"
    return Summary.of(
        estimate,
        not_applicable=not_applicable,
        reason=None if scores else why_left or f"undefined: {reason}",
        interval_note=estimate.note,
        labels=dict(labels),
    )


# Short conversations have the same few scores again and again, and resampling is slow.
_shared_summary = lru_cache(maxsize=4096)(_summary)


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


def _counts(criterion: Criterion) -> bool:
    return bool(criterion.weight or criterion.penalty)


def _overall(given: Mapping[str, _Score], rubric: Rubric) -> _Score:
    """The weighted mean of the criteria that apply, less penalties, and no lower than 0."""
    counting = [(one, given[one.id]) for one in rubric.criteria if _counts(one) and one.id in given]
    if any(verdict.status == "failed" for _, verdict in counting):
        return _Score("failed", None)
    scores = [(one, verdict.score) for one, verdict in counting if verdict.score is not None]
    weight = sum(criterion.weight for criterion, _ in scores)
    if not weight:
        return _Score("not_applicable", None)
    earned = sum(criterion.weight * score for criterion, score in scores) / weight
    lost = sum(criterion.penalty * (1 - score) for criterion, score in scores)
    return _Score("scored", max(0.0, earned - lost))
