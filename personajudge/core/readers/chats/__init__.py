"""Chat exports and published conversations, told apart by their content and never by their name.

To add a format, write a function from its files to chats, and give it an entry in `FORMATS`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.chats.assistants import (
    is_chatgpt,
    is_sillytavern,
    read_chatgpt,
    read_claude,
    read_sillytavern,
)
from personajudge.core.readers.chats.chat import (
    HISTORY_COLUMNS,
    Chat,
    Skips,
    Transcript,
    lists_objects_with,
    objects_in,
)
from personajudge.core.readers.chats.datasets import (
    is_halumem,
    is_locomo,
    is_realtalk,
    read_halumem,
    read_locomo,
    read_longmemeval,
    read_realtalk,
)
from personajudge.core.readers.chats.export_files import (
    ExportFile,
    JsonPath,
    open_export,
    opening_values,
    within,
)
from personajudge.core.readers.chats.telegram import is_telegram, read_telegram, telegram_paths
from personajudge.core.readers.chats.turns import (
    TURN_KEYS,
    is_openai_conversation,
    is_sharegpt,
    read_openai,
    read_sharegpt,
)
from personajudge.core.readers.chats.whatsapp import opens_like_whatsapp, read_whatsapp
from personajudge.core.readers.documents import JSON_LINES_SUFFIXES, JSON_SUFFIXES
from personajudge.core.readers.files import opening_text
from personajudge.core.readers.notices import skip, tally, warn
from personajudge.core.readers.rows import Cells
from personajudge.core.readers.source import Source, column_pairs, named_format
from personajudge.core.readers.tables import TABLE_FORMATS, numbered_objects


class ChatFormat(NamedTuple):
    """How one app exports its chats.

    Args:
        read: The chats in the export's files. It counts what it leaves out.
        fits: Whether a record is this format's. It is asked of the first, which may be cut short.
        paths: Where the records are in a file that opens with a given value. Without it, they are
            the file's lines, or the members of its list.
    """

    read: Callable[[Sequence[ExportFile], Skips], list[Chat]]
    fits: Callable[[Cells], bool]
    paths: Callable[[JsonValue], tuple[JsonPath, ...]] | None = None


# The first that fits a record wins.
FORMATS = {
    "chatgpt": ChatFormat(read_chatgpt, is_chatgpt),
    "claude": ChatFormat(read_claude, lambda record: isinstance(record.get("chat_messages"), list)),
    "sharegpt": ChatFormat(read_sharegpt, is_sharegpt),
    "sillytavern": ChatFormat(read_sillytavern, is_sillytavern),
    "telegram": ChatFormat(read_telegram, is_telegram, telegram_paths),
    "locomo": ChatFormat(read_locomo, is_locomo),
    "realtalk": ChatFormat(read_realtalk, is_realtalk),
    "halumem": ChatFormat(read_halumem, is_halumem),
    "longmemeval": ChatFormat(read_longmemeval, lambda record: "haystack_sessions" in record),
    "openai": ChatFormat(read_openai, is_openai_conversation),
    # This is text, which `detect_format` knows by its first lines.
    "whatsapp": ChatFormat(read_whatsapp, lambda _: False),
}
HISTORY_FORMATS = tuple(FORMATS)

_RECORDS_TRIED = 200
_TEXT_SUFFIXES = (*JSON_SUFFIXES, ".txt")
# Their exports also hold the files that the user uploaded, which may be chats of any kind.
_WITH_UPLOADS = {"chatgpt", "claude"}


class NoChatError(InputError):
    """A folder or zip holds nothing in a known format."""


def read_export(source: Source) -> Transcript | None:
    """The chats and their format, or None if this is to be read as a plain table."""
    named = named_format(source, (*HISTORY_FORMATS, *TABLE_FORMATS), "histories")
    if named in TABLE_FORMATS:
        return None
    with open_export(source) as (files, is_bundle):
        skips: Skips = Counter()
        if is_bundle:
            name, chosen = _chosen(files, named, str(source))
            skips["other files"] = len(files) - len(chosen)
        else:
            found, file = detect_format(files[0], named) if files else (None, None)
            if found is None or file is None:
                return None
            name, chosen = found, [file]
        if column_pairs(source)[0]:
            warn(str(source), f"--column is not used: this is read as {name}, not as a table")
        return _read(name, chosen, skips, str(source))


def export_in_memory(source: object) -> Transcript | None:
    """Objects are read as the JSON file that would hold them."""
    members = [value for _, value in numbered_objects(source)]
    document = members[0] if isinstance(source, Mapping) else members
    name, detected = detect_format(ExportFile(Source(""), values=[(1, document)]))
    return None if name is None else _read(name, [detected], Counter(), None)


def _chosen(
    files: Sequence[ExportFile], named: str | None, file: str
) -> tuple[str, list[ExportFile]]:
    by_format: dict[str, list[ExportFile]] = defaultdict(list)
    for one in files:
        if Path(one.source).suffix.lower() in _TEXT_SUFFIXES:
            name, detected = detect_format(one)
            if name is not None and named in (None, name):
                by_format[name].append(detected)
    names = sorted(by_format.keys() & _WITH_UPLOADS or by_format)
    if not names:
        raise NoChatError(
            f"this holds no {named or 'chat'} export among its {len(files):,} file(s)",
            file=file,
            fix="name the history's own file; unpack a zip that holds a table or another zip",
        )
    if len(names) > 1:
        raise InputError(
            f"this holds chats in several formats: {', '.join(sorted(by_format))}",
            file=file,
            fix="name one file, or choose one format with --format",
        )
    return names[0], by_format[names[0]]


def _read(name: str, files: Sequence[ExportFile], skips: Skips, file: str | None) -> Transcript:
    chats = [chat for chat in FORMATS[name].read(files, skips) if chat.messages]
    if not chats:
        left_out = f"; skipped {tally(+skips)}" if +skips else ""
        raise InputError(
            f"read as {name}, this has no message{left_out}",
            file=file,
            fix="export the whole chat, or name its format with --format",
        )
    skip(file, skips)
    return Transcript(chats, name)


def detect_format(file: ExportFile, named: str | None = None) -> tuple[str | None, ExportFile]:
    """The format, unless it is a plain table or nothing known; and the file, with its `paths`."""
    if file.values is not None:
        values = [value for _, value in file.values]
    elif named == "whatsapp" or opens_like_whatsapp(head := opening_text(file.source)):
        return named or "whatsapp", file
    else:
        values = opening_values(head) if head.lstrip()[:1] in ("[", "{") else []
    first = values[0] if values else None
    steps = _path_to_records(first)
    sample = (record for value in values for _, record in within(value, steps))
    name = named or next(filter(None, map(_format_of, islice(sample, _RECORDS_TRIED))), None)
    if name is None or (name == "openai" and _is_table(file, values, steps)):
        return None, file
    own_paths = FORMATS[name].paths
    return name, replace(file, paths=own_paths(first) if own_paths else (steps,))


def _path_to_records(first: JsonValue) -> JsonPath:
    if isinstance(first, list):
        is_turns = lists_objects_with(first, "role") or lists_objects_with(first, "from", "value")
        return () if is_turns else (None,)
    if isinstance(first, dict) and any(map(_format_of, objects_in(first.get("conversations")))):
        return ("conversations", None)
    return ()


def _is_table(file: ExportFile, values: list[JsonValue], steps: JsonPath) -> bool:
    """Rows of messages, or one list of them, bare or wrapped, are a table: ids go by place."""
    if lists_objects_with(values, "role"):
        return True
    only = values[0] if len(values) == 1 else None
    is_listed = isinstance(only, list) and steps == (None,) and len(only) == 1
    if is_listed and isinstance(only, list):
        only = only[0]
    elif only is None or steps != ():
        return False
    # One of a list or of JSONL is the first of more conversations, and its ids must outlast that.
    may_grow = is_listed or Path(file.source).suffix.lower() in JSON_LINES_SUFFIXES
    turns = next(filter(None, map(only.get, TURN_KEYS)), None) if isinstance(only, dict) else only
    return not (may_grow and lists_objects_with(turns, "role", "content"))


def _format_of(record: JsonValue) -> str | None:
    if isinstance(record, list):
        record = {"messages": record, "conversations": record}
    if not isinstance(record, dict):
        return None
    # A row of a table may carry anything as a tag.
    if "reply" in record or HISTORY_COLUMNS.are_satisfied_by(record):
        return None
    return next((name for name, one in FORMATS.items() if one.fits(record)), None)
