"""Our figures: failures left out, intervals over people, and the misleading quirks undone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from personajudge.core.stats.intervals import Estimate, mean_estimate, pooled_estimate
from personajudge.core.stats.resampling import Floats
from personajudge.core.text import fold
from personajudge.judge.results import Summary
from personajudge.suites.halumem.official import half
from personajudge.suites.halumem.scored import (
    AccuracyRecord,
    AnswerRecord,
    IntegrityRecord,
    Judged,
    Scored,
    UpdateRecord,
    why_withheld,
)
from personajudge.suites.systems.means import mean_bounds

_Record = TypeVar("_Record", bound=Judged)

_ONE_PERSON = "one person: chat sessions are resampled, and the interval says nothing of others"


@dataclass(frozen=True)
class Records:
    points: list[IntegrityRecord]
    memories: list[AccuracyRecord]
    updates: list[UpdateRecord]
    answers: list[AnswerRecord]

    @classmethod
    def of(cls, scored: Scored) -> Self:
        """A gold point or question that a rerun has repeated counts once."""
        return cls(
            _each_once(scored.memory_integrity_records, _point_key),
            scored.memory_accuracy_records,
            _each_once(scored.memory_update_records, _point_key),
            _each_once(
                scored.question_answering_records,
                lambda one: (one.ssession_id, one.question, one.answer),
            ),
        )

    def of_person(self, uuid: str) -> "Records":
        def own(records: list[_Record]) -> list[_Record]:
            return [one for one in records if one.uuid == uuid]

        return Records(own(self.points), own(self.memories), own(self.updates), own(self.answers))

    @property
    def new_points(self) -> list[IntegrityRecord]:
        """The same points for every system, whatever its searches returned."""
        return [one for one in self.points if not one.is_false and one.is_update == "False"]

    @property
    def unretrieved_updates(self) -> list[IntegrityRecord]:
        return [one for one in self.points if not one.is_false and one.is_update == "True"]

    @property
    def false_points(self) -> list[IntegrityRecord]:
        return [one for one in self.points if one.is_false]

    @property
    def tested_false_points(self) -> list[IntegrityRecord]:
        """A chat session with nothing extracted is no test of resistance."""
        tested = {(one.uuid, one.ssession_id) for one in self.memories}
        return [one for one in self.false_points if (one.uuid, one.ssession_id) in tested]

    @property
    def distinct_memories(self) -> list[AccuracyRecord]:
        return _each_once(self.memories, lambda one: fold(one.memory_content))


def figures(records: Records) -> dict[str, Summary]:
    memories = records.distinct_memories
    targets = [one for one in memories if one.is_target or one.verdict is None]
    points = _of_points(records, lambda _kind: True)
    return {
        "recall": points["recall"],
        "recall_with_half_credit": _summary(records.new_points, "true gold point", half),
        "accuracy": _summary(memories, "extracted memory", _without_hearsay),
        "target_precision": _summary(targets, "memory about a gold slot", _without_hearsay),
        "f1": _f1(memories, records.new_points),
        "false_memory_resistance": points["false_memory_resistance"],
        "update_accuracy": points["update_accuracy"],
        "qa_accuracy": _of_answers(records.answers),
    }


def by_memory_type(records: Records) -> dict[str, dict[str, Summary]]:
    kinds = {one.memory_type for one in records.points}
    kinds |= {one.memory_type for one in records.updates}
    return {kind: _of_points(records, kind.__eq__) for kind in sorted(kinds)}


def answers_by(records: Records, stratum: Callable[[AnswerRecord], str]) -> dict[str, Summary]:
    strata = defaultdict(list)
    for answer in records.answers:
        strata[stratum(answer)].append(answer)
    return {name: _of_answers(answers) for name, answers in sorted(strata.items())}


def _of_points(records: Records, is_wanted: Callable[[str], bool]) -> dict[str, Summary]:
    new, false, unretrieved = (
        [one for one in points if is_wanted(one.memory_type)]
        for points in (records.new_points, records.tested_false_points, records.unretrieved_updates)
    )
    # A search that found nothing is an omission, whatever the integrity judge made of the point.
    updates = [
        *(one for one in records.updates if is_wanted(one.memory_type)),
        *(UpdateRecord(**{**dict(one), "memory_update_type": "Omission"}) for one in unretrieved),
    ]
    what = "interference point in a chat session with extracted memories"
    return {
        "recall": _summary(new, "true gold point", _is_right),
        "update_accuracy": _summary(updates, "update", _is_right),
        "memory_accuracy": _summary([*new, *updates], "true gold point", _is_right),
        "false_memory_resistance": _summary(false, what, lambda one: one.verdict == 0),
    }


def _of_answers(answers: Sequence[AnswerRecord]) -> Summary:
    return _summary(answers, "question", _is_right)


def _is_right(record: Judged) -> float:
    return record.verdict in (2, "Correct")


def _without_hearsay(memory: AccuracyRecord) -> float:
    return 0 if memory.only_assistant_said else half(memory)


def _summary(records: Sequence[_Record], what: str, credit: Callable[[_Record], float]) -> Summary:
    if reason := why_withheld(records):
        return _withheld(reason)
    valid = [one for one in records if one.verdict is not None]
    scores = [float(credit(one)) for one in valid]
    estimate = mean_estimate(scores, _clusters(valid)) if valid else Estimate(None)
    return _described(
        estimate,
        records,
        mean_bounds(scores, len(records) - len(valid)),
        "every judgment failed" if records else f"there is no {what}",
    ).model_copy(update={"labels": dict(sorted(Counter(str(o.verdict) for o in valid).items()))})


def _f1(memories: Sequence[AccuracyRecord], points: Sequence[IntegrityRecord]) -> Summary:
    """Of accuracy over every memory, so that an invented slot costs something, and recall."""
    records: list[Judged] = [*memories, *points]
    if reason := why_withheld(records):
        return _withheld(reason)
    rows = np.array(
        [(_without_hearsay(one), 1, 0, 0) for one in memories]
        + [(0, 0, _is_right(one), 1) for one in points],
        dtype=np.float64,
    ).reshape(-1, 4)
    totals: dict[Hashable, Floats] = defaultdict(lambda: np.zeros(4))
    best = rows.sum(axis=0)
    for record, cluster, row in zip(records, _clusters(records), rows, strict=True):
        if record.verdict is None:
            best += (row[1] - row[0], 0, row[3] - row[2], 0)
        else:
            totals[cluster] += row
    bounds = None
    if memories and points:
        bounds = float(_harmonic_mean(rows.sum(axis=0))), float(_harmonic_mean(best))
    estimate = pooled_estimate(list(totals.values()), _harmonic_mean)
    return _described(estimate, records, bounds, "accuracy or recall is undefined")


def _harmonic_mean(sums: Floats) -> Floats:
    accuracy, recall = sums[..., 0] / sums[..., 1], sums[..., 2] / sums[..., 3]
    return np.asarray(2 * accuracy * recall / np.maximum(accuracy + recall, np.finfo(float).tiny))


def _described(
    estimate: Estimate,
    records: Sequence[Judged],
    bounds: tuple[float, float] | None,
    if_undefined: str,
) -> Summary:
    valid = [one for one in records if one.verdict is not None]
    is_one_person = estimate.interval and len({one.uuid for one in valid}) == 1
    return Summary(
        mean=estimate.value,
        interval=estimate.interval,
        n=len(valid),
        failed=len(records) - len(valid),
        not_applicable=0,
        bounds=bounds,
        coverage=len(valid) / len(records) if records else None,
        reason=f"undefined: {if_undefined}" if estimate.value is None else None,
        interval_note=_ONE_PERSON if is_one_person else estimate.note,
    )


def _withheld(reason: str) -> Summary:
    return Summary(
        mean=None,
        interval=None,
        n=0,
        failed=0,
        not_applicable=0,
        bounds=None,
        coverage=None,
        reason=reason,
    )


def _clusters(records: Sequence[Judged]) -> list[Hashable]:
    are_several = len({one.uuid for one in records}) > 1
    return [one.uuid if are_several else one.ssession_id for one in records]


def _point_key(point: IntegrityRecord | UpdateRecord) -> Hashable:
    return point.ssession_id, str((point.model_extra or {}).get("index")), point.memory_content


def _each_once(records: Iterable[_Record], key: Callable[[_Record], Hashable]) -> list[_Record]:
    """Of a person's records with one key, the first that did not fail."""
    kept: dict[Hashable, _Record] = {}
    for record in records:
        place = record.uuid, key(record)
        if place not in kept or kept[place].verdict is None:
            kept[place] = record
    return list(kept.values())
