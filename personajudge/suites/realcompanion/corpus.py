"""The suite's items with their histories: each checked against the other, and placed in it.

Items come in our items format, or under the field names that are known of RealCompanion's.
"""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from personajudge.core.chronology import said_by
from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import (
    Columns,
    HistorySource,
    Row,
    TableSource,
    read_history,
    read_table,
)
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES
from personajudge.core.readers.items import turn_text
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import as_id, is_blank, is_gap, refuse_repeats, scalar_text
from personajudge.core.readers.source import as_source
from personajudge.core.readers.times import ParsedTime, TimeReader
from personajudge.core.records import Message, end_of_day
from personajudge.core.signature import short_hash
from personajudge.core.text import fold
from personajudge.reconstruction.inputs import histories_of
from personajudge.suites.systems import Probe

TRACKS = ("chat", "qa")
STRATA = ("proportional", "enriched", "abstention")
KINDS = ("tier", "category", "locus")
NO_STRATUM = "unstratified"
# How many messages before a probe are on screen, and so are not memory.
WINDOW = 10

_SPELLINGS = {"question": "qa", "questions": "qa"}
_ID_KEYS = ("id", "dayid", "message", "message_id")
_DISTANT_LISTS = ("evidence", "required_context", "profile_refs", "episode_refs")
_COLUMNS = Columns(
    {
        "id": ("item_id", "item"),
        "person": (*PERSON_NAMES, "subject"),
        "probe": ("probe_id", "probe_dayid"),
        "prompt": ("question", "query"),
        "reference": ("references", "gold", "gold_answer", "reference_answer", "reference_reply"),
        "evidence": ("evidence_ids",),
        "time": TIME_NAMES,
        **dict.fromkeys(("context", "needs_memory", "recent_context", *_DISTANT_LISTS[1:]), ()),
    },
    last_resorts={"id": ("question_id", "qid", "probe_dayid"), "reference": ("answer",)},
)
_ID_LISTS = (*_DISTANT_LISTS, "recent_context")


@dataclass(frozen=True)
class SuiteItem:
    """`key` is the id, made longer only if another person or track has the same one.

    `gold` is every cited message, and `distant` those that are not in `recent_context`.
    """

    key: str
    id: str
    person: str | None
    track: str
    stratum: str
    prompt: str | None
    probe: str | None
    time: datetime | None
    reference: tuple[str, ...]
    context: tuple[str, ...]
    gold: tuple[str, ...]
    distant: tuple[str, ...]
    needs_memory: bool
    scoreable: bool
    model_labelled: bool
    kinds: Mapping[str, str]
    row: Row = field(repr=False)

    @property
    def is_control(self) -> bool:
        return self.stratum == "abstention"

    @property
    def is_unanswerable(self) -> bool:
        """A control that calls for the past, such as "did I ever tell you?", and finds nothing."""
        return self.is_control and self.needs_memory

    @property
    def is_question(self) -> bool:
        return self.track == "qa" or self.is_unanswerable

    @property
    def is_memory_dependent(self) -> bool:
        return self.needs_memory and not self.is_control


class Chat:
    """One person's messages, oldest first."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.messages = messages
        self._said_by = said_by(messages)
        self.position = {one.id: at for at, one in enumerate(self.messages)}

    def visible(self, item: SuiteItem) -> int:
        """How many messages came before the item. A prompt of its own is asked after its probe."""
        if item.probe is not None:
            return self.position[item.probe] + (not self.is_prompt(item))
        return bisect_right(self._said_by, item.time or datetime.max)

    def is_prompt(self, item: SuiteItem) -> bool:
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
        is_prompt = chat.is_prompt(item)
        then = chat.messages[chat.position[item.probe]].time if item.probe else None
        return Probe(
            id=item.key,
            text=item.prompt or "",
            person=item.person,
            before=item.probe if is_prompt else None,
            after=None if is_prompt else item.probe,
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
    found = _read_items(data)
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
        own = histories_of(people, read_history(history), file_of(history))
        chats = {person: Chat(messages) for person, messages in own.items()}
        items = [_placed(one, chats[one.person]) for one in items]
    return Corpus(items, [one for one in found if not one.scoreable], chats, (data, history))


def _read_items(source: TableSource) -> list[SuiteItem]:
    rows = read_table(source, _COLUMNS)
    times = TimeReader(rows, "time")
    items = [_item(row, _cutoff(times.written(row, "time"))) for row in rows]
    refuse_repeats(
        ((one.row, (one.track, one.person, one.id)) for one in items),
        "id",
        "give each of a person's items on one track its own id",
    )
    uses = Counter(one.id for one in items)
    return [
        one if uses[one.id] == 1 else replace(one, key=f"{one.track}/{one.person}/{one.id}")
        for one in items
    ]


def _item(row: Row, time: datetime | None) -> SuiteItem:
    tags = row.tags()
    probe, prompt = row.name("probe"), row.text("prompt") or None
    if probe is None and prompt is None:
        raise row.error(
            "probe", "the item has no probe and no prompt", "give a message id, or the text asked"
        )
    recent = message_ids(row, "recent_context")
    cited = dict.fromkeys(one for name in _DISTANT_LISTS for one in message_ids(row, name))
    distant = tuple(one for one in cited if one not in recent)
    stated = row.flag("needs_memory")
    name = row.name("id") or probe or row.required_name("id")
    scoreable = scalar_text(tags.get("scoreable", True))
    return SuiteItem(
        key=name,
        id=name,
        person=row.name("person"),
        track=one_of(row, "track", tags.get("track"), TRACKS) or ("chat" if probe else "qa"),
        stratum=one_of(row, "stratum", tags.get("stratum"), STRATA) or NO_STRATUM,
        prompt=prompt,
        probe=probe,
        time=time,
        reference=row.texts("reference"),
        context=tuple(turn_text(entry, row) for entry in row.members("context")),
        gold=(*distant, *dict.fromkeys(recent)),
        distant=distant,
        needs_memory=bool(distant) if stated is None else stated,
        scoreable=scoreable.lower() not in ("false", "no", "0"),
        model_labelled=tags.get("labels") == "model-labelled",
        kinds={kind: scalar_text(tags[kind]) for kind in KINDS if tags.get(kind) is not None},
        row=row,
    )


def _cutoff(when: ParsedTime | None) -> datetime | None:
    """An item that is timed by a bare day keeps that day's messages."""
    return when and (end_of_day(when.start) if when.period == "day" else when.start)


def message_ids(row: Row, name: str) -> tuple[str, ...]:
    """Ids, or objects that hold one."""
    ids = []
    for member in row.members(name):
        found = member
        if isinstance(member, dict):
            found = next((member[key] for key in _ID_KEYS if key in member), None)
        if not isinstance(found, str | int | float):
            raise row.error(
                name, f"cannot read {shown(member)} as a message id", 'write it like ["m1", "m2"]'
            )
        ids.append(as_id(found))
    return tuple(ids)


def one_of(row: Row, name: str, value: JsonValue, allowed: Sequence[str]) -> str | None:
    if is_blank(value) or is_gap(value):
        return None
    spelt = scalar_text(value).strip().lower()
    if (spelt := _SPELLINGS.get(spelt, spelt)) not in allowed:
        raise row.error(name, f"{shown(value)} is not a {name}", f"write {', '.join(allowed)}")
    return spelt


def _placed(item: SuiteItem, chat: Chat) -> SuiteItem:
    """The checked item, with the prompt and context that the history gives where it has none."""
    row, whose = item.row, f" of {shown(item.person)}" if item.person else ""
    cited = [(name, one) for name in _ID_LISTS for one in message_ids(row, name)]
    for name, one in [*([("probe", item.probe)] if item.probe else []), *cited]:
        if one not in chat.position:
            problem = f"the history{whose} has no message with the id {shown(one)}"
            raise row.error(name, problem, "give the history that the items were made from")
    if item.time and item.probe is None and not any(one.time for one in chat.messages):
        problem = "the history has no times, so the item cannot be placed in it"
        fix = "give the history a `time` column, or the item a `probe` id"
        raise row.error("time", problem, fix)
    visible = chat.visible(item)
    for name, one in cited:
        if chat.position[one] >= visible:
            fix = "cite only earlier messages, or mark the item `scoreable: false`"
            raise row.error(name, f"message {shown(one)} does not come before the probe", fix)
    if not chat.is_prompt(item):
        return item
    screen = as_context(chat.messages[screen_start(chat.messages, visible) : visible])
    return replace(item, prompt=chat.messages[visible].text, context=item.context or screen)


def screen_start(messages: Sequence[Message], probe: int, window: int = WINDOW) -> int:
    """The first of the messages on screen: the last `window` before the probe, in its session."""
    start = probe
    while start > max(0, probe - window) and messages[start - 1].session == messages[probe].session:
        start -= 1
    return start


def as_context(messages: Sequence[Message]) -> tuple[str, ...]:
    """As an item's `context` holds turns."""
    return tuple(f"{one.role}: {one.text}" for one in messages)
