"""One user's chats as an assistant's app exports them: ChatGPT, Claude and SillyTavern."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from personajudge.core.readers.chats.chat import (
    EMPTY_CONVERSATION,
    NO_TEXT,
    OTHER_BRANCH,
    ROLES,
    SYSTEM_OR_TOOL,
    Chat,
    Ids,
    Keyword,
    Logged,
    active_branch,
    content_id,
    lists_objects_with,
    message_time,
    one_chat,
)
from personajudge.core.readers.chats.export_files import Export, ExportFile
from personajudge.core.readers.notices import warn
from personajudge.core.readers.rows import Cells, Row
from personajudge.core.readers.validation import LenientModel
from personajudge.core.records import Message

# ChatGPT: conversations as trees of messages.

# These would hand a ready-made profile to whatever reconstructs one.
_PROFILE = "custom instructions and saved memories"
_PROFILE_TYPES = ("user_editable_context", "model_editable_context")
_THOUGHT_TYPES = ("thoughts", "reasoning_recap")
_TEXT_TYPES = ("text", "multimodal_text")


class _GptAuthor(LenientModel):
    role: Keyword
    name: str | None = None


class _GptContent(LenientModel):
    content_type: Keyword = "text"
    parts: list[Any] | None = None


class _GptMessage(LenientModel):
    id: str | None = None
    author: _GptAuthor
    create_time: float | str | None = None
    content: _GptContent | None = None
    recipient: Keyword | None = None
    metadata: dict[str, Any] | None = None


class _GptNode(LenientModel):
    parent: str | None = None
    children: list[str] | None = None
    message: _GptMessage | None = None


class _GptConversation(LenientModel):
    id: str | None = None
    conversation_id: str | None = None
    current_node: str | None = None
    mapping: dict[str, _GptNode | None] | None = None


def is_chatgpt(record: Cells) -> bool:
    nodes = record.get("mapping")
    return isinstance(nodes, dict) and (
        "current_node" in record
        or any(lists_objects_with(list(nodes.values()), key) for key in ("message", "parent"))
    )


def read_chatgpt(export: Export) -> list[Chat]:
    return [one_chat((_gpt_messages(export, *one) for one in export.records()), export.skips)]


def _gpt_messages(export: Export, row: Row, record: object) -> Iterator[Message]:
    conversation, skips = export.parsed(_GptConversation, record, row), export.skips
    nodes = {key: node for key, node in (conversation.mapping or {}).items() if node}
    said = {key: node.message for key, node in nodes.items() if node.message}
    if not said:
        skips[EMPTY_CONVERSATION] += 1
        return
    parents = _parents(nodes)
    branch = active_branch(parents, conversation.current_node)
    lost = OTHER_BRANCH if parents[branch[0]] is None else "messages cut off by a broken link"
    branch = [key for key in branch if key in said]
    skips[lost] += len(said) - len(branch)
    session = conversation.conversation_id or conversation.id
    roles = ["user", *(said[key].author.role for key in branch), "user"]
    for at, key in enumerate(branch):
        message = said[key]
        text = _gpt_text(message)
        reason = _why_left_out(message, text)
        # The app also writes empty messages round a tool's work.
        is_silence = roles[at : at + 3] == ["user", "assistant", "user"] and not any(
            (message.content and message.content.parts) or ()
        )
        if reason and not (export.as_log and reason == NO_TEXT and is_silence):
            skips[reason] += 1
            continue
        session = session or content_id(key, text)
        yield Message(
            id=message.id or key,
            role=ROLES[message.author.role] or "assistant",
            text=text,
            session=session,
            time=message_time(message.create_time, row, "create_time"),
        )


def _parents(nodes: dict[str, _GptNode]) -> dict[str, str | None]:
    """Oldest first. Where a node's parent is gone, one that lists it as a child stands in."""

    def written(key: str) -> float:
        message = nodes[key].message
        return message.create_time if message and isinstance(message.create_time, float) else 0

    listing = {child: key for key, node in nodes.items() for child in node.children or ()}
    return {
        key: parent if (parent := nodes[key].parent) in nodes else listing.get(key, parent)
        for key in sorted(nodes, key=written)
    }


def _gpt_text(message: _GptMessage) -> str:
    """A voice chat has its words in transcripts, among pointers to the audio."""
    pieces = (
        part.get("text")
        if isinstance(part, dict) and part.get("content_type") == "audio_transcription"
        else part
        for part in (message.content and message.content.parts) or ()
    )
    return "\n".join(piece for piece in pieces if isinstance(piece, str) and piece.strip())


def _why_left_out(message: _GptMessage, text: str) -> str | None:
    kind = message.content.content_type if message.content else "text"
    metadata = message.metadata or {}
    is_memory_tool = "bio" in (message.recipient, message.author.name)
    if kind in _PROFILE_TYPES or is_memory_tool or metadata.get("is_user_system_message"):
        return _PROFILE
    if kind in _THOUGHT_TYPES or metadata.get("is_thinking_preamble_message"):
        return "the model's thinking"
    if not ROLES.get(message.author.role) or message.recipient not in (None, "all"):
        return SYSTEM_OR_TOOL
    if metadata.get("is_visually_hidden_from_conversation"):
        return "hidden messages"
    if kind not in _TEXT_TYPES:
        return SYSTEM_OR_TOOL
    return None if text else NO_TEXT


# Claude: conversations as lists of messages, which may hold branches.


class _ClaudeBlock(LenientModel):
    type: Keyword = "text"
    text: str | None = None


class _ClaudeMessage(LenientModel):
    uuid: str | None = None
    parent_message_uuid: str | None = None
    sender: Keyword
    text: str | None = None
    content: list[_ClaudeBlock] | None = None
    created_at: str | None = None
    attachments: list[Any] | None = None

    @property
    def words(self) -> str:
        """`text` runs thinking and tool use together with the reply, so the blocks come first."""
        blocks = self.content or []
        spoken = [block for block in blocks if block.type in ("text", "voice_note")]
        written = "\n\n".join(block.text for block in spoken if block.text and block.text.strip())
        return written or (self.text or "" if len(spoken) == len(blocks) else "")


class _ClaudeConversation(LenientModel):
    uuid: str | None = None
    current_leaf_message_uuid: str | None = None
    chat_messages: list[_ClaudeMessage] | None


def is_claude(record: Cells) -> bool:
    return isinstance(record.get("chat_messages"), list)


def read_claude(export: Export) -> list[Chat]:
    return [one_chat((_claude_messages(export, *one) for one in export.records()), export.skips)]


def _claude_messages(export: Export, row: Row, record: object) -> Iterator[Message]:
    conversation, skips = export.parsed(_ClaudeConversation, record, row), export.skips
    said = conversation.chat_messages or ()
    timed = [(one, message_time(one.created_at, row, "created_at")) for one in said]
    skips[EMPTY_CONVERSATION] += not timed
    branch = _latest_branch(timed, conversation.current_leaf_message_uuid)
    skips[OTHER_BRANCH] += len(timed) - len(branch)
    session, previous = conversation.uuid, ""
    for message, time in branch:
        role, text = ROLES.get(message.sender), message.words
        skips["attached documents"] += len(message.attachments or ())
        is_silence = role == "assistant" and all(b.type == "text" for b in message.content or ())
        if role is None or not (text.strip() or (export.as_log and is_silence)):
            skips[NO_TEXT if role else SYSTEM_OR_TOOL] += 1
            continue
        previous = message.uuid or content_id(previous, time, text)
        session = session or previous
        yield Message(id=previous, role=role, text=text, session=session, time=time)


def _latest_branch(
    timed: list[tuple[_ClaudeMessage, datetime | None]], leaf: str | None
) -> list[tuple[_ClaudeMessage, datetime | None]]:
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


# SillyTavern: a header line, then a message a line.

_TAVERN_DATE = re.compile(r"(\d{4}-\d\d?-\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d{1,3}ms)?")
_CARD_SETTINGS = ("system_prompt", "scenario")
_SYSTEM_NAMES = ("system", "sillytavern system", "note")


class _TavernLine(LenientModel):
    name: str | None = None
    is_user: bool | None = None
    is_system: bool | None = None
    send_date: float | str | None = None
    mes: str | None
    extra: dict[str, Any] | None = None
    swipes: list[Any] | None = None

    @property
    def is_from_the_app(self) -> bool:
        """`is_system` alone does not tell: it also marks real messages that the user hid."""
        extra = self.extra or {}
        if extra.get("type") in ("narrator", "comment"):
            return True
        marks = any(extra.get(key) for key in ("type", "isSmallSys", "tool_invocations"))
        is_named_so = (self.name or "system").lower() in _SYSTEM_NAMES
        return bool(self.is_system) and not self.is_user and (marks or is_named_so)

    @property
    def sets_the_scene(self) -> bool:
        """The app's own notices, such as its help, have other types."""
        return self.is_from_the_app and (self.extra or {}).get("type") in (None, "narrator")

    @property
    def is_silence(self) -> bool:
        return not (self.is_user or any(map((self.extra or {}).get, ("image", "media"))))


def is_sillytavern(record: Cells) -> bool:
    return "chat_metadata" in record or ("mes" in record and "name" in record)


def read_sillytavern(export: Export) -> list[Chat]:
    chat = one_chat((_tavern_messages(export, file) for file in export.files), export.skips)
    notice = "this may be role-play, and what a character says of itself is not fact"
    warn(export.files[0].name, notice)
    return [chat]


def _tavern_messages(export: Export, file: ExportFile) -> Iterator[Message]:
    ids, session, skips = Ids(), None, export.skips
    card: list[object] = []
    for row, _, record in file.records():
        keys = record.keys() if isinstance(record, dict) else ()
        if "mes" not in keys and ("chat_metadata" in keys or "user_name" in keys):
            settings = record.get("chat_metadata") if isinstance(record, dict) else None
            card += map(settings.get, _CARD_SETTINGS) if isinstance(settings, dict) else ()
            continue
        line = export.parsed(_TavernLine, record, row)
        if export.as_log and session is None and line.sets_the_scene:
            card.append(line.mes)
            continue
        text = line.mes or ""
        if line.is_from_the_app or not (text.strip() or (export.as_log and line.is_silence)):
            skips[SYSTEM_OR_TOOL if line.is_from_the_app else NO_TEXT] += 1
            continue
        skips["swipes that were not chosen"] += len((line.swipes or [])[1:])
        sent = line.send_date
        sent = _TAVERN_DATE.sub(r"\1 \2:\3:\4", sent) if isinstance(sent, str) else sent
        time = message_time(sent, row, "send_date")
        unique = ids.unique(content_id(time, bool(line.is_user), line.mes))
        if export.as_log and session is None:
            for one in filter(None, card):
                yield Logged(id="", role="assistant", text=str(one), session=unique, is_system=True)
        session = session or unique
        yield Message(
            id=unique,
            role="user" if line.is_user else "assistant",
            text=text,
            speaker=line.name,
            session=session,
            time=time,
            tags={"hidden": True} if line.is_system else {},
        )
