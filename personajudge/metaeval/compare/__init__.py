"""`compare`: systems against a baseline on the same items, or judges against people."""

from personajudge.metaeval.compare.comparing import compare
from personajudge.metaeval.compare.results import CompareResult

__all__ = ["CompareResult", "compare"]
