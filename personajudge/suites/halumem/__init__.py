"""HaluMem: does a memory system extract, update and recall facts without inventing any?"""

from personajudge.suites.halumem.figures import QUIRKS
from personajudge.suites.halumem.judging import WITHHELD
from personajudge.suites.halumem.running import HaluMemRun, run
from personajudge.suites.halumem.scoring import HaluMemResult, metrics, score

__all__ = ["QUIRKS", "WITHHELD", "HaluMemResult", "HaluMemRun", "metrics", "run", "score"]
