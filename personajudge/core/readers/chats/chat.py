"""What every reader of chats gives, and the steps that they share."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator

from personajudge.core.readers.published import validated
from personajudge.core.readers.rows import Row, as_id
from personajudge.core.records import Message
from personajudge.core.text import fold, plain

Role = Literal["user", "assistant"]
Skips = Counter[str]
"""How many things were left out, for each reason."""

Id = Annotated[str, AfterValidator(as_id)]
Keyword = Annotated[str, AfterValidator(lru_cache(maxsize=256)(fold))]

_Shape = TypeVar("_Shape")
_Key = TypeVar("_Key")

SYSTEM_OR_TOOL = "system or tool messages"
NO_TEXT = "messages without text"
OTHER_BRANCH = "edits and retries off the active branch"
EMPTY_CONVERSATION = "conversations without messages"

ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human", "customer", "client", "person"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatbot", "gpt", "chatgpt"), "assistant"),
    **dict.fromkeys(("model", "agent", "companion"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function")),
}


class Chat(NamedTuple):
    """Each message once.

    `between_people`, a message's `person` is whoever wrote it, and None for a bot. It then belongs
    in the history of everyone who writes in the chat.
    """

    messages: list[Message]
    between_people: bool = False

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(one.person for one in self.messages if one.person is not None))


class Ids:
    """Hands out each id once. A repeat gets .2, .3..., so that earlier ids never change."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def unique(self, wanted: str) -> str:
        given = wanted
        while given in self._uses:
            self._uses[wanted] += 1
            given = f"{wanted}.{self._uses[wanted]}"
        self._uses[given] = 1
        return given


def content_id(*content: object) -> str:
    """A letter first and a digit last, so that a spreadsheet keeps it and a cell can list it."""
    text = "\0".join(plain(str(one)) for one in content)
    digest = hashlib.sha256(text.encode(errors="replace")).digest()
    return f"m-{int.from_bytes(digest[:8]) % 10**12:012}"


def shaped(shape: type[_Shape], value: object, row: Row, layout: str, field: str = "") -> _Shape:
    fix = f"keep to {layout}'s layout, or name another with --format; see docs/chats.md"
    return validated(shape, value, row.origin.file, row.number, fix, field)


def distinct_names(names: Mapping[_Key, tuple[str, str]]) -> dict[_Key, str]:
    """Each person's name. Namesakes are told apart by the second text: `John (conv-41)`."""
    uses = Counter(fold(name) for name, _ in names.values())
    return {
        key: name if uses[fold(name)] == 1 else f"{name} ({mark})"
        for key, (name, mark) in names.items()
    }


def one_chat(conversations: Iterable[Iterable[Message]], skips: Skips) -> Chat:
    """One user's conversations with an assistant, in time order, and each message once."""
    return Chat(list(_without_copies(_in_time_order(map(list, conversations)), skips)))


def _in_time_order(conversations: Iterable[list[Message]]) -> list[list[Message]]:
    def start(messages: list[Message]) -> datetime:
        return next((one.time for one in messages if one.time), datetime.max)

    return sorted(conversations, key=start)


def _without_copies(conversations: Iterable[list[Message]], skips: Skips) -> Iterator[Message]:
    """A conversation that was branched off, or exported twice, repeats messages and their ids."""
    ids = Ids()
    earlier: dict[tuple[str, datetime | None], Message] = {}
    for messages in conversations:
        for message in messages:
            first = earlier.setdefault((message.id, message.time), message)
            if first is not message and _is_copy(message, first):
                skips["copies of messages already read"] += 1
                continue
            unique = ids.unique(message.id)
            yield message if unique == message.id else message.model_copy(update={"id": unique})


def _is_copy(message: Message, other: Message) -> bool:
    return message.text == other.text and (bool(message.time) or message.session == other.session)
