"""Fit the layers of the checks `answer` and `content_match`.

They see the `fit` parts of NQ301 and EVOUNA, and the model-written answers in this folder.
Trivia alone teaches leniency, as people accept a vaguer answer there. The figures that it
prints are cross-validated, and a check on the fit; results come from the `held` parts.
"""

import csv
import sys
from math import inf

import numpy as np
from logistic import HERE, embedded_models, fit, fit_monotone, folds, pick, report, ship

from personajudge.core.models.embedded import Layer, shipped_layer
from personajudge.judge.embedded.answer import Measured, decided, measured
from personajudge.judge.embedded.comparison import Answer
from personajudge.judge.embedded.conclusion import final_answer
from personajudge.metaeval.logistic import fit_signed

sys.path.append(str(HERE.parent))
import public_data

WEIGHTS = {"nq301": 2.5, "TQ": 0.5, "chat": 3.0}
# A right answer that shares no word with its reference is far rarer in real runs than it is here.
KIND_WEIGHTS = {"paraphrase": 0.1, "vague": 3.0, "terse": 1.5, "with_extra": 1.5}
CHINESE_KIND_WEIGHTS = {"paraphrase": 0.4, "vague": 2.0, "wrong": 1.5}
FIRST_WRITTEN = ("facts", "reasons", "terse")
STANDS = ("same", "said", "recall", "naming_restates")
HAS_PART = {"vague": True, "incomplete": True}
HAS_PART |= dict.fromkeys(("wrong", "negated", "declines", "generic"), False)


def written_answers():
    for path in sorted(HERE.glob("answers_*.tsv")):
        with path.open(newline="", encoding="utf-8") as stream:
            for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE):
                yield {
                    **row,
                    "set": path.stem.removeprefix("answers_"),
                    "prompt": row["question"],
                    "cluster": row["question"],
                    "reference": [row["reference"]],
                    "reply": row["reply"].replace("\\n", "\n"),
                    "accepted": row["label"] == "correct",
                }


def examples():
    sets = {
        "nq301": public_data.nq301("fit"),
        "NQ": public_data.evouna("NQ", "fit", 600),
        "TQ": public_data.evouna("TQ", "fit", 120),
    }
    rows = [{**row, "set": name} for name, own in sets.items() for row in own]
    rows += written_answers()
    answers = [
        Answer(row["prompt"], tuple(row["reference"]), final_answer(row["reply"])) for row in rows
    ]
    found = measured(embedded_models(), answers)
    return [{**row, "measured": one} for row, one in zip(rows, found, strict=True)]


def features(rows, names=None):
    found = [row["measured"].features for row in rows]
    return [{name: one[name] for name in names or one} for one in found]


def yes_or_no(values):
    return ["yes" if one else "no" for one in values]


def weight(row):
    by_kind = KIND_WEIGHTS.get(row.get("kind"), 1) if row["set"] in FIRST_WRITTEN else 1
    return WEIGHTS.get(row["set"], 1) * by_kind


def fit_english(rows):
    rows = [row for row in rows if not row["measured"].compared.is_chinese]
    source = f"{len(rows)} answers: NQ301 and EVOUNA (labelled by people), and model-labelled ones"
    labels = yes_or_no(row["accepted"] for row in rows)
    return fit_monotone(features(rows), labels, source, [*map(weight, rows)], strength=0.015)


def fit_chinese(rows):
    rows = [row for row in rows if row["measured"].compared.is_chinese]
    labels = yes_or_no(row["accepted"] for row in rows)
    weights = [CHINESE_KIND_WEIGHTS.get(row["kind"], 1) for row in rows]
    return fit_monotone(features(rows), labels, f"{len(rows)} model-labelled answers", weights)


def fit_error(rows):
    """On the rows and features that it had when users first fitted layers to go with it."""
    rows = [row for row in rows if row["set"] in FIRST_WRITTEN and not row["accepted"]]
    names = shipped_layer("answer_error").weights["omission"].keys() - {"bias"}
    source = f"{len(rows)} model-labelled wrong answers"
    return fit(features(rows, names), [row["label"] for row in rows], source, strength=0.1)


def fit_part(rows):
    """On the features that both languages have."""
    rows = [row for row in rows if row.get("kind") in HAS_PART]
    names = set.intersection(*(set(one) for one in features(rows)))
    labels = yes_or_no(HAS_PART[row["kind"]] for row in rows)
    source = f"{len(rows)} model-labelled answers that are not correct"
    weights = [WEIGHTS.get(row["set"], 1) for row in rows]
    return fit(features(rows, names), labels, source, weights, strength=0.1)


def fit_ending(rows):
    """The ending of an answer that people accept takes nothing back."""
    rows = [row for row in rows if row["measured"].ending]
    rows = [row for row in rows if row["accepted"] or row.get("kind") == "taken_back"]
    found = [row["measured"].ending_features for row in rows]
    ranges = {name: (-inf, 0) if name in STANDS else (0, inf) for name in sorted(found[0])}
    weights = fit_signed(
        [*ranges],
        np.array([[one[name] for name in ranges] for one in found]),
        [not row["accepted"] for row in rows],
        0.3,
        row_weights=[2 if row["set"] == "endings" else 1 for row in rows],
        ranges=ranges,
    )
    source = f"{len(rows)} answers that go on after naming the reference"
    return Layer(fitted_on=source, weights={"no": {}, "yes": weights})


def fit_all(rows):
    rows = [row for row in rows if isinstance(row["measured"], Measured)]
    plain = [row for row in rows if row["set"] != "endings"]
    return {
        "answer": fit_english(plain),
        "answer_chinese": fit_chinese(plain),
        "answer_error": fit_error(plain),
        "answer_part": fit_part(plain),
        "answer_ending": fit_ending(rows),
    }


def cross_validated(rows):
    for train, test in folds([row["cluster"] for row in rows]):
        layers = fit_all(pick(rows, train))
        yield from ((row, decided(row["measured"], layers)) for row in pick(rows, test))


def main():
    rows = examples()
    report([(row, found.label == "correct") for row, found in cross_validated(rows)])
    for name, layer in fit_all(rows).items():
        ship(name, layer)


if __name__ == "__main__":
    main()
