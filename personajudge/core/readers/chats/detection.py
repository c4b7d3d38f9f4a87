"""Which format a file has, judged by its opening and never by its name."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pydantic import JsonValue

from personajudge.core.readers.chats.parts import Part, within
from personajudge.core.readers.chats.streaming import Steps, opening_values
from personajudge.core.readers.chats.table import HISTORY_COLUMNS
from personajudge.core.readers.chats.telegram import telegram_records
from personajudge.core.readers.chats.whatsapp import opens_like_whatsapp
from personajudge.core.readers.strict_json import JSON_LINES_SUFFIXES

Fields = dict[str, JsonValue]

_RECORDS_TRIED = 200
_TURNS = ("messages", "conversation", "conversations")


def detected(part: Part, named: str | None) -> tuple[str | None, Part]:
    """The format, unless it is a plain table or nothing known, and where its records are."""
    if part.values is not None:
        values = [value for _, value in part.values]
    elif named == "whatsapp" or opens_like_whatsapp(head := part.head()):
        return named or "whatsapp", part
    else:
        values = opening_values(head) if head.lstrip()[:1] in ("[", "{") else []
    steps = _way_to_records(values)
    sample = (record for value in values for _, record in within(value, steps))
    name = named or next(filter(None, map(_format_of, islice(sample, _RECORDS_TRIED))), None)
    if name == "openai" and _is_table(part, values, steps):
        return None, part
    if name == "telegram":
        return name, replace(part, records=telegram_records(values[0] if values else None))
    return name, replace(part, records=(steps,))


def _way_to_records(values: list[JsonValue]) -> Steps:
    first = values[0] if values else None
    if isinstance(first, list):
        return () if _has_turns(first, "role") or _has_turns(first, "from", "value") else (None,)
    if isinstance(first, dict) and any(map(_format_of, _objects(first.get("conversations")))):
        return ("conversations", None)
    return ()


def _is_table(part: Part, values: list[JsonValue], steps: Steps) -> bool:
    """Rows of messages, or one list of them, bare or wrapped, are a table: ids go by place."""
    if _has_turns(values, "role"):
        return True
    only = values[0] if len(values) == 1 else None
    is_listed = isinstance(only, list) and steps == (None,) and len(only) == 1
    if is_listed and isinstance(only, list):
        only = only[0]
    elif only is None or steps != ():
        return False
    # One of a list or of JSONL is the first of more conversations, and its ids must outlast that.
    may_grow = is_listed or Path(part.source).suffix.lower() in JSON_LINES_SUFFIXES
    turns = next(filter(None, map(only.get, _TURNS)), None) if isinstance(only, dict) else only
    return not (may_grow and _has_turns(turns, "role", "content"))


def _format_of(record: JsonValue) -> str | None:
    if isinstance(record, list):
        record = {"messages": record, "conversations": record}
    if not isinstance(record, dict):
        return None
    # A row of a table may carry anything as a tag.
    if "reply" in record or HISTORY_COLUMNS.are_satisfied_by(record):
        return None
    return next((name for name, fits in _SIGNS.items() if fits(record)), None)


def _objects(value: JsonValue) -> list[Fields]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _keys(value: JsonValue) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _has_turns(value: JsonValue, *keys: str) -> bool:
    return any(all(key in one for key in keys) for one in _objects(value))


def _lists(fields: JsonValue, prefix: str) -> Iterator[JsonValue]:
    if isinstance(fields, dict):
        yield from (value for key, value in fields.items() if key.startswith(prefix))


def _is_chatgpt(record: Fields) -> bool:
    nodes = record.get("mapping")
    return isinstance(nodes, dict) and (
        "current_node" in record
        or any(_has_turns(list(nodes.values()), key) for key in ("message", "parent"))
    )


def _is_telegram(record: Fields) -> bool:
    chats, messages = record.get("chats"), record.get("messages")
    if isinstance(chats, dict) and isinstance(chats.get("list"), list):
        return True
    # Thousands of contacts may stand before an account's chats.
    if "about" in record and "list" in _keys(record.get("contacts")):
        return True
    if "about" in record and "user_id" in _keys(record.get("personal_information")):
        return True
    return not _has_turns(messages, "role") and any(
        _has_turns(messages, "type", "date", key) for key in ("from", "from_id", "actor")
    )


def _is_sillytavern(record: Fields) -> bool:
    return "chat_metadata" in record or ("mes" in record and "name" in record)


_SIGNS: dict[str, Callable[[Fields], bool]] = {
    "chatgpt": _is_chatgpt,
    "claude": lambda record: isinstance(record.get("chat_messages"), list),
    "sharegpt": lambda record: any(
        _has_turns(record.get(key), "from", "value") for key in ("conversations", "items")
    ),
    "sillytavern": _is_sillytavern,
    "telegram": _is_telegram,
    "locomo": lambda record: any(
        _has_turns(one, "dia_id") for one in _lists(record.get("conversation"), "session_")
    ),
    "realtalk": lambda record: any(
        _has_turns(one, "clean_text") for one in _lists(record, "session_")
    ),
    "halumem": lambda record: (
        "uuid" in record
        and any(_has_turns(record.get("sessions"), key) for key in ("dialogue", "memory_points"))
    ),
    "longmemeval": lambda record: "haystack_sessions" in record,
    "openai": lambda record: any(_has_turns(record.get(key), "role") for key in _TURNS),
}
