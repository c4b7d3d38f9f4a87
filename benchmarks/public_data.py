"""The public data sets as items and labels, most split once into a `fit` and a `held` part.

The data sits beside the checkout, or in the folder that PERSONAJUDGE_DATA names.
"""

import csv
import hashlib
import json
import os
import re
from pathlib import Path

DATA = Path(
    os.environ.get("PERSONAJUDGE_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data"
)
EVOUNA_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
# Rules were written with these LoCoMo conversations in view, so no figure comes from them.
LOCOMO_SEEN = (0, 1)


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def shuffled(text):
    """A fixed random number from 0 to 1 for a text, whatever its case and punctuation."""
    letters = "".join(filter(str.isalnum, text.lower()))
    return int(hashlib.sha256(letters.encode()).hexdigest()[:8], 16) / 16**8


def part_of(cluster):
    """By the cluster's text, so a question that two sets share is on one side in both."""
    return "fit" if shuffled(cluster) < 0.5 else "held"


def _row(name, at, cluster, accepted, **item):
    return {"id": f"{name}-{at}", "cluster": cluster, "accepted": accepted, **item}


def _in_part(rows, part):
    return [row for row in rows if part_of(row["cluster"]) == part]


def nq301(part):
    rows = [
        _row(
            "nq301",
            at,
            one["question"],
            one["human"] == "Yes",
            prompt=one["question"],
            reference=one["references"],
            reply=one["answer"],
            gpt4=one["gpt4"],
        )
        for at, one in enumerate(json_lines(DATA / "nq301" / "answers.jsonl"))
    ]
    return _in_part(rows, part)


def evouna(name, part, questions=None):
    """Every system's answer to each question, or to a fixed random sample of them."""
    found = json.loads((DATA / "evouna" / f"{name}.json").read_text(encoding="utf-8"))
    proper = [one for one in found if not one["improper"] and part_of(one["question"]) == part]
    sample = sorted(proper, key=lambda one: shuffled(one["question"]))[:questions]
    return [
        _row(
            f"{name}-{system}",
            at,
            one["question"],
            one[f"judge_{system}"],
            prompt=one["question"],
            reference=[text for text in one["golden_answer"].split("/") if text.strip()],
            reply=str(one[f"answer_{system}"]),
        )
        for at, one in enumerate(sample)
        for system in EVOUNA_SYSTEMS
        if one[f"judge_{system}"] is not None and one[f"answer_{system}"] is not None
    ]


def begin():
    rows = []
    for path in sorted((DATA / "begin").glob("*/*.tsv")):
        with path.open(newline="", encoding="utf-8") as stream:
            rows += csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [
        _row(
            "begin",
            at,
            one["knowledge"],
            one["begin_label"] == "Fully attributable",
            prompt=one["message"],
            evidence=[one["knowledge"]],
            reply=one["response"],
            corpus=one["data_source"],
            generator=one["model_name"],
        )
        for at, one in enumerate(rows)
    ]


def q2():
    with (DATA / "q2" / "replies.csv").open(newline="", encoding="utf-8") as stream:
        return [
            _row(
                f"q2-{system}",
                at,
                one["topic"],
                one[f"{system}_label"] == "0",
                prompt=one["message"],
                evidence=[one["knowledge"]],
                reply=one[f"{system}_response"],
            )
            for at, one in enumerate(csv.DictReader(stream))
            for system in ("dodeca", "memnet")
        ]


def locomo_answers(run, part="held"):
    """`accepted` is true where all three recorded verdicts passed the answer."""
    path = DATA / "locomo" / "runs" / f"{run}.json"
    conversations = json.loads(path.read_text(encoding="utf-8"))["detailed_results"]
    return [
        _row(
            run,
            one["question_id"],
            name,
            all(one["llm_judgments"].values()),
            prompt=one["question"],
            reference=[str(one["golden_answer"])],
            reply=str(one["generated_answer"]),
        )
        for name, answers in conversations.items()
        if (int(name.rpartition("_")[2]) in LOCOMO_SEEN) == (part == "seen")
        for one in answers
    ]


def kvpi(part):
    """A reply, the claim of the profile that it may bear on, and what it does to that claim.

    In this file 1 is entailed, 2 is contradicted, and 0 is not about the speaker.
    """
    with (DATA / "kvpi" / "profiles.tsv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    # Some rows leave the quotes off their values.
    profiles = [dict(re.findall(r"'(\w+)': '?([^',}]*)", row["profile"])) for row in rows]
    signs = {one.get("constellation", "")[:2] for one in profiles} - {""}
    found = []
    for row, profile in zip(rows, profiles, strict=True):
        reply = row["reply"]
        if any(sign in reply for sign in signs):
            claim = profile.get("constellation") and f"星座: {profile['constellation']}"
        elif re.search("[男女哥姐妹弟爷娘]", reply):
            claim = f"性别: {'男' if profile.get('gender') == 'male' else '女'}"
        else:
            claim = profile.get("loc") not in (None, "其他", "海外") and f"所在地: {profile['loc']}"
        if claim and part_of(row["profile"]) == part:
            found.append((reply, claim, ("none", "said", "denied")[int(row["label"])]))
    return found
