"""What every reader of chats returns, the steps that they share, and whose history a chat is.

In a chat between people, each can be the subject, and the rest are context.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES, Columns
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import Cells, Row, as_id
from personajudge.core.readers.times import published_time
from personajudge.core.records import Message
from personajudge.core.text import fold, plain

Role = Literal["user", "assistant"]
Id = Annotated[str, AfterValidator(as_id)]
Keyword = Annotated[str, AfterValidator(lru_cache(maxsize=256)(fold))]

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
SYSTEM_ROLES = ("system", "developer")
TOOL_CALLS = ("tool_calls", "function_call")

CONVERSATION_NAMES = ("conversation", "conv_id", "dialog_id", "dialogue_id", "thread", "chat")
ACCOUNT_NAMES = ("user", "uid", "customer_id", "account_id")
HISTORY_COLUMNS = Columns(
    {
        "id": ("message_id", "msg_id"),
        "role": ("sender", "from", "author"),
        "text": ("content", "message", "utterance", "body"),
        "person": PERSON_NAMES,
        "speaker": ("speaker_name",),
        "session": ("session_id", "conversation_id", "chat_id", "thread_id"),
        "time": TIME_NAMES,
    },
    required=("role", "text"),
    last_resorts={"role": ("speaker", "speaker_name", "sender_name"), "time": ("date",)},
)

_MADE_UP = re.compile(r"m-\d{12}(\.\d+)?")
_EPOCH = datetime(1970, 1, 1)
# Other numbers may be in smaller units, or be a date's digits.
_SURELY_SECONDS = 1.9e9
_DAYS = range(19000101, 21000101)

UNNAMED = "user"
_ALL = " (all)"
# What one group's copies may come to, if everyone in it gets every message.
MOST_COPIES = 200_000


class Logged(Message):
    """A message of a log that is to be graded, which keeps its system turns and empty replies."""

    is_system: bool = False
    has_own_id: bool = True


class Chat(NamedTuple):
    """The messages of one chat, each once.

    If it is `between_people`, a message's `person` is whoever wrote it, and None for a bot. The
    message then belongs in the history of everyone who writes in the chat.
    """

    messages: Sequence[Message]
    between_people: bool = False

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(one.person for one in self.messages if one.person is not None))

    def renamed(self, names: Mapping[Any, str]) -> "Chat":
        """With other names for these people."""
        said = [
            one.model_copy(update={"person": names[one.person]}) if one.person in names else one
            for one in self.messages
        ]
        return Chat(said, self.between_people)


class Transcript(NamedTuple):
    """Each message of a source once. An export has a `format`, and a plain table has `rows`."""

    chats: list[Chat]
    format: str | None = None
    rows: Sequence[Row] = ()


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


def is_content_id(name: str) -> bool:
    return bool(_MADE_UP.fullmatch(name))


def objects_in(value: JsonValue) -> list[Cells]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def lists_objects_with(value: JsonValue, *keys: str) -> bool:
    return any(all(key in one for key in keys) for one in objects_in(value))


def message_time(value: object, row: Row, field: str) -> datetime | None:
    """A number is Unix time. Text may have any usual spelling."""
    if value is None or value == 0:
        return None
    if isinstance(value, int | float) and 0 < value < _SURELY_SECONDS and int(value) not in _DAYS:
        return _EPOCH + timedelta(seconds=value)
    return published_time(value, None, row, field)


def active_branch(parents: Mapping[str, str | None], last: str | None) -> list[str]:
    """Of a tree of edits and retries, the branch that the user saw: from the root to `last`.

    Without `last`, it goes to the leaf that comes last in `parents`. A parent that is missing ends
    the branch, and so does a cycle.
    """
    if last not in parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        last = leaves[-1] if leaves else None
    branch: dict[str, None] = {}
    while last is not None and last in parents and last not in branch:
        branch[last] = None
        last = parents[last]
    return list(reversed(branch))


def distinct_names(names: Mapping[_Key, tuple[str, str]]) -> dict[_Key, str]:
    """Each person's name. Namesakes are told apart by the second text: `John (conv-41)`."""
    uses = Counter(fold(name) for name, _ in names.values())
    return {
        key: name if uses[fold(name)] == 1 else f"{name} ({mark})"
        for key, (name, mark) in names.items()
    }


def one_chat(conversations: Iterable[Iterable[Message]], skips: Counter[str]) -> Chat:
    """One user's conversations with an assistant, in time order, and each message once.

    A conversation that was branched off, or exported twice, repeats messages and their ids.
    """

    def start(messages: list[Message]) -> datetime:
        return next((one.time for one in messages if one.time), datetime.max)

    ids, kept = Ids(), []
    earlier: dict[tuple[str, datetime | None], Message] = {}
    for one in chain(*sorted(map(list, conversations), key=start)):
        first = earlier.setdefault((one.id, one.time), one)
        is_alike = one.text == first.text and (one.time or one.session == first.session)
        if first is not one and is_alike:
            skips["copies of messages already read"] += 1
        else:
            unique = ids.unique(one.id)
            kept.append(one if unique == one.id else one.model_copy(update={"id": unique}))
    return Chat(kept)


def everyones_history(chats: Sequence[Chat], file: str | None) -> list[Message]:
    messages: list[Message] = []
    crowded = 0
    for chat in chats:
        if not chat.between_people:
            messages += chat.messages
        elif len(people := chat.people) <= 2 or len(people) * len(chat.messages) <= MOST_COPIES:
            messages += (_seen_by(person, one) for person in people for one in chat.messages)
        else:
            crowded += 1
            messages += _around_their_own(chat.messages)
    if not messages:
        raise InputError("only a bot writes here", file=file, fix="export the whole chat")
    if crowded:
        warn(
            file,
            f"in {crowded} large group(s), each person's history has only their own messages and "
            "the ones next to them; give --subject to read the whole group for one person",
        )
    return messages


def history_of(subject: str, chats: Sequence[Chat], file: str | None) -> list[Message]:
    """The subject is a person or a speaker, or else names a history that names nobody."""
    messages = [one for chat in chats for one in chat.messages]
    if not (people := Chat(messages).people):
        return _of_speaker(subject, messages, file)
    if subject.endswith(_ALL):
        # The user knows that these namesakes are one person.
        subject = subject.removesuffix(_ALL)
        same = {one: subject for one in people if fold(one).startswith(f"{fold(subject)} (")}
        return history_of(subject, [chat.renamed(same) for chat in chats], file)
    person = _person_called(subject, people, messages, file)
    name = person if fold(person) == fold(subject) else subject
    history: list[Message] = []
    for chat in chats:
        if not chat.between_people:
            own = (one for one in chat.messages if one.person == person)
            history += (one.model_copy(update={"person": name}) for one in own)
        elif person in chat.people:
            history += (_seen_by(person, one, name) for one in chat.messages)
    return history


def name_of_unnamed(messages: Sequence[Message]) -> str:
    """What a history that names no person is filed under."""
    speakers = {one.speaker for one in messages if one.role == "user"}
    return (speakers.pop() if len(speakers) == 1 else None) or UNNAMED


def _person_called(
    subject: str, people: list[str], messages: Sequence[Message], file: str | None
) -> str:
    voices = dict.fromkeys((one.speaker, one.person) for one in messages if one.role == "user")
    wanted = fold(subject)
    found = (
        [person for person in people if person == subject]
        or [person for person in people if fold(person) == wanted]
        or [person for speaker, person in voices if person and fold(speaker or "") == wanted]
        or [person for person in people if fold(person).startswith(f"{wanted} (")]
    )
    if not found:
        raise _nobody(subject, people, file)
    if len(found) > 1:
        raise InputError(
            f"{shown(subject)} names more than one person: {listed(found)}",
            file=file,
            fix=f"give one of these names in full, or --subject '{subject}{_ALL}' if they are one",
        )
    return found[0]


def _of_speaker(subject: str, messages: Sequence[Message], file: str | None) -> list[Message]:
    speakers = list(dict.fromkeys(one.speaker for one in messages if one.speaker))
    name = next((speaker for speaker in speakers if fold(speaker) == fold(subject)), None)
    if name is None and any(one.speaker and one.role == "user" for one in messages):
        raise _nobody(subject, speakers, file)
    # A message with no speaker is taken for the subject's if it is on the subject's side.
    side = next((one.role for one in messages if name and one.speaker == name), "user")
    return [
        one.model_copy(
            update={"person": name or subject, "role": "user" if is_own else "assistant"}
        )
        for one in messages
        for is_own in [one.speaker == name if name and one.speaker else one.role == side]
    ]


def _nobody(subject: str, names: Sequence[str], file: str | None) -> InputError:
    return InputError(
        f"nobody here is called {shown(subject)}; found {listed(names)}",
        file=file,
        fix="give one of these names; `personajudge inspect` lists them all",
    )


def _seen_by(person: str, message: Message, name: str | None = None) -> Message:
    role = "user" if message.person == person else "assistant"
    return message.model_copy(update={"person": name or person, "role": role})


def _around_their_own(messages: Sequence[Message]) -> Iterator[Message]:
    for at, message in enumerate(messages):
        near = messages[max(at - 1, 0) : at + 2]
        for person in dict.fromkeys(one.person for one in near if one.person is not None):
            yield _seen_by(person, message)
