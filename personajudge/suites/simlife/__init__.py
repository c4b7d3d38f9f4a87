"""A check-up for a memory system, on lives whose truth is known."""

from personajudge.suites.simlife.results import Measure, SimLifeResult
from personajudge.suites.simlife.running import run

__all__ = ["Measure", "SimLifeResult", "run"]
