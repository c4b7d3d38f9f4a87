"""`stress`: a judge against probes, which are replies whose right verdict is known."""

from personajudge.metaeval.stress.results import StressResult
from personajudge.metaeval.stress.stressing import stress

__all__ = ["StressResult", "stress"]
