"""HaluMem's scored file: a record for each judgment."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import load_document
from personajudge.core.readers.published import Published, validated
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.signature import Signature
from personajudge.suites.halumem.layouts import Point, Question

ScoredSource = PathArg | Mapping[str, Any]

UPDATE_LABELS = ("Correct", "Hallucination", "Omission", "Other")
ANSWER_LABELS = ("Correct", "Hallucination", "Omission")
_SCORES = {"0": 0, "1": 1, "2": 2, "0.0": 0, "1.0": 1, "2.0": 2}
_FAILURE_MARKS = (None, "judge_failed")


def _score(written: JsonValue) -> int | None:
    return _SCORES.get(str(written))


class Judged(Published):
    """`verdict` is None where the judgment failed, or gave something that is not on the scale.

    `withheld` is ours: why no verdict was sought.
    """

    uuid: str
    ssession_id: int
    withheld: str | None = None

    @property
    def written(self) -> JsonValue:
        raise NotImplementedError

    @property
    def verdict(self) -> int | str | None:
        raise NotImplementedError

    @property
    def has_failed(self) -> bool:
        return self.verdict is None and not self.withheld

    @property
    def is_off_the_scale(self) -> bool:
        return self.verdict is None and self.written not in _FAILURE_MARKS


class IntegrityRecord(Judged, Point):
    memory_integrity_score: JsonValue

    @property
    def written(self) -> JsonValue:
        return self.memory_integrity_score

    @property
    def verdict(self) -> int | None:
        return _score(self.written)


class AccuracyRecord(Judged):
    memory_content: str
    memory_accuracy_score: JsonValue
    is_included_in_golden_memories: JsonValue
    only_assistant_said: bool | None = None

    @property
    def written(self) -> JsonValue:
        return self.memory_accuracy_score

    @property
    def verdict(self) -> int | None:
        return _score(self.written)

    @property
    def is_official_target(self) -> bool:
        """The official scorer knows two spellings of the flag, and a JSON boolean is neither."""
        return self.is_included_in_golden_memories in ("true", "True")

    @property
    def is_target(self) -> bool:
        return str(self.is_included_in_golden_memories).strip().lower() == "true"


class UpdateRecord(Judged, Point):
    memory_update_type: JsonValue

    @property
    def written(self) -> JsonValue:
        return self.memory_update_type

    @property
    def verdict(self) -> str | None:
        return str(self.written) if self.written in UPDATE_LABELS else None


class AnswerRecord(Judged, Question):
    """`evidence_in_context` is ours: how much of each evidence fact was retrieved, 0 to 2."""

    result_type: JsonValue
    evidence_in_context: list[Annotated[int | None, BeforeValidator(_score)]] | None = None

    @property
    def written(self) -> JsonValue:
        return self.result_type

    @property
    def verdict(self) -> str | None:
        return str(self.written) if self.written in ANSWER_LABELS else None


class _Times(Published):
    add_dialogue_duration_time: float | None = None


class _Totals(Published):
    time_consuming: _Times = _Times()


class Scored(Published):
    format_version: int = FORMAT_VERSION
    signature: Signature | None = None
    overall_score: _Totals = _Totals()
    memory_integrity_records: list[IntegrityRecord]
    memory_accuracy_records: list[AccuracyRecord]
    memory_update_records: list[UpdateRecord]
    question_answering_records: list[AnswerRecord]

    @property
    def records(self) -> list[Judged]:
        return [
            *self.memory_integrity_records,
            *self.memory_accuracy_records,
            *self.memory_update_records,
            *self.question_answering_records,
        ]


def why_withheld(records: Iterable[Judged]) -> str | None:
    """One withheld verdict withholds the figure, since the rest are no fair sample."""
    return next((one.withheld for one in records if one.withheld and one.verdict is None), None)


def read_scored(source: ScoredSource) -> Scored:
    file = None if isinstance(source, Mapping) else os.fspath(source)
    fix = "give a scored file, as `suite halumem score --out` or the official scorer writes it"
    document = source if isinstance(source, Mapping) else load_document(source)
    scored = validated(Scored, document, file, None, fix)
    if scored.format_version > FORMAT_VERSION:
        raise InputError(
            f"format version {scored.format_version} is newer than {FORMAT_VERSION}, which we read",
            file=file,
            field="format_version",
            fix="upgrade personajudge",
        )
    if not scored.records:
        raise InputError("all four lists of records are empty", file=file, fix=fix)
    return scored
