"""Our own figures, beside the official ones.

Failures are left out, intervals resample people, the quirks of the official formulas are undone
and counted, and each wrong answer is followed back to the stage that lost its fact.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeVar, get_args

import numpy as np

from personajudge.core.records import Record
from personajudge.core.stats.intervals import Estimate, Floats, mean_estimate, pooled_estimate
from personajudge.core.text import fold
from personajudge.judge.results import Summary
from personajudge.suites.figures import grouped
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


def without_repeats(scored: ScoredFile) -> ScoredFile:
    """A gold point or question that a rerun has repeated counts once."""
    answers = _each_once(scored.answers, lambda one: (one.ssession_id, one.question, one.answer))
    points, updates = _each_once(scored.points, _point_key), _each_once(scored.updates, _point_key)
    return scored.model_copy(update={"points": points, "updates": updates, "answers": answers})


def _distinct(memories: Sequence[AccuracyRecord]) -> list[AccuracyRecord]:
    return _each_once(memories, lambda one: fold(one.memory_content))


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


def our_figures(records: ScoredFile) -> dict[str, Summary]:
    memories = _distinct(records.memories)
    targets = [one for one in memories if one.is_target or one.verdict is None]
    points = of_points(records)
    return {
        "recall": points["recall"],
        "recall_with_half_credit": _summary(records.new_points, "true gold point", half_credit),
        "accuracy": _summary(memories, "extracted memory", _memory_credit),
        "target_precision": _summary(targets, "memory about a gold slot", _memory_credit),
        "f1": _f1(memories, records.new_points),
        "false_memory_resistance": points["false_memory_resistance"],
        "update_accuracy": points["update_accuracy"],
        "qa_accuracy": of_answers(records.answers),
    }


def of_points(records: ScoredFile, kind: str | None = None) -> dict[str, Summary]:
    """The figures of the gold points of one memory type, or of all."""
    # A search that found nothing is an omission, whatever the integrity judge made of the point.
    omitted = [
        UpdateRecord(**{**dict(one), "memory_update_type": "Omission"})
        for one in records.unretrieved_updates
    ]
    new, false, updates = (
        [one for one in points if kind in (None, one.memory_type)]
        for points in (records.new_points, records.tested_false_points, records.updates + omitted)
    )
    what = "interference point in a chat session with extracted memories"
    return {
        "recall": _summary(new, "true gold point"),
        "update_accuracy": _summary(updates, "update"),
        "memory_accuracy": _summary([*new, *updates], "true gold point"),
        "false_memory_resistance": _summary(false, what, lambda one: one.verdict == 0),
    }


def of_answers(answers: Sequence[AnswerRecord]) -> Summary:
    return _summary(answers, "question")


def _memory_credit(memory: AccuracyRecord) -> float:
    """What only the assistant said earns nothing."""
    return 0 if memory.only_assistant_said else half_credit(memory)


def _summary(
    records: Sequence[_Record],
    what: str,
    credit: Callable[[_Record], float] = lambda one: one.is_right,
) -> Summary:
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
        [(_memory_credit(one), 1, 0, 0) for one in memories]
        + [(0, 0, one.is_right, 1) for one in points],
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


def count_quirks(scored: ScoredFile, records: ScoredFile) -> dict[str, int]:
    memories = records.memories
    outside = [one for one in memories if not one.is_official_target]
    return {
        "memories_outside_gold": sum(one.verdict is not None for one in outside),
        "false_memories_stored": sum(one.verdict == 2 for one in records.false_points),
        "updates_not_retrieved": len(records.unretrieved_updates),
        "false_points_untested": len(records.false_points) - len(records.tested_false_points),
        "repeated_memories": len(memories) - len(_distinct(memories)),
        "only_assistant_said": sum(bool(o.only_assistant_said and o.verdict) for o in memories),
        "flags_misread": sum(one.is_target for one in outside),
        "failed_outside_target": sum(one.has_failed for one in outside),
        "verdicts_off_the_scale": sum(one.is_off_the_scale for one in scored.records),
        "repeated_records": len(scored.records) - len(records.records),
    }


# Where a wrong answer lost its fact

# Of an answer's facts, the one whose stage comes first here explains it. So a fact that is known
# to be lost does, whatever is unknown of the others.
Stage = Literal[
    "extraction", "update", "retrieval", "unknown", "after_storage", "answering", "abstention"
]
_Stored = IntegrityRecord | UpdateRecord


class Loss(Record):
    """A wrong answer, and the first stage that lost a `fact` which it needed."""

    uuid: str
    session: int
    question: str
    question_type: str
    result_type: str
    stage: Stage
    fact: str | None = None


def losses(scored: ScoredFile) -> Iterator[Loss]:
    """One for each wrong answer, in their order."""
    points: list[_Stored] = [*scored.points, *scored.updates]
    true = sorted((one for one in points if not one.is_false), key=lambda one: one.ssession_id)
    by_text = grouped(true, lambda one: (one.uuid, fold(one.memory_content)))
    for answer in with_verdict(one for one in scored.answers if not one.is_right):
        retrieved = dict(enumerate(answer.evidence_in_context or ()))
        found: list[tuple[Stage, str | None]] = [] if answer.evidence else [("abstention", None)]
        for at, evidence in enumerate(answer.evidence):
            told = by_text.get((answer.uuid, fold(evidence.memory_content)), [])
            so_far = [one for one in told if one.ssession_id <= answer.ssession_id]
            found.append((_stage(so_far, retrieved.get(at)), evidence.memory_content))
        stage, fact = min(found, key=lambda one: get_args(Stage).index(one[0]))
        yield Loss(
            uuid=answer.uuid,
            session=answer.ssession_id,
            question=answer.question,
            question_type=answer.question_type,
            result_type=str(answer.verdict),
            stage=stage,
            fact=fact,
        )


def _stage(told: list[_Stored], in_context: int | None) -> Stage:
    # A system may retrieve raw messages, and so have a fact that it never extracted.
    if in_context == 2:
        return "answering"
    if any(one.is_right for one in told):
        return "after_storage" if in_context is None else "retrieval"
    if not told or any(one.verdict is None for one in told):
        return "unknown"
    return "update" if told[-1].is_update == "True" else "extraction"
