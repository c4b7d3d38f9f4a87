"""`demo`: the bundled example, put through all three jobs."""

from importlib.resources import files
from pathlib import Path
from typing import Literal, Unpack

from personajudge.core.files import PathArg
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import output_file, output_folder, saved
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.results import Result, Table
from personajudge.judge.grading import grade
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit import AuditResult, audit
from personajudge.reconstruction.results import ScoreResult
from personajudge.reconstruction.scoring import score
from personajudge.report.page.rendering import render_page
from personajudge.report.sections import ReportInputs, build_sections
from personajudge.report.writing import FILE_KINDS

RUBRICS = "answer,grounded"
ABOUT_THE_DATA = (
    "The people are fictional, and the labels are model-labelled: the audit shows how an audit "
    "works, and does not measure agreement with people."
)
_STEPS: dict[str, type[Result]] = {"score": ScoreResult, "grade": GradeResult, "audit": AuditResult}


class DemoResult(Result):
    """`examples` is the folder of the example's files, and `report` the page that was written."""

    kind: Literal["demo"] = "demo"
    format_version: int = FORMAT_VERSION
    note: str = ABOUT_THE_DATA
    examples: str
    report: str | None = None
    score: ScoreResult
    grade: GradeResult
    audit: AuditResult

    @property
    def judged_nothing(self) -> bool:
        return self.grade.judged_nothing

    def _tables(self) -> dict[str, Table]:
        steps = {step: getattr(self, step)._tables() for step in _STEPS}
        return {f"{step}.{name}": one for step in steps for name, one in steps[step].items()}


def demo(
    out: PathArg | None = None,
    *,
    report: PathArg | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> DemoResult:
    """Score, grade and audit the bundled example, and write its report.

    Args:
        out: A folder for the verdicts and the three results.
        report: The page to write. By default `report.html` in `out`; without `out`, a file in
            the cache's folder, where it is in nobody's way.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `cache_dir` and the other engine options.
    """
    examples = Path(str(files("personajudge.examples")))
    history, items = examples / "history.jsonl", examples / "items.jsonl"
    if report is None and out is not None:
        report = Path(out) / "report.html"
    elif report is None:
        with open_cache(engine_settings(**engine)) as cache:
            report = cache.directory / "personajudge-demo.html"
    page = output_file(report, FILE_KINDS["html"], history, items, force=force)
    kinds = {f"{step}.json": saved(model) for step, model in _STEPS.items()}
    results = output_folder(out, kinds, force=force)
    graded = grade(
        items,
        RUBRICS,
        history=history,
        out=None if out is None else Path(out) / "verdicts.jsonl",
        force=force,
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
    results.spare_if(result.judged_nothing)
    for step in _STEPS:
        results[f"{step}.json"].write_json(getattr(result, step))
    # `write_report` would also log the note on the data, which is shown beside the audit.
    texts = ReportInputs(history, items)
    page.judged_nothing = result.judged_nothing
    page.write(render_page(build_sections([result], texts, human=None), texts))
    return result
