"""A history as replies to grade: its conversations, and the assistant's turns in each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from personajudge.core.chronology import in_time_order
from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers.chats.chat import (
    OTHER_BRANCH,
    Chat,
    Ids,
    Logged,
    Transcript,
    active_branch,
    content_id,
    is_content_id,
)
from personajudge.core.readers.columns import field_called, folded
from personajudge.core.readers.history import Histories, HistorySource, read_logged
from personajudge.core.readers.notices import skip, warn
from personajudge.core.readers.rows import Origin, Row, as_id
from personajudge.core.readers.source import subject_of
from personajudge.core.records import Item, Message, Tags
from personajudge.core.temporary import Spool

# The tags that place an item in its log. `PER` is `turn` or `conversation`.
PER, CONVERSATION, TURN = "per", "conversation", "turn"
CARD = "character"

# Anyone's conversations may stand in these. The other exports are one account's, or name people.
_DATA_SETS = ("openai", "sharegpt")
_PARENTS = ("parent", "parent_id", "parent_message_id")
_KEPT = {"role", "text", "person", "speaker", "session", "time"}


class Conversation(NamedTuple):
    """`turns` are the assistant's. `messages` are as the history has them, oldest first."""

    id: str
    messages: list[Message]
    turns: list[Item]


class Log(NamedTuple):
    histories: Histories
    conversations: Sequence[Conversation]


def is_from_a_log(tags: Tags) -> bool:
    return tags.get(PER) in (TURN, CONVERSATION) and CONVERSATION in tags


def read_log(source: HistorySource) -> Log:
    """On disk, but for one person's messages at a time."""
    file = file_of(source)
    messages, transcript = read_logged(source)
    if subject_of(source) is None and any(len(_sides(one)) > 1 for one in transcript.chats):
        warn(file, "this is a chat between people, and each is graded; --subject names the user")
    owner = _owners(messages, transcript, file)
    shared = [one for one in messages if _is_system(one) and not (owner(one) or one.session)]
    owned = (one.model_copy(update={"person": owner(one)}) for one in messages)
    everyone = Histories.of(owned, Spool)
    names = _Names(messages)
    conversations: Spool[Conversation] = Spool()

    def histories() -> Iterator[Message]:
        retried = 0
        for name in everyone:
            listed = [*(shared if name is not None else ()), *everyone.as_listed(name)]
            kept = list(_never_backwards(listed) if transcript.format else _last_branches(listed))
            retried += len(listed) - len(kept)
            person = _Person(kept)
            for one in person.conversations(names):
                conversations.append(one)
            yield from person.history
        skip(file, {OTHER_BRANCH: retried})

    log = Log(Histories.of(histories(), Spool), conversations)
    if not conversations:
        raise InputError(
            "this chat has no message of the assistant's, so there is nothing to grade",
            file=file,
            fix="export both sides of the chat",
        )
    return log


def _sides(chat: Chat) -> list[str]:
    return chat.people if chat.between_people else []


def _is_system(message: Message) -> bool:
    return isinstance(message, Logged) and message.is_system


def _is_reply(message: Message) -> bool:
    return message.role == "assistant" and not _is_system(message)


def _are_unique(names: Iterable[str]) -> bool:
    return all(uses == 1 for uses in Counter(map(hash, names)).values())


def _owners(
    messages: Sequence[Message], transcript: Transcript, file: str | None
) -> Callable[[Message], str | None]:
    """Whose past a message is. A conversation that may be anyone's is a person of its own."""
    # Logs often leave the person out of the assistant's rows.
    named: dict[str | None, str] = {
        one.session: one.person for one in messages if one.person and one.session
    }
    if transcript.format == "sillytavern" and not named:
        # A character does not know what was told to another.
        cast = {one.session: one.speaker for one in reversed(messages) if _is_reply(one)}
        named = {key: one for key, one in cast.items() if one} if len({*cast.values()}) > 1 else {}
    is_apart = bool(named) or _are_strangers(messages, transcript, file)
    return lambda one: one.person or named.get(one.session) or (one.session if is_apart else None)


def _are_strangers(messages: Sequence[Message], transcript: Transcript, file: str | None) -> bool:
    """Of conversations that name nobody."""
    if transcript.format is not None:
        return transcript.format in _DATA_SETS
    column = transcript.rows[0].columns.get("session", "")
    if not column or len({one.session for one in messages if one.session and not one.person}) < 2:
        return False
    if (
        folded(column).startswith("session")
        and _are_unique(one.id for one in messages)
        and not _overlap(messages)
    ):
        way = f"if each is another's, give --column person={column}"
        warn(file, f"no person is named, so all sessions are taken for one person's; {way}")
        return False
    way = "if they are one person's, give --subject NAME"
    warn(file, f"no person is named, so each conversation is taken for another person's; {way}")
    return True


def _overlap(messages: Iterable[Message]) -> bool:
    spans: dict[str | None, tuple[datetime, datetime]] = {}
    for one in messages:
        if one.time:
            start, end = spans.get(one.session, (one.time, one.time))
            spans[one.session] = min(start, one.time), max(end, one.time)
    return any(later[0] < earlier[1] for earlier, later in pairwise(sorted(spans.values())))


class _Names:
    """Ids for items. One that we make up does not hang on a reply, so that releases share it."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._are_unique = _are_unique(one.id for one in messages if _is_reply(one))
        self._ids = Ids()

    def of_turn(self, reply: Message, conversation: str, number: int, asked: str) -> str:
        has_own = getattr(reply, "has_own_id", True) and not is_content_id(reply.id)
        if has_own and self._are_unique:
            return reply.id
        if _is_nameless(reply):
            return self._ids.unique(f"t{asked.removeprefix('m')}")
        return (
            self._ids.unique(f"{conversation}/{reply.id}")
            if has_own
            else f"{conversation}#{number}"
        )


def _is_nameless(message: Message) -> bool:
    return is_content_id(message.session or "")


def _never_backwards(listed: Iterable[Message]) -> Iterator[Message]:
    """An export lists a conversation in order, even where a reply's clock is behind."""
    latest: dict[str | None, datetime] = {}
    for one in listed:
        if one.time and latest.setdefault(one.session, one.time) > one.time:
            one = one.model_copy(update={"time": latest[one.session]})
        elif one.time:
            latest[one.session] = one.time
        yield one


def _last_branches(listed: Sequence[Message]) -> Iterable[Message]:
    """Where a table's rows name their parents, a conversation is a tree of edits and retries."""
    column = next(filter(None, (field_called(name, listed[-1].tags) for name in _PARENTS)), None)
    if column is None:
        return listed
    trees: dict[str | None, dict[str, str | None]] = defaultdict(dict)
    for one in in_time_order([one for one in listed if not _is_system(one)]):
        trees[one.session][one.id] = as_id(one.tags.get(column))
    off = {
        (session, name)
        for session, parents in trees.items()
        # With several roots, a parent is only what a message replies to.
        if sum(parent not in parents for parent in parents.values()) == 1
        for name in parents.keys() - active_branch(parents, None)
    }
    return (one for one in listed if (one.session, one.id) not in off)


class _Person:
    """One person's messages. They are known by their place in `listed`, as ids may repeat."""

    def __init__(self, listed: Sequence[Message]) -> None:
        self._places = {id(one): at for at, one in enumerate(listed)}
        self._systems: dict[str | None, list[Message]] = defaultdict(list)
        self._sessions: dict[str | None, list[Message]] = defaultdict(list)
        self._kept: dict[int, Message] = {}
        for one in filter(_is_system, listed):
            self._systems[one.session].append(one)
        ids = Ids()
        for one in in_time_order([one for one in listed if not _is_system(one)]):
            self._sessions[one.session].append(one)
            self._kept[id(one)] = Message(**one.model_dump(include=_KEPT), id=ids.unique(one.id))

    @property
    def history(self) -> Iterable[Message]:
        return self._kept.values()

    def conversations(self, names: _Names) -> Iterator[Conversation]:
        for session, said in self._sessions.items():
            name = "/".join(dict.fromkeys(filter(None, (said[0].person, session)))) or "chat"
            if turns := list(self._turns(said, name, names)):
                own = f"{turns[-1].id if _is_nameless(said[0]) else name}#all"
                yield Conversation(own, [self._kept[id(one)] for one in said], turns)

    def _turns(self, said: Sequence[Message], name: str, names: _Names) -> Iterator[Item]:
        person, session = said[0].person, said[0].session
        asked, opening = "" if person == session else person or "", None
        for number, (prompt, reply) in enumerate(_exchanges(said), 1):
            told = self._told_before(reply[0])
            opening = told if opening is None else opening
            # A later system turn adds to the card, until the next takes its place.
            card = "\n\n".join(dict.fromkeys(filter(None, [*opening, *told[-1:]])))
            asked = content_id(asked, _joined(prompt))
            row = _columns([*prompt, *reversed(reply)], card)
            yield Item(
                id=names.of_turn(reply[0], name, number, asked),
                prompt=_joined(prompt) or None,
                reply=_joined(reply),
                reference=row.texts("reference"),
                needs_memory=row.flag("needs_memory"),
                person=person,
                probe=self._kept[id(prompt[-1] if prompt else reply[0])].id,
                tags=row.tags() | {PER: TURN, CONVERSATION: name, TURN: number},
            )

    def _told_before(self, reply: Message) -> list[str]:
        def is_earlier(one: Message) -> bool:
            if one.time and reply.time and one.time != reply.time:
                return one.time < reply.time
            return self._places[id(one)] < self._places[id(reply)]

        told = (one for key in dict.fromkeys((None, reply.session)) for one in self._systems[key])
        return [one.text for one in told if is_earlier(one)]


def _exchanges(said: Iterable[Message]) -> Iterator[tuple[list[Message], list[Message]]]:
    """Each run of the assistant's messages, after the user's run before it, if there is one."""
    prompt: list[Message] = []
    for role, members in groupby(said, lambda one: one.role):
        whole = list(members)
        run = [one for one in whole if one.text.strip()] or whole[:1]
        if role == "assistant":
            yield prompt, run
        prompt = run


def _joined(run: Iterable[Message]) -> str:
    return "\n".join(one.text for one in run)


def _columns(messages: Iterable[Message], card: str) -> Row:
    """The other cells of a turn's rows. Later messages win."""
    cells: Tags = {
        key: cell for one in messages for key, cell in one.tags.items() if cell is not None
    }
    if card:
        cells["system_message" if CARD in cells else CARD] = card
    gold = {
        name: key for name in ("reference", "needs_memory") if (key := field_called(name, cells))
    }
    return Row(Origin(grid=True), None, cells, gold)
