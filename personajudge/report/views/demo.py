"""The view of `demo`: each result under the command that would give it."""

from pathlib import Path

from personajudge.report.blocks import GAP, Blocks, Text
from personajudge.report.views.audit import audit
from personajudge.report.views.grade import grade
from personajudge.report.views.score import score
from personajudge.showcase import RUBRICS, DemoResult


def demo(result: DemoResult) -> Blocks:
    history = "--history history.jsonl"
    yield from _step("1. Score three reconstructions", f"score --gold gold runs {history}")
    yield Text("Without --gold, the history alone tells which claims are true.")
    yield from score(result.score)
    yield from _step(
        "2. Grade replies", f"grade items.jsonl --rubric {RUBRICS} {history} --out verdicts.jsonl"
    )
    yield from grade(result.grade)
    yield from _step("3. Audit the judge", "audit --human labels.csv --judge verdicts.jsonl")
    yield Text(result.note, "warning")
    yield from audit(result.audit)
    yield Text(f"The example's files are in {result.examples}")
    if result.report:
        yield Text("Open the report in a browser:", "heading")
        yield Text(Path(result.report).as_uri(), "verbatim")


def _step(title: str, arguments: str) -> Blocks:
    yield Text(title, "heading")
    yield Text(f"personajudge {arguments}", "verbatim")
    yield GAP
