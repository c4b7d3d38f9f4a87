"""`inspect`: read a file as the other commands would, and say what was understood."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import HistorySource, PersonaSource, Row, read_table
from personajudge.core.readers.chats import HISTORY_FORMATS
from personajudge.core.readers.chats.exports import NoChatError, export_in_memory, read_export
from personajudge.core.readers.chats.subjects import history_of
from personajudge.core.readers.chats.table import HISTORY_COLUMNS, is_openai
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.columns import Columns
from personajudge.core.readers.history import Transcript, read_transcript, subject_of
from personajudge.core.readers.items import ITEM_COLUMNS, read_items
from personajudge.core.readers.labels import LABEL_COLUMNS, read_labels
from personajudge.core.readers.notices import collecting, listed, shown
from personajudge.core.readers.personas import PERSONA_FORMATS, find_personas, formats_of
from personajudge.core.readers.source import Source, as_source
from personajudge.core.readers.tables import open_table, table_format
from personajudge.core.readers.verdicts import VERDICT_COLUMNS, read_verdicts
from personajudge.inspection.contents import Contents, of_history, of_items, of_labels, of_personas
from personajudge.inspection.results import FileKind, InspectResult


class _Table(NamedTuple):
    columns: Columns
    contents: Callable[[Any], Contents]


_TABLES: dict[FileKind, _Table] = {
    "verdicts": _Table(VERDICT_COLUMNS, lambda source: of_labels(read_verdicts(source))),
    "items": _Table(ITEM_COLUMNS, lambda source: of_items(read_items(source))),
    "labels": _Table(LABEL_COLUMNS, lambda source: of_labels(read_labels(source))),
}
_LARGEST_DUMP_WITH_ROLES = 2**23
_IN_MEMORY = "records"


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


def _read(source: Any, kind: FileKind | None) -> Contents:
    if kind is None and (transcript := _export(source)):
        return _history(source, transcript)
    with collecting():
        kind = kind or _likely_kind(source)
    if kind == "history":
        return _history(source, read_transcript(source))
    if kind == "personas":
        found = find_personas(source)
        personas = [one.persona for one in found]
        return {"kind": kind, "format": formats_of(found), **of_personas(personas)}
    contents = _TABLES[kind].contents(source)
    with collecting():
        rows = read_table(source, _TABLES[kind].columns)
    return {"kind": kind, "format": _table_format(source), **_columns(rows), **contents}


def _export(source: Any) -> Transcript | None:
    try:
        export = read_export(source) if isinstance(source, Source) else export_in_memory(source)
    except NoChatError:
        if not os.path.isdir(source):  # noqa: PTH112
            raise
        return None  # Perhaps a folder of personas.
    return export and Transcript(export.chats, export.format)


def _history(source: Any, transcript: Transcript) -> Contents:
    chats, name, rows = transcript
    subject = subject_of(source)
    own = None if subject is None else history_of(subject, chats, file_of(source))
    name = name or ("openai" if is_openai(rows) else _table_format(source))
    return {"kind": "history", "format": name, **_columns(rows), **of_history(chats, own)}


def _likely_kind(source: Any) -> FileKind:
    """By the columns that each kind needs. Nearly anything else can be read as personas."""
    is_history = _fields(source, HISTORY_COLUMNS) >= {"role", "text"}
    if is_history and _is_large(source):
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
        if _fields(source, _TABLES[kind].columns) >= set(_TABLES[kind].columns.required):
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


def _is_large(source: Any) -> bool:
    """Too large for a dump of memories, and slow to try as one."""
    return isinstance(source, Source) and Path(source).stat().st_size > _LARGEST_DUMP_WITH_ROLES


def _fields(source: Any, columns: Columns) -> set[str]:
    if isinstance(source, Source):
        turned = {column: field for field, column in source.columns.items()}
        columns = columns.mapped({**turned, **source.columns})
    return columns.fields_in(_names(source, columns))


def _names(source: Any, columns: Columns) -> list[str]:
    try:
        if isinstance(source, Source):
            return open_table(source, columns, source.columns).names
        rows = read_table(source, columns)
    except InputError:
        return []
    return list(dict.fromkeys(name for row in rows for name in row.cells))


def _table_format(source: Any) -> str:
    if not isinstance(source, Source):
        return _IN_MEMORY
    with collecting():
        return table_format(source)


def _columns(rows: Sequence[Row]) -> Contents:
    columns = {field: name for row in rows for field, name in row.columns.items()}
    taken = {name for row in rows for name in row.columns.values()}
    tags = dict.fromkeys(name for row in rows for name in row.cells if name not in taken)
    return {"columns": columns, "tags": tuple(tags)}
