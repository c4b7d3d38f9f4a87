"""The cascade's curve on NQ301's `held` part, with GPT-4's recorded verdicts as the LLM."""

import public_data
from grade_public import accepted, against_people

import personajudge
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def main():
    rows = [row for row in public_data.nq301("held") if row["gpt4"] in ("Yes", "No")]
    verdicts = personajudge.grade(rows, "answer").verdicts
    table = []
    for threshold in (*THRESHOLDS, None):
        doubtful = [threshold is None or (one.confidence or 0) < threshold for one in verdicts]
        decisions = [
            row["gpt4"] == "Yes" if escalated else accepted(verdict)
            for row, verdict, escalated in zip(rows, verdicts, doubtful, strict=True)
        ]
        found = against_people(rows, decisions)
        share = figure(sum(doubtful) / len(rows))
        table.append(
            [threshold or "GPT-4 alone", share, figure(found.kappa), span(found.kappa_interval)]
        )
    show(
        Table(
            f"{len(rows)} answers",
            ["--escalate-below", "escalated", "kappa", "95% interval"],
            table,
        )
    )


if __name__ == "__main__":
    main()
