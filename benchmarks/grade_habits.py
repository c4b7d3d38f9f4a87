"""The rubric `habit` on real people's habits, against model-written labels. No rule saw them.

The habits are those that people told of in REALTALK and Multi-Session Chat, in other words. The
prompts, the replies and some of the declined suggestions are model-written.
"""

from pathlib import Path

from public_data import json_lines

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span


def agreement(verdicts, labels):
    """On whether the reply has the fault; where a criterion does not apply, it has none."""
    theirs, ours = (
        [
            {"id": one.id, "person": one.person, "label": said == "no"}
            for one, said in zip(verdicts, side, strict=True)
        ]
        for side in (labels, [one.label for one in verdicts])
    )
    found = personajudge.audit(theirs, ours).criteria["label"]
    return [found.n, labels.count("no"), figure(found.kappa), span(found.kappa_interval)]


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
    for name in result.overall_rests_on:
        verdicts = [one for one in result.verdicts if one.criterion == name]
        labels = [items[one.id]["labels"][name] for one in verdicts]
        rows.append([name, *agreement(verdicts, labels)])
    show(Table("habit", ["criterion", "n", "faults", "kappa", "95% interval"], rows))


if __name__ == "__main__":
    main()
