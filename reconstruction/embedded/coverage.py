"""Moved."""

from personajudge.reconstruction.matchers.embedded import coverage_features

__all__ = ["coverage_features"]
