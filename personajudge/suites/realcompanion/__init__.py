"""RealCompanion's protocol on our formats. Its own files are gated, and were never seen."""

from personajudge.suites.realcompanion.context_conditions import conditions
from personajudge.suites.realcompanion.corpus_demands import demands
from personajudge.suites.realcompanion.results import ConditionsResult, DemandsResult, SuiteResult
from personajudge.suites.realcompanion.scoring import KS, run, score

__all__ = [
    "KS",
    "ConditionsResult",
    "DemandsResult",
    "SuiteResult",
    "conditions",
    "demands",
    "run",
    "score",
]
