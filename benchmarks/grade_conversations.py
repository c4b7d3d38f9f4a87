"""The rubrics `companion` and `habit` against model-written labels.

Rules were written with the first third of the people in view, so figures come from the rest.
"""

import sys
from pathlib import Path

from public_data import json_lines
from sklearn.metrics import cohen_kappa_score

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure

HERE = Path(__file__).parent


def graded(rubric, part, with_persona):
    """Each verdict with its item."""
    people = json_lines(HERE / f"{rubric}_cases.jsonl")
    people = people[: len(people) // 3] if part == "seen" else people[len(people) // 3 :]
    items = {
        f"{one['person']}-{at}": {**item, "person": one["person"]}
        for one in people
        for at, item in enumerate(one["items"])
    }
    result = personajudge.grade(
        [{**item, "id": name, "labels": None} for name, item in items.items()],
        rubric,
        history=[{**said, "person": one["person"]} for one in people for said in one["history"]],
        persona=[{"person": one["person"], "claims": one["persona"]} for one in people]
        if with_persona
        else None,
    )
    return [(verdict, items[verdict.id]) for verdict in result.verdicts]


def agreement(pairs):
    """Not applicable counts as a label, except where the rubric alone decides it."""
    judged = [(verdict, item) for verdict, item in pairs if verdict.decided_by != "rubric"]
    ours = [verdict.label or verdict.status for verdict, _ in judged]
    theirs = [item["labels"][verdict.criterion] for verdict, item in judged]
    return len(judged), figure(cohen_kappa_score(ours, theirs))


def main(part="held"):
    # The engine refuses to judge habits without a persona.
    for rubric, with_persona in (("companion", True), ("companion", False), ("habit", True)):
        run = graded(rubric, part, with_persona)
        rows = [
            [name, *agreement([one for one in run if one[0].criterion == name])]
            for name in dict.fromkeys(verdict.criterion for verdict, _ in run)
        ]
        title = f"{rubric}, {'with' if with_persona else 'without'} a persona"
        show(Table(title, ["criterion", "n", "kappa"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
