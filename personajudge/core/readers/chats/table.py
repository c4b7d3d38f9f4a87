"""A plain table as chats: a message a row, with a role or with its speaker's name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress

from personajudge.core.errors import InputError
from personajudge.core.readers.binding import Rows, refuse_repeats_among_many
from personajudge.core.readers.chats.chat import NO_TEXT, ROLES, SYSTEM_OR_TOOL, Chat, Role
from personajudge.core.readers.chats.turns import text_of_parts
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES, Columns, folded
from personajudge.core.readers.notices import listed, shown, skip, warn
from personajudge.core.readers.rows import Row
from personajudge.core.readers.times import TimeReader
from personajudge.core.records import Message
from personajudge.core.text import fold

HISTORY_COLUMNS = Columns(
    {
        "id": ("message_id", "msg_id"),
        "role": ("sender", "from", "author"),
        "text": ("content", "message", "utterance", "body"),
        "person": PERSON_NAMES,
        "speaker": ("speaker_name",),
        "session": ("session_id", "conversation_id", "chat_id", "thread_id"),
        "time": TIME_NAMES,
    },
    required=("role", "text"),
    last_resorts={"role": ("speaker", "speaker_name", "sender_name"), "time": ("date",)},
)

_keyword = lru_cache(maxsize=256)(fold)
_TOOL_CALLS = ("tool_calls", "function_call")
_OPENAI_KEYS = {"role", "content", "name", "tool_call_id", "refusal", "weight", *_TOOL_CALLS}


def is_openai(rows: Sequence[Row]) -> bool:
    return not rows[0].origin.grid and all(row.cells.keys() <= _OPENAI_KEYS for row in rows)


def table_chats(rows: Rows, subject: str | None) -> list[Chat]:
    """Without an id column, ids are m1, m2... by place in the table, so appending changes none."""
    cast = _Cast(rows, subject)
    return cast.chats(list(_messages(rows, cast)))


def own_messages(rows: Rows) -> Iterator[Message] | None:
    """The messages one by one; or None for a chat between people, where each has several owners."""
    cast = _Cast(rows, None)
    return None if cast.is_between_people else _messages(rows, cast)


def _messages(rows: Rows, cast: "_Cast") -> Iterator[Message]:
    file = rows.origin.file
    has_ids = "id" in rows.fields
    times = TimeReader(rows.having("time"), "time")
    skipped: dict[str, list[int | None]] = defaultdict(list)
    is_read = bytearray(len(rows))
    for place, row in enumerate(rows, 1):
        role = cast.role(row)
        if role is None or (text := _text(row)) is None:
            skipped[NO_TEXT if role else SYSTEM_OR_TOOL].append(row.number)
            continue
        is_read[place - 1] = True
        yield row.build(
            Message,
            id=row.required_name("id") if has_ids else f"m{place}",
            role=role,
            text=text,
            person=cast.person(row),
            speaker=row.name("speaker") or cast.name(row),
            session=row.name("session"),
            time=times.read(row, "time"),
            tags=row.tags(),
        )
    if not any(is_read):
        raise InputError(
            "every row is a system or tool message", file=file, fix="export the whole chat"
        )
    for reason, numbers in skipped.items():
        what = reason.replace("messages", "message(s)")
        skip(file, {reason: len(numbers)}, f"skipped {len(numbers)} {what}: row {listed(numbers)}")
    if has_ids:
        refuse_repeats_among_many(
            lambda: (
                (row, (row.name("person"), row.name("id"))) for row in compress(rows, is_read)
            ),
            "id",
            "give each of a person's messages its own id",
        )


def _text(row: Row) -> str | None:
    """None for a message that is only a tool call or a picture."""
    cell = row.get("text")
    if isinstance(cell, list) and (text := text_of_parts(cell)) is not None:
        return text or None
    if cell is None and any(row.cells.get(key) for key in (*_TOOL_CALLS, "refusal")):
        return None
    return row.required_text("text")


class _Cast:
    """Who is who, where the column that gives the role holds names."""

    def __init__(self, rows: Rows, subject: str | None) -> None:
        first_rows: dict[str, Row] = {}
        for row in rows:
            first_rows.setdefault(row.required_name("role"), row)
        roles = {ROLES[word] for word in map(_keyword, first_rows) if word in ROLES}
        strange = [value for value in first_rows if _keyword(value) not in ROLES]
        if strange:
            # Of 'Ana' and 'ANA', the commoner spelling is the name.
            uses = Counter(row.name("role") for row in rows)
            strange.sort(key=lambda value: -uses[value])
        spellings: dict[str, str] = {}
        self._names = {value: spellings.setdefault(fold(value), value) for value in strange}
        self._has_user = "user" in roles
        self._has_owners = any(row.name("person") for row in rows.having("person"))
        if not strange:
            return
        row = first_rows[strange[0]]
        is_called_role = (
            folded(row.columns["role"]) == "role" and fold(subject or "") not in spellings
        )
        # Beside both roles, or all alone, a strange value is more likely a slip than a name.
        is_alone = len(spellings) == 1 and not (roles - {None} or subject or self._has_owners)
        if is_called_role or is_alone or {"user", "assistant"} <= roles:
            raise row.error(
                "role",
                f"{shown(strange[0])} is not a role",
                "write user or assistant in a 'role' column; for a chat between people, "
                "give --subject NAME, or call the column 'speaker'",
            )
        self._check_owners(rows)
        if self._has_user:
            warn(row.origin.file, f"read as the assistant: {listed(list(spellings.values()))}")

    def name(self, row: Row) -> str | None:
        return self._names.get(row.required_name("role")) if self._names else None

    def role(self, row: Row) -> Role | None:
        name = self.name(row)
        if name is None:
            return ROLES[_keyword(row.required_name("role"))]
        is_other = self._has_owners and fold(name) != fold(row.name("person") or "")
        return "assistant" if self._has_user or is_other else "user"

    def person(self, row: Row) -> str | None:
        return self.name(row) if self.is_between_people else row.name("person")

    def chats(self, messages: list[Message]) -> list[Chat]:
        """Among more than two people, each session is a chat of those who write in it."""
        if not self.is_between_people or len(set(self._names.values())) <= 2:
            return [Chat(messages, self.is_between_people)]
        sessions: dict[str | None, list[Message]] = defaultdict(list)
        for message in messages:
            sessions[message.session].append(message)
        return [Chat(said, between_people=True) for said in sessions.values()]

    @property
    def is_between_people(self) -> bool:
        return bool(self._names) and not (self._has_user or self._has_owners)

    def _check_owners(self, rows: Sequence[Row]) -> None:
        if self._has_user or not self._has_owners:
            return
        writers = {row.name("person") for row in rows if self.role(row) == "user"}
        if silent := next((row for row in rows if row.name("person") not in writers), None):
            raise silent.error(
                "person",
                f"{shown(silent.name('person'))} is not the speaker of any of their messages",
                "add a 'role' column, or remove this one so that each speaker gets a history",
            )
