"""Chat exports and published conversations, told apart by their content and never by their name.

To add a format, write a function from an `Export` to chats, and give it an entry in `FORMATS`.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.chats import assistants, datasets, telegram, turns, whatsapp
from personajudge.core.readers.chats.chat import (
    HISTORY_COLUMNS,
    Chat,
    Transcript,
    lists_objects_with,
    objects_in,
)
from personajudge.core.readers.chats.export_files import (
    Export,
    ExportFile,
    JsonPath,
    open_export,
    opening_values,
    within,
)
from personajudge.core.readers.documents import JSON_LINES_SUFFIXES, JSON_SUFFIXES
from personajudge.core.readers.files import opening_text
from personajudge.core.readers.notices import skip, tally, warn
from personajudge.core.readers.rows import Cells
from personajudge.core.readers.source import Source, column_pairs, named_format
from personajudge.core.readers.tables import TABLE_FORMATS, numbered_objects


class ChatFormat(NamedTuple):
    """How one app exports its chats.

    Args:
        title: What an error calls the format.
        read: The chats in the export's files. It counts what it leaves out.
        fits: Whether a record is this format's. It is asked of the first, which may be cut short.
        paths: Where the records are in a file that opens with a given value. Without it, they are
            the file's lines, or the members of its list.
    """

    title: str
    read: Callable[[Export], list[Chat]]
    fits: Callable[[Cells], bool]
    paths: Callable[[JsonValue], tuple[JsonPath, ...]] | None = None


# The first that fits a record wins. `--format` calls each by its title in lower case.
FORMATS = (
    ChatFormat("ChatGPT", assistants.read_chatgpt, assistants.is_chatgpt),
    ChatFormat("Claude", assistants.read_claude, assistants.is_claude),
    ChatFormat(turns.SHAREGPT, turns.read_turns, turns.is_sharegpt),
    ChatFormat("SillyTavern", assistants.read_sillytavern, assistants.is_sillytavern),
    ChatFormat("Telegram", telegram.read_telegram, telegram.is_telegram, telegram.telegram_paths),
    ChatFormat(datasets.LOCOMO, datasets.read_locomo, datasets.is_locomo),
    ChatFormat("REALTALK", datasets.read_realtalk, datasets.is_realtalk),
    ChatFormat("HaluMem", datasets.read_halumem, datasets.is_halumem),
    ChatFormat("LongMemEval", datasets.read_longmemeval, lambda one: "haystack_sessions" in one),
    ChatFormat("OpenAI", turns.read_turns, turns.is_openai_conversation),
    # This is text, which `detect_format` knows by its first lines.
    ChatFormat("WhatsApp", whatsapp.read_whatsapp, lambda _: False),
)
_BY_NAME = {one.title.lower(): one for one in FORMATS}
HISTORY_FORMATS = tuple(_BY_NAME)

_RECORDS_TRIED = 200
_TEXT_SUFFIXES = (*JSON_SUFFIXES, ".txt")
# Their exports also hold the files that the user uploaded, which may be chats of any kind.
_WITH_UPLOADS = {"chatgpt", "claude"}


class NoChatError(InputError):
    """A folder or zip holds nothing in a known format."""


def read_export(source: Source, *, as_log: bool = False) -> Transcript | None:
    """The chats and their format, or None if this is to be read as a plain table."""
    named = named_format(source, (*HISTORY_FORMATS, *TABLE_FORMATS), "histories")
    if named in TABLE_FORMATS:
        return None
    with open_export(source) as (files, is_bundle):
        if is_bundle:
            chosen = _chosen(files, named, str(source))
        elif files and (found := detect_format(files[0], named)):
            chosen = [found]
        else:
            return None
        if column_pairs(source)[0]:
            notice = f"--column is not used: this is read as {chosen[0].format}, not as a table"
            warn(str(source), notice)
        return _read(chosen, str(source), as_log, other_files=len(files) - len(chosen))


def export_in_memory(source: object, *, as_log: bool = False) -> Transcript | None:
    found = detect_in_memory(source)
    return _read([found], None, as_log) if found else None


def detect_in_memory(source: object) -> ExportFile | None:
    """Objects are read as the JSON file that would hold them."""
    members = [value for _, value in numbered_objects(source)]
    document = members[0] if isinstance(source, Mapping) else members
    return detect_format(ExportFile(Source(""), values=[(1, document)]))


def _chosen(files: Sequence[ExportFile], named: str | None, file: str) -> list[ExportFile]:
    """The files of a folder or zip that hold its chats, which are all in one format."""
    texts = (one for one in files if Path(one.source).suffix.lower() in _TEXT_SUFFIXES)
    found = [one for one in map(detect_format, texts) if one and named in (None, one.format)]
    every = {one.format for one in found}
    names = every & _WITH_UPLOADS or every
    if not names:
        raise NoChatError(
            f"this holds no {named or 'chat'} export among its {len(files):,} file(s)",
            file=file,
            fix="name the history's own file; unpack a zip that holds a table or another zip",
        )
    if len(names) > 1:
        raise InputError(
            f"this holds chats in several formats: {', '.join(sorted(every))}",
            file=file,
            fix="name one file, or choose one format with --format",
        )
    return [one for one in found if one.format in names]


def _read(
    files: list[ExportFile], file: str | None, as_log: bool, other_files: int = 0
) -> Transcript:
    name = files[0].format
    layout, skips = _BY_NAME[name], Counter({"other files": other_files})
    export = Export(layout.title, files, skips, as_log)
    chats = [chat for chat in layout.read(export) if chat.messages]
    if not chats:
        left_out = f"; skipped {tally(+skips)}" if +skips else ""
        raise InputError(
            f"read as {name}, this has no message{left_out}",
            file=file,
            fix="export the whole chat, or name its format with --format",
        )
    skip(file, skips)
    return Transcript(chats, name)


def detect_format(file: ExportFile, named: str | None = None) -> ExportFile | None:
    """The file with its `format` and `paths`. None for a plain table, or nothing known."""
    if file.values is not None:
        values = [value for _, value in file.values]
    elif named == "whatsapp" or whatsapp.opens_like_whatsapp(head := opening_text(file.source)):
        return replace(file, format=named or "whatsapp")
    else:
        values = opening_values(head) if head.lstrip()[:1] in ("[", "{") else []
    first = values[0] if values else None
    steps = _path_to_records(first)
    records = (record for value in values for _, record in within(value, steps))
    sample = list(islice(records, _RECORDS_TRIED))
    name = named or next(filter(None, map(_format_of, sample)), None)
    if name is None or (name == "openai" and _is_table(file, values, steps)):
        return None
    own_paths = _BY_NAME[name].paths
    keys = tuple(next(iter(objects_in(sample)), ()))
    return replace(file, format=name, paths=own_paths(first) if own_paths else (steps,), keys=keys)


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
    if isinstance(only, dict):
        only = next(filter(objects_in, map(only.get, turns.TURN_KEYS)), None)
    return not (may_grow and lists_objects_with(only, "role", "content"))


def _format_of(record: JsonValue) -> str | None:
    if isinstance(record, list):
        record = {"messages": record, "conversations": record}
    if not isinstance(record, dict):
        return None
    # A row of a table may carry anything as a tag.
    if "reply" in record or HISTORY_COLUMNS.are_satisfied_by(record):
        return None
    return next((name for name, one in _BY_NAME.items() if one.fits(record)), None)
