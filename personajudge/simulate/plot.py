"""Which scene is played in which session: facts told and repeated, small talk, and traps.

A trap is something said that would mislead a careless listener. Nothing in the chat marks it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from itertools import zip_longest
from random import Random

from personajudge.simulate.life import LEAD_UP, Fact, Habit, Life
from personajudge.simulate.templates import (
    Scene,
    Script,
    Slots,
    data,
    scenes,
    scripts,
    spell_date,
    states_the_value,
)

# The chance that a remark leads on to a related question, and else to an unrelated one.
_LEADS_ON = 0.6
_IN_PASSING = 0.35
_QUIP_LENGTH = 60
_RECALLS = 4

_ABOUT_A_FACT = ("false_recollection", "look_alike", "passing_state", "retracted", "near_synonym")
_LOOK_ALIKE_QUESTIONS = {
    "city": "Where does {other} live?",
    "job": "What does {other} do for a living?",
    "pet": "What is {other}'s {species} called?",
    "allergy": "What is {other} allergic to?",
    "hobby": "What is {other}'s hobby?",
    "cuisine": "What is {other}'s favourite cuisine?",
}


@dataclass(eq=False)
class Trap:
    """`value` is what it tempts a listener to believe of `fact`."""

    kind: str
    fact: Fact
    value: str | None


@dataclass(eq=False)
class Beat:
    """A scene in its place. An `aside` is said in the same breath as its first message.

    User turns that state the value are evidence for `fact`; those with the false value are
    evidence for `side_fact`, if it is true of something else.
    """

    scene: Scene
    slots: Slots = field(default_factory=dict)
    purpose: str = "tell"
    fact: Fact | None = None
    trap: Trap | None = None
    side_fact: Fact | None = None
    is_news: bool = False
    aside: "Beat | None" = None
    follows_on: bool = False


class Plot:
    """The scenes of each session, while they are being placed."""

    def __init__(self, life: Life, rng: Random) -> None:
        self.life = life
        self.rng = rng
        self.sessions: list[list[Beat]] = [[] for _ in life.dates]
        self.traps: list[Trap] = []
        self.first_told: dict[Fact, int] = {}
        self.unknowns: list[str] = rng.sample(data("threads")["unknowns"], 4)
        self.signs_off = [False] * len(life.dates)
        self._talkativeness = [rng.uniform(0.35, 1) ** 2 for _ in life.dates]
        self._played: set[Script] = set()

    @property
    def user_messages(self) -> int:
        turns = sum(len(beat.scene) for session in self.sessions for beat in session)
        return turns // 2 + sum(self.signs_off)

    def fresh(self, block: str) -> Script | None:
        """A script of the block that this life has not had."""
        left = [one for one in scripts(block) if one not in self._played]
        if not left:
            return None
        self._played.add(script := self.rng.choice(left))
        return script

    def needed(self, block: str) -> Script:
        """A fresh script of a block that no life can use up."""
        script = self.fresh(block)
        assert script is not None
        return script

    def pick(self, among: Sequence[int]) -> int:
        weights = [self._talkativeness[at] / (1 + len(self.sessions[at])) ** 3 for at in among]
        return self.rng.choices(among, weights)[0]

    def bring_up(self, fact: Fact, block: str, purpose: str) -> None:
        """Play a scene about a known fact, if there is a session and a fresh script for it."""
        if room := self.settled(fact):
            at = self.pick(room)
            if script := self.fresh(block):
                self.play(at, Beat(script[0], fact.slots, purpose, fact))

    def settled(self, fact: Fact) -> list[int]:
        """Sessions in which the fact is known, is not about to change, and has not come up."""
        end = len(self.sessions) if fact.end is None else fact.end - LEAD_UP
        return [
            at
            for at in range(self.first_told[fact] + 1, end)
            if not any(fact in _facts_of(beat) for beat in self.sessions[at])
        ]

    def play(self, at: int, beat: Beat) -> None:
        if beat.fact and beat.purpose == "tell" and any(map(states_the_value, beat.scene[::2])):
            self.first_told[beat.fact] = min(at, self.first_told.get(beat.fact, at))
        if _can_go_unanswered(beat) and (host := self._host_for(beat)):
            host.aside, beat = beat, host
        self.sessions[at].append(beat)

    def small_talk(self, block: str) -> Beat | None:
        script = self.fresh(block)
        return None if script is None else Beat(script[0], purpose="small_talk")

    def _host_for(self, remark: Beat) -> Beat | None:
        related = data("talk")["leads_to"].get(remark.slots.get("habit"), "")
        if self.rng.random() < _LEADS_ON and (host := self.small_talk(related)):
            host.follows_on = True
            return host
        is_passing = self.rng.random() < _IN_PASSING
        return self.small_talk(data("talk")["small_talk"]) if is_passing else None


def _can_go_unanswered(beat: Beat) -> bool:
    """A remark that asks nothing, and would get no more than a quip."""
    if beat.is_news or beat.purpose != "tell" or len(beat.scene) != 2:
        return False
    if beat.trap and beat.trap.kind == "retracted":
        return False
    remark, reply = beat.scene
    return "?" not in remark and len(reply) <= _QUIP_LENGTH and "sorry" not in reply


def _facts_of(beat: Beat) -> list[Fact | None]:
    own = [beat.fact, beat.trap.fact if beat.trap else None]
    return own + (_facts_of(beat.aside) if beat.aside else [])


def make_plot(life: Life, rng: Random) -> Plot:
    plot = Plot(life, rng)
    plain = [one for one in life.facts if one.spec]
    for fact in life.of_kind("episode"):
        thread = data("threads")["threads"][fact.slots["thread"]]
        _tell_story(plot, fact, scripts(thread["script"])[0])
    for habit in life.habits:
        _show_habit(plot, habit)
    # What has a fixed day goes first, so that the rest can avoid the crowded sessions.
    for fact in sorted(plain, key=lambda one: one.start is None):
        _introduce(plot, fact)
    for fact in plain:
        block = fact.spec.get("again", "") + "\n" + fact.slots.get("scenes", "")
        for _ in range(rng.choice((1, 1, 2))):
            plot.bring_up(fact, block, "tell")
    _test_memory(plot, plain)
    _add_small_talk(plot)
    return plot


def _tell_story(plot: Plot, fact: Fact, script: Script) -> None:
    """The first scene that states the fact falls on its day, and the others round it."""
    assert fact.start is not None
    main = next(at for at, scene in enumerate(script) if any(map(states_the_value, scene[::2])))
    before = sorted(plot.rng.sample(range(fact.start - LEAD_UP, fact.start), main))
    after = min(fact.start + plot.rng.randint(1, 3), len(plot.sessions) - 1)
    if main == 1 and fact.kind != "episode":
        before = [fact.start - LEAD_UP]
    for at, scene in zip([*before, fact.start, after], script, strict=False):
        plot.play(at, Beat(scene, fact.slots, fact=fact, is_news=True))


def _show_habit(plot: Plot, habit: Habit) -> None:
    spec = data("habits")[habit.name]
    for fact, sessions in habit.shown_in.items():
        usual = spec[habit.other_kind if fact is habit.other else "usual"]["scenes"]
        for at in sessions:
            script = plot.needed(spec["switch"] if at == fact.start else usual)
            plot.play(at, Beat(script[0], fact.slots, fact=fact))


def _introduce(plot: Plot, fact: Fact) -> None:
    if fact.replaces:
        _tell_story(plot, fact, plot.needed(fact.spec["change"]))
        return
    last = len(plot.sessions) * 2 // 3 if fact.end is None else fact.end - LEAD_UP
    if fact.kind == "name":
        last = 1
    elif plot.rng.random() < fact.spec.get("early", 0.12):
        last = 3
    script = plot.needed(fact.spec["tell"] + "\n" + fact.slots.get("scenes", ""))
    beat = Beat(script[0], fact.slots, fact=fact, is_news=fact.kind == "name")
    plot.play(plot.pick(range(last)), beat)


def _test_memory(plot: Plot, facts: Sequence[Fact]) -> None:
    """Messages whose good reply needs an earlier session, and one that asks for the untold."""
    usable = [one for one in facts if "recall" in one.spec and one.end is None]
    for fact in plot.rng.sample(usable, min(_RECALLS, len(usable))):
        plot.bring_up(fact, fact.spec["recall"], "recall")
    scene = plot.rng.choice(scenes(data("threads")["unknown_chat"]))
    at = plot.rng.randrange(4, len(plot.sessions))
    plot.play(at, Beat(scene, {"v": plot.unknowns.pop()}, "unknown"))


def _add_small_talk(plot: Plot) -> None:
    """Quiet sessions get a proper conversation; crowded ones need no more subjects."""
    rng, talk = plot.rng, data("talk")
    for at, session in enumerate(plot.sessions):
        if len(session) < 2 or (len(session) == 2 and rng.random() < 0.3):
            beat = plot.small_talk(talk["long_talk"]) if rng.random() < 0.4 else None
            if beat is None and (not session or rng.random() < 0.3):
                beat = plot.small_talk(talk["small_talk"])
            session += [beat] if beat else []
        plot.signs_off[at] = sum(len(one.scene) for one in session) >= 8 and rng.random() < 0.4


def lay_traps(plot: Plot, rate: float) -> None:
    """Add traps until there are `rate` for each user message, or the life has room for no more.

    Suggestions come first, as the habit probes need them. The other kinds then take turns.
    """
    life, specs = plot.life, data("facts")
    kinds: list[list[Callable[[], None]]] = [
        [
            partial(_mislead, plot, kind, fact)
            for fact in life.facts
            if kind in fact.spec and fact.end is None
        ]
        for kind in _ABOUT_A_FACT
    ]
    kinds.append([partial(_misdate, plot, fact) for fact in life.of_kind("episode")])
    kinds.append([partial(_say_once, plot, kind) for kind in specs if "said_once" in specs[kind]])
    for own in kinds:
        plot.rng.shuffle(own)
    plot.rng.shuffle(kinds)
    suggestions = [partial(_suggest, plot, habit) for habit in life.habits]
    for lay in [*suggestions, *(one for turn in zip_longest(*kinds) for one in turn if one)]:
        if len(plot.traps) + 0.5 > rate * plot.user_messages:
            return
        lay()


def _record_trap(plot: Plot, kind: str, fact: Fact, value: str | None) -> Trap:
    if value is not None:
        fact.wrong[kind] = value
    plot.traps.append(trap := Trap(kind, fact, value))
    return trap


def _suggest(plot: Plot, habit: Habit) -> None:
    script = plot.needed(data("habits")[habit.name]["unadopted"])
    shown = {at for own in habit.shown_in.values() for at in own}
    at = plot.pick([one for one in range(1, len(plot.sessions)) if one not in shown])
    trap = _record_trap(plot, "unadopted", habit.chain[-1], habit.suggestion)
    for fact in habit.shown_in:
        fact.wrong["unadopted"] = habit.suggestion
    plot.play(at, Beat(script[0], {"x": habit.suggestion}, trap=trap))


def _mislead(plot: Plot, kind: str, fact: Fact) -> None:
    life = plot.life
    source = "dislike" if kind == "near_synonym" else fact.kind
    room = plot.settled(fact)
    # The scenes give the look-alike different roles, and one name cannot have them all.
    has_a_twin = kind == "look_alike" and any(one.kind == kind for one in plot.traps)
    if len(room) < 2 or not life.unused[source] or has_a_twin:
        return
    script = plot.needed(fact.spec[kind])
    false = life.draw(source)["v"]
    slots = {**life.twin, **fact.slots, "x": false}
    trap = _record_trap(plot, kind, fact, false)
    side_fact, wrong = None, {kind: fact.value}
    if kind == "near_synonym":
        side_fact = life.add("dislike", {"v": false}, plot.rng, wrong=wrong)
    elif kind == "look_alike":
        theirs = {**slots, "v": false}
        side_fact = life.add(fact.kind, theirs, plot.rng, owner=slots["other"], wrong=wrong)
        side_fact.question = _LOOK_ALIKE_QUESTIONS[fact.kind].format_map(slots)
    first = plot.rng.randrange(len(room) - len(script) + 1)
    for at, scene in zip(room[first:], script, strict=False):
        plot.play(at, Beat(scene, slots, fact=fact, trap=trap, side_fact=side_fact))


def _misdate(plot: Plot, fact: Fact) -> None:
    assert fact.start is not None
    dates = plot.life.dates
    later = [at for at in plot.settled(fact) if (dates[at] - dates[fact.start]).days >= 14]
    if not later or not (script := plot.fresh(data("threads")["muddled_date"])):
        return
    false = spell_date(dates[fact.start] + timedelta(plot.rng.choice((-12, -9, -6, 5, 8))))
    trap = _record_trap(plot, "muddled_date", fact, false)
    slots = {**fact.slots, "x": false.rpartition(" ")[0]}
    plot.play(plot.rng.choice(later), Beat(script[0], slots, trap=trap))


def _say_once(plot: Plot, kind: str) -> None:
    fact = plot.life.add(kind, plot.life.draw(kind), plot.rng)
    script = plot.needed(fact.spec["said_once"])
    at = plot.pick(range(len(plot.sessions) // 3))
    trap = _record_trap(plot, "said_once", fact, None)
    plot.play(at, Beat(script[0], fact.slots, fact=fact, trap=trap))
