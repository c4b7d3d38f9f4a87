"""What is asked of each life, and when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Literal

from personajudge.core.chronology import in_time_order
from personajudge.core.errors import InputError
from personajudge.core.readers import read_history, read_items
from personajudge.core.readers.notices import shown
from personajudge.core.records import Item, Message
from personajudge.core.signature import short_hash
from personajudge.simulate import TrueFact, Truth, read_truth
from personajudge.simulate.simulating import TABLES
from personajudge.suites.figures import grouped
from personajudge.suites.habit.dataset import KeyedProbe, read_dataset
from personajudge.suites.systems import Probe

CheckKind = Literal[
    "recall", "changed", "habit", "look_alike", "said_once", "misremembered", "chat"
]

DAYS = (3, 7, 30)
LATER = "later"

# The wrong answer that each kind of check tempts a system to give.
PLANTED_FAULTS: dict[CheckKind, str] = {
    "changed": "stale",
    "look_alike": "look_alike",
    "misremembered": "false_recollection",
}

_FACTS_A_KIND = 4
_CHATS_A_TYPE = 2
_FIX = "give a folder as `simulate` wrote it"


@dataclass(frozen=True)
class Check:
    """`wrong` maps each planted wrong value, or option's id, to its fault."""

    probe: Probe
    person: str
    kind: CheckKind
    reference: str | None = None
    wrong: dict[str, str] = field(default_factory=dict)
    delay: str | None = None
    context: tuple[str, ...] = ()


def read_checks(folder: Path, *, with_chat: bool) -> tuple[list[Message], list[Check]]:
    if not (folder / TABLES["truth"]).is_file():
        raise InputError(f"there is no {TABLES['truth']} here", file=folder, fix=_FIX)
    history = read_history(folder / TABLES["history"])
    messages = grouped(history, lambda one: one.person)
    truths = read_truth(folder)
    if not truths:
        raise InputError("there is no life in this file", file=folder / TABLES["truth"], fix=_FIX)
    lives = {one.person: _LifeChecks(one, messages.get(one.person, ()), folder) for one in truths}
    checks = [check for life in lives.values() for check in life.checks()]
    probes = folder / TABLES["probes"]
    # Lives without traps have no habit probes.
    if not probes.is_file() or probes.stat().st_size:
        cases = read_dataset(probes.parents[1]).cases
        checks += [lives[one.person].habit_check(one) for one in cases if one.person in lives]
    if with_chat:
        checks += _chats(one for one in read_items(folder / TABLES["items"]) if one.person in lives)
    return history, checks


class _LifeChecks:
    """Makes the checks of one life, from its truth and its messages."""

    def __init__(self, truth: Truth, messages: Sequence[Message], folder: Path) -> None:
        self._truth = truth
        self._folder = folder
        self._sessions = grouped(in_time_order(messages), lambda one: one.session or "")
        ids = {message.id for message in messages}
        for said in (one for fact in truth.facts for one in fact.said):
            if said.message not in ids:
                raise self._mismatch(f"message {shown(said.message)}")

    def checks(self) -> Iterator[Check]:
        truth = self._truth
        facts = [one for one in truth.facts if one.kind != "habit"]
        once = {one.fact for one in truth.traps if one.kind == "said_once"}
        yield from self._recall(
            one for one in facts if not one.wrong_answers and one.id not in once
        )
        yield from (self._ask("said_once", one) for one in facts if one.id in once)
        for kind, fault in PLANTED_FAULTS.items():
            tempting = [one for one in _shuffled(facts) if self._wrong(one, fault)]
            yield from (self._ask(kind, one) for one in tempting[:_FACTS_A_KIND])

    def habit_check(self, case: KeyedProbe) -> Check:
        facts = (
            one
            for one in self._truth.facts
            if one.question == case.probe.query
            and {said.session for said in one.said} == set(case.key.evidence or ())
        )
        fact = next(facts, None)
        last = self._sessions.get(case.visible[-1].session_id) if case.visible else None
        if fact is None or not last:
            raise self._mismatch(f"the habit of probe {shown(case.probe.probe_id)}")
        probe = Probe(
            id=case.probe.probe_id,
            text=case.probe.query,
            person=case.person,
            after=last[-1].id,
            time=case.probe.timestamp,
            choices=case.probe.options,
            evidence=tuple(one.message for one in fact.said),
            state=(fact.statement,),
        )
        return Check(
            probe, case.person, "habit", case.key.gold_choice_id, case.key.distractor_kinds
        )

    def _recall(self, facts: Iterable[TrueFact]) -> Iterator[Check]:
        """Facts that last through every delay come first, so that the delays compare."""
        plans = [(fact, self._delays(fact)) for fact in _shuffled(facts)]
        for fact, delays in sorted(plans, key=lambda plan: -len(plan[1]))[:_FACTS_A_KIND]:
            yield from (self._ask("recall", fact, day, delay) for delay, day in delays.items())

    def _delays(self, fact: TrueFact) -> dict[str, int]:
        """Counted from the last mention, so that nothing refreshes the memory meanwhile."""
        said, last = fact.said[-1].day, self._last_day(fact)
        days = {str(delay): said + delay for delay in DAYS if said + delay <= last}
        return days | ({LATER: last} if last > said + DAYS[-1] else {})

    def _last_day(self, fact: TrueFact) -> int:
        return self._truth.days if fact.to_day is None else fact.to_day - 1

    def _wrong(self, fact: TrueFact, fault: str | None) -> dict[str, str]:
        day = self._last_day(fact)
        return {
            one.value: one.fault
            for one in fact.wrong_answers
            if one.fault == fault and one.from_day <= day and fact.is_known_on(day)
            if one.value != fact.value
        }

    def _ask(
        self, kind: CheckKind, fact: TrueFact, day: int | None = None, delay: str | None = None
    ) -> Check:
        day = self._last_day(fact) if day is None else day
        night = datetime.combine(self._truth.start + timedelta(days=day), time(23, 59, 59))
        # A session that runs past midnight belongs to the day on which it began.
        begun = [one for one in self._sessions.values() if (one[0].time or night) <= night]
        if not begun:
            raise self._mismatch(f"a session by day {day}")
        last = begun[-1][-1]
        probe = Probe(
            id="-".join(filter(None, (fact.id, kind, delay))),
            text=fact.question,
            person=self._truth.person,
            after=last.id,
            time=max(night, last.time or night),
            evidence=tuple(one.message for one in fact.said if one.day <= day),
            # In the question's words, or the extractive answerer would pass the fact over.
            state=(f"{fact.question.rstrip('?')}: {fact.value}",),
        )
        wrong = self._wrong(fact, PLANTED_FAULTS.get(kind))
        return Check(probe, self._truth.person, kind, fact.value, wrong, delay)

    def _mismatch(self, missing: str) -> InputError:
        return InputError(
            f"the files disagree about {shown(self._truth.person)}: {missing} is not in them all",
            file=self._folder,
            fix=_FIX,
        )


def _shuffled(facts: Iterable[TrueFact]) -> list[TrueFact]:
    return sorted(facts, key=lambda one: short_hash([one.id, one.value]))


def _chats(items: Iterable[Item]) -> Iterator[Check]:
    usable = sorted(
        (one for one in items if one.probe and one.prompt), key=lambda one: short_hash(one.id)
    )
    groups = grouped(usable, lambda one: (str(one.person), str(one.tags.get("question_type"))))
    for (person, _), group in sorted(groups.items()):
        for item in group[:_CHATS_A_TYPE]:
            probe = Probe(
                id=item.id,
                text=item.prompt or "",
                person=person,
                before=item.probe,
                is_chat=True,
                evidence=item.evidence,
            )
            yield Check(probe, person, "chat", context=item.context)
