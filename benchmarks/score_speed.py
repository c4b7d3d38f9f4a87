"""`score` on two real people, with gold, history and citations, beside an earlier commit.

usage: score_speed.py COMMIT

Each is a whole process with an empty cache, four times in turn. The models are on disk.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import cost_of
from public_data import DATA, json_lines

ROOT = Path(__file__).parents[1]
PEOPLE = ("Nicolas", "Fahim")
MAPPED = ("cache", "core", "examples", "judge", "reconstruction", "rubrics")


def lay_out(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    for name in filter(lambda name: (folder / name).is_dir(), MAPPED):
        (folder / name).rename(folder / "personajudge" / name)


def main(commit):
    with tempfile.TemporaryDirectory() as name:
        now, before = Path(name) / "now", Path(name) / "before"
        now.mkdir()
        before.mkdir()
        lay_out(commit, before)
        for kind in ("gold", "history", "reader", "freeform"):
            rows = json_lines(DATA / "realtalk" / f"{kind}.jsonl")
            text = "\n".join(json.dumps(one) for one in rows if one["person"] in PEOPLE)
            (Path(name) / f"{kind}.jsonl").write_text(text, encoding="utf-8")
        for runs in (["../reader.jsonl"], ["../reader.jsonl", "../freeform.jsonl"]):
            command = ["score", *runs, "--gold", "../gold.jsonl", "--history", "../history.jsonl"]
            seconds = {before: [], now: []}
            for folder in [before, now] * 4:
                cache = tempfile.mkdtemp(dir=name)
                seconds[folder].append(cost_of(*command, "--cache-dir", cache, folder=folder).wall)
            old, new = map(median, seconds.values())
            print(f"{len(runs)} run(s): {old:.1f} s then, {new:.1f} s now: {old / new:.2f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
