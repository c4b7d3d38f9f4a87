"""Chat histories: a plain table with a message a row, or an app's export."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from personajudge.core.files import PathArg, file_of
from personajudge.core.readers.binding import Rows
from personajudge.core.readers.chats.chat import Chat
from personajudge.core.readers.chats.exports import Export, export_in_memory, read_export
from personajudge.core.readers.chats.subjects import everyones_history, history_of
from personajudge.core.readers.chats.table import HISTORY_COLUMNS, own_messages, table_chats
from personajudge.core.readers.histories import Histories
from personajudge.core.readers.rows import Row
from personajudge.core.readers.source import as_source
from personajudge.core.readers.tables import TABLE_FORMATS, kept_rows
from personajudge.core.records import Message
from personajudge.core.spool import Keep, Spool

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
    return _histories_in(read_transcript(source).chats, source, people)


def read_histories(source: HistorySource, *, people: Iterable[str | None] = ()) -> Histories:
    """As `read_history`, but by person and on disk.

    A table of people's chats with an assistant is read row by row. Other sources are whole in
    memory while they are read.
    """
    found, subject = _export_or_rows(source, Spool), subject_of(source)
    if isinstance(found, Rows) and subject is None and (messages := own_messages(found)):
        return Histories.of(messages, Spool)
    chats = table_chats(found, subject) if isinstance(found, Rows) else found.chats
    return Histories.of(_histories_in(chats, source, people), Spool)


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


def read_transcript(source: HistorySource) -> Transcript:
    found = _export_or_rows(source, list)
    if isinstance(found, Rows):
        return Transcript(table_chats(found, subject_of(source)), rows=found)
    return Transcript(found.chats, found.format)


def _export_or_rows(source: HistorySource, keep: Keep) -> Export | Rows:
    if isinstance(source, str | os.PathLike):
        path = as_source(source)
        is_named = (path.format or "").lower() in TABLE_FORMATS
        table = path if is_named else replace(path, format=None)
        return read_export(path) or kept_rows(table, HISTORY_COLUMNS, keep)
    members: Any = source
    if isinstance(source, Iterator):
        first = list(islice(members, 1))
        if _opens_with_a_row(first):
            return kept_rows(chain(first, members), HISTORY_COLUMNS, keep)
        members = [*first, *members]
    export = None if _opens_with_a_row(members) else export_in_memory(members)
    return export or kept_rows(members, HISTORY_COLUMNS, keep)


def subject_of(source: object) -> str | None:
    return as_source(source).subject if isinstance(source, os.PathLike) else None


def _opens_with_a_row(members: object) -> bool:
    """Spares a long table the search for conversations in it."""
    first = members[0] if isinstance(members, Sequence) and members else None
    return isinstance(first, Message) or (isinstance(first, Mapping) and "role" in first)
