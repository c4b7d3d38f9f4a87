"""Whose history a chat is. Between people, each can be the subject, and the rest are context."""

from collections.abc import Iterator, Sequence

from personajudge.core.errors import InputError
from personajudge.core.readers.chats.chat import Chat
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.records import Message
from personajudge.core.text import fold

UNNAMED = "user"
_ALL = " (all)"
# What one group's copies may come to, if everyone in it gets every message.
MOST_COPIES = 200_000


def everyones_history(chats: Sequence[Chat], file: str | None) -> list[Message]:
    messages: list[Message] = []
    crowded = 0
    for chat in chats:
        people = chat.people if chat.between_people else []
        if not chat.between_people:
            messages += chat.messages
        elif len(people) <= 2 or len(people) * len(chat.messages) <= MOST_COPIES:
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
    people = list(dict.fromkeys(one.person for one in messages if one.person is not None))
    if not people:
        return _of_speaker(subject, messages, file)
    if subject.endswith(_ALL):
        subject = subject.removesuffix(_ALL)
        chats = [_as_one(subject, chat) for chat in chats]
        return history_of(subject, chats, file)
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


def _as_one(name: str, chat: Chat) -> Chat:
    """The user knows that these namesakes are one person."""
    same = {person for person in chat.people if fold(person).startswith(f"{fold(name)} (")}
    said = (m.model_copy(update={"person": name}) if m.person in same else m for m in chat.messages)
    return chat._replace(messages=list(said))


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
