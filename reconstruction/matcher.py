"""Moved."""

from personajudge.reconstruction.scorer import Scorer as Matcher

__all__ = ["Matcher"]
