"""HaluMem's data set and system file: a user a line."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from personajudge.core.readers import Columns, TableSource, read_table
from personajudge.core.readers.chats.halumem import Dialogue, User
from personajudge.core.readers.notices import listed
from personajudge.core.readers.published import Published, validated

_COLUMNS = Columns({"uuid": (), "sessions": ()}, required=("uuid", "sessions"))


def _official_flag(value: object) -> object:
    return str(value).capitalize() if isinstance(value, bool | str) else value


def _lines(value: object) -> object:
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return "\n".join(value)
    return value


Milliseconds = Annotated[float, Field(ge=0)]


class Point(Published):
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


class Evidence(Published):
    memory_content: str


class Question(Published):
    question: str
    answer: str
    evidence: list[Evidence] = []
    question_type: str = "unknown"
    difficulty: str = "unknown"
    system_response: str | None = None
    context: Annotated[str | None, BeforeValidator(_lines)] = None
    search_duration_ms: Milliseconds | None = None


class Session(Dialogue):
    is_generated_qa_session: bool = False
    memory_points: list[Point] = []
    questions: list[Question] = []

    def require(self, *fields: str) -> None:
        for field in () if self.is_generated_qa_session else fields:
            if field not in self.model_fields_set:
                raise ValueError(f"this chat session has no '{field}'")


class GoldSession(Session):
    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.require("dialogue", "memory_points")
        return self


class SystemSession(Session):
    extracted_memories: list[str] = []
    add_dialogue_duration_ms: Milliseconds | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.require("dialogue", "memory_points", "extracted_memories")
        return self


class GoldUser(User):
    sessions: list[GoldSession]


class SystemUser(User):
    """`conditions` is ours: the answerer and the k of the run that wrote this."""

    conditions: JsonValue = None
    sessions: list[SystemSession]


_User = TypeVar("_User", bound=User)


def read_dataset(source: TableSource) -> tuple[list[GoldUser], list[str]]:
    fix = "give HaluMem's data set, a user a line; docs/halumem.md describes the fields"
    return _last_of_each(_read(source, GoldUser, fix))


def read_system_file(source: TableSource) -> tuple[list[SystemUser], list[str]]:
    fix = "give a system's results, as `suite halumem run` writes them; see docs/halumem.md"
    return _last_of_each(_read(source, SystemUser, fix))


def _read(source: TableSource, layout: type[_User], fix: str) -> list[_User]:
    return [
        validated(layout, row.cells, row.origin.file, row.number, fix)
        for row in read_table(source, _COLUMNS)
    ]


def _last_of_each(users: Sequence[_User]) -> tuple[list[_User], list[str]]:
    """With the warnings. Some adapters append to their output, so a rerun repeats its users."""
    last = {user.uuid: user for user in users}
    repeated = list(dict.fromkeys(one.uuid for one in users if last[one.uuid] is not one))
    warning = f"User(s) {listed(repeated)} appear more than once: only the last line counts."
    return list(last.values()), [warning] if repeated else []
