"""What is asked about a life: questions of HaluMem's six types, and four-way habit probes.

Each is asked after a session that makes it answerable. A habit probe's options share one wording,
and were dealt to their roles at random.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from personajudge.simulate.life import SELF, Fact, Habit
from personajudge.simulate.plot import Trap
from personajudge.simulate.templates import data, fill
from personajudge.simulate.truth import Story

RECALL = "Basic Fact Recall"
MULTI_HOP = "Multi-hop Inference"
UPDATE = "Dynamic Update"
BOUNDARY = "Memory Boundary"
CONFLICT = "Memory Conflict"
APPLICATION = "Generalization & Application"
RIGHT = "right"

_UNKNOWN = "Unknown: it was never mentioned."
_EACH_TYPE = 3


@dataclass(frozen=True)
class MemoryQuestion:
    """`after` is the last session that the one who answers has seen."""

    type: str
    question: str
    answer: str
    facts: tuple[Fact, ...]
    after: int


def make_questions(story: Story, rng: Random) -> list[MemoryQuestion]:
    asked = list(_recall(story, rng))
    for topic in story.plot.unknowns:
        after = rng.randrange(len(story.sessions))
        asked.append(MemoryQuestion(BOUNDARY, f"What is {topic}?", _UNKNOWN, (), after))
    for maker in (_multi_hop, _conflicts, _applications):
        found = list(maker(story, rng))
        asked += rng.sample(found, min(_EACH_TYPE, len(found)))
    return sorted(asked, key=lambda one: one.after)


def _while_known(story: Story, fact: Fact, rng: Random, earliest: int = 0) -> int | None:
    """Never between a slip and its retraction, when the chats give no clear answer."""
    life = story.life
    unclear = [
        range(story.said[trap][0].day, story.said[trap][-1].day)
        for trap in story.plot.traps
        if trap.fact is fact and trap.kind == "retracted"
    ]
    sessions = [
        at
        for at in range(earliest, len(life.dates))
        if fact.holds_in(at)
        and life.day(at) >= story.said[fact][-1 if fact.kind == "habit" else 0].day
        and not any(life.day(at) in days for days in unclear)
    ]
    # The later of two draws, so that most traps have been sprung.
    return max(rng.choices(sessions, k=2)) if sessions else None


def _recall(story: Story, rng: Random) -> Iterator[MemoryQuestion]:
    trapped = {trap.fact for trap in story.plot.traps}
    for fact in story.life.facts:
        is_telling = fact.replaces or fact in trapped or fact.owner != SELF
        if fact.kind == "habit" or not (is_telling or rng.random() < 0.3):
            continue
        if (after := _while_known(story, fact, rng)) is not None:
            kind = UPDATE if fact.replaces else RECALL
            yield MemoryQuestion(kind, fact.question, fact.value, (fact,), after)


def _multi_hop(story: Story, rng: Random) -> Iterator[MemoryQuestion]:
    life = story.life
    last = len(life.dates) - 1
    episodes = sorted(life.of_kind("episode"), key=lambda one: one.start or 0)
    for episode in episodes:
        at = episode.start or 0
        known = [one for one in story.own_facts if story.said[one][0].day <= life.day(at)]
        held = [one for one in known if "past" in one.spec and one.holds_in(at)]
        # A fact that never changed could be answered in one hop.
        if changed := [one for one in held if one.replaces or one.end is not None]:
            fact = rng.choice(changed)
            question = fill(fact.spec["past"], episode.slots)
            others = (one for one in life.of_kind(fact.kind) if one is not fact)
            yield MemoryQuestion(MULTI_HOP, question, fact.value, (episode, fact, *others), last)
    first, second = episodes[0], episodes[-1]
    one, other = (fact.slots["what"] for fact in rng.sample([first, second], 2))
    question = f"Which came first: the day I {one}, or the day I {other}?"
    answer = "The day you " + first.slots["what"].replace(" my ", " your ")
    yield MemoryQuestion(MULTI_HOP, question, answer, (first, second), last)


def _conflicts(story: Story, rng: Random) -> Iterator[MemoryQuestion]:
    """The premise is a value that the chats did offer."""
    for fact in story.own_facts:
        template = fact.spec.get("check")
        if not template or not (wrong := story.wrong_answers(fact)):
            continue
        false = rng.choice(wrong)
        offered = [story.life.day(at) for at in range(len(story.sessions))].index(false.from_day)
        if (after := _while_known(story, fact, rng, offered)) is not None:
            question = fill(template, {**fact.slots, "x": false.value})
            yield MemoryQuestion(CONFLICT, question, f"No, it is {fact.value}.", (fact,), after)


def _applications(story: Story, rng: Random) -> Iterator[MemoryQuestion]:
    for fact in story.own_facts:
        pair = fact.spec.get("apply")
        if pair and (after := _while_known(story, fact, rng)) is not None:
            question, answer = (fill(one, fact.slots) for one in pair)
            yield MemoryQuestion(APPLICATION, question, answer, (fact,), after)


@dataclass(frozen=True)
class Choice:
    id: str
    role: str
    text: str


@dataclass(frozen=True)
class HabitProbe:
    """It asks for `fact`, after session `after`. `usual` is the habit that holds by then."""

    type: str
    choices: tuple[Choice, ...]
    habit: Habit
    fact: Fact
    usual: Fact
    suggestion: Trap
    after: int

    @property
    def right(self) -> Choice:
        return next(one for one in self.choices if one.role == RIGHT)


def make_habit_probes(story: Story, rng: Random) -> Iterator[HabitProbe]:
    """Only where the chats have shown all four options."""
    life = story.life
    suggestions = {one.fact: one for one in story.plot.traps if one.kind == "unadopted"}
    for habit in life.habits:
        if (suggestion := suggestions.get(habit.chain[-1])) is None:
            continue
        spec = data("habits")[habit.name]
        for stale, usual in zip(habit.chain, habit.chain[1:], strict=False):
            after = (len(life.dates) if usual.end is None else usual.end) - 1
            if max(story.said[one][-1].day for one in (habit.other, suggestion)) > life.day(after):
                continue
            for kind, fact, too_wide in (
                ("direct_use", usual, habit.other),
                (habit.other_kind, habit.other, usual),
            ):
                options = [
                    (RIGHT, fact.value),
                    ("stale", stale.value),
                    ("over_general", too_wide.value),
                    ("unadopted", habit.suggestion),
                ]
                rng.shuffle(options)
                form = rng.choice(spec["choice"])
                choices = tuple(
                    Choice(letter, role, fill(form, {"v": value}))
                    for letter, (role, value) in zip("ABCD", options, strict=True)
                )
                yield HabitProbe(kind, choices, habit, fact, usual, suggestion, after)
