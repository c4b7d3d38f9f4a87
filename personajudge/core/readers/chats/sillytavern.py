"""SillyTavern's chats: a header line, then a message a line."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from personajudge.core.readers.chats.chat import (
    NO_TEXT,
    SYSTEM_OR_TOOL,
    Chat,
    Ids,
    Skips,
    content_id,
    one_chat,
    shaped,
)
from personajudge.core.readers.chats.moments import moment
from personajudge.core.readers.chats.parts import Part, records
from personajudge.core.readers.notices import warn
from personajudge.core.readers.published import Published
from personajudge.core.readers.rows import Row
from personajudge.core.records import Message

_OWN_DATE = re.compile(r"(\d{4}-\d\d?-\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d{1,3}ms)?")
_SYSTEM_NAMES = ("system", "sillytavern system", "note")


class _Line(Published):
    name: str | None = None
    is_user: bool | None = None
    is_system: bool | None = None
    send_date: float | str | None = None
    mes: str | None
    extra: dict[str, Any] | None = None
    swipes: list[Any] | None = None

    @property
    def is_the_programs(self) -> bool:
        """`is_system` alone does not tell: it also marks real messages that the user hid."""
        extra = self.extra or {}
        if extra.get("type") in ("narrator", "comment"):
            return True
        marks = any(extra.get(key) for key in ("type", "isSmallSys", "tool_invocations"))
        is_named_so = (self.name or "system").lower() in _SYSTEM_NAMES
        return bool(self.is_system) and not self.is_user and (marks or is_named_so)


def read_sillytavern(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    chat = one_chat((_messages(part, skips) for part in parts), skips)
    warn(parts[0].file, "this may be role-play, and what a character says of itself is not fact")
    return [chat]


def _messages(part: Part, skips: Skips) -> Iterator[Message]:
    ids, session = Ids(), None
    for row, record in records([part]):
        if _is_header(record):
            continue
        line = shaped(_Line, record, row, "SillyTavern")
        if line.is_the_programs or not (line.mes and line.mes.strip()):
            skips[SYSTEM_OR_TOOL if line.is_the_programs else NO_TEXT] += 1
            continue
        skips["swipes that were not chosen"] += len((line.swipes or [])[1:])
        time = _time(line.send_date, row)
        unique = ids.unique(content_id(time, bool(line.is_user), line.mes))
        session = session or unique
        yield Message(
            id=unique,
            role="user" if line.is_user else "assistant",
            text=line.mes,
            speaker=line.name,
            session=session,
            time=time,
            tags={"hidden": True} if line.is_system else {},
        )


def _is_header(record: object) -> bool:
    keys = set(record) if isinstance(record, dict) else set()
    return "mes" not in keys and not keys.isdisjoint(("chat_metadata", "user_name"))


def _time(date: float | str | None, row: Row) -> datetime | None:
    if isinstance(date, str):
        date = _OWN_DATE.sub(r"\1 \2:\3:\4", date)
    return moment(date, row, "send_date")
