"""Trace LoCoMo's per-person facts to the chat, under the right speaker and under the wrong one.

For the wrong speaker the two names are swapped in the fact, as a system that mixes people up would.
"""

import json
import re
import sys
from collections import Counter

from public_data import DATA, LOCOMO_SEEN, shuffled

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure

FACTS_A_SPEAKER = 60


def history(chat, name):
    sessions = [key for key in chat if re.fullmatch(r"session_\d+", key)]
    return [
        {
            "id": turn["dia_id"],
            "person": name,
            "speaker": turn["speaker"],
            "role": "user" if turn["speaker"] == name else "assistant",
            "session": session,
            "text": turn["text"],
        }
        for session in sessions
        for turn in chat[session]
    ]


def facts(sample, name):
    found = {fact[0] for one in sample["observation"].values() for fact in one.get(name, [])}
    return sorted(found, key=shuffled)[:FACTS_A_SPEAKER]


def swapped(text, one, other):
    return re.sub(rf"\b(?:{one}|{other})\b", lambda found: other if found[0] == one else one, text)


def traced(part):
    """Each claim's row, with whether it is the speaker's own."""
    samples = json.loads((DATA / "locomo" / "locomo7.json").read_text(encoding="utf-8"))
    for at, sample in enumerate(samples):
        if (at in LOCOMO_SEEN) != (part == "seen"):
            continue
        chat = sample["conversation"]
        pair = (chat["speaker_a"], chat["speaker_b"])
        for name, other in (pair, pair[::-1]):
            borrowed = [swapped(text, name, other) for text in facts(sample, other)]
            for whose, texts in (("right", facts(sample, name)), ("wrong", borrowed)):
                run = [{"person": name, "claims": [{"value": text} for text in texts]}]
                result = personajudge.score(None, [run], history=history(chat, name))
                yield from ((whose, claim) for claim in result.runs[0].claims)


def main(part="held"):
    counts = {"right": Counter(), "wrong": Counter()}
    for whose, claim in traced(part):
        counts[whose][claim.outcome] += 1
    outcomes = ["supported", "misattributed", "invented"]
    show(
        Table(
            "LoCoMo's facts",
            ["speaker", "facts", *outcomes],
            [
                [whose, found.total(), *(figure(found[one] / found.total()) for one in outcomes)]
                for whose, found in counts.items()
            ],
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
