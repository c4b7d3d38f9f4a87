"""Fit the layers of `companion` and `character`.

usage: fit_replies.py [companion] [character]

Those of `companion` learn from probes on two real chats. For the kappas that it prints, each chat
is graded by layers fitted on the other. Those of `character` learn from their sets' `fit` parts.
"""

import sys
from pathlib import Path

from logistic import embedded_models, fit, ship
from reply_pairs import companion_blocks
from sklearn.metrics import cohen_kappa_score

from personajudge.core.readers import read_histories, read_items
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.embedded.judge import LEARNED
from personajudge.judge.embedded.learned import Finding, Reader, chances_of, likeliest
from personajudge.judge.replies import read_replies
from personajudge.rubrics import load_rubric

sys.path.insert(0, str(Path(__file__).parents[1]))
from labelled_replies import FITTED_TURNS, cards, decode, own_probes, realtalk_history
from public_data import part_of

ON_REALTALK = "turns of REALTALK (Lee et al. 2025), and model-labelled replies"
# The features of each layer.
FEATURES = {
    "responds": ("yes", "generic"),
    "needs_memory": ("needed",),
    "uses_memory": ("apt", "fits"),
    "recalls": ("recalls",),
    "grounded_about_user": ("fault", "partly", "denied"),
    "respects": ("fault", "near"),
    "current": ("recalled", "signalled", "told"),
    **dict.fromkeys(("restraint", "no_recall", "right_person"), ("fault",)),
    **dict.fromkeys(("consistent", "in_character"), ("contradicts",)),
}


def with_findings(rubric, rows, items, history):
    """Each row, with what each check that it is labelled for found."""
    models = embedded_models()
    cases, reader = [*map(CaseBuilder(rubric, history, None, models).case, items)], Reader(models)
    for one in rubric.criteria:
        if one.id in rows[0]["labels"]:
            findings = reader.findings(LEARNED[one.check], cases)
            for row, finding in zip(rows, findings, strict=True):
                row.setdefault("found", {})[one.check] = (finding, row["labels"][one.id])
    return rows


def labelled(rubric, rows, history=None):
    items = read_items([row["item"] for row in rows])
    return with_findings(load_rubric(rubric), rows, items, history and read_histories(history))


def real_turns(rubric_name, labels):
    """People's own turns, taken to be sound. Probes alone would teach that faults are common."""
    rubric = load_rubric(rubric_name)
    log = read_replies(realtalk_history(FITTED_TURNS), None, rubric, sample=120, seed=1)
    items = [one for one in log.items if one.prompt]
    rows = [{"labels": labels, "group": FITTED_TURNS[one.person]} for one in items]
    return with_findings(rubric, rows, items, log.history)


def short_chats():
    """The blocks that the adapter never saw. In a long history, something is always near."""
    rows, history = [], []
    for person, block in enumerate(companion_blocks(True) + companion_blocks(True, stage="later")):
        history += [
            {"id": f"{number}.{at}", "person": str(person), "session": number, "text": text}
            | {"role": "user" if own else "assistant"}
            for number, turns in block.excerpts.items()
            for at, (own, text) in enumerate(turns)
        ]
        for at, (responds, own) in enumerate(block.replies):
            links = [{label for labels in one.links.values() for label in labels} for one in own]
            kinds = [one.recall for one in own]
            recalled = [
                one for one, kind in zip(links, kinds, strict=True) if kind in ("apt", "beside")
            ]
            faults = {
                "grounded": any(not one & {"said", "ended"} for one in recalled)
                or any(
                    "said" in one and kind == "forgot"
                    for one, kind in zip(links, kinds, strict=True)
                ),
                "respects": any("against" in one for one in links),
                "restraint": "beside" in kinds,
                "current": any("ended" in one for one in links),
                "right_person": any("other" in one for one in recalled),
                "uses_memory": "apt" not in kinds and not any("fits" in one for one in links),
            }
            labels = {name: "no" if fault else "yes" for name, fault in faults.items()}
            labels |= {"responds": responds.replace("rude", "no")}
            labels |= {} if block.needs else {"uses_memory": "not_applicable"}
            item = {"id": f"{person}-{at}", "person": str(person), "prompt": block.prompt}
            item["reply"] = " ".join(one.text for one in own)
            rows.append({"item": item, "labels": labels, "recalls": bool(recalled), "group": None})
    return labelled("companion", rows, history)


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
        if "recalls" in row and row["labels"]["current"] == "yes"
        if isinstance(row["found"]["current"][0], Finding)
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
    if not isinstance(finding, Finding):
        return finding.label
    chances = chances_of(LEARNED[name], finding, layers[name], layers.get(LEARNED[name].situation))
    return likeliest(chances)


def companion():
    rows = labelled("companion", own_probes(), realtalk_history())
    sound = dict.fromkeys(rows[0]["labels"], "yes") | {"uses_memory": "not_applicable"}
    every = rows + real_turns("companion", sound) + short_chats()
    without = {
        one: companion_layers([row for row in every if row["group"] != one])
        for one in FITTED_TURNS.values()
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
    recalling = [
        without[row["group"]]["no_recall"].probabilities({"fault": finding.features["recalls"]})
        for row in rows
        for finding, _ in [row["found"]["restraint"]]
    ]
    kappa = cohen_kappa_score(
        [row["recalls"] for row in rows], [one["no"] > 0.5 for one in recalling]
    )
    print(f"no_recall: kappa {kappa:.3f}")
    for name, fitted in companion_layers(every).items():
        ship(name, fitted)


def character():
    def fit_part(rows, history=None):
        rows = [row for row in rows if part_of(row["group"]) == "fit"]
        return labelled("character", rows, history)

    rows = fit_part(*decode()) + real_turns("character", {"consistent": "yes"})
    sources = "DECODE (Nie et al. 2021), and people's turns in REALTALK (Lee et al. 2025)"
    ship("consistent", layer("consistent", [row["found"]["consistent"] for row in rows], sources))
    sources = "model-written cards for Multi-Session Chat (Xu et al. 2022)"
    found = [row["found"]["in_character"] for row in fit_part(cards())]
    ship("in_character", layer("in_character", found, sources))


if __name__ == "__main__":
    for rubric in sys.argv[1:] or ("companion", "character"):
        {"companion": companion, "character": character}[rubric]()
