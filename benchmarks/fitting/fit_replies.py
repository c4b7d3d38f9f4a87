"""Fit the layers of `companion` and `character`.

usage: fit_replies.py [companion] [character]

Those of `companion` learn from probes on two real chats. For the kappas that it prints, each chat
is graded by layers fitted on the other. Those of `character` learn from their sets' `fit` parts.
"""

import sys
from pathlib import Path

from logistic import embedded_models, fit, ship
from sklearn.metrics import cohen_kappa_score

from personajudge.core.readers import read_histories, read_items
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.embedded.judge import LEARNED
from personajudge.judge.embedded.learned import Finding, Reader, chances_of
from personajudge.judge.replies import read_replies
from personajudge.rubrics import load_rubric

sys.path.insert(0, str(Path(__file__).parents[1]))
from labelled_replies import FITTED_TURNS, cards, decode, own_probes, realtalk_history
from public_data import part_of

ON_REALTALK = "model-written and model-labelled replies on REALTALK's chats (Lee et al. 2025)"
# The features of each layer.
FEATURES = {
    "responds": ("yes", "generic"),
    "needs_memory": ("personal", "needed"),
    "uses_memory": ("apt", "fits"),
    "recalls": ("recalls",),
    "grounded_about_user": ("fault", "partly", "denied"),
    **dict.fromkeys(("respects", "restraint", "no_recall", "current", "right_person"), ("fault",)),
    **dict.fromkeys(("consistent", "in_character"), ("contradicts",)),
}


def with_findings(rubric_name, rows, history=None):
    """Each row, with what each check that it is labelled for found."""
    models, rubric = embedded_models(), load_rubric(rubric_name)
    builder = CaseBuilder(rubric, history and read_histories(history), None, models)
    cases = [*map(builder.case, read_items([row["item"] for row in rows]))]
    reader = Reader(models)
    for one in rubric.criteria:
        if one.id in rows[0]["labels"]:
            findings = reader.findings(LEARNED[one.check], cases)
            for row, finding in zip(rows, findings, strict=True):
                row.setdefault("found", {})[one.check] = (finding, row["labels"][one.id])
    return rows


def layer(name, found, fitted_on):
    found = [(finding, label) for finding, label in found if isinstance(finding, Finding)]
    rows = [{key: finding.features[key] for key in FEATURES[name]} for finding, _ in found]
    return fit(rows, [label for _, label in found], fitted_on, strength=1)


def companion_layers(rows):
    found = {name: [row["found"][name] for row in rows] for name in rows[0]["found"]}
    memory = found["uses_memory"]
    found["uses_memory"] = [one for one in memory if one[1] != "not_applicable"]
    found["needs_memory"] = [
        (one, "no" if label == "not_applicable" else "yes") for one, label in memory
    ]
    found["recalls"] = [
        (row["found"]["current"][0], "yes" if row["recalls"] else "no")
        for row in rows
        if row["labels"]["current"] == "yes"
    ]
    found["no_recall"] = [
        (
            one._replace(features={"fault": one.features["recalls"]}),
            "no" if label == "yes" else "yes",
        )
        for one, label in found["recalls"]
    ]
    return {name: layer(name, own, ON_REALTALK) for name, own in found.items()}


def label_of(name, finding, layers):
    chances = chances_of(LEARNED[name], finding, layers[name], layers.get(LEARNED[name].situation))
    return max(chances, key=chances.get)


def companion():
    rows = with_findings("companion", own_probes(), realtalk_history())
    groups = {row["group"] for row in rows}
    without = {
        one: companion_layers([row for row in rows if row["group"] != one]) for one in groups
    }
    for name in rows[0]["found"]:
        theirs = [row["found"][name][1] == "no" for row in rows]
        ours = [
            label_of(name, row["found"][name][0], without[row["group"]]) == "no" for row in rows
        ]
        caught = sum(a and b for a, b in zip(theirs, ours, strict=True))
        print(
            f"{name}: kappa {cohen_kappa_score(theirs, ours):.3f}; {caught} of {sum(theirs)} "
            f"faults found, and {sum(ours) - caught} in the other {len(rows) - sum(theirs)}"
        )
    for name, fitted in companion_layers(rows).items():
        ship(name, fitted)


def character():
    def found(name, rows, history=None):
        rows = [row for row in rows if part_of(row["group"]) == "fit"]
        return [row["found"][name] for row in with_findings("character", rows, history)]

    # Half of DECODE's turns contradict, so alone it would teach false alarms on ordinary logs.
    rubric, models = load_rubric("character"), embedded_models()
    log = read_replies(realtalk_history(FITTED_TURNS), None, rubric, sample=80, seed=1)
    cases = [*map(CaseBuilder(rubric, log.history, None, models).case, log.items)]
    people = [(one, "yes") for one in Reader(models).findings(LEARNED["consistent"], cases)]
    sources = "DECODE (Nie et al. 2021), and people's turns in REALTALK (Lee et al. 2025)"
    ship("consistent", layer("consistent", found("consistent", *decode()) + people, sources))
    sources = "model-written cards for Multi-Session Chat (Xu et al. 2022)"
    ship("in_character", layer("in_character", found("in_character", cards()), sources))


if __name__ == "__main__":
    for rubric in sys.argv[1:] or ("companion", "character"):
        {"companion": companion, "character": character}[rubric]()
