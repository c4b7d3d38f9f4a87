"""When each session is ingested, and each probe asked."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate, groupby
from typing import NamedTuple

from personajudge.core.chronology import in_time_order, said_by
from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown
from personajudge.core.records import Message, Record
from personajudge.suites.systems.protocol import Query, Session, Turn


class Probe(Record):
    """A question, its place in a person's history, and the gold that only the oracles get.

    It is asked just `before` the message with that id, or just `after` it; else once every
    message up to `time` is ingested; else at the end. `evidence` holds ids of messages or
    sessions, for `oracle-evidence`; `state` holds the true facts, for `oracle-state`.
    """

    id: str
    text: str
    person: str | None = None
    before: str | None = None
    after: str | None = None
    time: datetime | None = None
    choices: dict[str, str] = {}
    is_chat: bool = False
    evidence: tuple[str, ...] = ()
    state: tuple[str, ...] = ()

    def query(self) -> Query:
        return Query(text=self.text, time=self.time, choices=self.choices, is_chat=self.is_chat)


class Step(NamedTuple):
    """Ingest `part`. `finished` is the whole session, if this part ends it."""

    part: Session
    finished: Session | None


class Schedule:
    """One person's ordered messages, cut at the sessions' ends and at the probes."""

    def __init__(self, messages: Sequence[Message], probes: Sequence[tuple[int, Probe]]) -> None:
        self._messages = messages
        self._said_by = said_by(messages)
        self.positions = {message.id: at for at, message in enumerate(messages)}
        self.sessions = {message.id: _session_of(message) for message in messages}
        self._due: dict[int, list[tuple[int, Probe]]] = defaultdict(list)
        for number, probe in probes:
            self._due[self._visible(probe)].append((number, probe))

    def __iter__(self) -> Iterator[Step | tuple[int, Probe]]:
        yield from self._due.get(0, ())
        names = [_session_of(message) for message in self._messages]
        ends = {name: at for at, name in enumerate(names)}
        so_far: dict[str, list[Turn]] = defaultdict(list)
        cuts = list(accumulate(at in self._due for at in range(len(names))))
        for (name, _), group in groupby(range(len(names)), lambda at: (names[at], cuts[at])):
            places = list(group)
            turns = [_turn(self._messages[at]) for at in places]
            so_far[name] += turns
            is_last = ends[name] == places[-1]
            yield Step(_session(name, turns), _session(name, so_far[name]) if is_last else None)
            yield from self._due.get(places[-1] + 1, ())

    def _visible(self, probe: Probe) -> int:
        mark = probe.before if probe.before is not None else probe.after
        if mark is not None:
            if mark not in self.positions:
                raise InputError(
                    f"probe {shown(probe.id)} is placed at message {shown(mark)}, "
                    "which is not in that person's history",
                    fix="give the history that the probes were made from",
                )
            return self.positions[mark] + (probe.before is None)
        return bisect_right(self._said_by, probe.time or datetime.max)


def schedules_of(
    history: Sequence[Message], probes: Sequence[Probe], keep_order: bool, *, everyone: bool
) -> dict[str | None, Schedule]:
    """A schedule for each person who has a probe, or for `everyone`."""
    messages: dict[str | None, list[Message]] = defaultdict(list)
    for message in history:
        messages[message.person].append(message)
    asked: dict[str | None, list[tuple[int, Probe]]] = defaultdict(list)
    for number, probe in enumerate(probes):
        person = probe.person
        if len(messages) == 1 and (person is None or None in messages):
            person = next(iter(messages))
        if person not in messages:
            raise InputError(
                f"probe {shown(probe.id)} is about {shown(person)}, who has no messages",
                fix="name each probe's person as the history does",
            )
        asked[person].append((number, probe))
    return {
        person: Schedule(own if keep_order else in_time_order(own), asked[person])
        for person, own in messages.items()
        if everyone or person in asked
    }


def _session_of(message: Message) -> str:
    if message.session is not None:
        return message.session
    return message.time.date().isoformat() if message.time else "chat"


def _turn(one: Message) -> Turn:
    return Turn(id=one.id, role=one.role, text=one.text, speaker=one.speaker, time=one.time)


def _session(name: str, turns: Sequence[Turn]) -> Session:
    return Session(id=name, messages=tuple(turns), time=turns[0].time)
