"""Moved."""

from personajudge.reconstruction.outcomes import assign

__all__ = ["assign"]
