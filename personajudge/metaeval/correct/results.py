"""Joined with `metaeval.correct`."""

from personajudge.metaeval.correct import CorrectResult as CorrectResult
from personajudge.metaeval.correct import CriterionCorrection as CriterionCorrection
from personajudge.metaeval.correct import Gap as Gap
from personajudge.metaeval.correct import Mean as Mean
