"""The dialogues of HaluMem's data set, or of a system's results: a user a line."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator

from personajudge.core.readers.chats.chat import Chat, Skips, shaped
from personajudge.core.readers.chats.parts import Part, records
from personajudge.core.readers.notices import shown
from personajudge.core.readers.published import Published
from personajudge.core.records import Message, naive_utc

_TIME = "%b %d, %Y, %H:%M:%S"


def read_time(text: str) -> datetime:
    try:
        time = (
            datetime.fromisoformat(text) if text[:1].isdigit() else datetime.strptime(text, _TIME)
        )
        return naive_utc(time)
    except (ValueError, OverflowError):
        raise ValueError(f"{shown(text)} is not a time like 'Sep 04, 2025, 18:42:18'") from None


def _a_time(text: str) -> str:
    read_time(text)
    return text


class Turn(Published):
    role: Literal["user", "assistant"]
    content: str
    timestamp: Annotated[str, AfterValidator(_a_time)] | None = None


class Dialogue(Published):
    dialogue: list[Turn] = []

    def messages(self, position: int, person: str) -> list[Message]:
        """The files have no message ids, so ours are SESSION-TURN, both counted from 0."""
        return [
            Message(
                id=f"{position}-{at}",
                role=turn.role,
                text=turn.content,
                person=person,
                session=str(position),
                time=read_time(turn.timestamp) if turn.timestamp else None,
            )
            for at, turn in enumerate(self.dialogue)
        ]


class User(Published):
    uuid: str
    user_name: str | None = None
    persona_info: str = ""

    @property
    def name(self) -> str | None:
        stated = self.persona_info.partition("Name:")[2].partition(";")[0].strip()
        return self.user_name or stated or None


class _ChattingUser(User):
    sessions: list[Dialogue]


def read_halumem(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    """A person is a uuid, as in HaluMem's personas. The name is the user's `speaker`."""
    chats: dict[str, Chat] = {}
    for row, record in records(parts):
        user = shaped(_ChattingUser, record, row, "HaluMem")
        if user.uuid in chats:
            skips["messages of users that a later line repeats"] += len(chats[user.uuid].messages)
        named = {"speaker": user.name}
        messages = [
            message.model_copy(update=named) if message.role == "user" else message
            for position, session in enumerate(user.sessions)
            for message in session.messages(position, user.uuid)
        ]
        chats[user.uuid] = Chat(messages)
    return list(chats.values())
