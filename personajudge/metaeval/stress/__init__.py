"""A judge's verdicts on probes whose right verdict is known."""

from personajudge.metaeval.stress.results import StressResult
from personajudge.metaeval.stress.stressing import stress

__all__ = ["StressResult", "stress"]
