"""Which printer shows which result. Nothing is imported until a result asks for it."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.report.terminal import Grid, Line, recorded


class Kind(NamedTuple):
    """`home` is the module of the result's type; `printer` is `module.function` in this package.

    `parts` are the fields of a result that only holds other results.
    """

    title: str
    home: str
    printer: str
    options: dict[str, Any] = {}
    parts: tuple[str, ...] = ()


_KINDS = {
    "ScoreResult": Kind("Score", "reconstruction.results", "score.print_score"),
    "GradeResult": Kind("Grade", "judge.results", "grade.print_grade"),
    "AuditResult": Kind("Audit", "metaeval.audit", "audit.print_audit", {"details": True}),
    "DemoResult": Kind("Demo", "showcase", "demo.print_demo", parts=("score", "grade", "audit")),
    "CompareResult": Kind("Compare", "metaeval.compare", "compare.print_compare"),
    "StressResult": Kind("Stress", "metaeval.stress", "stress.print_stress"),
    "CorrectResult": Kind("Correct", "metaeval.correct", "correct.print_correct"),
    "FitResult": Kind("Fit", "metaeval.fit.results", "fit.print_fit"),
    "LabelResult": Kind("Label", "metaeval.label", "label.print_label"),
    "ReconstructResult": Kind(
        "Reconstruct", "reconstruction.agents", "reconstruct.print_reconstruction"
    ),
    "SimulateResult": Kind("Simulate", "simulate", "simulate.print_simulation"),
    "DeriveResult": Kind("Derive", "suites.derive", "derive.print_derived", {"history": "HISTORY"}),
    "QAResult": Kind("Questions", "suites.qa", "qa.print_qa"),
    "HabitResult": Kind("Habits", "suites.habit", "habit.print_habit"),
    "HaluMemResult": Kind("HaluMem", "suites.halumem", "halumem.print_halumem"),
    "HaluMemRun": Kind("HaluMem run", "suites.halumem", "halumem.print_halumem_run"),
    "SimLifeResult": Kind("SimLife", "suites.simlife", "simlife.print_simlife"),
    "SuiteResult": Kind(
        "RealCompanion", "suites.realcompanion.results", "realcompanion.print_scores"
    ),
    "DemandsResult": Kind(
        "RealCompanion demands", "suites.realcompanion.results", "realcompanion.print_demands"
    ),
    "ConditionsResult": Kind(
        "RealCompanion conditions",
        "suites.realcompanion.results",
        "realcompanion_conditions.print_conditions",
    ),
    "InspectResult": Kind("Inspect", "inspection", "inspect.print_inspection"),
    "CacheContents": Kind("Cache", "cache_admin", "cache.print_contents"),
    "CacheImport": Kind("Cache import", "cache_admin", "cache.print_import"),
    "CachePruning": Kind("Cache pruning", "cache_admin", "cache.print_pruning"),
}


def result_types() -> Iterator[type[BaseModel]]:
    """The commonest first."""
    for name, kind in _KINDS.items():
        yield getattr(import_module(f"personajudge.{kind.home}"), name)


def kind_of(result: object) -> Kind:
    for one in type(result).__mro__:
        if one.__name__ in _KINDS and one.__module__.startswith("personajudge."):
            return _KINDS[one.__name__]
    raise InputError(
        f"a {type(result).__name__} is not a result",
        fix="give what score, grade, audit or another function returned, or a file's path",
    )


def blocks_of(result: BaseModel) -> list[Line | Grid]:
    """The lines and tables that the terminal shows of a result."""
    return recorded(partial(print_result, result, **kind_of(result).options))


def print_result(result: object, **options: object) -> None:
    module, function = kind_of(result).printer.split(".")
    getattr(import_module(f"{__package__}.{module}"), function)(result, **options)
