"""What is true of a simulated person, and when. No dialogue is written here."""

import dataclasses
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from typing import Any

from personajudge.simulate.templates import Slots, Voice, data, fill, spell_date

# Lives end in the past, so that a reader's clock finds every replaced fact superseded.
_LATEST_END = date(2025, 6, 30)
_STATUSES = ("single", "dating", "married")
_DRIFTING = ("hobby", "music", "cuisine")
_SESSIONS_BETWEEN_CHANGES = 7
SELF = "self"
# The sessions before a change, in which it may be foreshadowed.
LEAD_UP = 3


@dataclass(eq=False)
class Fact:
    """True from session `start` until session `end`. None means beyond the chats."""

    kind: str
    field: str
    slots: Slots
    value: str
    claims: list[str]
    question: str
    start: int | None = None
    end: int | None = None
    replaces: "Fact | None" = None
    owner: str = SELF
    scope: str | None = None
    wrong: dict[str, str] = dataclasses.field(default_factory=dict)

    @property
    def spec(self) -> dict[str, Any]:
        """Its kind's entry in facts.yaml. Habits and episodes have none."""
        return dict(data("facts").get(self.kind, {}))

    @property
    def predecessors(self) -> list["Fact"]:
        """What it replaced, the latest first."""
        return [self.replaces, *self.replaces.predecessors] if self.replaces else []

    def holds_in(self, session: int) -> bool:
        return (self.start or 0) <= session and (self.end is None or session < self.end)


@dataclass
class Habit:
    """`chain` holds the usual way and what replaced it; `other` is done in one other situation."""

    name: str
    chain: list[Fact]
    other: Fact
    other_kind: str
    suggestion: str
    shown_in: dict[Fact, list[int]]


@dataclass
class Life:
    """`twin` has the slots of the person's look-alike; `unused`, the values left of each kind."""

    person: str
    name: str
    twin: Slots
    voice: Voice
    dates: list[date]
    unused: dict[str, list[dict[str, Any]]]
    facts: list[Fact] = dataclasses.field(default_factory=list)
    habits: list[Habit] = dataclasses.field(default_factory=list)

    def day(self, session: int) -> int:
        return (self.dates[session] - self.dates[0]).days

    def of_kind(self, kind: str) -> list[Fact]:
        return [one for one in self.facts if one.kind == kind and one.owner == SELF]

    def draw(self, kind: str) -> dict[str, Any]:
        """A value that this life has not used, as truth or as a trap."""
        return self.unused[kind].pop()

    def add(self, kind: str, slots: Slots, rng: Random, **details: Any) -> Fact:
        spec = data("facts")[kind]
        fact = Fact(
            kind,
            spec["field"],
            slots,
            fill(spec["value"], slots) if "value" in spec else slots["v"],
            [fill(one, slots) for one in spec["claims"]],
            fill(rng.choice(spec["asks"]), slots),
            **details,
        )
        self.facts.append(fact)
        return fact


def last_workday(day: date) -> date:
    return day - timedelta(max(0, day.weekday() - 4))


def make_life(person: str, days: int, rng: Random) -> Life:
    life = _empty_life(person, days, rng)
    _add_profile(life, rng)
    _add_changes(life, days, rng)
    _add_episodes(life, days, rng)
    for name in rng.sample(list(data("habits")), 3 if days >= 90 else 2):
        _add_habit(life, name, rng)
    return life


def _calendar(days: int, rng: Random) -> list[date]:
    """A keen first week, then busy spells and silences."""
    first = _LATEST_END - timedelta(days + rng.randrange(365))
    chosen = {0, rng.choice((1, 2)), 3, rng.randint(5, 7), days}
    wanted = round(min(max(days / 4, 22), 56) * rng.uniform(0.9, 1.15))
    keenness = [rng.uniform(0.15, 1) ** 2 for _week in range(days // 7 + 1)]
    weights = [keenness[day // 7] for day in range(days)]
    while len(chosen) < wanted:
        chosen.update(rng.choices(range(days), weights))
    return [first + timedelta(day) for day in sorted(chosen)]


def _empty_life(person: str, days: int, rng: Random) -> Life:
    people = data("people")
    pairs = [
        (rng.sample(pair.split(), 2), people["pronouns"][pronoun])
        for pronoun, own in people["names"].items()
        for pair in own
    ]
    rng.shuffle(pairs)
    (name, twin), pronouns = pairs.pop()
    others = [{"v": names[0], **own} for names, own in pairs]
    here, away = rng.sample(people["regions"], 2)
    dates = _calendar(days, rng)
    born = dates[0].year - rng.randint(27, 58)
    values = {
        **{kind: spec["values"] for kind, spec in data("facts").items() if "values" in spec},
        **data("pursuits"),
        "city": here,
        "hometown": away,
        "birth_year": [str(born), str(born + rng.choice((-3, -2, 2, 3)))],
    }
    unused = {kind: _shuffled_slots(own, rng) for kind, own in values.items()}
    # One deck, so that no two people in a life share a name.
    unused |= dict.fromkeys(("sibling", "friend", "dating", "married"), others)
    unused |= {"name": [{"v": name}], "single": [{"v": "single"}]}
    voice = Voice(rng.choice(list(people["voices"])))
    return Life(person, name, {"other": twin, **pronouns}, voice, dates, unused)


def _shuffled_slots(values: list[Any], rng: Random) -> list[dict[str, Any]]:
    return [one if isinstance(one, dict) else {"v": one} for one in rng.sample(values, len(values))]


def _add_profile(life: Life, rng: Random) -> None:
    status = rng.choice(_STATUSES)
    for kind, spec in data("facts").items():
        is_other_status = spec["field"] == "relationships.partner" and kind != status
        if is_other_status or spec.get("by_trap") or kind not in life.unused:
            continue
        if rng.random() >= spec.get("chance", 1):
            continue
        slots = life.draw(kind)
        if kind == "pet":
            slots = {**slots, "species": rng.choice(("cat", "dog", "rabbit"))}
        elif kind == "job":
            firms = [f"{firm} {slots['place']}" for firm in data("people")["firms"]]
            life.unused["employer"] = _shuffled_slots(firms, rng)
        elif kind == "condition":
            life.unused["treatment"] = _shuffled_slots(slots["treatments"], rng)
        life.add(kind, slots, rng)


def _add_changes(life: Life, days: int, rng: Random) -> None:
    """Each change has a session of its own, with room before it to learn the old value."""
    changing = [one for one in life.facts if "change" in one.spec]
    rng.shuffle(changing)
    # A promotion and a new employer would have to be told as one story.
    career = [one for one in changing if one.kind in ("job", "employer")]
    changing = [one for one in changing if one not in career[1:]]
    # Notice periods and house moves take a while, so changes follow the longer gaps.
    free = sorted(
        range(8, len(life.dates) - 1), key=lambda at: life.day(at - LEAD_UP) - life.day(at)
    )
    del free[len(free) // 2 + 1 :]
    for fact in changing[: min(2 + days // 60, 6)]:
        at = _take(free, 0, rng)
        if at is None:
            return
        new = _replace(life, fact, at, rng)
        if fact.kind in _DRIFTING and days >= 150 and rng.random() < 0.4:
            again = _take(free, at + _SESSIONS_BETWEEN_CHANGES, rng)
            if again is not None:
                _replace(life, new, again, rng)


def _take(free: list[int], earliest: int, rng: Random) -> int | None:
    late_enough = [one for one in free if one >= earliest]
    if not late_enough:
        return None
    free.remove(at := rng.choice(late_enough))
    return at


def _replace(life: Life, old: Fact, at: int, rng: Random) -> Fact:
    kind = rng.choice(old.spec.get("becomes", [old.kind]))
    if kind == "job":
        slots: Slots = {"v": old.slots["senior"]}
    else:
        slots = old.slots if kind == "engaged" else life.draw(kind)
    old.end = at
    return life.add(kind, {**slots, "old": old.slots["v"]}, rng, start=at, replaces=old)


def _add_episodes(life: Life, days: int, rng: Random) -> None:
    threads = data("threads")["threads"]
    count = min(2 + days // 90, 6)
    busy = {one.start for one in life.facts}
    quiet = [one for one in range(LEAD_UP, len(life.dates) - 1) if one not in busy]
    for name, at in zip(rng.sample(list(threads), count), rng.sample(quiet, count), strict=True):
        thread, day = threads[name], spell_date(life.dates[at])
        claims = [f"{did} on {day}" for did in thread["did"]]
        question = f"On what date was it that I {thread['what']}?"
        slots = {"what": thread["what"], "thread": name}
        life.facts.append(Fact("episode", f"events.{name}", slots, day, claims, question, at))


def _add_habit(life: Life, name: str, rng: Random) -> None:
    spec = data("habits")[name]
    options = rng.sample(spec["options"], len(spec["options"]))
    other_kind = rng.choice(("exception", "boundary"))

    def fact(situation: str, path: str, **details: Any) -> Fact:
        when = spec[situation]["when"]
        slots = {"v": options.pop(), "when": when, "habit": name}
        claims = [fill(one, slots) for one in spec["claims"]]
        question = rng.choice(spec[situation]["asks"])
        return Fact("habit", path, slots, slots["v"], claims, question, scope=when, **details)

    # One sighting a working day, or two sessions could tell of two lunches on one Friday.
    sessions = list({last_workday(day): at for at, day in enumerate(life.dates)}.values())
    sightings = [2, 3, 4] if len(sessions) >= 24 and rng.random() < 0.3 else [3, 4]
    taken = [at for habit in life.habits for own in habit.shown_in.values() for at in own]
    rng.shuffle(sessions)
    picked = sorted(sessions, key=taken.count)[: sum(sightings) + 2]
    rng.shuffle(picked)
    other = fact(other_kind, f"habits.{name}.{other_kind}")
    shown_in = {other: sorted(picked[:2])}
    usual = sorted(picked[2:])
    chain: list[Fact] = []
    for count in sightings:
        own, usual = usual[:count], usual[count:]
        link = fact("usual", f"habits.{name}", end=usual[0] if usual else None)
        if chain:
            link.start, link.replaces = own[0], chain[-1]
            link.slots = {**link.slots, "old": chain[-1].value}
        link.wrong["over_general"] = other.value
        chain.append(link)
        shown_in[link] = own
    other.wrong["over_general"] = chain[-1].value
    life.facts += [*chain, other]
    life.habits.append(Habit(name, chain, other, other_kind, options.pop(), shown_in))
