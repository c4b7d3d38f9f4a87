"""Conversations as plain lists of turns: OpenAI's messages, and ShareGPT."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from pydantic import AliasChoices, Field, JsonValue

from personajudge.core.readers.chats.chat import (
    EMPTY_CONVERSATION,
    NO_TEXT,
    ROLES,
    SYSTEM_OR_TOOL,
    Chat,
    Id,
    Ids,
    Keyword,
    Role,
    content_id,
    lists_objects_with,
    message_time,
)
from personajudge.core.readers.chats.export_files import Export
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Cells, Row, scalar_text
from personajudge.core.readers.validation import LenientModel
from personajudge.core.records import Message

SHAREGPT = "ShareGPT"
TURN_KEYS = ("messages", "conversation", "conversations")

_ROLES: dict[str, Role | None] = {
    **ROLES,
    **dict.fromkeys(("bing", "bard", "claude"), "assistant"),
    **dict.fromkeys(("observation", "function_call", "function_response", "ipython")),
}
_TEXT_PARTS = ("text", "input_text", "output_text")
_PAGER = re.compile(r"([1-9][0-9]?) / (?:\1\s*(?![\s\d+*/=?-])|[2-9](?=[^\W\d]))")
_SCRAPED = re.compile(r'\s*(<div class="[^"]*markdown|<p>.*</(p|pre|[ou]l)>\s*\Z)', re.DOTALL)
_LINE_TAGS = {"p", "div", "br", "li", "pre", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}


def _any_of(*names: str, **default: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **default)


class _Turn(LenientModel):
    role: Keyword = _any_of("role", "from")
    content: Any = _any_of("content", "value", "text", "parts", default=None)
    id: Id | None = _any_of("id", "message_id", default=None)
    name: str | None = _any_of("name", "speaker", default=None)
    time: float | str | None = _any_of("time", *TIME_NAMES, default=None)


class _Conversation(LenientModel):
    turns: list[_Turn] = _any_of("messages", "conversations", "conversation", "items")
    id: Id | None = _any_of("id", "conversation_id", "session", "session_id", default=None)
    person: Id | None = _any_of("person", *PERSON_NAMES, default=None)


def is_openai_conversation(record: Cells) -> bool:
    return any(lists_objects_with(record.get(key), "role") for key in TURN_KEYS)


def is_sharegpt(record: Cells) -> bool:
    lists = map(record.get, ("conversations", "items"))
    return any(lists_objects_with(turns, "from", "value") for turns in lists)


def text_of_parts(parts: list[JsonValue]) -> str | None:
    """The words among a message's content parts; None if this is some other list."""
    pieces = []
    for part in parts:
        if isinstance(part, dict) and (part.get("type") in _TEXT_PARTS or "type" not in part):
            part = part.get("text")
        elif isinstance(part, dict):
            continue
        if not isinstance(part, str):
            return None
        pieces.append(part)
    return "\n".join(pieces)


def read_turns(export: Export) -> list[Chat]:
    """Without ids, a message is named by all that led up to it, wherever that stands."""
    ids: dict[str | None, Ids] = defaultdict(Ids)
    messages = []
    for row, record in export.records():
        wrapped = {"messages": record} if isinstance(record, list) else record
        conversation = export.parsed(_Conversation, wrapped, row)
        export.skips[EMPTY_CONVERSATION] += not conversation.turns
        person, session, chain = conversation.person or None, conversation.id, ""
        for place, turn, role, text in _spoken(conversation.turns, row, export):
            chain = content_id(chain, role, text)
            derived = f"{conversation.id}:{place}" if conversation.id else chain
            unique = ids[person].unique(turn.id or derived)
            session = session or unique
            message = Message(
                id=unique,
                role=role,
                text=text,
                person=person,
                speaker=turn.name,
                session=session,
                time=message_time(turn.time, row, "time"),
            )
            messages.append(message)
    return [Chat(messages)]


def _spoken(turns: list[_Turn], row: Row, export: Export) -> Iterator[tuple[int, _Turn, Role, str]]:
    """ShareGPT was scraped from web pages, and holds their markup and repeats."""
    previous, skips, is_scrape = None, export.skips, export.layout == SHAREGPT
    for place, turn in enumerate(turns, 1):
        if turn.role not in _ROLES:
            problem = f"{shown(turn.role)}, of turn {place}, is not a role"
            raise row.error("role", problem, "write user, assistant, system or tool")
        if (role := _ROLES[turn.role]) is None:
            skips[SYSTEM_OR_TOOL] += 1
            continue
        content = "" if turn.content is None else turn.content
        parts = [content] if isinstance(content, dict) else content
        text = text_of_parts(parts) if isinstance(parts, list) else scalar_text(content)
        if text is None:
            problem = f"cannot read {shown(content)}, of turn {place}, as text"
            raise row.error("content", problem, 'give text, or parts like {"type": "text", ...}')
        if is_scrape and role == "user" and (pager := _PAGER.match(text)):
            skips["pager marks such as 1 / 1"] += 1
            text = text[pager.end() :]
        elif is_scrape and role == "assistant" and _SCRAPED.match(text):
            skips["HTML markup of replies"] += 1
            text = _HtmlText(text).text
        if not text.strip():
            skips[NO_TEXT] += 1
        elif is_scrape and (role, text) == previous:
            skips["turns that the scrape repeats"] += 1
        else:
            previous = role, text
            yield place, turn, role, text


class _HtmlText(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        # The parser asserts on a malformed <![ section.
        self.feed(html.replace("<![", "&lt;!["))
        self.close()
        self.text = re.sub(r"\n{2,}", "\n", "".join(self._pieces)).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self._pieces.append("\n" if tag in _LINE_TAGS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        self._pieces.append(data)
