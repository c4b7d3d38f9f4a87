"""A plot put into words: sessions of timed messages, and the filler that pads a history.

Each message knows which facts and traps were planted in it. Filler is whole sessions of impersonal
errands, put between the real ones.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Literal

from personajudge.core.models.prompting import estimate_tokens
from personajudge.simulate.life import Fact, Life
from personajudge.simulate.plot import Beat, Plot, Trap
from personajudge.simulate.templates import (
    WEEKDAYS,
    Slots,
    data,
    render,
    scenes,
    spell_date,
    states_the_value,
)

_LOOKS_BACK_ON_THE_DAY = re.compile(r"today|tonight|since I|\{workday\}|\{dayoff\}")
_VALUE_SLOTS = ("v", "x", "old", "other")
_USUAL_SESSION_TOKENS = 500


@dataclass(eq=False)
class ChatTurn:
    """`keep` holds the words that any rewording must keep."""

    role: Literal["user", "assistant"]
    text: str
    purpose: str = "tell"
    facts: list[Fact] = field(default_factory=list)
    traps: list[Trap] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    recalls: Fact | None = None
    id: str = ""
    time: datetime = datetime.min


@dataclass(eq=False)
class ChatSession:
    id: str
    turns: list[ChatTurn]
    is_filler: bool = False

    @property
    def start(self) -> datetime:
        return self.turns[0].time

    @property
    def end(self) -> datetime:
        return self.turns[-1].time


def write_sessions(plot: Plot, rng: Random) -> list[ChatSession]:
    life = plot.life
    writer = _Writer(life, rng)
    usual_hour = rng.choice((7, 8, 12, 18, 21))
    sessions = []
    for day, beats, signs_off in zip(life.dates, plot.sessions, plot.signs_off, strict=True):
        rng.shuffle(beats)
        # Nobody saves a break-up or a new job until after the small talk.
        beats.sort(key=_urgency)
        scenes = [one.scene for beat in beats for one in (beat, beat.aside) if one]
        is_late = any(_LOOKS_BACK_ON_THE_DAY.search(turn) for scene in scenes for turn in scene)
        hour = rng.randint(19, 22) if is_late else usual_hour + rng.randint(0, 1)
        start = datetime.combine(day, time(hour, rng.randrange(60), rng.randrange(60)))
        turns = writer.session(beats, _clock(day, hour), signs_off)
        sessions.append(timed_session(life.person, turns, start, rng, most=3000))
    return sessions


def _urgency(beat: Beat) -> tuple[bool, bool]:
    is_a_change = beat.fact is not None and beat.fact.replaces is not None
    return not (beat.is_news and is_a_change), not beat.is_news


def _clock(day: date, hour: int) -> Slots:
    is_weekend = day.weekday() >= 5
    part = "morning" if hour < 12 else "afternoon" if hour < 18 else "evening"
    return {
        "greeting": f"Good {part}",
        "workday": {5: "yesterday", 6: "on Friday"}.get(day.weekday(), "today"),
        "dayoff": "today" if is_weekend else f"on {WEEKDAYS[5 + day.day % 2]}",
    }


class _Writer:
    """Words one person's sessions in their voice."""

    def __init__(self, life: Life, rng: Random) -> None:
        self._voice = life.voice
        self._rng = rng
        self._phrases: dict[str, list[str]] = {}

    def phrase(self, kind: str) -> str:
        """Every phrase of a kind is used before any comes round again."""
        if not self._phrases.get(kind):
            own = self._voice.phrases.get(kind) or data("people")[kind]
            self._phrases[kind] = self._rng.sample(own, len(own))
        return self._phrases[kind].pop()

    def session(self, beats: list[Beat], clock: Slots, signs_off: bool) -> list[ChatTurn]:
        turns: list[ChatTurn] = []
        for beat in beats:
            own = self._scene(beat, clock)
            if beat.aside:
                self._drop_in(self._scene(beat.aside, clock)[0], own, beat.follows_on)
            if not turns or self._rng.random() < (0.3 if beat.aside else 0.8):
                opener = self.phrase("turn" if turns else "hello").format_map(clock)
                own[0].text = f"{opener} {own[0].text}".strip()
            turns += own
        if signs_off:
            turns += [
                ChatTurn("user", self.phrase("bye")),
                ChatTurn("assistant", self.phrase("farewells")),
            ]
        for turn in turns[::2]:
            turn.text = self._voice.send(turn.text)
        return turns

    def _drop_in(self, remark: ChatTurn, host: list[ChatTurn], follows_on: bool) -> None:
        """The remark goes unanswered, as passing remarks do."""
        bridge = self.phrase("leads_on" if follows_on else "anyway")
        remark.text = " ".join(filter(None, (remark.text, bridge, host[0].text)))
        host[0] = remark

    def _scene(self, beat: Beat, clock: Slots) -> list[ChatTurn]:
        slots = {**clock, **beat.slots}
        turns = []
        for at, template in enumerate(beat.scene):
            if at % 2:
                turn = ChatTurn("assistant", render(template, slots, self._rng))
            else:
                turn = ChatTurn("user", self._voice.say(template, slots, self._rng), beat.purpose)
            values = [slots[name] for name in _VALUE_SLOTS if f"{{{name}}}" in template]
            turn.keep = [one for one in values if one.lower() in turn.text.lower()]
            _note_what_is_planted(turn, template, beat)
            turns.append(turn)
        if beat.purpose == "recall":
            turns[0].recalls = beat.fact
        return turns


def _note_what_is_planted(turn: ChatTurn, template: str, beat: Beat) -> None:
    is_true = turn.role == "user" and states_the_value(template)
    is_false = "{x}" in template
    if beat.fact and is_true:
        turn.facts.append(beat.fact)
    if beat.side_fact and is_false and turn.role == "user":
        turn.facts.append(beat.side_fact)
    if beat.trap and (is_true or is_false):
        turn.traps.append(beat.trap)


def timed_session(
    person: str, turns: list[ChatTurn], start: datetime, rng: Random, most: int
) -> ChatSession:
    """Ids come from the clock, so that filler neither shifts them nor can be told by them.

    The session lasts at most `most` seconds.
    """
    pauses = [
        rng.randint(2, 9) if one.role == "assistant" else rng.randint(8, 70) + len(one.text) // 3
        for one in turns
    ]
    squeeze = min(1, most / sum(pauses))
    session = f"{person}-{start:%y%m%d-%H%M}"
    elapsed = 0
    for number, (turn, pause) in enumerate(zip(turns, pauses, strict=True), start=1):
        turn.id = f"{session}-{number}"
        elapsed += pause if number > 1 else 0
        turn.time = start + timedelta(seconds=int(elapsed * squeeze))
    return ChatSession(session, turns)


def tokens_in(turns: Sequence[ChatTurn]) -> int:
    return sum(estimate_tokens(one.text) for one in turns)


def with_filler(
    life: Life, sessions: list[ChatSession], tokens: int, rng: Random
) -> list[ChatSession]:
    """The sessions, untouched, among enough filler to reach `tokens`."""
    lacking = tokens - sum(tokens_in(one.turns) for one in sessions)
    hours = _free_hours(life, sessions)
    rng.shuffle(hours)
    filler = []
    while lacking > 0:
        share = max(_USUAL_SESSION_TOKENS * rng.uniform(0.2, 1.8), lacking / len(hours))
        wanted = min(lacking, share)
        turns: list[ChatTurn] = []
        size = 0
        while size < wanted:
            turns += (errand := _errand(life, rng))
            size += tokens_in(errand)
        start = hours.pop() + timedelta(seconds=rng.randrange(900))
        session = timed_session(life.person, turns, start, rng, most=2600)
        session.is_filler = True
        filler.append(session)
        lacking -= size
    return sorted([*sessions, *filler], key=lambda one: one.start)


def _free_hours(life: Life, sessions: Sequence[ChatSession]) -> list[datetime]:
    taken = {(at.date(), at.hour) for one in sessions for at in (one.start, one.end)}
    days = [life.dates[0] + timedelta(day) for day in range(1, life.day(-1))]
    return [
        datetime.combine(day, time(hour))
        for day in days
        for hour in range(7, 23)
        if (day, hour) not in taken
    ]


def _errand(life: Life, rng: Random) -> list[ChatTurn]:
    kind = rng.choice(list(_ERRANDS))
    slots = _ERRANDS[kind](rng)
    voice = life.voice
    return [
        ChatTurn("assistant", render(turn, slots, rng))
        if at % 2
        else ChatTurn("user", voice.send(voice.say(turn, slots, rng)))
        for at, turn in enumerate(rng.choice(scenes(data("filler")["scenes"][kind])))
    ]


def _convert(rng: Random) -> Slots:
    unit, other, factor = rng.choice(data("filler")["units"])
    amount = rng.randint(2, 900)
    return {
        "a": str(amount),
        "unit": unit,
        "other": other,
        "factor": f"{factor:.4g}",
        "answer": f"{amount * factor:.1f}",
        "double": f"{2 * amount * factor:.1f}",
    }


def _percent(rng: Random) -> Slots:
    amount, rate = rng.randint(12, 1500), rng.randint(3, 70)
    return {
        "a": str(amount),
        "rate": str(rate),
        "one": f"{amount / 100:.2f}",
        "answer": f"{amount * rate / 100:.2f}",
        "rest": f"{amount * (100 - rate) / 100:.2f}",
    }


def _days(rng: Random) -> Slots:
    first = date(1800, 1, 1) + timedelta(rng.randrange(45_000))
    weeks, days = rng.randint(3, 120), rng.randint(1, 3)
    return {
        "first": spell_date(first),
        "second": spell_date(first + timedelta(days, weeks=weeks)),
        "answer": str(7 * weeks + days),
        "weeks": str(weeks),
        "weekday": WEEKDAYS[first.weekday()],
    }


def _sort(rng: Random) -> Slots:
    things = rng.sample(data("filler")["things"], rng.randint(5, 14))
    return {
        "list": ", ".join(things),
        "answer": ", ".join(sorted(things)),
        "count": str(len(things)),
    }


def _total(rng: Random) -> Slots:
    numbers = [rng.randint(3, 999) for _ in range(rng.randint(4, 12))]
    return {
        "list": ", ".join(map(str, numbers)),
        "answer": str(sum(numbers)),
        "mean": f"{sum(numbers) / len(numbers):.1f}",
        "count": str(len(numbers)),
        "largest": str(max(numbers)),
    }


_ERRANDS: dict[str, Callable[[Random], Slots]] = {
    "convert": _convert,
    "percent": _percent,
    "days": _days,
    "sort": _sort,
    "total": _total,
}
