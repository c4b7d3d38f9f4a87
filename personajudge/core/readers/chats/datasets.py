"""The conversations of published data sets, without their questions and answers.

These are LoCoMo, REALTALK, LongMemEval and HaluMem. Their suites read conversations here too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, JsonValue

from personajudge.core.readers.chats.chat import (
    NO_TEXT,
    Chat,
    Ids,
    distinct_names,
    lists_objects_with,
)
from personajudge.core.readers.chats.export_files import Export
from personajudge.core.readers.columns import Columns
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Cells, Row, refuse_repeats
from personajudge.core.readers.tables import TableSource, read_table
from personajudge.core.readers.times import published_time
from personajudge.core.readers.validation import LenientModel
from personajudge.core.records import Message, naive_utc
from personajudge.core.text import fold

LOCOMO = "LoCoMo"
LONGMEMEVAL_TIME = "%Y/%m/%d (%a) %H:%M"
_LOCOMO_TIME = "%I:%M %p on %d %B, %Y"
_REALTALK_TIME = "%d.%m.%Y, %H:%M:%S"
_HALUMEM_TIME = "%b %d, %Y, %H:%M:%S"

_T = TypeVar("_T")

_LOCOMO_COLUMNS = Columns(
    {"sample_id": (), "conversation": (), "qa": ()}, required=("sample_id", "conversation")
)
_SESSION = re.compile(r"session_([0-9]{1,9})")

_LISTS = ("haystack_session_ids", "haystack_dates", "haystack_sessions")
_ASKED = ("question_type", "question", "answer", "question_date", "answer_session_ids")
_LONGMEMEVAL_COLUMNS = Columns(
    dict.fromkeys(("question_id", *_ASKED, *_LISTS), ()), required=("question_id",)
)


def checked(shape: type[_T], value: object, row: Row, field: str, layout: str) -> _T:
    """`value`, found at `field` of a row of the data set `layout`, as that type."""
    fix = f"keep to {layout}'s layout; docs/locomo.md describes it"
    return row.validate(shape, value, fix, field)


def _rows(export: Export) -> Iterator[Row]:
    for row, cells in export.each(dict):
        yield Row(row.origin, row.number, cells, {name: name for name in cells})


def _with_own_ids(rows: Sequence[Row], field: str, what: str) -> list[Row]:
    keyed = ((row, row.required_name(field)) for row in rows)
    refuse_repeats(keyed, field, f"give each {what} its own id")
    return list(rows)


# LoCoMo and REALTALK: two people, in lists called session_1, session_2 and so on.


class _LocomoTurn(LenientModel):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


def is_locomo(record: Cells) -> bool:
    return _has_sessions_with(record.get("conversation"), "dia_id")


def locomo_rows(source: TableSource) -> list[Row]:
    return _with_own_ids(read_table(source, _LOCOMO_COLUMNS), "sample_id", "conversation")


def read_locomo(export: Export) -> list[Chat]:
    """Each conversation has people of its own, whatever their names."""
    rows = list(_rows(export))
    for place, row in enumerate(rows, 1):
        row.cells.setdefault("sample_id", f"conv-{place}")
        row.columns = {**row.columns, "sample_id": "sample_id"}
    chats = [conversation_messages(row) for row in _with_own_ids(rows, "sample_id", "conversation")]
    names = distinct_names(
        {(m.speaker, m.person): (m.speaker or "", m.person or "") for said in chats for m in said}
    )
    for said in chats:
        said[:] = [m.model_copy(update={"person": names[m.speaker, m.person]}) for m in said]
    return [Chat(said, between_people=True) for said in chats]


def conversation_messages(row: Row) -> list[Message]:
    """`person` is the conversation. Both speakers are people, so both have the role `user`."""
    conversation = checked(Cells, row.get("conversation"), row, "conversation", LOCOMO)
    messages: dict[str, Message] = {}
    for session in _sessions_in(conversation):
        field = f"conversation.{session}"
        stamp = conversation.get(f"{session}_date_time")
        time = published_time(stamp, _LOCOMO_TIME, row, f"{field}_date_time")
        for turn in checked(list[_LocomoTurn], conversation[session], row, field, LOCOMO):
            if turn.dia_id in messages:
                raise row.error(field, f"{shown(turn.dia_id)} is repeated", "use each dia_id once")
            messages[turn.dia_id] = Message(
                id=turn.dia_id,
                role="user",
                text=_with_photo(turn.text, turn.blip_caption),
                person=row.required_name("sample_id"),
                speaker=turn.speaker,
                session=session,
                time=time,
            )
    if not messages:
        raise row.error("conversation", "it has no messages", "list them under session_1 and on")
    return list(messages.values())


class _RealtalkTurn(LenientModel):
    speaker: str
    dia_id: str
    clean_text: str | None
    date_time: str | None = None
    blip_caption: str | list[str] | None = None


def is_realtalk(record: Cells) -> bool:
    return _has_sessions_with(record, "clean_text")


def read_realtalk(export: Export) -> list[Chat]:
    """A name is one person in every chat. Among several chats, ids open with the pair's names."""
    rows = list(_rows(export))
    spellings: dict[str, str] = {}
    ids = Ids()
    chats = []
    for row in rows:
        turns = [
            (session, turn)
            for session in _sessions_in(row.cells)
            for turn in export.parsed(list[_RealtalkTurn], row.cells[session], row, session)
        ]
        pair = sorted({re.sub(r"\W", "", fold(turn.speaker)) for _, turn in turns})
        prefix = "" if len(rows) == 1 else f"{'-'.join(pair)}:"
        messages = []
        for session, turn in turns:
            captions = turn.blip_caption
            caption = "; ".join(captions) if isinstance(captions, list) else captions
            if not (text := _with_photo(turn.clean_text or "", caption).strip()):
                export.skips[NO_TEXT] += 1
                continue
            name = spellings.setdefault(fold(turn.speaker), turn.speaker.strip())
            stamp = turn.date_time or row.cells.get(f"{session}_date_time")
            message = Message(
                id=ids.unique(prefix + turn.dia_id),
                role="user",
                text=text,
                person=name,
                speaker=name,
                session=prefix + session,
                time=published_time(stamp, _REALTALK_TIME, row, f"{session}.date_time"),
            )
            messages.append(message)
        chats.append(Chat(messages, between_people=True))
    return chats


def _has_sessions_with(fields: JsonValue, key: str) -> bool:
    return isinstance(fields, dict) and any(
        name.startswith("session_") and lists_objects_with(turns, key)
        for name, turns in fields.items()
    )


def _sessions_in(keys: Iterable[str]) -> list[str]:
    """By number, so that session_10 follows session_9."""
    numbers = {key: int(found[1]) for key in keys if (found := _SESSION.fullmatch(key))}
    return sorted(numbers, key=numbers.__getitem__)


def _with_photo(text: str, caption: str | None) -> str:
    return f"{text} [photo: {caption}]" if caption else text


# LongMemEval: for each question, a haystack of sessions.


class _HaystackTurn(LenientModel):
    role: Literal["user", "assistant"]
    content: str
    has_answer: bool = False


class Haystack(NamedTuple):
    """`sessions` maps the file's ids to ours; `answering` has the messages marked has_answer."""

    messages: list[Message]
    sessions: dict[str, list[str]]
    answering: list[str]


def longmemeval_rows(source: TableSource) -> list[Row]:
    return _with_own_ids(read_table(source, _LONGMEMEVAL_COLUMNS), "question_id", "question")


def read_longmemeval(export: Export) -> list[Chat]:
    rows = enumerate(_rows(export), 1)
    return [Chat(haystack(row, place).messages) for place, row in rows]


def haystack(row: Row, place: int) -> Haystack:
    """Sessions in time order, as s1, s2...

    The file's own ids are gold: `answer_` marks the evidence, and `_abs` an abstention.
    """
    names = checked(list[str | int], row.get(_LISTS[0]), row, _LISTS[0], "LongMemEval")
    dates = checked(list[str], row.get(_LISTS[1]), row, _LISTS[1], "LongMemEval")
    sessions = checked(list[list[_HaystackTurn]], row.get(_LISTS[2]), row, _LISTS[2], "LongMemEval")
    if not len(names) == len(dates) == len(sessions):
        problem = f"there are {len(sessions)} sessions, {len(names)} ids and {len(dates)} dates"
        raise row.error(_LISTS[2], problem, "give each session one id and one date")
    times = [published_time(date, LONGMEMEVAL_TIME, row, _LISTS[1]) for date in dates]
    found = Haystack([], defaultdict(list), [])
    order = sorted(range(len(sessions)), key=lambda at: times[at] or datetime.min)
    for number, at in enumerate(order, 1):
        found.sessions[str(names[at])].append(f"s{number}")
        for turn_number, turn in enumerate(sessions[at], 1):
            message = Message(
                id=f"s{number}:{turn_number}",
                role=turn.role,
                text=turn.content,
                person=f"history-{place}",
                session=f"s{number}",
                time=times[at],
            )
            found.messages.append(message)
            if turn.has_answer:
                found.answering.append(message.id)
    if not found.messages:
        raise row.error(_LISTS[2], "it has no messages", "give the question its history")
    return found


# HaluMem: a user a line, in the data set and in a system's results.


def _halumem_time(text: str) -> datetime:
    try:
        if text[:1].isdigit():
            return naive_utc(datetime.fromisoformat(text))
        return datetime.strptime(text, _HALUMEM_TIME)
    except (ValueError, OverflowError):
        raise ValueError(f"{shown(text)} is not a time like 'Sep 04, 2025, 18:42:18'") from None


def _checked_time(text: str) -> str:
    _halumem_time(text)
    return text


class _HalumemTurn(LenientModel):
    role: Literal["user", "assistant"]
    content: str
    timestamp: Annotated[str, AfterValidator(_checked_time)] | None = None


class Dialogue(LenientModel):
    """One session of HaluMem."""

    dialogue: list[_HalumemTurn] = []

    def messages(self, position: int, person: str) -> list[Message]:
        """The files have no message ids, so ours are SESSION-TURN, both counted from 0."""
        return [
            Message(
                id=f"{position}-{at}",
                role=turn.role,
                text=turn.content,
                person=person,
                session=str(position),
                time=_halumem_time(turn.timestamp) if turn.timestamp else None,
            )
            for at, turn in enumerate(self.dialogue)
        ]


class User(LenientModel):
    """One line of HaluMem, less its sessions."""

    uuid: str
    user_name: str | None = None
    persona_info: str = ""

    @property
    def name(self) -> str | None:
        stated = self.persona_info.partition("Name:")[2].partition(";")[0].strip()
        return self.user_name or stated or None


class _ChattingUser(User):
    sessions: list[Dialogue]


def is_halumem(record: Cells) -> bool:
    sessions, keys = record.get("sessions"), ("dialogue", "memory_points")
    return "uuid" in record and any(lists_objects_with(sessions, key) for key in keys)


def read_halumem(export: Export) -> list[Chat]:
    """A person is a uuid, as in HaluMem's personas. The name is the user's `speaker`."""
    chats: dict[str, Chat] = {}
    for _, user in export.each(_ChattingUser):
        if earlier := chats.get(user.uuid):
            export.skips["messages of users that a later line repeats"] += len(earlier.messages)
        named = {"speaker": user.name}
        messages = [
            message.model_copy(update=named) if message.role == "user" else message
            for position, session in enumerate(user.sessions)
            for message in session.messages(position, user.uuid)
        ]
        chats[user.uuid] = Chat(messages)
    return list(chats.values())
