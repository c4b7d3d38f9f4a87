"""Fit the two layers of the `answer` check.

They see the `fit` parts of NQ301 and EVOUNA, and the model-written answers in this folder.
Trivia alone teaches leniency, as people accept a vaguer answer there. The figures that it
prints are cross-validated, and a check on the fit; results come from the `held` parts.
"""

import csv
import sys

import numpy as np
from logistic import HERE, embedded_models, fit, fit_monotone, folds, pick, report, ship

from personajudge.core.records import Item
from personajudge.judge.cases import Case
from personajudge.judge.embedded.answer import comparison_of, probability_correct, settled_by_rule
from personajudge.judge.embedded.answer_features import answer_features

sys.path.append(str(HERE.parent))
import public_data

MODELS = embedded_models()
WEIGHTS = {"nq301": 2.5, "NQ": 1.0, "TQ": 0.5, "written": 1.0}
# A right answer that shares no word with its reference is far rarer in real runs than it is here.
KIND_WEIGHTS = {"paraphrase": 0.1, "vague": 3.0, "terse": 1.5, "with_extra": 1.5}


def written_answers():
    for path in sorted(HERE.glob("answers_*.tsv")):
        with path.open(newline="", encoding="utf-8") as stream:
            for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE):
                yield {
                    **row,
                    "prompt": row["question"],
                    "cluster": row["question"],
                    "reference": [row["reference"]],
                    "accepted": row["label"] == "correct",
                }


def as_case(row):
    return Case(
        Item(id="", reply=row["reply"], reference=row["reference"]), row["reply"], row["prompt"]
    )


def measured(rows):
    """The rows that no rule settles, their features, and the others with the rule's verdict."""
    rulings = [settled_by_rule(as_case(row)) for row in rows]
    settled = [
        (row, float(one.label == "correct")) for row, one in zip(rows, rulings, strict=True) if one
    ]
    rows = [row for row, ruling in zip(rows, rulings, strict=True) if not ruling]
    compared = [comparison_of(MODELS, as_case(row)) for row in rows]
    rows = [{**row, "compared": one} for row, one in zip(rows, compared, strict=True)]
    return rows, answer_features(MODELS, compared), settled


def examples():
    sets = {
        "nq301": public_data.nq301("fit"),
        "NQ": public_data.evouna("NQ", "fit", 600),
        "TQ": public_data.evouna("TQ", "fit", 120),
        "written": written_answers(),
    }
    return measured([{**row, "set": name} for name, rows in sets.items() for row in rows])


def weight(row):
    return WEIGHTS[row["set"]] * KIND_WEIGHTS.get(row.get("kind"), 1)


def fit_correct(rows, features, source=""):
    labels = ["yes" if row["accepted"] else "no" for row in rows]
    return fit_monotone(features, labels, source, [*map(weight, rows)], strength=0.015)


def cross_validated(rows, features):
    chances = np.zeros(len(rows))
    for train, test in folds([row["cluster"] for row in rows]):
        layer = fit_correct(pick(rows, train), pick(features, train))
        chances[test] = [
            probability_correct(layer, rows[at]["compared"], features[at]) for at in test
        ]
    return chances


def main():
    rows, features, settled = examples()
    report([*zip(rows, cross_validated(rows, features), strict=True), *settled])
    source = f"{len(rows)} answers: NQ301 and EVOUNA (labelled by people), and model-labelled ones"
    ship("answer", fit_correct(rows, features, source))
    errors = [at for at, row in enumerate(rows) if row.get("label", "correct") != "correct"]
    labels = [rows[at]["label"] for at in errors]
    source = f"{len(errors)} model-labelled wrong answers"
    ship("answer_error", fit(pick(features, errors), labels, source, strength=0.1))


if __name__ == "__main__":
    main()
