"""Score reconstructed personas, grade chat replies on evidence, and audit the judge."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Python started inside a checkout finds this folder before the installed package.
_CHECKOUT = Path(__file__).parent.parent
if (_CHECKOUT / "rubrics" / "answer.yaml").is_file() and (_CHECKOUT / "pyproject.toml").is_file():
    __path__.append(str(_CHECKOUT))

# Loaded on first use, so that `--help` does not pay for numpy and pydantic.
_HOMES = {
    "AuditResult": "metaeval.audit",
    "Case": "judge.cases",
    "Claim": "core.records",
    "CompareResult": "metaeval.compare",
    "CorrectResult": "metaeval.correct",
    "Criterion": "rubrics",
    "DeriveResult": "suites.derive",
    "FitResult": "metaeval.fit",
    "GradeResult": "judge.results",
    "InputError": "core.errors",
    "InspectResult": "inspection",
    "Item": "core.records",
    "Judge": "judge.protocol",
    "Judgment": "judge.protocol",
    "Label": "core.records",
    "LabelResult": "metaeval.label",
    "Link": "reconstruction.protocol",
    "Matcher": "reconstruction.protocol",
    "Message": "core.records",
    "PairwiseResult": "judge.pairwise.results",
    "Persona": "core.records",
    "PersonaJudgeError": "core.errors",
    "ReconstructResult": "reconstruction.agents",
    "Rubric": "rubrics",
    "ScoreResult": "reconstruction.results",
    "SetupError": "core.errors",
    "Source": "core.readers.source",
    "Statement": "reconstruction.statements",
    "StressResult": "metaeval.stress",
    "Task": "judge.protocol",
    "Verdict": "core.records",
    "audit": "metaeval.audit",
    "audit_async": "awaitable",
    "compare": "metaeval.compare",
    "compare_async": "awaitable",
    "correct": "metaeval.correct",
    "correct_async": "awaitable",
    "demo": "showcase",
    "derive": "suites.derive",
    "derive_async": "awaitable",
    "fit": "metaeval.fit",
    "fit_async": "awaitable",
    "grade": "judge.grading",
    "grade_async": "awaitable",
    "inspect": "inspection",
    "label": "metaeval.label",
    "pairwise": "judge.pairwise.judging",
    "pairwise_async": "awaitable",
    "read_settings": "settings_file",
    "reconstruct": "reconstruction.agents",
    "reconstruct_async": "awaitable",
    "score": "reconstruction.scoring",
    "score_async": "awaitable",
    "stress": "metaeval.stress",
    "stress_async": "awaitable",
    "write_report": "report.writing",
}

# Type checkers see the imports and no `__getattr__`, so that they catch a misspelt name.
if TYPE_CHECKING:
    from personajudge.awaitable import audit_async as audit_async
    from personajudge.awaitable import compare_async as compare_async
    from personajudge.awaitable import correct_async as correct_async
    from personajudge.awaitable import derive_async as derive_async
    from personajudge.awaitable import fit_async as fit_async
    from personajudge.awaitable import grade_async as grade_async
    from personajudge.awaitable import pairwise_async as pairwise_async
    from personajudge.awaitable import reconstruct_async as reconstruct_async
    from personajudge.awaitable import score_async as score_async
    from personajudge.awaitable import stress_async as stress_async
    from personajudge.core.errors import InputError as InputError
    from personajudge.core.errors import PersonaJudgeError as PersonaJudgeError
    from personajudge.core.errors import SetupError as SetupError
    from personajudge.core.readers.source import Source as Source
    from personajudge.core.records import Claim as Claim
    from personajudge.core.records import Item as Item
    from personajudge.core.records import Label as Label
    from personajudge.core.records import Message as Message
    from personajudge.core.records import Persona as Persona
    from personajudge.core.records import Verdict as Verdict
    from personajudge.inspection import InspectResult as InspectResult
    from personajudge.inspection import inspect as inspect
    from personajudge.judge.cases import Case as Case
    from personajudge.judge.grading import grade as grade
    from personajudge.judge.pairwise.judging import pairwise as pairwise
    from personajudge.judge.pairwise.results import PairwiseResult as PairwiseResult
    from personajudge.judge.protocol import Judge as Judge
    from personajudge.judge.protocol import Judgment as Judgment
    from personajudge.judge.protocol import Task as Task
    from personajudge.judge.results import GradeResult as GradeResult
    from personajudge.metaeval.audit import AuditResult as AuditResult
    from personajudge.metaeval.audit import audit as audit
    from personajudge.metaeval.compare import CompareResult as CompareResult
    from personajudge.metaeval.compare import compare as compare
    from personajudge.metaeval.correct import CorrectResult as CorrectResult
    from personajudge.metaeval.correct import correct as correct
    from personajudge.metaeval.fit import FitResult as FitResult
    from personajudge.metaeval.fit import fit as fit
    from personajudge.metaeval.label import LabelResult as LabelResult
    from personajudge.metaeval.label import label as label
    from personajudge.metaeval.stress import StressResult as StressResult
    from personajudge.metaeval.stress import stress as stress
    from personajudge.reconstruction.agents import ReconstructResult as ReconstructResult
    from personajudge.reconstruction.agents import reconstruct as reconstruct
    from personajudge.reconstruction.protocol import Link as Link
    from personajudge.reconstruction.protocol import Matcher as Matcher
    from personajudge.reconstruction.results import ScoreResult as ScoreResult
    from personajudge.reconstruction.scoring import score as score
    from personajudge.reconstruction.statements import Statement as Statement
    from personajudge.report.writing import write_report as write_report
    from personajudge.rubrics import Criterion as Criterion
    from personajudge.rubrics import Rubric as Rubric
    from personajudge.settings_file import read_settings as read_settings
    from personajudge.showcase import demo as demo
    from personajudge.suites.derive import DeriveResult as DeriveResult
    from personajudge.suites.derive import derive as derive

    __version__: str
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("personajudge.core.version").VERSION
        if name in _HOMES:
            return getattr(import_module(f"personajudge.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'personajudge' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
