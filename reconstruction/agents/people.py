"""Whose messages are whose, and in what order they were said."""

from collections.abc import Sequence
from datetime import datetime

from personajudge.core.errors import InputError
from personajudge.core.readers.chats.subjects import name_of_unnamed
from personajudge.core.records import Message
from personajudge.reconstruction.inputs import histories_of


def chosen_histories(
    messages: Sequence[Message], wanted: Sequence[str], file: str | None
) -> dict[str, list[Message]]:
    """The wanted people's messages, or everyone's. A history that names nobody takes their name."""
    named = list(dict.fromkeys(one.person for one in messages if one.person is not None))
    if named and not wanted and (stray := next((m for m in messages if m.person is None), None)):
        raise InputError(
            f"message '{stray.id}' names no person, though others do",
            file=file,
            field="person",
            fix="name a person in every row, or choose one with --person",
        )
    people = list(dict.fromkeys(wanted)) or named or [name_of_unnamed(messages)]
    found = histories_of(people, messages, file)
    return {found[name][0].person or name: _in_time_order(found[name]) for name in people}


def _in_time_order(messages: Sequence[Message]) -> list[Message]:
    """A message without a time stays behind the one before it."""
    times = []
    latest = datetime.min
    for message in messages:
        latest = message.time or latest
        times.append(latest)
    return [messages[at] for at in sorted(range(len(messages)), key=times.__getitem__)]
