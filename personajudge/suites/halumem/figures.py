"""Our own figures, beside the official ones.

Failures are left out, intervals resample people, the quirks of the official formulas are undone
and counted, and each wrong answer is followed back to the stage that lost its fact.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np

from personajudge.core.records import Record
from personajudge.core.stats.intervals import Estimate, Floats, mean_estimate, pooled_estimate
from personajudge.core.text import fold
from personajudge.judge.results import Summary
from personajudge.suites.figures import sorted_groups
from personajudge.suites.halumem.layouts import (
    AccuracyRecord,
    AnswerRecord,
    IntegrityRecord,
    JudgedRecord,
    ScoredFile,
    UpdateRecord,
    why_withheld,
    with_verdict,
)
from personajudge.suites.halumem.official import half_credit

_Record = TypeVar("_Record", bound=JudgedRecord)

_ONE_PERSON = "one person: chat sessions are resampled, and the interval says nothing of others"

QUIRKS = {
    "memories_outside_gold": "memories are about no gold slot, so the official F1 ignores them",
    "false_memories_stored": "false points were stored, which official per-type accuracy rewards",
    "updates_not_retrieved": "updates found nothing, and are officially counted under recall",
    "false_points_untested": "false points are officially resisted because nothing was extracted",
    "repeated_memories": "memories repeat an earlier one, and officially count again",
    "only_assistant_said": "memories rest on the assistant's words alone, officially support",
    "flags_misread": "flags say true in a spelling that the official scorer reads as false",
    "failed_outside_target": "failed accuracy judgments escape the official target precision",
    "verdicts_off_the_scale": "verdicts are not on their scale, and count as failed",
    "repeated_records": "gold points or questions are in the file twice",
}


@dataclass(frozen=True)
class UniqueRecords:
    points: list[IntegrityRecord]
    memories: list[AccuracyRecord]
    updates: list[UpdateRecord]
    answers: list[AnswerRecord]

    @classmethod
    def of(cls, scored: ScoredFile) -> Self:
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

    def of_person(self, uuid: str) -> "UniqueRecords":
        def own(records: list[_Record]) -> list[_Record]:
            return [one for one in records if one.uuid == uuid]

        return UniqueRecords(
            own(self.points), own(self.memories), own(self.updates), own(self.answers)
        )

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


def our_figures(records: UniqueRecords) -> dict[str, Summary]:
    memories = records.distinct_memories
    targets = [one for one in memories if one.is_target or one.verdict is None]
    points = _of_points(records, lambda _kind: True)
    return {
        "recall": points["recall"],
        "recall_with_half_credit": _summary(records.new_points, "true gold point", half_credit),
        "accuracy": _summary(memories, "extracted memory", _credit_unless_assistants),
        "target_precision": _summary(
            targets, "memory about a gold slot", _credit_unless_assistants
        ),
        "f1": _f1(memories, records.new_points),
        "false_memory_resistance": points["false_memory_resistance"],
        "update_accuracy": points["update_accuracy"],
        "qa_accuracy": _of_answers(records.answers),
    }


def by_memory_type(records: UniqueRecords) -> dict[str, dict[str, Summary]]:
    kinds = {one.memory_type for one in records.points}
    kinds |= {one.memory_type for one in records.updates}
    return {kind: _of_points(records, kind.__eq__) for kind in sorted(kinds)}


def answers_by(
    records: UniqueRecords, stratum: Callable[[AnswerRecord], str]
) -> dict[str, Summary]:
    strata = sorted_groups(records.answers, stratum)
    return {name: _of_answers(answers) for name, answers in strata.items()}


def _of_points(records: UniqueRecords, is_wanted: Callable[[str], bool]) -> dict[str, Summary]:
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


def _is_right(record: JudgedRecord) -> float:
    return record.verdict in (2, "Correct")


def _credit_unless_assistants(memory: AccuracyRecord) -> float:
    return 0 if memory.only_assistant_said else half_credit(memory)


def _summary(records: Sequence[_Record], what: str, credit: Callable[[_Record], float]) -> Summary:
    if reason := why_withheld(records):
        return _withheld(reason)
    valid = with_verdict(records)
    scores = [float(credit(one)) for one in valid]
    estimate = mean_estimate(scores, _clusters(valid), failed=len(records) - len(valid))
    labels = dict(sorted(Counter(str(one.verdict) for one in valid).items()))
    if_undefined = "every judgment failed" if records else f"there is no {what}"
    return _described(
        estimate if valid else replace(estimate, note=None), valid, if_undefined, labels
    )


def _f1(memories: Sequence[AccuracyRecord], points: Sequence[IntegrityRecord]) -> Summary:
    """Of accuracy over every memory, so that an invented slot costs something, and recall."""
    records: list[JudgedRecord] = [*memories, *points]
    if reason := why_withheld(records):
        return _withheld(reason)
    rows = np.array(
        [(_credit_unless_assistants(one), 1, 0, 0) for one in memories]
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
    valid = with_verdict(records)
    estimate = replace(estimate, n=len(valid), failed=len(records) - len(valid), bounds=bounds)
    return _described(estimate, valid, "accuracy or recall is undefined", {})


def _harmonic_mean(sums: Floats) -> Floats:
    accuracy, recall = sums[..., 0] / sums[..., 1], sums[..., 2] / sums[..., 3]
    return np.asarray(2 * accuracy * recall / np.maximum(accuracy + recall, np.finfo(float).tiny))


def _described(
    estimate: Estimate, valid: Sequence[JudgedRecord], if_undefined: str, labels: dict[str, int]
) -> Summary:
    is_one_person = estimate.interval and len({one.uuid for one in valid}) == 1
    return Summary.of(
        estimate,
        not_applicable=0,
        reason=f"undefined: {if_undefined}" if estimate.value is None else None,
        interval_note=_ONE_PERSON if is_one_person else estimate.note,
        labels=labels,
    )


def _withheld(reason: str) -> Summary:
    return Summary.of(Estimate(None, note=reason, n=0, failed=0), not_applicable=0)


def _clusters(records: Sequence[JudgedRecord]) -> list[Hashable]:
    are_several = len({one.uuid for one in records}) > 1
    return [one.uuid if are_several else one.ssession_id for one in records]


def count_quirks(scored: ScoredFile, records: UniqueRecords) -> dict[str, int]:
    memories = records.memories
    outside = [one for one in memories if not one.is_official_target]
    kept = len(records.points) + len(memories) + len(records.updates) + len(records.answers)
    return {
        "memories_outside_gold": sum(one.verdict is not None for one in outside),
        "false_memories_stored": sum(one.verdict == 2 for one in records.false_points),
        "updates_not_retrieved": len(records.unretrieved_updates),
        "false_points_untested": len(records.false_points) - len(records.tested_false_points),
        "repeated_memories": len(memories) - len(records.distinct_memories),
        "only_assistant_said": sum(bool(o.only_assistant_said and o.verdict) for o in memories),
        "flags_misread": sum(one.is_target for one in outside),
        "failed_outside_target": sum(one.has_failed for one in outside),
        "verdicts_off_the_scale": sum(one.is_off_the_scale for one in scored.records),
        "repeated_records": len(scored.records) - kept,
    }


# Where a wrong answer lost its fact

Stage = Literal[
    "extraction", "update", "retrieval", "answering", "abstention", "after_storage", "unknown"
]
_Stored = IntegrityRecord | UpdateRecord

# A fact that is known to be lost explains the answer, whatever is unknown of the other facts.
_FIRST_TO_LAST: tuple[Stage, ...] = (
    "extraction",
    "update",
    "retrieval",
    "unknown",
    "after_storage",
    "answering",
)


class Loss(Record):
    """A wrong answer, and the first stage that lost a `fact` which it needed."""

    uuid: str
    session: int
    question: str
    question_type: str
    result_type: str
    stage: Stage
    fact: str | None = None


def losses(scored: ScoredFile) -> Iterator[tuple[int, Loss]]:
    """For each wrong answer, its position among the records, and the loss."""
    points: list[_Stored] = [*scored.memory_integrity_records, *scored.memory_update_records]
    by_text: dict[tuple[str, str], list[_Stored]] = defaultdict(list)
    for point in sorted(points, key=lambda one: one.ssession_id):
        if not point.is_false:
            by_text[point.uuid, fold(point.memory_content)].append(point)
    for at, answer in enumerate(scored.question_answering_records):
        if answer.verdict is None or answer.verdict == "Correct":
            continue
        stage, fact = _first_loss(answer, by_text)
        loss = Loss(
            uuid=answer.uuid,
            session=answer.ssession_id,
            question=answer.question,
            question_type=answer.question_type,
            result_type=str(answer.verdict),
            stage=stage,
            fact=fact,
        )
        yield at, loss


def _first_loss(
    answer: AnswerRecord, by_text: dict[tuple[str, str], list[_Stored]]
) -> tuple[Stage, str | None]:
    if not answer.evidence:
        return "abstention", None
    retrieved = dict(enumerate(answer.evidence_in_context or ()))
    found: list[tuple[Stage, str]] = []
    for at, evidence in enumerate(answer.evidence):
        told = by_text.get((answer.uuid, fold(evidence.memory_content)), [])
        so_far = [one for one in told if one.ssession_id <= answer.ssession_id]
        found.append((_stage(so_far, retrieved.get(at)), evidence.memory_content))
    return min(found, key=lambda one: _FIRST_TO_LAST.index(one[0]))


def _stage(told: list[_Stored], in_context: int | None) -> Stage:
    # A system may retrieve raw messages, and so have a fact that it never extracted.
    if in_context == 2:
        return "answering"
    if any(one.verdict in (2, "Correct") for one in told):
        return "after_storage" if in_context is None else "retrieval"
    if not told or any(one.verdict is None for one in told):
        return "unknown"
    return "update" if told[-1].is_update == "True" else "extraction"
