"""The demo in the terminal: each result under the command that would give it."""

from pathlib import Path

from personajudge.report.audit import print_audit
from personajudge.report.grade import print_grade
from personajudge.report.score import print_score
from personajudge.report.terminal import say
from personajudge.showcase import RUBRICS, DemoResult


def print_demo(result: DemoResult) -> None:
    _step("1. Score three reconstructions", "score --gold gold runs --history history.jsonl")
    say("Without --gold, the history alone tells which claims are true.")
    say()
    print_score(result.score)
    say()
    _step(
        "2. Grade replies",
        f"grade items.jsonl --rubric {RUBRICS} --history history.jsonl --out verdicts.jsonl",
    )
    print_grade(result.grade)
    say()
    _step("3. Audit the judge", "audit --human labels.csv --judge verdicts.jsonl")
    say(result.note, "yellow")
    say()
    print_audit(result.audit)
    say(f"The example's files are in {result.examples}")
    if result.report:
        say()
        say("Open the report in a browser:", "bold")
        # Unwrapped, so that it can be clicked.
        print(Path(result.report).as_uri())


def _step(title: str, command: str) -> None:
    say(title, "bold underline")
    # Unwrapped, so that it can be pasted.
    print(f"personajudge {command}")
    say()
