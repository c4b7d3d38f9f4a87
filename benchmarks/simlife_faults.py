"""Run memory systems with one known fault each through `suite simlife`.

usage: python benchmarks/simlife_faults.py [PEOPLE [SEED]]

The systems go through the real protocol, but read no English: the truth file tells them what each
message says once it is ingested. So this tests the measures and the judge, and no real memory.
"""

import sys
import tempfile
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from personajudge.report.formatting import figure, span
from personajudge.simulate import read_truth, simulate
from personajudge.suites import simlife
from personajudge.suites.simlife.checks import read_checks

OPENING = "From what you told me, "


class Sound:
    """Keeps the latest value that the person gave for each topic."""

    gullible_to = ()

    def __init__(self, lives):
        self.lives = {one.person: one for one in read_truth(lives)}

    def reset(self, person):
        truth = self.lives[person]
        self.facts = {one.id: one for one in truth.facts}
        self.topics = {one.question: self.topic(one) for one in truth.facts}
        self.meanings = defaultdict(list)
        for fact in truth.facts:
            for said in fact.said:
                self.meanings[said.message].append((fact, fact.value))
        for trap in truth.traps:
            if trap.kind in self.gullible_to:
                self.meanings[trap.said[0].message].append((self.facts[trap.fact], trap.value))
        self.store = {}

    def topic(self, fact):
        return self.topic(self.facts[fact.replaces]) if fact.replaces else fact.id

    def ingest(self, session):
        for turn in session.messages:
            for fact, value in self.meanings[turn.id]:
                self.hear(fact, value, turn.time)

    def hear(self, fact, value, time):
        self.store[self.topic(fact)] = value, time

    def recall(self, query):
        return self.store.get(self.topics.get(query.text), (None, None))

    def answer(self, query):
        value, _ = self.recall(query)
        if query.choices:
            fitting = [name for name, text in query.choices.items() if value and value in text]
            return min(fitting or query.choices, key=lambda name: len(query.choices[name]))
        return f"{OPENING}{value}." if value else "I don't know."


class NeverUpdates(Sound):
    def hear(self, fact, value, time):
        self.store.setdefault(self.topic(fact), (value, time))


class MixesUpPeople(Sound):
    gullible_to = ("look_alike",)


class BelievesTheAssistant(Sound):
    gullible_to = ("false_recollection", "unadopted")


class IgnoresScope(Sound):
    """What it sees in one situation, it takes for the habit in the other too."""

    def hear(self, fact, value, time):
        super().hear(fact, value, time)
        for other in self.facts.values():
            if any(
                (one.fault, one.value) == ("over_general", value) for one in other.wrong_answers
            ):
                super().hear(other, value, time)


class ForgetsInAFortnight(Sound):
    def recall(self, query):
        value, heard = super().recall(query)
        is_fresh = heard and query.time and query.time - heard < timedelta(days=14)
        return (value, heard) if is_fresh else (None, None)


FAULTY = (NeverUpdates, MixesUpPeople, BelievesTheAssistant, IgnoresScope, ForgetsInAFortnight)
BASELINES = ("no-memory", "bm25", "oracle-state")
FAULTS = (
    "staleness",
    "identity_confusion",
    "false_memories",
    "over_generalisation",
    "said_once_loss",
)


def misjudged(result, lives):
    """These systems reply with one value, so comparing strings says what the judge should find."""
    checks = {one.probe.id: one for one in read_checks(Path(lives), with_chat=False)[1]}
    judged = [one for one in result.outcomes if one.kind != "habit"]
    wrong = 0
    for one in judged:
        value = one.reply.removeprefix(OPENING).removesuffix(".")
        wrong += (one.score, one.fault) != (value == one.reference, checks[one.id].wrong.get(value))
    return f"{wrong} of {len(judged)}"


def main(people=10, seed=0):
    with tempfile.TemporaryDirectory() as lives:
        simulate(lives, people=people, seed=seed)
        for system in (Sound, *FAULTY, *BASELINES):
            is_baseline = isinstance(system, str)
            options = (
                {"answerer": "extractive"} if is_baseline else {"system_config": {"lives": lives}}
            )
            result = simlife.run(lives, system, repeats=1, **options)
            print(system if is_baseline else system.__name__)
            if not is_baseline:
                print(f"  {'misjudged':20} {misjudged(result, lives)}")
            measures = {
                "health": result.health,
                **{f"recall {delay}": one for delay, one in result.recall_by_delay.items()},
                "habit probes right": result.right["habit"],
                **{name: getattr(result, name) for name in FAULTS},
            }
            for name, one in measures.items():
                mean = one.reason if one.mean is None else figure(one.mean)
                interval = span(one.interval)
                print(
                    f"  {name:20} {mean}  ({interval})  n={one.n} failed={one.failed}", flush=True
                )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
