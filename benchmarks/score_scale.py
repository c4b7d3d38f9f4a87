"""Time, peak memory and model calls of `personajudge score` on generated corpora.

python benchmarks/score_scale.py [corpus] [people] [claims]

Each case starts with an empty cache. `corpus` takes the longest by far.
"""

import json
import sys
import tempfile
from pathlib import Path

from large_corpus import write_corpus
from measuring import cost_of

from personajudge.cache_admin import show_cache


def pairs_asked(folder):
    groups = show_cache(cache_dir=folder / "cache").groups
    return sum(one.entries for one in groups if one.kind == "entailment")


def scored(title, folder, history=True):
    before = pairs_asked(folder)
    traced = ["--history", "history.jsonl"] * history
    arguments = ["--gold", "gold", "runs", *traced, "--cache-dir", "cache"]
    cost = cost_of("score", *arguments, folder=folder)
    print(
        f"{title}: {cost.wall:,.1f} s, {cost.cpu:,.1f} s of CPU, {cost.peak_mib:,.0f} MiB, "
        f"{pairs_asked(folder) - before:,} pairs sent to the entailment model",
        flush=True,
    )
    return cost


def compare(small, large):
    print(f"  time {large.wall / small.wall:.2f}x, memory {large.peak_mib / small.peak_mib:.2f}x")


def edit_one_claim(path):
    persona = json.loads(path.read_text())
    persona["claims"][0]["value"] += ", or so they say"
    path.write_text(json.dumps(persona))


def copy_people(folder, times):
    """Copies cost no model time, which leaves what holding them costs."""
    for path in [*folder.glob("gold/*.json"), *folder.glob("runs/*/*.json")]:
        persona = json.loads(path.read_text())
        for copy in range(1, times):
            name = f"{persona['person']}-{copy}"
            path.with_stem(name).write_text(json.dumps({**persona, "person": name}))
    rows = list(map(json.loads, (folder / "history.jsonl").read_text().splitlines()))
    with (folder / "history.jsonl").open("a") as stream:
        for copy in range(1, times):
            stream.writelines(
                json.dumps({**row, "person": f"{row['person']}-{copy}"}) + "\n" for row in rows
            )


def corpus(folder):
    write_corpus(folder)
    first = scored("10 people, 27,000 messages, 3,600 gold claims, 3 runs", folder)
    edit_one_claim(folder / "runs" / "run-1" / "U001.json")
    edited = scored("Again, with one prediction edited", folder)
    compare(first, edited)
    edit_one_claim(folder / "gold" / "U002.json")
    edited = scored("Again, with one gold claim edited", folder)
    copy_people(folder, 10)
    edit_one_claim(folder / "gold" / "U003.json")
    compare(edited, scored("The same, with nine copies of each person", folder))


def people(folder):
    costs = []
    for count in (1, 10):
        write_corpus(folder / str(count), people=count, claims=24)
        costs.append(scored(f"People: {count}, of 24 gold claims and 3 runs", folder / str(count)))
    compare(*costs)


def claims(folder):
    write_corpus(folder, people=1, claims=5000, runs=1)
    run = folder / "runs" / "run-1" / "U001.json"
    gold, reworded = (json.loads(one.read_text()) for one in (folder / "gold" / run.name, run))
    run.write_text(json.dumps({**gold, "claims": gold["claims"][:4750] + reworded["claims"][::20]}))
    title = "One person, 5,000 gold claims by 5,000 predictions, 250 not in gold's words"
    scored(title, folder, history=False)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (corpus, people, claims)}
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as scratch:
            cases[name](Path(scratch))
