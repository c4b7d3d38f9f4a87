"""Score reconstructed personas, grade chat replies on evidence, and audit the judge."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Python started inside a checkout finds this folder before the installed package.
_CHECKOUT = Path(__file__).parent.parent
if (_CHECKOUT / "core" / "version.py").is_file() and (_CHECKOUT / "pyproject.toml").is_file():
    __path__.append(str(_CHECKOUT))

if TYPE_CHECKING:
    from personajudge.awaitable import (
        audit_async,
        compare_async,
        correct_async,
        derive_async,
        fit_async,
        grade_async,
        reconstruct_async,
        score_async,
        stress_async,
    )
    from personajudge.core.errors import InputError, PersonaJudgeError, SetupError
    from personajudge.core.readers.source import Source
    from personajudge.core.records import Claim, Item, Label, Message, Persona, Verdict
    from personajudge.inspecting import InspectResult, inspect
    from personajudge.judge.audit import AuditResult, audit
    from personajudge.judge.comparing import CompareResult, compare
    from personajudge.judge.correction import CorrectResult, correct
    from personajudge.judge.fitting.fitting import fit
    from personajudge.judge.fitting.results import FitResult
    from personajudge.judge.grading import grade
    from personajudge.judge.labelling import LabelResult, label
    from personajudge.judge.results import GradeResult
    from personajudge.judge.stress import StressResult, stress
    from personajudge.reconstruction.agents import ReconstructResult, reconstruct
    from personajudge.reconstruction.results import ScoreResult
    from personajudge.reconstruction.scoring import score
    from personajudge.report.writing import write_report
    from personajudge.rubrics import Rubric
    from personajudge.showcase import demo
    from personajudge.suites.derive import DeriveResult, derive

# Loaded on first use, so that `--help` does not pay for numpy and pydantic.
_HOMES = {
    "AuditResult": "judge.audit",
    "Claim": "core.records",
    "CompareResult": "judge.comparing",
    "CorrectResult": "judge.correction",
    "DeriveResult": "suites.derive",
    "FitResult": "judge.fitting.results",
    "GradeResult": "judge.results",
    "InputError": "core.errors",
    "InspectResult": "inspecting",
    "Item": "core.records",
    "Label": "core.records",
    "LabelResult": "judge.labelling",
    "Message": "core.records",
    "Persona": "core.records",
    "PersonaJudgeError": "core.errors",
    "ReconstructResult": "reconstruction.agents",
    "Rubric": "rubrics",
    "ScoreResult": "reconstruction.results",
    "SetupError": "core.errors",
    "Source": "core.readers.source",
    "StressResult": "judge.stress",
    "Verdict": "core.records",
    "audit": "judge.audit",
    "audit_async": "awaitable",
    "compare": "judge.comparing",
    "compare_async": "awaitable",
    "correct": "judge.correction",
    "correct_async": "awaitable",
    "demo": "showcase",
    "derive": "suites.derive",
    "derive_async": "awaitable",
    "fit": "judge.fitting.fitting",
    "fit_async": "awaitable",
    "grade": "judge.grading",
    "grade_async": "awaitable",
    "inspect": "inspecting",
    "label": "judge.labelling",
    "reconstruct": "reconstruction.agents",
    "reconstruct_async": "awaitable",
    "score": "reconstruction.scoring",
    "score_async": "awaitable",
    "stress": "judge.stress",
    "stress_async": "awaitable",
    "write_report": "report.writing",
}

__all__ = [
    "AuditResult",
    "Claim",
    "CompareResult",
    "CorrectResult",
    "DeriveResult",
    "FitResult",
    "GradeResult",
    "InputError",
    "InspectResult",
    "Item",
    "Label",
    "LabelResult",
    "Message",
    "Persona",
    "PersonaJudgeError",
    "ReconstructResult",
    "Rubric",
    "ScoreResult",
    "SetupError",
    "Source",
    "StressResult",
    "Verdict",
    "audit",
    "audit_async",
    "compare",
    "compare_async",
    "correct",
    "correct_async",
    "demo",
    "derive",
    "derive_async",
    "fit",
    "fit_async",
    "grade",
    "grade_async",
    "inspect",
    "label",
    "reconstruct",
    "reconstruct_async",
    "score",
    "score_async",
    "stress",
    "stress_async",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("personajudge.core.version").VERSION
    if name in _HOMES:
        return getattr(import_module(f"personajudge.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'personajudge' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
