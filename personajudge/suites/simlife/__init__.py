"""A check-up for a memory system, on lives whose truth is known."""

from personajudge.suites.simlife.running import SimLifeResult, run
from personajudge.suites.simlife.scoring import Measure

__all__ = ["Measure", "SimLifeResult", "run"]
