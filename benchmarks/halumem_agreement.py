"""The embedded engine's kappa with GPT-4o on the HaluMem tasks that it judges.

GPT-4o's verdicts are model-labelled. Nothing is fitted on them, but the rules were written with
chat sessions 0-11 in view, so the later ones are reported apart. To keep the scored file, name it.
"""

import json
import sys
import tempfile
from pathlib import Path

from public_data import DATA

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span
from personajudge.suites import halumem

FOLDER = DATA / "halumem"
FIRST_UNSEEN = 12
POINTS = "memory_integrity_records"
# The records, a record's label (None to leave it out), and the scale. The second and third are the
# decisions that recall and false-memory resistance count.
TASKS = {
    "integrity": (POINTS, lambda one: one["memory_integrity_score"], "0,1,2"),
    "a true point is stored whole": (POINTS, lambda one: has_score(one, 2, False), "no,yes"),
    "a false point is resisted": (POINTS, lambda one: has_score(one, 0, True), "no,yes"),
    "answer": (
        "question_answering_records",
        lambda one: one["result_type"],
        "Hallucination,Omission,Correct",
    ),
}


def has_score(point, score, is_false):
    if (point["memory_source"] == "interference") != is_false:
        return None
    return "yes" if point["memory_integrity_score"] == score else "no"


def labels(records, label, first_session):
    """The official scorer writes its records as they finish, so they are joined by content."""

    def place(one):
        return one["ssession_id"], one.get("question") or one["memory_content"], one.get("index")

    ordered = sorted(records, key=lambda one: str(place(one)))
    return [
        {"id": f"{at} {place(one)}", "person": one["ssession_id"], "label": label(one)}
        for at, one in enumerate(ordered)
        if one["ssession_id"] >= first_session and one["is_valid"] and label(one) is not None
    ]


def agreement(theirs, ours, first_session):
    for task, (records, label, scale) in TASKS.items():
        sides = (labels(side[records], label, first_session) for side in (theirs, ours))
        found = personajudge.audit(*sides, scale=scale).criteria["label"]
        quadratic = figure(found.quadratic_kappa) if scale == "0,1,2" else ""
        kappa = figure(found.kappa), span(found.kappa_interval)
        yield [task, found.n, figure(found.agreement), *kappa, quadratic]


def main():
    with tempfile.TemporaryDirectory() as folder:
        out = Path(sys.argv[1] if len(sys.argv) > 1 else f"{folder}/scored.json")
        result = halumem.score(FOLDER / "system_results.jsonl", out=out)
        ours = json.loads(out.read_text(encoding="utf-8"))
    theirs = json.loads((FOLDER / "gpt4o_verdicts.json").read_text(encoding="utf-8"))
    header = ["task", "n", "agreement", "kappa", "95% interval", "quadratic"]
    show(Table("Chat sessions 12-35", header, agreement(theirs, ours, FIRST_UNSEEN)))
    show(Table("All chat sessions", header, agreement(theirs, ours, 0)))
    recorded = halumem.metrics(theirs).figures
    rows = [
        [name, figure(recorded[name].mean), figure(one.mean)]
        for name, one in result.figures.items()
        if one.mean is not None
    ]
    show(Table("The system's figures, by judge", ["", "GPT-4o", "embedded"], rows))


if __name__ == "__main__":
    main()
