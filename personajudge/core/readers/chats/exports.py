"""From a file, folder, zip or objects in memory to the chats that it holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.readers.chats import HISTORY_FORMATS
from personajudge.core.readers.chats.chat import Chat, Skips
from personajudge.core.readers.chats.chatgpt import read_chatgpt
from personajudge.core.readers.chats.claude import read_claude
from personajudge.core.readers.chats.datasets import read_locomo, read_longmemeval, read_realtalk
from personajudge.core.readers.chats.detection import detected
from personajudge.core.readers.chats.halumem import read_halumem
from personajudge.core.readers.chats.parts import Part, opened, refuse_too_large
from personajudge.core.readers.chats.sillytavern import read_sillytavern
from personajudge.core.readers.chats.telegram import read_telegram
from personajudge.core.readers.chats.turns import read_openai, read_sharegpt
from personajudge.core.readers.chats.whatsapp import read_whatsapp
from personajudge.core.readers.notices import shown, skip, tally, warn
from personajudge.core.readers.source import Source, own_columns
from personajudge.core.readers.strict_json import JSON_SUFFIXES
from personajudge.core.readers.tables import TABLE_FORMATS, in_memory

_READERS: dict[str, Callable[[Sequence[Part], Skips], list[Chat]]] = {
    "chatgpt": read_chatgpt,
    "claude": read_claude,
    "openai": read_openai,
    "sharegpt": read_sharegpt,
    "sillytavern": read_sillytavern,
    "whatsapp": read_whatsapp,
    "telegram": read_telegram,
    "locomo": read_locomo,
    "realtalk": read_realtalk,
    "halumem": read_halumem,
    "longmemeval": read_longmemeval,
}
_TEXT_SUFFIXES = (*JSON_SUFFIXES, ".txt")
# Their exports also hold the files that the user uploaded, which may be chats of any kind.
_WITH_UPLOADS = {"chatgpt", "claude"}


class Export(NamedTuple):
    format: str
    chats: list[Chat]


class NoChatError(InputError):
    """A folder or zip holds nothing in a known format."""


def read_export(source: Source) -> Export | None:
    """The format and the chats, or None if this is to be read as a plain table."""
    named = _named_format(source)
    if named in TABLE_FORMATS:
        return None
    with opened(source) as (files, is_bundle):
        skips: Skips = Counter()
        if is_bundle:
            name, parts = _chosen(files, named, str(source))
            skips["other files"] = len(files) - len(parts)
        else:
            found, part = detected(files[0], named) if files else (None, None)
            if found is None or part is None:
                return None
            name, parts = found, [part]
        refuse_too_large(parts)
        if own_columns(source):
            warn(str(source), f"--column is not used: this is read as {name}, not as a table")
        return _read(name, parts, skips, str(source))


def export_in_memory(source: object) -> Export | None:
    """Objects are read as the JSON file that would hold them."""
    members = [value for _, value in in_memory(source)]
    document = members[0] if isinstance(source, Mapping) else members
    name, part = detected(Part(Source(""), values=[(1, document)]), None)
    return None if name is None else _read(name, [part], Counter(), None)


def _named_format(source: Source) -> str | None:
    name = source.format and source.format.lower()
    if name is not None and name not in (*HISTORY_FORMATS, *TABLE_FORMATS):
        raise InputError(
            f"{shown(source.format)} is not a format of histories",
            file=source,
            fix=f"give --format one of {', '.join((*HISTORY_FORMATS, *TABLE_FORMATS))}",
        )
    return name


def _chosen(files: Sequence[Part], named: str | None, file: str) -> tuple[str, list[Part]]:
    by_format: dict[str, list[Part]] = defaultdict(list)
    for one in files:
        if Path(one.source).suffix.lower() in _TEXT_SUFFIXES:
            name, part = detected(one, None)
            if name is not None and named in (None, name):
                by_format[name].append(part)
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


def _read(name: str, parts: Sequence[Part], skips: Skips, file: str | None) -> Export:
    chats = [chat for chat in _READERS[name](parts, skips) if chat.messages]
    if not chats:
        left_out = f"; skipped {tally(+skips)}" if +skips else ""
        raise InputError(
            f"read as {name}, this has no message{left_out}",
            file=file,
            fix="export the whole chat, or name its format with --format",
        )
    skip(file, skips)
    return Export(name, chats)
