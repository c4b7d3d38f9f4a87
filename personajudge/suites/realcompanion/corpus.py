"""Items with their histories: each checked against the other, and placed in it."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from personajudge.core.chronology import said_by
from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import HistorySource, TableSource, read_history
from personajudge.core.readers.notices import shown
from personajudge.core.readers.source import as_source
from personajudge.core.records import Message
from personajudge.core.signature import short_hash
from personajudge.core.text import fold
from personajudge.reconstruction.inputs import histories_of
from personajudge.suites.realcompanion.items import SuiteItem, message_ids, read_suite_items
from personajudge.suites.realcompanion.screen import as_context, screen_start
from personajudge.suites.systems import Probe

_ID_LISTS = ("evidence", "required_context", "profile_refs", "episode_refs", "recent_context")


class Chat:
    """One person's messages, oldest first."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.messages = messages
        self._said_by = said_by(messages)
        self.position = {one.id: at for at, one in enumerate(self.messages)}

    def visible(self, item: SuiteItem) -> int:
        """How many messages came before the item. A prompt of its own is asked after its probe."""
        if item.probe is not None:
            return self.position[item.probe] + (not self.is_said(item))
        return bisect_right(self._said_by, item.time or datetime.max)

    def is_said(self, item: SuiteItem) -> bool:
        """Whether the probe message is itself what is to be answered."""
        if item.probe is None:
            return False
        text = self.messages[self.position[item.probe]].text
        return item.prompt is None or fold(item.prompt) == fold(text)


@dataclass(frozen=True)
class Corpus:
    """`items` are the scoreable ones. `chats` is empty without a history."""

    items: Sequence[SuiteItem]
    unscoreable: Sequence[SuiteItem]
    chats: Mapping[str | None, Chat]
    sources: tuple[object, ...]

    @cached_property
    def history(self) -> list[Message]:
        """Under the names that the items use."""
        return [
            one if one.person == person else one.model_copy(update={"person": person})
            for person, chat in self.chats.items()
            for one in chat.messages
        ]

    @property
    def model_labelled(self) -> bool:
        return any(one.model_labelled for one in self.items)

    def unscoreable_in(self, track: str, stratum: str) -> list[SuiteItem]:
        return [one for one in self.unscoreable if (one.track, one.stratum) == (track, stratum)]

    def probe(self, item: SuiteItem) -> Probe:
        chat = self.chats[item.person]
        is_said = chat.is_said(item)
        then = chat.messages[chat.position[item.probe]].time if item.probe else None
        return Probe(
            id=item.key,
            text=item.prompt or "",
            person=item.person,
            before=item.probe if is_said else None,
            after=None if is_said else item.probe,
            time=item.time or then,
            is_chat=item.track == "chat",
            evidence=item.gold,
        )

    def fingerprint(self) -> str:
        labels = (
            [one.key, one.track, one.stratum, one.prompt, one.reference, one.gold, one.needs_memory]
            for one in sorted(self.items, key=lambda one: one.key)
        )
        return short_hash(list(labels))


def load_corpus(data: TableSource, history: HistorySource | None, *, needs_history: bool) -> Corpus:
    """`data` is the items, or a folder with items.jsonl and perhaps history.jsonl."""
    if isinstance(data, str | os.PathLike) and Path(data).is_dir():
        beside = Path(data) / "history.jsonl"
        history = beside if history is None and beside.is_file() else history
        data = replace(as_source(data), path=Path(data) / "items.jsonl")
    found = read_suite_items(data)
    if history is None and needs_history:
        raise InputError(
            "this needs the chats that the items come from",
            fix="pass --history, or a folder with items.jsonl and history.jsonl",
        )
    items = [one for one in found if one.scoreable]
    if not items:
        raise found[0].row.error("scoreable", "no item is scoreable", "derive the items again")
    chats: dict[str | None, Chat] = {}
    if history is not None:
        people = list(dict.fromkeys(one.person for one in items))
        file = file_of(history)
        own = histories_of(people, read_history(history), file)
        chats = {person: Chat(messages) for person, messages in own.items()}
        items = [_placed(one, chats[one.person]) for one in items]
    return Corpus(items, [one for one in found if not one.scoreable], chats, (data, history))


def grouped(
    items: Iterable[SuiteItem],
    name_of: Callable[[SuiteItem], str | None],
    order: Sequence[str] = (),
) -> dict[str, list[SuiteItem]]:
    """The names in `order` first, then the rest by the alphabet. Nameless items are left out."""
    groups = defaultdict(list)
    for item in items:
        if (name := name_of(item)) is not None:
            groups[name].append(item)
    return {name: groups[name] for name in (*order, *sorted(groups)) if name in groups}


def _placed(item: SuiteItem, chat: Chat) -> SuiteItem:
    """The checked item, with the prompt and context that the history gives where it has none."""
    _check(item, chat)
    if item.probe is None or not chat.is_said(item):
        return item
    at = chat.position[item.probe]
    screen = chat.messages[screen_start(chat.messages, at) : at]
    return replace(item, prompt=chat.messages[at].text, context=item.context or as_context(screen))


def _check(item: SuiteItem, chat: Chat) -> None:
    cited = [(name, one) for name in _ID_LISTS for one in message_ids(item.row, name)]
    for name, one in [*([("probe", item.probe)] if item.probe else []), *cited]:
        if one not in chat.position:
            whose = f" of {shown(item.person)}" if item.person else ""
            raise item.row.error(
                name,
                f"the history{whose} has no message with the id {shown(one)}",
                "give the history that the items were made from",
            )
    if item.time and item.probe is None and not any(one.time for one in chat.messages):
        raise item.row.error(
            "time",
            "the history has no times, so the item cannot be placed in it",
            "give the history a `time` column, or the item a `probe` id",
        )
    visible = chat.visible(item)
    for name, one in cited:
        if chat.position[one] >= visible:
            raise item.row.error(
                name,
                f"message {shown(one)} does not come before the probe",
                "cite only earlier messages, or mark the item `scoreable: false`",
            )
