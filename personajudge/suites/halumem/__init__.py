"""HaluMem: does a memory system extract, update and recall facts without inventing any?"""

from personajudge.suites.halumem.measuring import metrics
from personajudge.suites.halumem.quirks import MEANINGS as QUIRKS
from personajudge.suites.halumem.results import HaluMemResult, HaluMemRun
from personajudge.suites.halumem.running import run
from personajudge.suites.halumem.scoring import score
from personajudge.suites.halumem.tasks import WITHHELD

__all__ = ["QUIRKS", "WITHHELD", "HaluMemResult", "HaluMemRun", "metrics", "run", "score"]
