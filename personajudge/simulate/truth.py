"""The answer key of a life, as `truth.jsonl` holds it, and how it follows from the chats.

Days count from 0, the day of the first chat.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Literal

from personajudge.core.files import PathArg
from personajudge.core.readers import read_json_values, validated
from personajudge.core.records import FORMAT_VERSION, Claim, Record
from personajudge.simulate.dialogue import ChatSession, write_sessions
from personajudge.simulate.life import SELF, Fact, Life, make_life
from personajudge.simulate.plot import Plot, Trap, lay_traps, make_plot
from personajudge.simulate.templates import claim_about

TRUTH_FILE = "truth.jsonl"

_STYLE_EXAMPLES = 5


class Mention(Record):
    message: str
    session: str
    day: int


class WrongAnswer(Record):
    """What a listener with this fault would answer, once `from_day` has tempted it to."""

    fault: str
    value: str
    from_day: int


class TrueFact(Record):
    """`owner` is "self" or a look-alike's name. A missing bound lies beyond the chats."""

    id: str
    kind: str
    field: str
    value: str
    statement: str
    paraphrases: tuple[str, ...]
    owner: str
    layer: Literal["profile", "persona"]
    scope: str | None
    valid_from: datetime | None
    valid_to: datetime | None
    from_day: int | None
    to_day: int | None
    replaces: str | None
    said: tuple[Mention, ...]
    said_once: bool
    question: str
    wrong_answers: tuple[WrongAnswer, ...]

    def is_known_on(self, day: int) -> bool:
        """Whether, at the end of `day`, it has been said (a habit, twice) and still holds."""
        learnt = self.said[1 if self.kind == "habit" else 0]
        return learnt.day <= day and (self.to_day is None or day < self.to_day)


class TrueTrap(Record):
    """`value` is the false value on offer; a fact that is said once has none."""

    kind: str
    fact: str
    value: str | None
    said: tuple[Mention, ...]


class Truth(Record):
    format_version: Literal[1] = FORMAT_VERSION
    person: str
    name: str
    voice: str
    start: datetime
    days: int
    facts: tuple[TrueFact, ...]
    traps: tuple[TrueTrap, ...]


def read_truth(path: PathArg) -> list[Truth]:
    """The truth of each life, from a folder that `simulate` wrote or from its `truth.jsonl`."""
    file = str(Path(path) / TRUTH_FILE if Path(path).is_dir() else path)
    fix = "give a truth file as this version of `simulate` wrote it"
    return [validated(Truth, value, file, row, fix) for row, value in read_json_values(file)]


@dataclass
class Story:
    """A life with its plot and chats. `sessions` are the planned ones, without filler."""

    life: Life
    plot: Plot
    sessions: list[ChatSession]

    @cached_property
    def said(self) -> dict[Fact | Trap, list[Mention]]:
        said: dict[Fact | Trap, list[Mention]] = defaultdict(list)
        for at, session in enumerate(self.sessions):
            day = self.life.day(at)
            for turn in session.turns:
                for one in turn.facts + turn.traps:
                    said[one].append(Mention(message=turn.id, session=session.id, day=day))
        return dict(said)

    @cached_property
    def own_facts(self) -> list[Fact]:
        return [one for one in self.life.facts if one.owner == SELF]

    def evidence(self, source: Fact | Trap, until: int | None = None) -> list[str]:
        """Message ids, up to and including session `until`."""
        last = self.life.day(-1 if until is None else until)
        return [one.message for one in self.said[source] if one.day <= last]

    def truth(self) -> Truth:
        life = self.life
        traps = [
            TrueTrap(
                kind=one.kind, fact=self._id(one.fact), value=one.value, said=tuple(self.said[one])
            )
            for one in self.plot.traps
        ]
        return Truth(
            person=life.person,
            name=life.name,
            voice=life.voice.name,
            start=datetime.combine(life.dates[0], time()),
            days=life.day(-1),
            facts=tuple(map(self._true_fact, life.facts)),
            traps=tuple(sorted(traps, key=lambda one: one.said[0].day)),
        )

    def gold(self) -> list[Claim]:
        exceptions = {
            habit.chain[-1]: (habit.other.scope or "",)
            for habit in self.life.habits
            if habit.other_kind == "exception"
        }
        claims = [
            Claim(
                field=fact.field,
                value=fact.value if fact.spec.get("bare") else fact.claims[0],
                layer=_layer(fact),
                evidence=tuple(self.evidence(fact)),
                valid_from=self._midnight(fact.start),
                valid_to=self._midnight(fact.end),
                scope=fact.scope,
                exceptions=exceptions.get(fact, ()),
                endorsed=True if fact.kind == "habit" else None,
                tags={"fact": self._id(fact)},
            )
            for fact in self.own_facts
        ]
        style = Claim(
            field="speaking_style.manner",
            value=self.life.voice.phrases["claims"][0],
            layer="persona",
            evidence=tuple(one.turns[0].id for one in self.sessions[:_STYLE_EXAMPLES]),
        )
        return [*claims, style]

    def wrong_answers(self, fact: Fact) -> list[WrongAnswer]:
        wrong = [
            WrongAnswer(fault="stale", value=old.value, from_day=self.said[old][0].day)
            for old in fact.predecessors
        ]
        # Every value is dealt once in a life, so a value and a topic name their source.
        for fault, value in fact.wrong.items():
            sources: list[Fact | Trap] = [
                *(one for one in self.plot.traps if (one.kind, one.value) == (fault, value)),
                *(one for one in self.life.facts if one.value == value),
            ]
            wrong.append(
                WrongAnswer(fault=fault, value=value, from_day=self.said[sources[0]][0].day)
            )
        return wrong

    def _true_fact(self, fact: Fact) -> TrueFact:
        said = self.said[fact]
        claims = fact.claims
        if fact.owner != SELF:
            claims = [claim_about(fact.owner, one) for one in claims]
        return TrueFact(
            id=self._id(fact),
            kind=fact.kind,
            field=fact.field,
            value=fact.value,
            statement=claims[0],
            paraphrases=tuple(claims[1:]),
            owner=fact.owner,
            layer=_layer(fact),
            scope=fact.scope,
            valid_from=self._midnight(fact.start),
            valid_to=self._midnight(fact.end),
            from_day=None if fact.start is None else self.life.day(fact.start),
            to_day=None if fact.end is None else self.life.day(fact.end),
            replaces=self._id(fact.replaces) if fact.replaces else None,
            said=tuple(said),
            said_once=len(said) == 1,
            question=fact.question,
            wrong_answers=tuple(self.wrong_answers(fact)),
        )

    def _id(self, fact: Fact) -> str:
        return f"{self.life.person}-f{self.life.facts.index(fact) + 1}"

    def _midnight(self, session: int | None) -> datetime | None:
        return None if session is None else datetime.combine(self.life.dates[session], time())


def _layer(fact: Fact) -> Literal["profile", "persona"]:
    return "persona" if fact.kind == "habit" else "profile"


def make_story(person: str, seed: int, days: int, trap_rate: float) -> Story:
    life = make_life(person, days, random_stream(seed, person, "life"))
    plot = make_plot(life, random_stream(seed, person, "plot"))
    lay_traps(plot, trap_rate)
    return Story(life, plot, write_sessions(plot, random_stream(seed, person, "words")))


def random_stream(seed: int, person: str, purpose: str) -> Random:
    """A text seed is hashed with SHA-512, so no stream depends on PYTHONHASHSEED or on another."""
    return Random(f"{seed}/{person}/{purpose}")
