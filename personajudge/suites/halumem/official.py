"""`overall_score`, by the official formulas and under the official keys.

`(all)` gives a failed judgment no credit and `(valid)` leaves it out. Where the official code
would divide by zero, or verdicts are withheld, the figure is None and `KEY_reason` says why.
"""

from collections.abc import Callable, Sequence
from math import fsum
from typing import Any, TypeVar

from personajudge.suites.halumem.layouts import (
    ANSWER_LABELS,
    UPDATE_LABELS,
    JudgedRecord,
    ScoredFile,
    why_withheld,
    with_verdict,
)

Section = dict[str, Any]
_Record = TypeVar("_Record", bound=JudgedRecord)

_MEMORY_TYPES = ("Event Memory", "Persona Memory", "Relationship Memory")
MILLISECONDS_A_MINUTE = 60_000


def overall_score(scored: ScoredFile) -> Section:
    integrity, accuracy = _integrity(scored), _accuracy(scored)
    f1 = _f1(accuracy["target_accuracy(all)"], integrity["recall(all)"])
    kinds = sorted(scored.memory_types.union(_MEMORY_TYPES))
    return {
        "memory_integrity": integrity,
        "memory_accuracy": accuracy,
        **_unless_withheld(f1, scored.memories),
        "memory_update": _ratios(scored.updates, UPDATE_LABELS, "update_memory"),
        "question_answering": _ratios(scored.answers, ANSWER_LABELS, "qa"),
        "memory_type_accuracy": {kind: _of_type(scored, kind) for kind in kinds},
        "time_consuming": _times(scored),
    }


def half_credit(record: JudgedRecord) -> float:
    """A score of 0, 1 or 2 as a share."""
    return int(record.verdict or 0) / 2


def _integrity(scored: ScoredFile) -> Section:
    gold = [one for one in scored.points if not one.is_false]
    return {
        **_mean("recall", gold, "true gold point", lambda one: one.verdict == 2),
        **_mean(
            "weighted_recall", gold, "true gold point", half_credit, lambda one: one.importance
        ),
        "memory_valid_importance_sum": fsum(one.importance for one in with_verdict(gold)),
        "memory_importance_sum": fsum(one.importance for one in gold),
        **_counts("memory", gold),
    }


def _accuracy(scored: ScoredFile) -> Section:
    false, memories = scored.false_points, scored.memories
    targets = [one for one in memories if one.is_official_target]
    of_targets = _mean("target_accuracy", targets, "memory about a gold slot", half_credit)
    return {
        **_mean("interference_accuracy", false, "interference point", lambda one: one.verdict == 0),
        **_counts("interference_memory", false),
        **_unless_withheld(of_targets | _counts("target_memory", targets), memories),
        **_mean("weighted_accuracy", memories, "extracted memory", half_credit),
        **_counts("memory", memories),
    }


def _f1(precision: float | None, recall: float | None) -> Section:
    key = "memory_extraction_f1"
    if precision is None or recall is None:
        return _undefined(key, f"{'recall' if recall is None else 'target accuracy'} is undefined")
    return {key: 2 * precision * recall / (precision + recall) if precision + recall else 0.0}


def _ratios(records: Sequence[JudgedRecord], labels: Sequence[str], task: str) -> Section:
    what = "question" if task == "qa" else "update with retrieved memories"

    def ratio(label: str) -> Section:
        key = f"{label.lower()}_{task}_ratio"
        return _mean(key, records, what, lambda one: one.verdict == label)

    return {key: one for label in labels for key, one in ratio(label).items()} | _counts(
        task, records
    )


def _of_type(scored: ScoredFile, kind: str) -> Section:
    stored = [one.is_right for one in scored.points if one.memory_type == kind]
    own = [one for one in scored.updates if one.memory_type == kind]
    updated = [one.is_right for one in own]
    total, reason = len(stored) + len(updated), "there is no point of this type"
    return {
        **_ratio("memory_integrity_acc", sum(stored), total, reason),
        **_unless_withheld(_ratio("memory_update_acc", sum(updated), total, reason), own),
        "total_num": total,
        **_unless_withheld(_ratio("memory_acc", sum(stored + updated), total, reason), own),
    }


def _times(scored: ScoredFile) -> Section:
    """No record holds the time spent on ingesting, so that one figure is taken as written."""
    adding = scored.overall_score.time_consuming.add_dialogue_duration_time
    searching = fsum(one.search_duration_ms or 0 for one in scored.answers) / MILLISECONDS_A_MINUTE

    def ingesting_plus(key: str, more: float) -> Section:
        reason = "the file does not give the time spent on ingesting"
        return _undefined(key, reason) if adding is None else {key: adding + more}

    return {
        **ingesting_plus("add_dialogue_duration_time", 0),
        "search_memory_duration_time": searching,
        **ingesting_plus("total_duration_time", searching),
    }


def _mean(
    key: str,
    records: Sequence[_Record],
    what: str,
    credit: Callable[[_Record], float],
    weight: Callable[[_Record], float] = lambda _record: 1,
) -> Section:
    valid = with_verdict(records)
    earned = fsum(weight(one) * credit(one) for one in valid)
    reason = "every judgment failed" if records else f"there is no {what}"
    reason = "the importance sums to 0" if valid else reason
    means = {
        **_ratio(f"{key}(all)", earned, fsum(map(weight, records)), reason),
        **_ratio(f"{key}(valid)", earned, fsum(map(weight, valid)), reason),
    }
    return _unless_withheld(means, records)


def _unless_withheld(figures: Section, records: Sequence[JudgedRecord]) -> Section:
    if not (reason := why_withheld(records)):
        return figures
    keys = [key for key in figures if not key.endswith("_reason")]
    return {name: value for key in keys for name, value in ((key, None), (f"{key}_reason", reason))}


def _ratio(key: str, part: float, whole: float, reason: str) -> Section:
    return {key: part / whole} if whole else _undefined(key, reason)


def _undefined(key: str, reason: str) -> Section:
    return {key: None, f"{key}_reason": f"undefined: {reason}"}


def _counts(name: str, records: Sequence[JudgedRecord]) -> Section:
    return {f"{name}_valid_num": len(with_verdict(records)), f"{name}_num": len(records)}
