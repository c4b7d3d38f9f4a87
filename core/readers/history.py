"""Chat histories: a plain table with a message a row, or an app's export."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from personajudge.core.files import PathArg, file_of
from personajudge.core.readers.chats.chat import Chat
from personajudge.core.readers.chats.exports import export_in_memory, read_export
from personajudge.core.readers.chats.subjects import everyones_history, history_of
from personajudge.core.readers.chats.table import HISTORY_COLUMNS, table_chats
from personajudge.core.readers.rows import Row
from personajudge.core.readers.source import as_source
from personajudge.core.readers.tables import TABLE_FORMATS, read_table
from personajudge.core.records import Message

HistorySource = (
    PathArg
    | Mapping[str, object]
    | Iterable[Mapping[str, object] | Message | Sequence[Mapping[str, object]]]
)


class Transcript(NamedTuple):
    """Each message of a source once. An export has a `format`, and a plain table has `rows`."""

    chats: list[Chat]
    format: str | None = None
    rows: Sequence[Row] = ()


def read_history(source: HistorySource, *, people: Iterable[str | None] = ()) -> list[Message]:
    """The messages of each person's history. What is left out is reported in a warning.

    A chat between people is in the history of each of them, or only of the Source's `subject`.
    If only some `people` are needed, naming them saves making the others' histories.
    """
    file = file_of(source)
    chats = read_transcript(source).chats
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


def read_transcript(source: HistorySource) -> Transcript:
    if isinstance(source, str | os.PathLike):
        path = as_source(source)
        if export := read_export(path):
            return Transcript(export[1], export[0])
        is_named = (path.format or "").lower() in TABLE_FORMATS
        rows = read_table(path if is_named else replace(path, format=None), HISTORY_COLUMNS)
    else:
        members: Any = source
        if isinstance(source, Iterator):
            members = list(source)
        if not _opens_with_a_row(members) and (export := export_in_memory(members)):
            return Transcript(export[1], export[0])
        rows = read_table(members, HISTORY_COLUMNS)
    return Transcript(table_chats(rows, subject_of(source)), rows=rows)


def subject_of(source: object) -> str | None:
    return as_source(source).subject if isinstance(source, os.PathLike) else None


def _opens_with_a_row(members: object) -> bool:
    """Spares a long table the search for conversations in it."""
    first = members[0] if isinstance(members, Sequence) and members else None
    return isinstance(first, Message) or (isinstance(first, Mapping) and "role" in first)
