"""Whose messages are whose."""

from collections.abc import Sequence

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
    return {said[0].person or name: said for name in people for said in [found[name]]}
