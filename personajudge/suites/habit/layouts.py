"""The rows of HABIT-Bench's files."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from personajudge.core.readers import Columns, Row, TableSource, read_table
from personajudge.core.readers.columns import field_called
from personajudge.core.readers.published import Published, validated
from personajudge.core.readers.rows import as_id, is_blank
from personajudge.core.records import naive_utc

FIX = "correct this row; docs/habit.md describes the fields"


def _id(written: object) -> object:
    return as_id(written) if isinstance(written, str | float) else written


Id = Annotated[str, BeforeValidator(_id)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_id)]
Time = Annotated[
    datetime,
    AfterValidator(naive_utc),
]


class _Known(Published):
    """Other keys are dropped: a session's `source_seed` can name the planted habit."""

    model_config = ConfigDict(extra="ignore")


class Turn(_Known):
    role: Literal["user", "assistant", "system", "tool"]
    content: str


class Session(_Known):
    session_id: Name
    user_id: Name | None = None
    session_index: int
    messages: list[Turn]
    timestamp: Time | None = None
    domain: str | None = None


class Lifeline(_Known):
    user_id: Name
    sessions: list[Session]
    domain: str | None = None
    session_count: int | None = None


class Choice(_Known):
    choice_id: Name
    text: str


class Scope(_Known):
    max_session_index: int | None = None
    through_session_index: int | None = None

    @property
    def last(self) -> int | None:
        given = self.max_session_index
        return self.through_session_index if given is None else given


class Probe(_Known):
    probe_id: Name
    user_id: Name
    query: str
    choices: list[Choice] = Field(min_length=2)
    visible_history_scope: Scope | None = None
    domain: str | None = None
    timestamp: Time | None = None
    split: str | None = None
    metadata: dict[str, JsonValue] | None = None

    @property
    def options(self) -> dict[str, str]:
        return {one.choice_id: one.text for one in self.choices}


class Key(_Known):
    probe_id: Name | None = None
    public_probe_id: Name | None = None
    gold_choice_id: Name
    probe_type: str | None = None
    capability_group: str | None = None
    habit_family: str | None = None
    stress_variant: str | None = None
    visible_history_scope: Scope | None = None
    gold_evidence_session_ids: list[Id] | None = None
    decision_evidence_session_ids: list[Id] | None = None
    temporal_context_session_ids: list[Id] = []
    nonbinding_evidence_session_ids: list[Id] = []
    required_component_groups: list[list[Id]] = []
    decision_unit_ids: list[str] = []
    decision_bundle_id: str | None = None
    gold_action_text: JsonValue = None
    gold_action: JsonValue = None
    hidden_habit_graph: JsonValue = None
    distractor_kinds: dict[str, str] = {}

    @model_validator(mode="after")
    def _names_a_probe(self) -> Self:
        if not (self.public_probe_id or self.probe_id):
            raise ValueError("the row has neither 'public_probe_id' nor 'probe_id'")
        return self

    @property
    def evidence_field(self) -> str:
        """The gold list can hold decoys, so the decisive one wins where there is one."""
        is_decisive = self.decision_evidence_session_ids is not None
        return "decision_evidence_session_ids" if is_decisive else "gold_evidence_session_ids"

    @property
    def evidence(self) -> list[str] | None:
        sessions: list[str] | None = getattr(self, self.evidence_field)
        return sessions


class Output(_Known):
    """What a method gave for a probe. `status`, `failure` and `conditions` are ours."""

    probe_id: Name
    domain: str | None = None
    method_name: str | None = None
    choice_id: Id | None = None
    evidence_session_ids: list[Id] = []
    status: str | None = None
    failure: str | None = None
    conditions: JsonValue = None

    @property
    def has_failed(self) -> bool:
        return self.status == "failed"


class Context(Output):
    memory_context: str


_MAPPABLE = ("choice_id", "evidence_session_ids", "memory_context")
_TEXTS = ("memory_context", "query")
_Layout = TypeVar("_Layout", bound=Published)


def read_rows(source: TableSource, *required: str) -> list[Row]:
    return read_table(
        source, Columns(dict.fromkeys((*required, *_MAPPABLE), ()), required=required)
    )


def parsed(row: Row, layout: type[_Layout]) -> _Layout:
    """A null is a key left out, and so is a blank cell that is not meant for text."""
    named = {field_called(name, layout.model_fields) or name: name for name in row.cells}
    exact = {name: name for name in row.cells if name in layout.model_fields}
    row = replace(row, columns={**named, **exact, **row.columns})
    cells = {
        name: row.get(name) if name in _TEXTS else row.structure(name)
        for name in row.columns.keys() & layout.model_fields.keys()
        if row.get(name) is not None
        and not (row.origin.grid and name not in _TEXTS and is_blank(row.get(name)))
    }
    return validated(layout, cells, row.origin.file, row.number, FIX)
