"""Conversations as plain lists of turns: OpenAI's messages, and ShareGPT."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import accumulate
from typing import Any, NamedTuple

from pydantic import AliasChoices, Field, JsonValue, model_validator

from personajudge.core.readers.chats.chat import (
    ACCOUNT_NAMES,
    CONVERSATION_NAMES,
    EMPTY_CONVERSATION,
    NO_TEXT,
    ROLES,
    SYSTEM_OR_TOOL,
    SYSTEM_ROLES,
    TOOL_CALLS,
    Chat,
    Id,
    Ids,
    Keyword,
    Logged,
    Role,
    content_id,
    lists_objects_with,
    message_time,
    objects_in,
)
from personajudge.core.readers.chats.export_files import Export
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Cells, Row, as_id, scalar_text
from personajudge.core.readers.validation import LenientModel
from personajudge.core.records import Message, Tags
from personajudge.core.temporary import Spool

SHAREGPT = "ShareGPT"
TURN_KEYS = ("messages", "conversations", "conversation", "turns")

_ROLES: dict[str, Role | None] = {
    **ROLES,
    **dict.fromkeys(("bing", "bard", "claude"), "assistant"),
    **dict.fromkeys(("observation", "function_call", "function_response", "ipython")),
}
_NO_TAGS = (*TOOL_CALLS, "tools", "functions", "refusal")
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
    turns: list[_Turn] = _any_of("messages", "conversations", "conversation", "items", "turns")
    id: Id | None = _any_of("id", "conversation_id", "session", "session_id", default=None)
    person: Id | None = _any_of("person", *PERSON_NAMES, default=None)

    @model_validator(mode="before")
    @classmethod
    def _named_by_its_conversation(cls, given: Any) -> Any:
        """Beside `turns`, the key `conversation` holds a name."""
        if isinstance(given, dict) and isinstance(given.get("conversation"), str | int):
            rest = {key: value for key, value in given.items() if key != "conversation"}
            return {"id": given["conversation"], **rest} if "turns" in rest else given
        return given


class _Said(NamedTuple):
    """A system turn has no `role`."""

    place: int
    turn: _Turn
    role: Role | None
    text: str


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


def is_silence(content: JsonValue, message: Cells) -> bool:
    """Of a message without words: whether it holds no tool call or picture either."""
    parts = objects_in([content] if isinstance(content, dict) else content)
    has_more = any(part.get("type", "text") not in _TEXT_PARTS for part in parts)
    return not (has_more or any(map(message.get, TOOL_CALLS)))


def read_turns(export: Export) -> list[Chat]:
    """Without ids, a message is named by all that led up to it, wherever that stands."""
    if export.as_log:
        return [Chat(Spool(_logged(export)))]
    ids: dict[str | None, Ids] = defaultdict(Ids)
    messages = []
    for row, conversation in _conversations(export):
        person, session, chain = conversation.person or None, conversation.id, ""
        for place, turn, role, text in _spoken(conversation.turns, row, export):
            chain = content_id(chain, role, text)
            derived = f"{conversation.id}:{place}" if conversation.id else chain
            unique = ids[person].unique(turn.id or derived)
            session = session or unique
            message = Message(
                id=unique,
                role=role or "assistant",
                text=text,
                person=person,
                speaker=turn.name,
                session=session,
                time=message_time(turn.time, row, "time"),
            )
            messages.append(message)
    return [Chat(messages)]


def _conversations(export: Export) -> Iterator[tuple[Row, _Conversation]]:
    for row, record in export.records():
        wrapped = {"messages": record} if isinstance(record, list) else record
        conversation = export.parsed(_Conversation, wrapped, row)
        export.skips[EMPTY_CONVERSATION] += not conversation.turns
        yield row, conversation


def _logged(export: Export) -> Iterator[Logged]:
    """A log of requests repeats in each row the conversation so far, which is read only once."""
    names: dict[str | None, Ids] = defaultdict(Ids)
    sessions: dict[tuple[str | None, str | None, str], str] = {}
    openings = set()
    for row, conversation in _conversations(export):
        tags = _tags(conversation)
        person = conversation.person or _taken(tags, ACCOUNT_NAMES)
        name = conversation.id or _taken(tags, ("chat_id", "thread_id", *CONVERSATION_NAMES))
        began = _taken(tags, ("time", *TIME_NAMES))
        said = list(_spoken(conversation.turns, row, export))
        if not (spoken := [one for one in said if one.role]):
            continue
        _, *chain = accumulate(spoken, lambda so_far, one: content_id(so_far, *one[2:]), initial="")
        # Two equal rows are one conversation only if they have a name.
        ends = enumerate(chain if name else chain[:-1], 1)
        read = max((at for at, link in ends if (person, name, link) in sessions), default=0)
        if read:
            session = sessions.pop((person, name, chain[read - 1]))
            export.skips["copies of messages already read"] += read
        elif name and (person, name, chain[0]) not in openings:
            session = name
            names[person].unique(name)
        else:
            asked = next((one.text for one in spoken if one.role == "user"), "")
            session = names[person].unique(name or content_id("", "user", asked))
        sessions[person, name, chain[-1]] = session
        openings.add((person, name, chain[0]) if name else None)
        links = {one.place: link for one, link in zip(spoken, chain, strict=True)}
        copies = {one.place for one in spoken[:read]}
        for place, turn, role, text in (one for one in said if one.place not in copies):
            yield Logged(
                id=turn.id or (f"{name}:{place}" if name else links.get(place, "")),
                role=role or "assistant",
                text=text,
                person=person,
                speaker=turn.name,
                session=session,
                time=message_time(turn.time or began, row, "time"),
                tags=tags | _tags(turn),
                is_system=role is None,
                has_own_id=bool(turn.id),
            )


def _tags(record: LenientModel) -> Tags:
    return {key: one for key, one in (record.model_extra or {}).items() if key not in _NO_TAGS}


def _taken(tags: Tags, keys: tuple[str, ...]) -> str | None:
    key = next((key for key in keys if isinstance(tags.get(key), str | int | float)), None)
    return None if key is None else as_id(tags.pop(key)) or None


def _spoken(turns: list[_Turn], row: Row, export: Export) -> Iterator[_Said]:
    """ShareGPT was scraped from web pages, and holds their markup and repeats."""
    previous, skips, is_scrape = None, export.skips, export.layout == SHAREGPT
    for place, turn in enumerate(turns, 1):
        if turn.role not in _ROLES:
            problem = f"{shown(turn.role)}, of turn {place}, is not a role"
            raise row.error("role", problem, "write user, assistant, system or tool")
        role = _ROLES[turn.role]
        if role is None and not (export.as_log and turn.role in SYSTEM_ROLES):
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
        more = turn.model_extra or {}
        if export.as_log and isinstance(refusal := more.get("refusal"), str):
            text = text or refusal
        if not (
            text.strip() or (export.as_log and role == "assistant" and is_silence(content, more))
        ):
            skips[NO_TEXT] += 1
        elif is_scrape and (role, text) == previous:
            skips["turns that the scrape repeats"] += 1
        else:
            previous = role, text
            yield _Said(place, turn, role, text)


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
