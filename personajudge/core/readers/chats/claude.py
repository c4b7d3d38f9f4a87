"""Claude's export: conversations as lists of messages, which may hold branches."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from personajudge.core.readers.chats.branches import active_branch
from personajudge.core.readers.chats.chat import (
    EMPTY_CONVERSATION,
    NO_TEXT,
    OTHER_BRANCH,
    ROLES,
    SYSTEM_OR_TOOL,
    Chat,
    Keyword,
    Skips,
    content_id,
    one_chat,
    shaped,
)
from personajudge.core.readers.chats.moments import moment
from personajudge.core.readers.chats.parts import Part, records
from personajudge.core.readers.published import Published
from personajudge.core.readers.rows import Row
from personajudge.core.records import Message


class _Block(Published):
    type: Keyword = "text"
    text: str | None = None


class _Message(Published):
    uuid: str | None = None
    parent_message_uuid: str | None = None
    sender: Keyword
    text: str | None = None
    content: list[_Block] | None = None
    created_at: str | None = None
    attachments: list[Any] | None = None

    @property
    def words(self) -> str:
        """`text` runs thinking and tool use together with the reply, so the blocks come first."""
        blocks = self.content or []
        spoken = [block for block in blocks if block.type in ("text", "voice_note")]
        written = "\n\n".join(block.text for block in spoken if block.text and block.text.strip())
        return written or (self.text or "" if len(spoken) == len(blocks) else "")


class _Conversation(Published):
    uuid: str | None = None
    current_leaf_message_uuid: str | None = None
    chat_messages: list[_Message] | None


def read_claude(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    return [one_chat((_messages(record, row, skips) for row, record in records(parts)), skips)]


def _messages(record: object, row: Row, skips: Skips) -> Iterator[Message]:
    conversation = shaped(_Conversation, record, row, "Claude")
    timed = [
        (one, moment(one.created_at, row, "created_at")) for one in conversation.chat_messages or ()
    ]
    skips[EMPTY_CONVERSATION] += not timed
    shown = _shown(timed, conversation.current_leaf_message_uuid)
    skips[OTHER_BRANCH] += len(timed) - len(shown)
    session, previous = conversation.uuid, ""
    for message, time in shown:
        role, text = ROLES.get(message.sender), message.words
        skips["attached documents"] += len(message.attachments or ())
        if role is None or not text.strip():
            skips[NO_TEXT if role else SYSTEM_OR_TOOL] += 1
            continue
        previous = message.uuid or content_id(previous, time, text)
        session = session or previous
        yield Message(id=previous, role=role, text=text, session=session, time=time)


def _shown(
    timed: list[tuple[_Message, datetime | None]], leaf: str | None
) -> list[tuple[_Message, datetime | None]]:
    by_id = {pair[0].uuid or "": pair for pair in timed}
    if len(by_id) < len(timed) or not any(one.parent_message_uuid in by_id for one, _ in timed):
        return timed
    oldest_first = sorted(by_id, key=lambda key: by_id[key][1] or datetime.min)
    parents: dict[str, str | None] = {}
    for key in oldest_first:
        message = by_id[key][0]
        # Messages from before there were branches simply follow each other.
        is_linked = "parent_message_uuid" in message.model_fields_set
        parents[key] = message.parent_message_uuid if is_linked else next(reversed(parents), None)
    return [by_id[key] for key in active_branch(parents, leaf)]
