"""`demo`: the bundled example, put through all three jobs."""

from importlib.resources import files
from pathlib import Path
from typing import Unpack

from personajudge.core.files import PathArg, refuse_overwriting, whole_file, write_json
from personajudge.core.flat_tables import Table
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import EngineOptions, engine_settings
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.results import Result
from personajudge.judge.audit import AuditResult, audit
from personajudge.judge.grading import grade
from personajudge.judge.results import GradeResult
from personajudge.reconstruction.results import ScoreResult
from personajudge.reconstruction.scoring import score
from personajudge.report.gathering import Texts, gather
from personajudge.report.page.building import render_page

RUBRICS = "answer,grounded"
ABOUT_THE_DATA = (
    "The people are fictional, and the labels are model-labelled: the audit shows how an audit "
    "works, and does not measure agreement with people."
)
_STEPS = ("score", "grade", "audit")


class DemoResult(Result):
    """`examples` is the folder of the example's files, and `report` the page that was written."""

    format_version: int = FORMAT_VERSION
    note: str = ABOUT_THE_DATA
    examples: str
    report: str | None = None
    score: ScoreResult
    grade: GradeResult
    audit: AuditResult

    def _tables(self) -> dict[str, Table]:
        steps = {step: getattr(self, step)._tables() for step in _STEPS}
        return {f"{step}.{name}": one for step in steps for name, one in steps[step].items()}


def demo(
    out: PathArg | None = None, *, report: PathArg | None = None, **engine: Unpack[EngineOptions]
) -> DemoResult:
    """Score, grade and audit the bundled example, and write its report.

    Args:
        out: A folder for the verdicts and the three results.
        report: The page to write. By default `report.html` in `out`; without `out`, a file in
            the cache's folder, where it is in nobody's way.
        **engine: `model`, `cache_dir` and the other engine options.
    """
    examples = Path(str(files("personajudge.examples")))
    history, items = examples / "history.jsonl", examples / "items.jsonl"
    if report is None and out is not None:
        report = Path(out) / "report.html"
    elif report is None:
        with open_cache(engine_settings(**engine)) as cache:
            report = cache.directory / "personajudge-demo.html"
    graded = grade(
        items,
        RUBRICS,
        history=history,
        out=None if out is None else Path(out) / "verdicts.jsonl",
        **engine,
    )
    if (limit := engine.get("max_cost")) is not None:
        # One limit for the whole demo, not one for each step.
        spent = limit if graded.usage.cost is None else graded.usage.cost
        engine["max_cost"] = max(0.0, limit - spent)
    # Named, or the result would hold the path at which the package is installed.
    runs = {"runs": [examples / "runs"]}
    result = DemoResult(
        examples=str(examples),
        report=str(Path(report).absolute()),
        score=score(examples / "gold", runs, history=history, **engine),
        grade=graded,
        audit=audit(examples / "labels.csv", graded.verdicts),
    )
    if out is not None:
        for name in _STEPS:
            write_json(Path(out) / f"{name}.json", getattr(result, name).model_dump(mode="json"))
    _write_page(result, report, history, items)
    return result


def _write_page(result: DemoResult, report: PathArg, history: Path, items: Path) -> None:
    """`write_report` would also log the note on the data, which is shown beside the audit."""
    refuse_overwriting(report, history, items)
    texts = Texts(history, items)
    with whole_file(report) as stream:
        stream.write(render_page(gather([result], texts, human=None), texts))
