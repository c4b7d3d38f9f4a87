"""WhatsApp's files give only names, and two people in two files may have the same."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from personajudge.core.files import PathArg
from personajudge.core.readers.chats.chat import Chat, distinct_names
from personajudge.core.readers.notices import shown, warn
from personajudge.core.text import fold

# Two files with one name in common are as likely to hold two namesakes.
_FEWEST_CHATS_OF_AN_OWNER = 3


def told_apart(chats: Sequence[Chat], files: Sequence[PathArg]) -> list[Chat]:
    """A name is one person within a chat, in overlapping exports of it, and as the phone's owner.

    Others who share a name get their file's beside it: `Ben (work)`.
    """
    if len(chats) < 2:
        return list(chats)
    root = Path(os.path.commonpath([Path(file).parent for file in files]))
    paths = [Path(file).relative_to(root) for file in files]
    firsts = _first_exports(chats)
    owner = _owner(chats, paths, distinct=len(set(firsts)))
    keys = [
        {name: (name, 0 if name == owner else first) for name in chat.people}
        for chat, first in zip(chats, firsts, strict=True)
    ]
    marks = [path.with_suffix("").as_posix().removesuffix("/_chat") for path in paths]
    names = distinct_names({key: (key[0], marks[key[1]]) for own in keys for key in own.values()})
    if owner:
        warn(str(root), f"{shown(owner)} is read as the phone's owner, one person in every file")
    return [
        chat._replace(
            messages=[
                one.model_copy(update={"person": names[own[one.person or ""]]})
                for one in chat.messages
            ]
        )
        for chat, own in zip(chats, keys, strict=True)
    ]


def _owner(chats: Sequence[Chat], paths: Sequence[Path], distinct: int) -> str | None:
    """WhatsApp calls the export of a chat between two after the one who is not the owner."""
    owners = set()
    for chat, path in zip(chats, paths, strict=True):
        title = fold(" ".join(part for part in path.parts if "whatsapp" in part.lower()))
        unnamed = [name for name in chat.people if f" {fold(name)}" not in title]
        if len(chat.people) == 2 and len(unnamed) == 1:
            owners.add(unnamed[0])
    if not owners and distinct >= _FEWEST_CHATS_OF_AN_OWNER:
        owners = set.intersection(*(set(chat.people) for chat in chats))
    return owners.pop() if len(owners) == 1 else None


def _first_exports(chats: Sequence[Chat]) -> list[int]:
    """For each file, the first that holds the same chat: they share messages by two people."""
    seen: dict[object, int] = {}
    firsts: list[int] = []
    for at, chat in enumerate(chats):
        shared: dict[int, set[str | None]] = defaultdict(set)
        for one in chat.messages:
            if (earlier := seen.setdefault((one.time, one.person, one.text), at)) != at:
                shared[firsts[earlier]].add(one.person)
        firsts.append(next((first for first, who in shared.items() if len(who) > 1), at))
    return firsts
