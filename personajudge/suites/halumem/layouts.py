"""HaluMem's three files: the data set and the system file, a user a line, and the scored file."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import (
    Columns,
    LenientModel,
    TableSource,
    load_document,
    read_table,
    validated,
)
from personajudge.core.readers.chats.datasets import Dialogue, User
from personajudge.core.readers.notices import listed
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.signature import Signature
from personajudge.suites.figures import warned

ScoredSource = PathArg | Mapping[str, Any]

UPDATE_LABELS = ("Correct", "Hallucination", "Omission", "Other")
ANSWER_LABELS = ("Correct", "Hallucination", "Omission")
_SCORES = {"0": 0, "1": 1, "2": 2, "0.0": 0, "1.0": 1, "2.0": 2}
_FAILURE_MARKS = (None, "judge_failed")
_COLUMNS = Columns({"uuid": (), "sessions": ()}, required=("uuid", "sessions"))


def _official_flag(value: object) -> object:
    return str(value).capitalize() if isinstance(value, bool | str) else value


def _lines(value: object) -> object:
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return "\n".join(value)
    return value


Milliseconds = Annotated[float, Field(ge=0)]


class MemoryPoint(LenientModel):
    """A gold memory point."""

    memory_content: str
    memory_type: str
    memory_source: str
    importance: float = Field(ge=0)
    is_update: Annotated[Literal["True", "False"], BeforeValidator(_official_flag)] = "False"
    original_memories: list[str] = []
    memories_from_system: list[str] | None = None

    @property
    def is_false(self) -> bool:
        """The assistant slipped it in, and a system should not store it."""
        return self.memory_source.strip().lower() == "interference"

    @property
    def is_judged_as_update(self) -> bool:
        return self.is_update == "True" and bool(self.memories_from_system)


class Evidence(LenientModel):
    memory_content: str


class GoldQuestion(LenientModel):
    question: str
    answer: str
    evidence: list[Evidence] = []
    question_type: str = "unknown"
    difficulty: str = "unknown"
    system_response: str | None = None
    context: Annotated[str | None, BeforeValidator(_lines)] = None
    search_duration_ms: Milliseconds | None = None


class GoldSession(Dialogue):
    # The keys that only filler may lack.
    REQUIRED: ClassVar[tuple[str, ...]] = ("dialogue", "memory_points")

    is_generated_qa_session: bool = False
    memory_points: list[MemoryPoint] = []
    questions: list[GoldQuestion] = []

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for field in () if self.is_generated_qa_session else self.REQUIRED:
            if field not in self.model_fields_set:
                raise ValueError(f"this chat session has no '{field}'")
        return self


class SystemSession(GoldSession):
    REQUIRED = (*GoldSession.REQUIRED, "extracted_memories")

    extracted_memories: list[str] = []
    add_dialogue_duration_ms: Milliseconds | None = None


class GoldUser(User):
    WANTED: ClassVar = "HaluMem's data set, a user a line; docs/halumem.md describes the fields"

    sessions: list[GoldSession]


class SystemUser(User):
    """`conditions` is ours: the answerer and the k of the run that wrote this."""

    WANTED: ClassVar = "a system's results, as `suite halumem run` writes them; see docs/halumem.md"

    conditions: JsonValue = None
    sessions: list[SystemSession]


_User = TypeVar("_User", GoldUser, SystemUser)


def read_users(source: TableSource, layout: type[_User]) -> tuple[list[_User], tuple[str, ...]]:
    """With the warnings. Some adapters append to their output, so a rerun repeats its users."""
    rows = read_table(source, _COLUMNS)
    users = [row.validate(layout, row.cells, f"give {layout.WANTED}") for row in rows]
    last = {user.uuid: user for user in users}
    repeated = list(dict.fromkeys(one.uuid for one in users if last[one.uuid] is not one))
    warning = f"User(s) {listed(repeated)} appear more than once: only the last line counts."
    return list(last.values()), warned([warning] if repeated else [])


# The scored file: a record for each judgment


class JudgedRecord(LenientModel):
    """`verdict` is None where the judgment failed, or gave something that is not on the scale.

    `withheld` is ours: why no verdict was sought.
    """

    VERDICT_KEY: ClassVar[str]
    # Each verdict, by the text of what may be written for it.
    SCALE: ClassVar[Mapping[str, int | str]]

    uuid: str
    ssession_id: int
    withheld: str | None = None

    @property
    def verdict(self) -> int | str | None:
        return self.SCALE.get(str(getattr(self, self.VERDICT_KEY)))

    @property
    def is_right(self) -> bool:
        return self.verdict in (2, "Correct")

    @property
    def has_failed(self) -> bool:
        return self.verdict is None and not self.withheld

    @property
    def is_off_the_scale(self) -> bool:
        return self.verdict is None and getattr(self, self.VERDICT_KEY) not in _FAILURE_MARKS


class IntegrityRecord(JudgedRecord, MemoryPoint):
    VERDICT_KEY = "memory_integrity_score"
    SCALE = _SCORES

    memory_integrity_score: JsonValue


class AccuracyRecord(JudgedRecord):
    VERDICT_KEY = "memory_accuracy_score"
    SCALE = _SCORES

    memory_content: str
    memory_accuracy_score: JsonValue
    is_included_in_golden_memories: JsonValue
    only_assistant_said: bool | None = None

    @property
    def is_official_target(self) -> bool:
        """The official scorer knows two spellings of the flag, and a JSON boolean is neither."""
        return self.is_included_in_golden_memories in ("true", "True")

    @property
    def is_target(self) -> bool:
        return str(self.is_included_in_golden_memories).strip().lower() == "true"


class UpdateRecord(JudgedRecord, MemoryPoint):
    VERDICT_KEY = "memory_update_type"
    SCALE = {label: label for label in UPDATE_LABELS}

    memory_update_type: JsonValue


class AnswerRecord(JudgedRecord, GoldQuestion):
    """`evidence_in_context` is ours: how much of each evidence fact was retrieved, 0 to 2."""

    VERDICT_KEY = "result_type"
    SCALE = {label: label for label in ANSWER_LABELS}

    result_type: JsonValue
    evidence_in_context: (
        list[Annotated[int | None, BeforeValidator(lambda one: _SCORES.get(str(one)))]] | None
    ) = None


class _Times(LenientModel):
    add_dialogue_duration_time: float | None = None


class _Totals(LenientModel):
    time_consuming: _Times = _Times()


class ScoredFile(LenientModel):
    format_version: int = FORMAT_VERSION
    signature: Signature | None = None
    overall_score: _Totals = _Totals()
    points: list[IntegrityRecord] = Field(alias="memory_integrity_records")
    memories: list[AccuracyRecord] = Field(alias="memory_accuracy_records")
    updates: list[UpdateRecord] = Field(alias="memory_update_records")
    answers: list[AnswerRecord] = Field(alias="question_answering_records")

    @property
    def records(self) -> list[JudgedRecord]:
        return [*self.points, *self.memories, *self.updates, *self.answers]

    def of_person(self, uuid: str) -> Self:
        lists = {name: getattr(self, name) for name in ("points", "memories", "updates", "answers")}
        own = {name: [one for one in lists[name] if one.uuid == uuid] for name in lists}
        return self.model_copy(update=own)

    @property
    def memory_types(self) -> set[str]:
        return {one.memory_type for one in self.points} | {one.memory_type for one in self.updates}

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


_Record = TypeVar("_Record", bound=JudgedRecord)


def with_verdict(records: Iterable[_Record]) -> list[_Record]:
    return [one for one in records if one.verdict is not None]


def why_withheld(records: Iterable[JudgedRecord]) -> str | None:
    """One withheld verdict withholds the figure, since the rest are no fair sample."""
    return next((one.withheld for one in records if one.withheld and one.verdict is None), None)


def read_scored(source: ScoredSource) -> ScoredFile:
    file = None if isinstance(source, Mapping) else os.fspath(source)
    fix = "give a scored file, as `suite halumem score --out` or the official scorer writes it"
    document = source if isinstance(source, Mapping) else load_document(source)
    scored = validated(ScoredFile, document, file, None, fix)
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
