"""ChatGPT's export: conversations as trees of messages."""

from collections.abc import Iterator, Sequence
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

# These would hand a ready-made profile to whatever reconstructs one.
_PROFILE = "custom instructions and saved memories"
_PROFILE_TYPES = ("user_editable_context", "model_editable_context")
_THOUGHT_TYPES = ("thoughts", "reasoning_recap")
_TEXT_TYPES = ("text", "multimodal_text")


class _Author(Published):
    role: Keyword
    name: str | None = None


class _Content(Published):
    content_type: Keyword = "text"
    parts: list[Any] | None = None


class _Message(Published):
    id: str | None = None
    author: _Author
    create_time: float | str | None = None
    content: _Content | None = None
    recipient: Keyword | None = None
    metadata: dict[str, Any] | None = None


class _Node(Published):
    parent: str | None = None
    children: list[str] | None = None
    message: _Message | None = None


class _Conversation(Published):
    id: str | None = None
    conversation_id: str | None = None
    current_node: str | None = None
    mapping: dict[str, _Node | None] | None = None


def read_chatgpt(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    return [one_chat((_messages(record, row, skips) for row, record in records(parts)), skips)]


def _messages(record: object, row: Row, skips: Skips) -> Iterator[Message]:
    conversation = shaped(_Conversation, record, row, "ChatGPT")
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
    for key in branch:
        message = said[key]
        text = _text(message)
        if reason := _why_left_out(message, text):
            skips[reason] += 1
            continue
        session = session or content_id(key, text)
        yield Message(
            id=message.id or key,
            role=ROLES[message.author.role] or "assistant",
            text=text,
            session=session,
            time=moment(message.create_time, row, "create_time"),
        )


def _parents(nodes: dict[str, _Node]) -> dict[str, str | None]:
    """Oldest first. Where a node's parent is gone, one that lists it as a child stands in."""

    def written(key: str) -> float:
        message = nodes[key].message
        return message.create_time if message and isinstance(message.create_time, float) else 0

    listing = {child: key for key, node in nodes.items() for child in node.children or ()}
    return {
        key: parent if (parent := nodes[key].parent) in nodes else listing.get(key, parent)
        for key in sorted(nodes, key=written)
    }


def _text(message: _Message) -> str:
    """A voice chat has its words in transcripts, among pointers to the audio."""
    pieces = (
        part.get("text")
        if isinstance(part, dict) and part.get("content_type") == "audio_transcription"
        else part
        for part in (message.content and message.content.parts) or ()
    )
    return "\n".join(piece for piece in pieces if isinstance(piece, str) and piece.strip())


def _why_left_out(message: _Message, text: str) -> str | None:
    kind = message.content.content_type if message.content else "text"
    metadata = message.metadata or {}
    if (
        kind in _PROFILE_TYPES
        or "bio" in (message.recipient, message.author.name)
        or metadata.get("is_user_system_message")
    ):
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
