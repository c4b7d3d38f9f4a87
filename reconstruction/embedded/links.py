"""Moved."""

from personajudge.reconstruction.matchers.embedded import candidates

__all__ = ["candidates"]
