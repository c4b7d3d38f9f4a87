"""Chat histories: a plain table with a message a row, or an app's export."""

import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, compress, islice
from typing import Any, Self

from personajudge.core.chronology import in_time_order
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.readers.chats import export_in_memory, read_export
from personajudge.core.readers.chats.chat import (
    HISTORY_COLUMNS,
    NO_TEXT,
    ROLES,
    SYSTEM_OR_TOOL,
    Chat,
    Role,
    Transcript,
    everyones_history,
    history_of,
)
from personajudge.core.readers.chats.turns import text_of_parts
from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import listed, shown, skip, warn
from personajudge.core.readers.rows import Row, Rows, refuse_repeats_among_many
from personajudge.core.readers.source import as_source, subject_of
from personajudge.core.readers.tables import TABLE_FORMATS, read_table
from personajudge.core.readers.times import TimeReader
from personajudge.core.records import Message
from personajudge.core.temporary import Keep, Spool
from personajudge.core.text import fold

HistorySource = (
    PathArg
    | Mapping[str, object]
    | Iterable[Mapping[str, object] | Message | Sequence[Mapping[str, object]]]
)

_keyword = lru_cache(maxsize=256)(fold)
_TOOL_CALLS = ("tool_calls", "function_call")
_OPENAI_KEYS = {"role", "content", "name", "tool_call_id", "refusal", "weight", *_TOOL_CALLS}


@dataclass(frozen=True, eq=False, repr=False)
class Histories(Mapping[str | None, list[Message]]):
    """Each look-up builds a new list of that person's messages, oldest first."""

    _messages: Sequence[Message]
    _positions: Mapping[str | None, Sequence[int]]

    @classmethod
    def of(cls, messages: Iterable[Message], keep: Keep = list) -> Self:
        positions: dict[str | None, array[int]] = defaultdict(lambda: array("I"))

        def noted() -> Iterator[Message]:
            for at, message in enumerate(messages):
                positions[message.person].append(at)
                yield message

        return cls(keep(noted()), dict(positions))

    def renamed(self, names: Mapping[str | None, str | None]) -> Self:
        """`names` maps each wanted key to the one here. The messages keep their own `person`."""
        return replace(self, _positions={new: self._positions[old] for new, old in names.items()})

    def __getitem__(self, person: str | None) -> list[Message]:
        return in_time_order(self.as_listed(person))

    def as_listed(self, person: str | None) -> list[Message]:
        return [self._messages[at] for at in self._positions[person]]

    def __contains__(self, person: object) -> bool:
        return person in self._positions

    def __iter__(self) -> Iterator[str | None]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)


def read_history(source: HistorySource, *, people: Iterable[str | None] = ()) -> list[Message]:
    """The messages of each person's history. What is left out is reported in a warning.

    A chat between people is in the history of each of them, or only of the Source's `subject`.
    If only some `people` are needed, naming them saves making the others' histories.
    """
    return _histories_in(read_transcript(source).chats, source, people)


def read_histories(source: HistorySource, *, people: Iterable[str | None] = ()) -> Histories:
    """As `read_history`, but by person and on disk.

    A table of people's chats with an assistant is read row by row. Other sources are whole in
    memory while they are read.
    """
    found, subject = _export_or_rows(source, Spool), subject_of(source)
    if isinstance(found, Rows) and subject is None and (messages := _own_messages(found)):
        return Histories.of(messages, Spool)
    chats = _table_chats(found, subject) if isinstance(found, Rows) else found.chats
    return Histories.of(_histories_in(chats, source, people), Spool)


def read_transcript(source: HistorySource) -> Transcript:
    """Each message once, before it is known whose histories are wanted."""
    found = _export_or_rows(source, list)
    if isinstance(found, Rows):
        return Transcript(_table_chats(found, subject_of(source)), rows=found)
    return found


def _histories_in(chats: list[Chat], source: object, people: Iterable[str | None]) -> list[Message]:
    file = file_of(source)
    if (subject := subject_of(source)) is not None:
        return history_of(subject, chats, file)
    wanted = [name for name in dict.fromkeys(people) if name is not None]
    if wanted and any(chat.between_people for chat in chats):
        histories = (history_of(name, chats, file) for name in wanted)
        # Two spellings of a name are one person.
        return [
            one for said in {said[0].person: said for said in histories}.values() for one in said
        ]
    return everyones_history(chats, file)


def _export_or_rows(source: HistorySource, keep: Keep) -> Transcript | Rows:
    if isinstance(source, str | os.PathLike):
        path = as_source(source)
        is_named = (path.format or "").lower() in TABLE_FORMATS
        table = path if is_named else replace(path, format=None)
        return read_export(path) or read_table(table, HISTORY_COLUMNS, keep=keep)
    members: Any = source
    if isinstance(source, Iterator):
        first = list(islice(members, 1))
        if _opens_with_a_row(first):
            return read_table(chain(first, members), HISTORY_COLUMNS, keep=keep)
        members = [*first, *members]
    export = None if _opens_with_a_row(members) else export_in_memory(members)
    return export or read_table(members, HISTORY_COLUMNS, keep=keep)


def _opens_with_a_row(members: object) -> bool:
    """Spares a long table the search for conversations in it."""
    first = members[0] if isinstance(members, Sequence) and members else None
    return isinstance(first, Message) or (isinstance(first, Mapping) and "role" in first)


def is_openai(rows: Sequence[Row]) -> bool:
    return not rows[0].origin.grid and all(row.cells.keys() <= _OPENAI_KEYS for row in rows)


def _table_chats(rows: Rows, subject: str | None) -> list[Chat]:
    """Without an id column, ids are m1, m2... by place in the table, so appending changes none."""
    speakers = _Speakers(rows, subject)
    return speakers.chats(list(_messages(rows, speakers)))


def _own_messages(rows: Rows) -> Iterator[Message] | None:
    """The messages one by one; or None for a chat between people, where each has several owners."""
    speakers = _Speakers(rows, None)
    return None if speakers.is_between_people else _messages(rows, speakers)


def _messages(rows: Rows, speakers: "_Speakers") -> Iterator[Message]:
    file = rows.origin.file
    has_ids = "id" in rows.fields
    times = TimeReader(rows.having("time"), "time")
    skipped: dict[str, list[int | None]] = defaultdict(list)
    is_read = bytearray(len(rows))
    for place, row in enumerate(rows, 1):
        role = speakers.role(row)
        if role is None or (text := _text(row)) is None:
            skipped[NO_TEXT if role else SYSTEM_OR_TOOL].append(row.number)
            continue
        is_read[place - 1] = True
        yield row.build(
            Message,
            id=row.required_name("id") if has_ids else f"m{place}",
            role=role,
            text=text,
            person=speakers.person(row),
            speaker=row.name("speaker") or speakers.name(row),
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


class _Speakers:
    """The role and the person of each row, also where the role's column holds names."""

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
