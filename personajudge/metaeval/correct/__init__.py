"""The score that people would give, from a few of their labels and many verdicts."""

from personajudge.metaeval.correct.correcting import correct
from personajudge.metaeval.correct.results import CorrectResult, CriterionCorrection

__all__ = ["CorrectResult", "CriterionCorrection", "correct"]
