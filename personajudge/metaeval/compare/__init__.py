"""Systems against a baseline, and judges against each other, on the same items."""

from personajudge.metaeval.compare.comparing import compare
from personajudge.metaeval.compare.results import CompareResult

__all__ = ["CompareResult", "compare"]
