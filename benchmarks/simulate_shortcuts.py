"""Time `simulate`, and answer its habit probes without the history.

usage: python benchmarks/simulate_shortcuts.py [PEOPLE [SEED]]
"""

import sys
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

from public_data import json_lines

from personajudge.core.english.words import words
from personajudge.core.stats.intervals import mean_estimate
from personajudge.simulate import read_truth, simulate


def main(people=100, seed=0):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        started = time.perf_counter()
        result = simulate(out, people=people, seed=seed)
        print(f"{people} lives in {time.perf_counter() - started:.1f} s")
        probes = json_lines(out / "habitbench/public/probes.jsonl")
        keys = json_lines(out / "habitbench/private/probe_key.jsonl")
        truth = {one.person: one for one in read_truth(out)}
        simulate(out, people=people, seed=seed + 1)
        other_keys = json_lines(out / "habitbench/private/probe_key.jsonl")
    often_right = Counter(one["gold_action_text"] for one in other_keys)

    def oracle(probe, text):
        life = truth[probe["user_id"]]
        day = (datetime.fromisoformat(probe["timestamp"]) - life.start).days
        held = (one for one in life.facts if one.is_known_on(day))
        return any(one.question == probe["query"] and f" {one.value}." in text for one in held)

    rules = {
        "first option": lambda _probe, _text: 0,
        "longest option": lambda _probe, text: len(text),
        "shortest option": lambda _probe, text: -len(text),
        "most words shared": lambda probe, text: len({*words(text)} & {*words(probe["query"])}),
        "often right on another seed": lambda _probe, text: often_right[text],
        "oracle state": oracle,
    }
    print(f"{len(probes)} habit probes; trap rate {result.trap_rate:.3f}; chance is 0.250")
    for name, merit in rules.items():
        picks = [max(one["choices"], key=lambda c: merit(one, c["text"])) for one in probes]
        right = [
            float(pick["choice_id"] == key["gold_choice_id"])
            for pick, key in zip(picks, keys, strict=True)
        ]
        estimate = mean_estimate(right, [one["user_id"] for one in probes])
        low, high = estimate.interval
        print(f"{name:28} {estimate.value:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
