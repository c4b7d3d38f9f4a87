"""Telegram's result.json: one chat, or a whole account."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import Field, JsonValue

from personajudge.core.readers.chats.chat import (
    NO_TEXT,
    Chat,
    Id,
    Ids,
    Keyword,
    Skips,
    content_id,
    distinct_names,
    shaped,
)
from personajudge.core.readers.chats.moments import moment
from personajudge.core.readers.chats.parts import Part
from personajudge.core.readers.chats.streaming import Steps
from personajudge.core.readers.published import Published
from personajudge.core.readers.rows import Row
from personajudge.core.records import Message

_ONE_CHAT: Steps = ("messages", None)
_ACCOUNT = tuple((key, "list", None, *_ONE_CHAT) for key in ("chats", "left_chats"))


class _Entity(Published):
    text: str = ""


class _Message(Published):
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


class _Said(NamedTuple):
    id: str
    account: str
    name: str
    text: str
    time: datetime | None


def telegram_records(first: JsonValue) -> tuple[Steps, ...]:
    """Where the messages are, in a file that opens with `first`."""
    if isinstance(first, list):
        return ((None, *_ONE_CHAT),)
    return (_ONE_CHAT,) if isinstance(first, dict) and "messages" in first else _ACCOUNT


def read_telegram(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    """People are told apart by account, since names repeat. A chat's day is a session."""
    found: list[tuple[JsonValue, list[_Said]]] = []
    for part in parts:
        for number, header, record in part.found():
            if not found or found[-1][0] is not header:
                found.append((header, []))
            row = part.row(number)
            message = shaped(_Message, record, row, "Telegram")
            if reason := message.why_left_out:
                skips[reason] += 1
            else:
                found[-1][1].append(_said(message, row))
    names = distinct_names({s.account: (s.name, s.account) for _, said in found for s in said})
    is_one_chat = len(parts) == 1 and parts[0].records == (_ONE_CHAT,)
    ids = Ids()
    return [
        _chat(header if isinstance(header, dict) else {}, said, names, ids, is_one_chat)
        for header, said in found
    ]


def _said(message: _Message, row: Row) -> _Said:
    name = (message.sender or "").strip() or "Deleted account"
    time = moment(message.date_unixtime or message.date, row, "date")
    account = (message.from_id or name).removeprefix("user")
    return _Said(message.id or content_id(time, message.words), account, name, message.words, time)


def _chat(
    header: dict[str, JsonValue], said: list[_Said], names: dict[str, str], ids: Ids, is_alone: bool
) -> Chat:
    # Groups number their messages apart from each other.
    prefix = "" if is_alone else f"c{header.get('id', header.get('name'))}:"
    bot = _bot(header, said)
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
    return Chat(messages, between_people=True)


def _bot(header: dict[str, JsonValue], said: list[_Said]) -> str | None:
    if header.get("type") != "bot_chat":
        return None
    named = (one.account for one in said if one.name == header.get("name"))
    return next(named, str(header.get("id")))
