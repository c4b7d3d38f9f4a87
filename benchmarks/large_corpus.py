"""A generated corpus of RealCompanion's size: 2,700 messages and 360 gold claims a person.

No prediction has gold's wording, and each cites a message. Of a run's claims, 70% restate gold in
one of three ways, 5% change a detail, 15% are true but not in gold, and 10% were never said.
"""

import json
import random
import re
from pathlib import Path
from typing import NamedTuple

from personajudge.core.readers import load_document

WORDS = load_document(Path(__file__).with_suffix(".yaml"))
SLOTS = {name: values.split(", ") for name, values in WORDS["slots"].items()}
MESSAGES_A_CLAIM = 7.5
RESTATED, CHANGED, BESIDE_GOLD = 0.70, 0.05, 0.15


class Fact(NamedTuple):
    frame: list[str]
    values: dict[str, str]

    def worded(self, wording):
        return self.frame[wording].format(**self.values)

    def claim(self, wording, message):
        return {"field": self.frame[0], "value": self.worded(wording), "evidence": [message]}


def slots_of(template):
    return re.findall(r"{(\w+)}", template)


def filled(template, dice):
    return template.format(**{name: dice.choice(SLOTS[name]) for name in slots_of(template)})


def facts(count, dice):
    """No two of a kind share their subject, until a kind runs out of subjects."""
    found, used = {}, set()
    while len(found) < count:
        frame = dice.choice(WORDS["facts"])
        names = slots_of(frame[1])
        fresh = [one for one in SLOTS[names[0]] if (frame[0], one) not in used]
        values = {name: dice.choice(SLOTS[name]) for name in names}
        values[names[0]] = dice.choice(fresh or SLOTS[names[0]])
        used.add((frame[0], values[names[0]]))
        fact = Fact(frame, values)
        found[fact.worded(2)] = fact
    return list(found.values())


def with_another_detail(fact, dice):
    name = slots_of(fact.frame[1])[-1]
    other = dice.choice([one for one in SLOTS[name] if one != fact.values[name]])
    return Fact(fact.frame, {**fact.values, name: other})


def history(person, said, size, dice):
    """The messages, and for each fact the id of the one that tells it."""
    turns = dice.sample(range(size // 2), len(said))
    told = dict(zip(turns, said, strict=True))
    messages = []
    for turn in range(size // 2):
        opening = told[turn].worded(1) if turn in told else None
        texts = {
            "user": [opening or filled(dice.choice(WORDS["chatter"]), dice)],
            "assistant": [filled(dice.choice(WORDS["replies"]), dice)],
        }
        for (role, text), more in zip(texts.items(), ("chatter", "replies"), strict=True):
            messages.append(
                {
                    "id": f"{role[0]}{turn}",
                    "person": person,
                    "session": f"day{turn // 12}",
                    "role": role,
                    "text": " ".join([*text, filled(dice.choice(WORDS[more]), dice)]),
                }
            )
    return messages, [f"u{turn}" for turn in turns]


def run(pool, ids, size, dice):
    """`pool` holds gold, then as many again that are half told and half never said."""
    restated, changed, beside = (round(size * share) for share in (RESTATED, CHANGED, BESIDE_GOLD))
    gold = dice.sample(range(size), restated + changed)
    chosen = [(pool[at], ids[at]) for at in gold[:restated]]
    chosen += [(with_another_detail(pool[at], dice), ids[at]) for at in gold[restated:]]
    chosen += [(pool[at], ids[at]) for at in dice.sample(range(size, len(ids)), beside)]
    invented = dice.sample(pool[len(ids) :], size - len(chosen))
    chosen += [(fact, dice.choice(ids)) for fact in invented]
    return [fact.claim(dice.randint(3, 5), message) for fact, message in chosen]


def write_corpus(folder, people=10, claims=360, runs=3):
    """Writes history.jsonl, gold/ and runs/. A person is the same whatever the number of people."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "history.jsonl").open("w", encoding="utf-8") as stream:
        for person in (f"U{number:03}" for number in range(1, people + 1)):
            dice = random.Random(person)
            pool = facts(round(claims * 1.5), dice)
            dice.shuffle(pool)
            told = pool[: round(claims * 1.25)]
            messages, ids = history(person, told, round(claims * MESSAGES_A_CLAIM), dice)
            stream.writelines(json.dumps(one) + "\n" for one in messages)
            files = {"gold": [pool[at].claim(2, ids[at]) for at in range(claims)]}
            files |= {f"runs/run-{n + 1}": run(pool, ids, claims, dice) for n in range(runs)}
            for name, rows in files.items():
                (folder / name).mkdir(parents=True, exist_ok=True)
                text = json.dumps({"person": person, "claims": rows})
                (folder / name / f"{person}.json").write_text(text, encoding="utf-8")
