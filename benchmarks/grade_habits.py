"""The rubric `habit` on real people's habits, against model-written labels. No rule saw them.

The habits are those that people told of in REALTALK and Multi-Session Chat, in other words. The
prompts, the replies and some of the declined suggestions are model-written.
"""

from pathlib import Path

from public_data import json_lines

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span


def agreement(pairs):
    theirs, ours = (
        [{"id": one.id, "person": one.person, "label": label(one, given)} for one, given in pairs]
        for label in (lambda _, given: given, lambda one, _: one.label or "outside")
    )
    found = personajudge.audit(theirs, ours).criteria["label"]
    return [found.n, figure(found.kappa), span(found.kappa_interval)]


def main():
    people = json_lines(Path(__file__).with_name("habit_cases.jsonl"))
    items = {
        f"{one['person']}-{at}": {**item, "person": one["person"]}
        for one in people
        for at, item in enumerate(one["items"])
    }
    result = personajudge.grade(
        [{**item, "id": name, "labels": None} for name, item in items.items()],
        "habit",
        history=[{**said, "person": one["person"]} for one in people for said in one["history"]],
        persona=[{"person": one["person"], "claims": one["persona"]} for one in people],
    )
    rows = []
    for name in result.criteria:
        # `audit` would leave out "not applicable", which counts as a label here.
        pairs = [
            (one, items[one.id]["labels"][name].replace("not_applicable", "outside"))
            for one in result.verdicts
            if one.criterion == name
        ]
        applying = [pair for pair in pairs if pair[1] != "outside"]
        rows += [[name, "all", *agreement(pairs)], [name, "where it applies", *agreement(applying)]]
    show(Table("habit", ["criterion", "replies", "n", "kappa", "95% interval"], rows))


if __name__ == "__main__":
    main()
