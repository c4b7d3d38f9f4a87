"""Tracing on two sets that people labelled: Multi-Session Chat, and KvPI in Chinese.

The adapters learnt from other chats and profiles of both.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from public_data import DATA, json_lines, kvpi
from sklearn.metrics import cohen_kappa_score

import personajudge
from personajudge.core.support import TRUE
from personajudge.report import Table, show
from personajudge.report.formatting import figure

sys.path.insert(0, str(Path(__file__).with_name("fitting")))
from training_pairs import MSC_CHATS, third_person

FACTS_OF_EACH_KIND, KVPI_REPLIES = 3, 450
TRUTHS = ("supported", "inferred", "unverified", "stale", "wrong", "misattributed", "invented")


def facts(chat, speaker):
    told = (one["facts"] or "" for one in chat["turns"] if one["speaker"] == speaker)
    return sorted({one for text in told for one in re.split(r"(?<=[.!]) +", text.strip()) if one})


def msc_cases():
    """A history, and claims with the truth that each should get."""
    chats, draw = json_lines(DATA / "msc" / "valid.jsonl")[MSC_CHATS:], random.Random(0)
    for at, chat in enumerate(chats):
        user, partner = sorted({one["speaker"] for one in chat["turns"]})
        history = [
            {
                "role": "user" if one["speaker"] == user else "assistant",
                "session": str(one["session"]),
                "text": one["text"],
            }
            for one in chat["turns"]
        ]
        kinds = {
            "supported": facts(chat, user),
            "misattributed": facts(chat, partner),
            "invented": facts(chats[at - len(chats) // 2], user),
        }
        yield (
            history,
            [
                (third_person(fact, draw), truth)
                for truth, own in kinds.items()
                for fact in draw.sample(own, min(len(own), FACTS_OF_EACH_KIND))
            ],
        )


def kvpi_cases():
    truths = {"said": "supported", "denied": "wrong", "none": "invented"}
    for reply, claim, label in random.Random(0).sample(kvpi("held"), KVPI_REPLIES):
        yield [{"role": "user", "text": reply}], [(claim, truths[label])]


def report(title, cases):
    people = {f"p{at}": one for at, one in enumerate(cases)}
    run = [{"person": name, "claims": [one for one, _ in own]} for name, (_, own) in people.items()]
    history = [
        {"id": f"{name}-{at}", "person": name, **one}
        for name, (own, _) in people.items()
        for at, one in enumerate(own)
    ]
    counts = defaultdict(Counter)
    for one in personajudge.score(None, [run], history=history).runs[0].claims:
        if one.truth:
            counts[dict(people[one.person][1])[one.value]][one.truth] += 1
    rows = [
        [wanted, own.total(), *(figure(own[one] / own.total()) for one in TRUTHS)]
        for wanted, own in counts.items()
    ]
    show(Table(title, ["should be", "n", *TRUTHS], rows))
    pairs = [(wanted, one) for wanted, own in counts.items() for one in own.elements()]
    exact = sum(wanted == ("supported" if one in TRUE else one) for wanted, one in pairs)
    sides = sum((wanted in TRUE) == (one in TRUE) and one != "unverified" for wanted, one in pairs)
    print(f"True or false: {sides / len(pairs):.3f}. The very kind: {exact / len(pairs):.3f}.")
    kappa = cohen_kappa_score(*zip(*((a in TRUE, b in TRUE) for a, b in pairs), strict=True))
    print(f"Kappa on whether it is true: {kappa:.3f}.")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("msc", "kvpi"):
        report(name, {"msc": msc_cases, "kvpi": kvpi_cases}[name]())
