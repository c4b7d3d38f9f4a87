"""Score a real system's memories against HaluMem's gold points, chat session by chat session.

Then hold the matcher's coverage against GPT-4o's integrity verdicts on the same points.
"""

import json

from public_data import DATA, json_lines

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span

FOLDER = DATA / "halumem"
# Nothing is fitted on this data, but features were chosen with the first sessions in view.
SESSIONS_SEEN = 12


def personas(texts_by_session):
    return [
        {"person": f"session-{at}", "claims": [{"value": text} for text in texts]}
        for at, texts in texts_by_session.items()
    ]


def sessions():
    return json_lines(FOLDER / "system_results.jsonl")[0]["sessions"]


def memories():
    return personas({at: one["extracted_memories"] for at, one in enumerate(sessions())})


def score_memories():
    """Interference points are false on purpose, so they are no part of gold."""
    gold = {
        at: [
            p["memory_content"]
            for p in one["memory_points"]
            if p["memory_source"] != "interference"
        ]
        for at, one in enumerate(sessions())
    }
    history = [
        {
            "id": f"{at}-{turn}",
            "person": f"session-{at}",
            "role": one["role"],
            "text": one["content"],
        }
        for at, session in enumerate(sessions())
        for turn, one in enumerate(session["dialogue"])
    ]
    return personajudge.score(personas(gold), [memories()], history=history)


def coverage_labels():
    """A row for each point that GPT-4o judged, with its label and ours."""
    verdicts = json.loads((FOLDER / "gpt4o_verdicts.json").read_text(encoding="utf-8"))
    records = verdicts["memory_integrity_records"]
    gold = {one["ssession_id"]: [] for one in records}
    for one in records:
        gold[one["ssession_id"]].append(one["memory_content"])
    run = personajudge.score(personas(gold), [memories()]).runs[0]
    ours = {(one.person, one.value): one.coverage for one in run.gold}
    return [
        {
            "id": at,
            "person": f"session-{one['ssession_id']}",
            "session": one["ssession_id"],
            "gpt4o": one["memory_integrity_score"],
            "ours": ours[f"session-{one['ssession_id']}", one["memory_content"]],
        }
        for at, one in enumerate(records)
    ]


def agreement(rows):
    sides = [[{**row, "label": row[side]} for row in rows] for side in ("gpt4o", "ours")]
    found = personajudge.audit(*sides, scale="0,1,2").criteria["label"]
    return found.n, figure(found.quadratic_kappa), span(found.quadratic_kappa_interval)


def main():
    rows = coverage_labels()
    unseen = [row for row in rows if row["session"] >= SESSIONS_SEEN]
    show(
        Table(
            "Coverage against GPT-4o",
            ["sessions", "points", "quadratic kappa", "95% interval"],
            [["all", *agreement(rows)], [f"from {SESSIONS_SEEN} on", *agreement(unseen)]],
        )
    )
    show(score_memories())


if __name__ == "__main__":
    main()
