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
    ACCOUNT_NAMES,
    CONVERSATION_NAMES,
    HISTORY_COLUMNS,
    NO_TEXT,
    ROLES,
    SYSTEM_OR_TOOL,
    SYSTEM_ROLES,
    TOOL_CALLS,
    Chat,
    Logged,
    Role,
    Transcript,
    everyones_history,
    history_of,
)
from personajudge.core.readers.chats.turns import is_silence, text_of_parts
from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import listed, shown, skip, warn
from personajudge.core.readers.rows import Row, Rows, is_blank, refuse_repeats_among_many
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
LOG_COLUMNS = HISTORY_COLUMNS.with_last_resorts(
    {"session": CONVERSATION_NAMES, "person": ACCOUNT_NAMES}
)
_OPENAI_KEYS = {"role", "content", "name", "tool_call_id", "refusal", "weight", *TOOL_CALLS}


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
    found = _export_or_table(source, Spool)
    if isinstance(found, _Table) and subject_of(source) is None and not found.is_between_people:
        return Histories.of(found.messages(), Spool)
    return Histories.of(_histories_in(found.chats, source, people), Spool)


def read_logged(source: HistorySource) -> tuple[Sequence[Message], Transcript]:
    """Everyone's messages as a log has them, and what they were read from."""
    found = _export_or_table(source, Spool, as_log=True)
    if isinstance(found, _Table):
        is_plain = subject_of(source) is None and not found.is_between_people
        chats = [Chat(Spool(found.messages()))] if is_plain else found.chats
        found = Transcript(chats, rows=found.rows)
    first, *others = found.chats
    if others or first.between_people or subject_of(source) is not None:
        return _histories_in(found.chats, source, ()), found
    return first.messages, found


def read_transcript(source: HistorySource) -> Transcript:
    """Each message once, before it is known whose histories are wanted."""
    found = _export_or_table(source, list)
    return Transcript(found.chats, rows=found.rows) if isinstance(found, _Table) else found


def _histories_in(chats: list[Chat], source: object, people: Iterable[str | None]) -> list[Message]:
    file = file_of(source)
    if (subject := subject_of(source)) is not None:
        return history_of(subject, chats, file)
    wanted = [name for name in dict.fromkeys(people) if name is not None]
    if wanted and any(chat.between_people for chat in chats):
        histories = (history_of(name, chats, file) for name in wanted)
        # Two spellings of a name are one person.
        return list(chain(*{said[0].person: said for said in histories}.values()))
    return everyones_history(chats, file)


def _export_or_table(
    source: HistorySource, keep: Keep, *, as_log: bool = False
) -> "Transcript | _Table":
    table: Any = source
    if isinstance(source, str | os.PathLike):
        path = as_source(source)
        export = read_export(path, as_log=as_log)
        table = path if (path.format or "").lower() in TABLE_FORMATS else replace(path, format=None)
    elif isinstance(source, Iterator) and _opens_with_a_row(first := list(islice(table, 1))):
        export, table = None, chain(first, table)
    else:
        table = [*first, *table] if isinstance(source, Iterator) else table
        export = None if _opens_with_a_row(table) else export_in_memory(table, as_log=as_log)
    columns = LOG_COLUMNS if as_log else HISTORY_COLUMNS
    return export or _Table(read_table(table, columns, keep=keep), subject_of(source), as_log)


def _opens_with_a_row(members: object) -> bool:
    """Spares a long table the search for conversations in it."""
    first = members[0] if isinstance(members, Sequence) and members else None
    return isinstance(first, Message) or (isinstance(first, Mapping) and "role" in first)


def is_openai(rows: Sequence[Row]) -> bool:
    return not rows[0].origin.grid and all(row.cells.keys() <= _OPENAI_KEYS for row in rows)


class _Table:
    """A message a row. The role's column may hold names, which then tell the role and person."""

    def __init__(self, rows: Rows, subject: str | None, as_log: bool) -> None:
        self.rows, self._as_log = rows, as_log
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
        self.is_between_people = bool(strange) and not (self._has_user or self._has_owners)
        if not strange:
            return
        row = first_rows[strange[0]]
        is_role = folded(row.columns["role"]) == "role" and fold(subject or "") not in spellings
        # Beside both roles, or all alone, a strange value is more likely a slip than a name.
        is_alone = len(spellings) == 1 and not (roles - {None} or subject or self._has_owners)
        if is_role or is_alone or {"user", "assistant"} <= roles:
            raise row.error(
                "role",
                f"{shown(strange[0])} is not a role",
                "write user or assistant in a 'role' column; for a chat between people, "
                "give --subject NAME, or call the column 'speaker'",
            )
        if self._has_user:
            warn(row.origin.file, f"read as the assistant: {listed(spellings.values())}")
        elif self._has_owners:
            self._refuse_silent_owners()

    def _refuse_silent_owners(self) -> None:
        writers = {row.name("person") for row in self.rows if self._speaker(row)[0] == "user"}
        if silent := next((row for row in self.rows if row.name("person") not in writers), None):
            raise silent.error(
                "person",
                f"{shown(silent.name('person'))} is not the speaker of any of their messages",
                "add a 'role' column, or remove this one so that each speaker gets a history",
            )

    def _speaker(self, row: Row) -> tuple[Role | None, str | None]:
        """The role, and the name if the role's cell holds one."""
        written = row.required_name("role")
        if (name := self._names.get(written)) is None:
            return ROLES[_keyword(written)], None
        is_other = self._has_owners and fold(name) != fold(row.name("person") or "")
        return "assistant" if self._has_user or is_other else "user", name

    @property
    def chats(self) -> list[Chat]:
        """Among more than two people, each session is a chat of those who write in it."""
        is_crowd = self.is_between_people and len(set(self._names.values())) > 2
        chats: dict[str | None, list[Message]] = defaultdict(list)
        for message in self.messages():
            chats[message.session if is_crowd else None].append(message)
        return [Chat(said, self.is_between_people) for said in chats.values()]

    def messages(self) -> Iterator[Message]:
        """Without an id column, ids are m1, m2... by place, so that appending changes none."""
        rows, file = self.rows, self.rows.origin.file
        has_ids = "id" in rows.fields
        times = TimeReader(rows.having("time"), "time")
        skipped: dict[str, list[int | None]] = defaultdict(list)
        is_read = bytearray(len(rows))
        for place, row in enumerate(rows, 1):
            role, name = self._speaker(row)
            is_system = _keyword(row.required_name("role")) in SYSTEM_ROLES and not name
            if self._as_log and (is_system or role == "assistant"):
                text = _logged_text(row)
            else:
                text = None if role is None else _text(row)
            if text is None:
                skipped[NO_TEXT if role else SYSTEM_OR_TOOL].append(row.number)
                continue
            is_read[place - 1] = not is_system
            more = {"is_system": is_system, "has_own_id": has_ids} if self._as_log else {}
            yield row.build(
                Logged if self._as_log else Message,
                id=row.required_name("id") if has_ids and not is_system else f"m{place}",
                role=role or "assistant",
                text=text,
                person=name if self.is_between_people else row.name("person"),
                speaker=row.name("speaker") or name,
                session=row.name("session"),
                time=times.read(row, "time"),
                tags=row.tags(),
                **more,
            )
        if not any(is_read):
            problem = "every row is a system or tool message"
            raise InputError(problem, file=file, fix="export the whole chat")
        for reason, numbers in skipped.items():
            what = f"{len(numbers)} {reason.replace('messages', 'message(s)')}"
            skip(file, {reason: len(numbers)}, f"skipped {what}: row {listed(numbers)}")
        if has_ids:
            # Many logs count each conversation's messages from 1.
            key = ("person", "id", *["session"] * self._as_log)
            refuse_repeats_among_many(
                lambda: ((row, (*map(row.name, key),)) for row in compress(rows, is_read)),
                "id",
                "give each of a person's messages its own id",
            )


def _logged_text(row: Row) -> str | None:
    """Empty where the assistant said and did nothing."""
    cell, refusal = row.get("text"), row.cells.get("refusal")
    if not is_blank(cell) and (text := _text(row)):
        return text
    if isinstance(refusal, str) and refusal.strip():
        return refusal
    return "" if is_silence(cell, row.cells) else None


def _text(row: Row) -> str | None:
    """None for a message that is only a tool call or a picture."""
    cell = row.get("text")
    if isinstance(cell, list) and (text := text_of_parts(cell)) is not None:
        return text or None
    if cell is None and any(row.cells.get(key) for key in (*TOOL_CALLS, "refusal")):
        return None
    return row.required_text("text")
