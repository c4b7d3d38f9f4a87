"""`inspect`: read a file as the other commands would, and say what was understood."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, TypeVar, get_args

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers.chats import (
    HISTORY_FORMATS,
    NoChatError,
    export_in_memory,
    read_export,
)
from personajudge.core.readers.chats.chat import (
    HISTORY_COLUMNS,
    Chat,
    Transcript,
    history_of,
    name_of_unnamed,
)
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.columns import Columns
from personajudge.core.readers.files import file_size, is_folder
from personajudge.core.readers.history import HistorySource, is_openai, read_transcript
from personajudge.core.readers.items import ITEM_COLUMNS, read_items
from personajudge.core.readers.labels import (
    LABEL_COLUMNS,
    VERDICT_COLUMNS,
    read_labels,
    read_verdicts,
)
from personajudge.core.readers.notices import collecting, listed, shown
from personajudge.core.readers.personas import (
    PERSONA_FORMATS,
    PersonaSource,
    find_personas,
    formats_of,
)
from personajudge.core.readers.rows import Row
from personajudge.core.readers.source import Source, as_source, subject_of
from personajudge.core.readers.tables import column_names, read_table, table_format
from personajudge.core.records import (
    FORMAT_VERSION,
    Item,
    Label,
    Message,
    Persona,
    Record,
    Verdict,
    utc_now,
)
from personajudge.core.results import Result, Table

FileKind = Literal["history", "personas", "items", "labels", "verdicts"]
# Some fields of an InspectResult.
_Fields = dict[str, Any]
_One = TypeVar("_One")

_LONGEST_SAMPLE = 300
_ITEM_FIELDS = ("prompt", "reference", "evidence", "context", "probe", "time")
_LARGEST_DUMP_WITH_ROLES = 2**23
_COLUMNS = {"verdicts": VERDICT_COLUMNS, "items": ITEM_COLUMNS, "labels": LABEL_COLUMNS}


class PersonSummary(Record):
    """`records` counts the messages in their history, or their claims or rows.

    `own` counts the messages that they wrote.
    """

    person: str
    records: int
    own: int | None = None
    sessions: int | None = None
    first: datetime | None = None
    last: datetime | None = None


class Sample(Record):
    """`about` is a message's speaker, a claim's field, an item's person or a label's criterion."""

    id: str | None
    about: str | None
    text: str


class InspectResult(Result):
    """`records` counts messages, claims, items, labels or verdicts, each once.

    `messages` is the same for a history, and 0 for the other kinds. `columns` has the column that
    was read as each field, and `tags` the other columns. `counts` has tallies such as `speaker`.
    """

    format_version: int = FORMAT_VERSION
    file: str | None = None
    kind: FileKind
    format: str
    records: int
    messages: int = 0
    people: list[str]
    between_people: bool = False
    sessions: int = 0
    first: datetime | None = None
    last: datetime | None = None
    by_person: tuple[PersonSummary, ...]
    counts: dict[str, dict[str, int]]
    columns: dict[str, str] = {}
    tags: tuple[str, ...] = ()
    skipped: dict[str, int] = {}
    warnings: tuple[str, ...] = ()
    samples: tuple[Sample, ...]

    _HEADLINES = {"people": "person records own sessions first last", "counts": "of value n"}

    def _tables(self) -> dict[str, Table]:
        counts = [
            {"of": of, "value": value, "n": n}
            for of, tally in self.counts.items()
            for value, n in tally.items()
        ]
        return {
            "people": Table(PersonSummary, self.by_person),
            "counts": Table(None, counts),
            "skipped": Table(None, [{"reason": why, "n": n} for why, n in self.skipped.items()]),
            "samples": Table(Sample, self.samples),
        }


def inspect(
    source: HistorySource | PersonaSource, *, kind: FileKind | None = None
) -> InspectResult:
    """What a history, personas, items, labels or verdicts hold, and what reading them skips.

    Args:
        source: A file, folder or zip, a `Source` with reading options, records or a data frame.
        kind: What to read it as, in place of the kind that its content suggests.
    """
    if kind is not None and kind not in get_args(FileKind):
        fix = f"give one of {', '.join(get_args(FileKind))}"
        raise InputError(f"{shown(kind)} is not a kind of file", fix=fix)
    given: Any = list(source) if isinstance(source, Iterator) else source
    if isinstance(given, str | os.PathLike):
        given = as_source(given)
    file = file_of(given)
    with collecting() as notices:
        contents = _read(given, kind or _named_kind(given))
    warnings = (text if at in (None, file) else f"{at}: {text}" for at, text in notices.warnings)
    return InspectResult(
        file=file,
        people=[one.person for one in contents["by_person"]],
        skipped=dict(notices.skipped.most_common()),
        warnings=tuple(dict.fromkeys(warnings)),
        **contents,
    )


def _named_kind(source: object) -> FileKind | None:
    if not isinstance(source, Source):
        return None
    named = (source.format or "").lower()
    if named in PERSONA_FORMATS:
        return "personas"
    return "history" if named in HISTORY_FORMATS or source.subject else None


def _read(source: Any, kind: FileKind | None) -> _Fields:
    if kind is None and (transcript := _export(source)):
        return _history(source, transcript)
    with collecting():
        kind = kind or _likely_kind(source)
    if kind == "history":
        return _history(source, read_transcript(source))
    if kind == "personas":
        found = find_personas(source)
        personas = [one.persona for one in found]
        return {"kind": kind, "format": formats_of(found), **_of_personas(personas)}
    if kind == "items":
        contents = _of_items(read_items(source))
    else:
        contents = _of_labels(read_labels(source) if kind == "labels" else read_verdicts(source))
    with collecting():
        rows = read_table(source, _COLUMNS[kind])
    return {"kind": kind, "format": _table_format(source), **_columns(rows), **contents}


def _export(source: Any) -> Transcript | None:
    try:
        return read_export(source) if isinstance(source, Source) else export_in_memory(source)
    except NoChatError:
        if not is_folder(source):
            raise
        return None  # Perhaps a folder of personas.


def _history(source: Any, transcript: Transcript) -> _Fields:
    chats, name, rows = transcript
    subject = subject_of(source)
    own = None if subject is None else history_of(subject, chats, file_of(source))
    name = name or ("openai" if is_openai(rows) else _table_format(source))
    return {"kind": "history", "format": name, **_columns(rows), **_of_history(chats, own)}


def _likely_kind(source: Any) -> FileKind:
    """By the columns that each kind needs. Nearly anything else can be read as personas."""
    is_history = _fields(source, HISTORY_COLUMNS) >= {"role", "text"}
    # Too large for a dump of memories, and slow to try as one.
    if is_history and isinstance(source, Source) and file_size(source) > _LARGEST_DUMP_WITH_ROLES:
        return "history"
    refusal = None
    try:
        if any(one.is_dump for one in find_personas(source)):
            return "personas"
    except InputError as error:
        refusal = error
    if is_history:
        return "history"
    for kind in ("verdicts", "items"):
        if _fields(source, _COLUMNS[kind]) >= set(_COLUMNS[kind].required):
            return kind
    if not {"value", "claims"} & _fields(source, CLAIM_COLUMNS) or refusal:
        with suppress(InputError):
            read_labels(source)
            return "labels"
        if _fields(source, LABEL_COLUMNS) >= {"id", "label"}:
            return "labels"
    if refusal and refusal.field == "value" and (names := _names(source, CLAIM_COLUMNS)):
        raise InputError(
            f"cannot tell what this table holds from its columns: {listed(names)}",
            file=file_of(source),
            fix="name them with --column FIELD=COLUMN: a history needs role (or speaker) and "
            "text, items need reply, labels need id and label, and claims need value",
        )
    return "personas"


def _fields(source: Any, columns: Columns) -> set[str]:
    if isinstance(source, Source):
        turned = {column: field for field, column in source.columns.items()}
        columns = columns.mapped({**turned, **source.columns})
    return columns.fields_in(_names(source, columns))


def _names(source: Any, columns: Columns) -> list[str]:
    try:
        if isinstance(source, Source):
            return column_names(source, columns)
        rows = read_table(source, columns)
    except InputError:
        return []
    return list(dict.fromkeys(name for row in rows for name in row.cells))


def _table_format(source: Any) -> str:
    if not isinstance(source, Source):
        return "records"
    with collecting():
        return table_format(source)


def _columns(rows: Sequence[Row]) -> _Fields:
    columns = {field: name for row in rows for field, name in row.columns.items()}
    taken = {name for row in rows for name in row.columns.values()}
    tags = dict.fromkeys(name for row in rows for name in row.cells if name not in taken)
    return {"columns": columns, "tags": tuple(tags)}


def _of_history(chats: Sequence[Chat], subjects: Sequence[Message] | None) -> _Fields:
    """`subjects` is the subject's history, if one is named. No other history is built."""
    messages = [one for chat in chats for one in chat.messages]
    summaries: dict[str, list[PersonSummary]] = defaultdict(list)
    for chat in chats if subjects is None else [Chat(list(subjects))]:
        for summary in _summaries_of(chat):
            summaries[summary.person].append(summary)
    return {
        "records": len(messages),
        "messages": len(messages),
        "between_people": any(chat.between_people for chat in chats),
        "sessions": sum(map(_sessions, chats)),
        **_span(one.time for one in messages),
        "by_person": [_joined(own) for own in summaries.values()],
        "counts": _tallies(speaker=(one.speaker or one.role for one in messages)),
        "samples": [_sample(m.id, m.speaker or m.role, m.text) for m in _few(subjects or messages)],
    }


def _of_personas(personas: Sequence[Persona]) -> _Fields:
    claims = [claim for persona in personas for claim in persona.claims]
    sizes = [(one.person, len(one.claims)) for one in personas]
    now = utc_now()
    return {
        "records": len(claims),
        **_span(time for one in claims for time in (one.valid_from, one.valid_to)),
        "by_person": [PersonSummary(person=name, records=n) for name, n in sizes if name],
        "counts": _tallies(
            state=("superseded" if one.is_superseded(now) else "current" for one in claims),
            layer=(one.layer for one in claims),
            having=("evidence" for one in claims if one.evidence),
        ),
        "samples": [_sample(None, one.field, str(one.value)) for one in _few(claims)],
    }


def _of_items(items: Sequence[Item]) -> _Fields:
    having = (field for one in items for field in _ITEM_FIELDS if getattr(one, field))
    return {
        **_of_rows(items),
        **_span(one.time for one in items),
        "counts": _tallies(having=having),
        "samples": [_sample(one.id, one.person, one.reply) for one in _few(items)],
    }


def _of_labels(labels: Sequence[Label | Verdict]) -> _Fields:
    def said(one: Label | Verdict) -> str:
        return one.label or f"({'blank' if one.status == 'scored' else one.status})"

    return {
        **_of_rows(labels),
        "counts": _tallies(
            rater=(one.rater for one in labels if isinstance(one, Label)),
            label=(": ".join(filter(None, (one.criterion, said(one)))) for one in labels),
        ),
        "samples": [_sample(one.id, one.criterion, said(one)) for one in _few(labels)],
    }


def _of_rows(rows: Sequence[Item | Label | Verdict]) -> _Fields:
    people = Counter(one.person for one in rows if one.person)
    summaries = [PersonSummary(person=person, records=n) for person, n in people.items()]
    return {"records": len(rows), "by_person": summaries}


def _summaries_of(chat: Chat) -> Iterable[PersonSummary]:
    """What the chat adds to each person's history."""
    if chat.between_people:
        whole = {"records": len(chat.messages), "sessions": _sessions(chat)}
        span = _span(one.time for one in chat.messages)
        written = Counter(one.person for one in chat.messages if one.person)
        return [
            PersonSummary.model_validate({"person": person, "own": n, **whole, **span})
            for person, n in written.items()
        ]
    histories: dict[str | None, list[Message]] = defaultdict(list)
    for message in chat.messages:
        histories[message.person].append(message)
    return [
        PersonSummary(
            person=person or name_of_unnamed(said),
            records=len(said),
            own=sum(one.role == "user" for one in said),
            sessions=_sessions(Chat(said)),
            **_span(one.time for one in said),
        )
        for person, said in histories.items()
    ]


def _joined(summaries: Sequence[PersonSummary]) -> PersonSummary:
    return PersonSummary(
        person=summaries[0].person,
        records=sum(one.records for one in summaries),
        own=sum(one.own or 0 for one in summaries),
        sessions=sum(one.sessions or 0 for one in summaries),
        **_span(time for one in summaries for time in (one.first, one.last)),
    )


def _sessions(chat: Chat) -> int:
    return len(
        {(chat.between_people or one.person, one.session) for one in chat.messages if one.session}
    )


def _span(times: Iterable[datetime | None]) -> dict[str, Any]:
    known = [time for time in times if time]
    return {"first": min(known, default=None), "last": max(known, default=None)}


def _tallies(**values: Iterable[str | None]) -> dict[str, dict[str, int]]:
    tallies = {name: Counter(filter(None, found)) for name, found in values.items()}
    return {name: dict(tally.most_common()) for name, tally in tallies.items() if tally}


def _few(records: Sequence[_One]) -> list[_One]:
    """The first three and the last."""
    return [*records[:3], *records[3:][-1:]]


def _sample(key: str | None, about: str | None, text: str) -> Sample:
    return Sample(id=key, about=about, text=text[:_LONGEST_SAMPLE])
