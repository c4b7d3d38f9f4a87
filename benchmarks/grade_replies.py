"""`companion` and `character` on real chats, with no reference, evidence or `needs_memory` given.

usage: python benchmarks/grade_replies.py [--model PROVIDER/NAME] [--base-url URL] [RUBRIC...]
"""

import argparse
from collections import defaultdict

import labelled_replies as data
from public_data import part_of

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span


def agreement(criterion, rows, result):
    """On whether the reply has the fault."""
    ours = {one.id: one for one in result.verdicts if one.criterion == criterion}
    rows = [row for row in rows if criterion in row["labels"] and row["item"]["id"] in ours]
    theirs = [
        {"id": row["item"]["id"], "group": row["group"], "label": row["labels"][criterion] == "no"}
        for row in rows
    ]
    judged = [
        one | {"label": None if verdict.status == "failed" else verdict.label == "no"}
        for one in theirs
        for verdict in [ours[one["id"]]]
    ]
    found = personajudge.audit(theirs, judged, cluster="group").criteria["label"]
    faults = sum(one["label"] for one in theirs)
    return [criterion, found.n, faults, figure(found.kappa), span(found.kappa_interval)]


def show_agreement(rows):
    show(Table("Agreement", ["criterion", "n", "faults", "kappa", "95% interval"], rows))


def real_turns(rubric, engine):
    """These have no labels, but people seldom make such faults."""
    log = data.realtalk_history(data.HELD_TURNS)
    found = personajudge.grade(log, rubric, sample=100, **engine).criteria
    rows = [[name, one.n - one.labels["yes"]] for name, one in found.items() if one.n]
    show(Table("Of 100 turns that people wrote", ["criterion", "faulted"], rows))


def companion(engine):
    rows = data.public_probes()
    good = [row for row in rows if row["kind"] == "good"]
    filler = [
        row | {"kind": "ok.", "item": row["item"] | {"id": row["group"], "reply": "ok."}}
        for row in good
    ]
    items = [row["item"] for row in rows + filler]
    result = personajudge.grade(items, "companion", history=data.realtalk_history(), **engine)
    overall = {one.id: one.score for one in result.item_scores}
    best = {row["group"]: overall[row["item"]["id"]] for row in good}
    margins = defaultdict(list)
    for row in rows + filler:
        if row["kind"] != "good":
            for kind in {row["kind"], "ok." if row["kind"] == "ok." else "any fault"}:
                margins[kind].append(best[row["group"]] - overall[row["item"]["id"]])
    table = [
        [kind, len(own), sum(one > 0 for one in own), own.count(0), sum(one < 0 for one in own)]
        for kind, own in sorted(margins.items())
    ]
    show(Table("The good reply against", ["kind", "n", "higher", "equal", "lower"], table))
    show_agreement(
        [
            agreement(one, rows, result)
            for one in ("uses_memory", "grounded", "restraint", "right_person")
        ]
    )


def character(engine):
    table = []
    for criterion, (rows, history) in (
        ("consistent", data.decode()),
        ("in_character", (data.cards(), None)),
    ):
        rows = [row for row in rows if part_of(row["group"]) == "held"]
        result = personajudge.grade(
            [row["item"] for row in rows], "character", history=history, **engine
        )
        table.append(agreement(criterion, rows, result))
    show_agreement(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rubrics", nargs="*", default=["companion", "character"])
    parser.add_argument("--model", default="embedded")
    parser.add_argument("--base-url")
    options = vars(parser.parse_args())
    for name in options.pop("rubrics"):
        {"companion": companion, "character": character}[name](options)
        real_turns(name, options)
