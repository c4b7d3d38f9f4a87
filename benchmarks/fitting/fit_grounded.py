"""Fit the layers of the `grounded` check.

`grounded` sees the `fit` parts of BEGIN and Q2, and the model-written replies in this folder.
`mention` sees grounded_mentions.txt. The figures that it prints are cross-validated, and a check
on the fit; results come from the `held` parts.
"""

import sys
from collections import Counter

import numpy as np
from logistic import HERE, embedded_models, fit, fit_monotone, folds, pick, report, ship

from personajudge.core.records import Item
from personajudge.judge.cases import Case, as_messages
from personajudge.judge.embedded.grounded import claimed_by, settled_by_rule
from personajudge.judge.embedded.grounded_features import measure_backing
from personajudge.judge.embedded.mention_features import measure_mentions
from personajudge.judge.embedded.mentions import mentions_in

sys.path.append(str(HERE.parent))
import public_data

MODELS = embedded_models()
# BEGIN faults opinions and asides, as the rubric does. Q2 lets them pass, so it counts for less.
WEIGHTS = {"begin": 2.7, "q2": 1.0, "written": 1.0}
# These paraphrases were written to share no word with their evidence, which real ones seldom do.
KIND_WEIGHTS = {"paraphrase": 0.5}


def written_replies():
    for at, case in enumerate(public_data.json_lines(HERE / "grounded_replies.jsonl")):
        for one in case["replies"]:
            accepted = one["grounded"] == "yes"
            yield {**case, **one, "reply": one["text"], "accepted": accepted, "cluster": str(at)}


def as_case(row):
    evidence = as_messages("evidence", row["evidence"])
    return Case(Item(id="", reply=row["reply"]), row["reply"], row["prompt"], evidence)


def examples():
    """Each row with its features, or with None where a rule settles it."""
    sets = {
        "begin": public_data.begin("fit"),
        "q2": public_data.q2("fit"),
        "written": written_replies(),
    }
    rows = [{**row, "set": name} for name, found in sets.items() for row in found]
    claimed = [claimed_by(as_case(row)) for row in rows]
    settled = [settled_by_rule(as_case(row), one) for row, one in zip(rows, claimed, strict=True)]
    open_ = [one for one, ruling in zip(claimed, settled, strict=True) if not ruling]
    backings = iter(measure_backing(MODELS, open_))
    return rows, settled, [None if ruling else next(backings).features for ruling in settled]


def fit_grounded(rows, features, source=""):
    kept = [at for at, one in enumerate(features) if one is not None]
    labels = ["yes" if rows[at]["accepted"] else "no" for at in kept]
    weights = [
        WEIGHTS[row["set"]] * KIND_WEIGHTS.get(row.get("kind"), 1) for row in pick(rows, kept)
    ]
    return fit_monotone(pick(features, kept), labels, source, weights, strength=0.1)


def cross_validated(rows, settled, features):
    chances = np.array([float(bool(one and one.label == "yes")) for one in settled])
    for train, test in folds([row["cluster"] for row in rows]):
        layer = fit_grounded(pick(rows, train), pick(features, train))
        for at in test:
            if features[at] is not None:
                chances[at] = layer.probabilities(features[at])["yes"]
    return chances


def labelled_mentions(name):
    """Each reply of the file, with its block's evidence and prompt."""
    for at, block in enumerate((HERE / name).read_text(encoding="utf-8").split("\n\n")):
        lines = block.splitlines()
        evidence = [line[2:] for line in lines if line.startswith("E ")]
        prompt = next((line[2:] for line in lines if line.startswith("P ")), None)
        for label, reply in (line.split(" | ") for line in lines if " | " in line):
            yield {"evidence": evidence, "prompt": prompt, "reply": reply, "label": label, "at": at}


def fit_mention():
    """A reply with several mentions does not say which its label is of."""
    found = [
        (row, mentions_in(row["reply"], row["prompt"] or ""))
        for row in labelled_mentions("grounded_mentions.txt")
    ]
    rows = [row for row, mentions in found if len(mentions) == 1]
    asked = [(as_case(row), mentions[0]) for row, mentions in found if len(mentions) == 1]
    features = [one.features for one in measure_mentions(MODELS, asked)]
    labels, outcomes = [row["label"] for row in rows], Counter()
    for train, test in folds([row["at"] for row in rows]):
        layer = fit(pick(features, train), pick(labels, train), "")
        for at in test:
            chances = layer.probabilities(features[at])
            outcomes[labels[at], max(chances, key=chances.get)] += 1
    print("mentions (label, found):", dict(sorted(outcomes.items())))
    return fit(features, labels, f"{len(rows)} model-labelled replies")


def main():
    ship("mention", fit_mention())
    rows, settled, features = examples()
    report(zip(rows, cross_validated(rows, settled, features), strict=True))
    source = f"{len(rows)} replies: BEGIN and Q2 (labelled by people), and model-labelled ones"
    ship("grounded", fit_grounded(rows, features, source))


if __name__ == "__main__":
    main()
