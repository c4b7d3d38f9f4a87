"""Whether a source is a table of items or a chat log."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from personajudge.core.errors import InputError
from personajudge.core.readers.chats import HISTORY_FORMATS, detect_format, detect_in_memory
from personajudge.core.readers.chats.chat import ROLES, lists_objects_with
from personajudge.core.readers.chats.export_files import ExportFile, open_export
from personajudge.core.readers.chats.turns import TURN_KEYS
from personajudge.core.readers.columns import folded
from personajudge.core.readers.history import LOG_COLUMNS
from personajudge.core.readers.items import ITEM_COLUMNS, item_rows, items_in, spool_items
from personajudge.core.readers.notices import collecting, shown, warn
from personajudge.core.readers.objects import is_frame
from personajudge.core.readers.rows import Rows
from personajudge.core.readers.source import Source, as_source
from personajudge.core.readers.tables import read_table
from personajudge.core.records import Item
from personajudge.core.temporary import Spool
from personajudge.core.text import fold

# An item's reply and a message's text may both be called so.
_EITHER = "content"
_ROWS_TRIED = 20


def items_or_log(
    source: Any, *, replies: bool, has_history: bool
) -> tuple[Sequence[Item] | None, Any]:
    """Its items, or None for a log; and the source, to be read once more."""
    if isinstance(source, str | os.PathLike):
        source = as_source(source)
    elif isinstance(source, Iterable) and not (
        isinstance(source, Mapping | bytes) or is_frame(source)
    ):
        rest = iter(source)
        first = list(islice(rest, 1))
        if first and _is_plainly_an_item(first[0]):
            return spool_items(chain(first, rest), replies=replies), source
        source = source if isinstance(source, Sequence) else [*first, *rest]
    if _is_export(source):
        return None, source
    try:
        with collecting() as notices:
            rows = item_rows(source, Spool, replies=replies)
    except InputError as error:
        if _is_history_table(source, error):
            return None, source
        raise
    if _holds_messages(rows, has_history):
        return None, source
    for file, notice in notices.warnings:
        warn(file, notice)
    first_row = rows[0]
    for key in TURN_KEYS if rows.fields.isdisjoint(("prompt", "context")) else ():
        if lists_objects_with(first_row.cells.get(key), "role"):
            fix = f"to show them to the judge, give --column context={key}"
            warn(rows.origin.file, f"the rows are items, and '{key}' is kept as a tag; {fix}")
    return Spool(items_in(rows, replies=replies)), source


def _names_a_reply(names: Any) -> bool:
    return "reply" in ITEM_COLUMNS.fields_in(one for one in names if folded(str(one)) != _EITHER)


def _is_plainly_an_item(row: object) -> bool:
    if isinstance(row, Mapping):
        names = [*map(str, row)]
        return _names_a_reply(names) and not LOG_COLUMNS.are_satisfied_by(names)
    return isinstance(row, Item)


def _is_export(source: Any) -> bool:
    """A row with a list of messages and a reply beside it is an item."""
    found: ExportFile | None
    if isinstance(source, Source):
        named = (source.format or "").strip().lower()
        if named:
            return named in HISTORY_FORMATS
        with open_export(source) as (files, is_bundle):
            if is_bundle:
                return True
            with collecting():
                found = detect_format(files[0]) if files else None
        mapped = [*source.columns, *source.columns.values()]
    else:
        head: Any = source[:_ROWS_TRIED] if isinstance(source, Sequence) else source
        with collecting():
            found, mapped = detect_in_memory(head.head(_ROWS_TRIED) if is_frame(head) else head), []
    if found is None:
        return False
    # Its `answer` is the gold.
    return found.format == "longmemeval" or not _names_a_reply([*found.keys, *mapped])


def _is_history_table(source: Any, as_items: InputError) -> bool:
    """Of one that cannot be read as items. Where it is neither, the error tells of both ways."""
    try:
        with collecting():
            read_table(source, LOG_COLUMNS, keep=Spool)
    except InputError as error:
        if as_items.problem.startswith("there is no 'reply' column"):
            if not error.problem.startswith("there is no '"):
                raise error from None
            as_items.fix = f"{as_items.fix}; for a chat log, do so with role and text"
        return False
    return True


def _holds_messages(rows: Rows, has_history: bool) -> bool:
    """Of rows that can be read as items. Raises InputError if they can as well be either."""
    first = rows[0]
    if not LOG_COLUMNS.are_satisfied_by(first.cells):
        return False
    reply = first.columns.get("reply", _EITHER)
    columns = [name for name in first.cells if "role" in LOG_COLUMNS.fields_in([name])]
    writers = {fold(str(row.cells.get(name))) for row in rows for name in columns}
    roles = {ROLES.get(one) for one in writers}
    if folded(reply) == _EITHER:
        is_bare = not has_history and rows.fields.isdisjoint(("prompt", "reference", "evidence"))
        return "user" in roles or (is_bare and len(writers) > 1)
    if has_history or reply == "reply" or not {"user", "assistant"} <= roles:
        return False
    raise InputError(
        f"this may be a chat log, as {shown(columns[0])} has the user and the assistant, or items "
        f"whose reply is in {shown(reply)}",
        file=rows.origin.file,
        fix=f"for a log, give it as --history alone; for items, rename {shown(reply)} 'reply'",
    )
