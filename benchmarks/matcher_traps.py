"""The matcher on pairs of claims that are easy to get wrong. Nothing is fitted on them."""

import csv
from collections import defaultdict
from pathlib import Path

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure

TRAPS = Path(__file__).with_suffix(".tsv")


def personas(rows, side):
    return [
        {
            "person": f"pair-{at}",
            "claims": [{"field": row[f"{side}_field"] or None, "value": row[side]}],
        }
        for at, row in enumerate(rows)
    ]


def main():
    with TRAPS.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    run = personajudge.score(personas(rows, "gold"), [personas(rows, "predicted")]).runs[0]
    matched = {one.person for one in run.claims if one.outcome == "correct"}
    right = defaultdict(list)
    for at, row in enumerate(rows):
        for kind in ("all", row["kind"]):
            right[kind].append((f"pair-{at}" in matched) == (row["match"] == "yes"))
    show(
        Table(
            "Trap pairs",
            ["kind", "pairs", "right"],
            [[kind, len(found), figure(sum(found) / len(found))] for kind, found in right.items()],
        )
    )


if __name__ == "__main__":
    main()
