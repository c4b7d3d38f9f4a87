"""Telegram's result.json: one chat, or a whole account."""

from datetime import datetime
from typing import Any, NamedTuple

from pydantic import Field, JsonValue

from personajudge.core.readers.chats.chat import (
    NO_TEXT,
    Chat,
    Id,
    Ids,
    Keyword,
    content_id,
    distinct_names,
    lists_objects_with,
    message_time,
)
from personajudge.core.readers.chats.export_files import Export, JsonPath
from personajudge.core.readers.rows import Cells
from personajudge.core.readers.validation import LenientModel
from personajudge.core.records import Message

_ONE_CHAT: JsonPath = ("messages", None)
_ACCOUNT = tuple((key, "list", None, *_ONE_CHAT) for key in ("chats", "left_chats"))


class _Entity(LenientModel):
    text: str = ""


class _Message(LenientModel):
    id: Id | None = None
    type: Keyword = "message"
    date: str | None = None
    date_unixtime: float | None = None
    sender: str | None = Field(default=None, alias="from")
    from_id: Id | None = None
    text: str | list[str | _Entity] | None = None
    forwarded_from: Any = None

    @property
    def words(self) -> str:
        pieces = self.text if isinstance(self.text, list) else [self.text or ""]
        return "".join(one if isinstance(one, str) else one.text for one in pieces)

    @property
    def why_left_out(self) -> str | None:
        if self.type not in ("message", ""):
            return "service messages"
        # A hidden source is null, so the key alone marks a forward.
        if "forwarded_from" in self.model_fields_set and self.forwarded_from != self.sender:
            return "forwarded messages, which are someone else's words"
        return None if self.words.strip() else NO_TEXT


class _Kept(NamedTuple):
    id: str
    account: str
    name: str
    text: str
    time: datetime | None


def is_telegram(record: Cells) -> bool:
    def has(key: str, member: str) -> bool:
        return isinstance(value := record.get(key), dict) and member in value

    chats, messages = record.get("chats"), record.get("messages")
    if isinstance(chats, dict) and isinstance(chats.get("list"), list):
        return True
    # Thousands of contacts may stand before an account's chats.
    if "about" in record and (has("contacts", "list") or has("personal_information", "user_id")):
        return True
    return not lists_objects_with(messages, "role") and any(
        lists_objects_with(messages, "type", "date", key) for key in ("from", "from_id", "actor")
    )


def telegram_paths(first: JsonValue) -> tuple[JsonPath, ...]:
    """Where the messages are, in a file that opens with `first`."""
    if isinstance(first, list):
        return ((None, *_ONE_CHAT),)
    return (_ONE_CHAT,) if isinstance(first, dict) and "messages" in first else _ACCOUNT


def read_telegram(export: Export) -> list[Chat]:
    """People are told apart by account, since names repeat. A chat's day is a session."""
    found: list[tuple[Any, list[_Kept]]] = []
    for row, header, record in (one for file in export.files for one in file.records()):
        if not found or found[-1][0] is not header:
            found.append((header, []))
        message = export.parsed(_Message, record, row)
        if reason := message.why_left_out:
            export.skips[reason] += 1
            continue
        name, text = (message.sender or "").strip() or "Deleted account", message.words
        time = message_time(message.date_unixtime or message.date, row, "date")
        account = (message.from_id or name).removeprefix("user")
        found[-1][1].append(_Kept(message.id or content_id(time, text), account, name, text, time))
    names = distinct_names({s.account: (s.name, s.account) for _, said in found for s in said})
    is_alone = len(export.files) == 1 and export.files[0].paths == (_ONE_CHAT,)
    ids, chats = Ids(), []
    # Only now is a streamed chat's header whole.
    for header, said in found:
        # Groups number their messages apart from each other.
        prefix = "" if is_alone else f"c{header.get('id', header.get('name'))}:"
        named = (one.account for one in said if one.name == header.get("name"))
        bot = next(named, str(header.get("id"))) if header.get("type") == "bot_chat" else None
        messages = [
            Message(
                id=ids.unique(prefix + one.id),
                role="assistant" if one.account == bot else "user",
                text=one.text,
                person=None if one.account == bot else names[one.account],
                speaker=names[one.account],
                session=f"{prefix}{one.time.date()}" if one.time else None,
                time=one.time,
            )
            for one in said
        ]
        chats.append(Chat(messages, between_people=True))
    return chats
