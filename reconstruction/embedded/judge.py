"""Moved."""

from personajudge.reconstruction.matchers.embedded import EmbeddedMatcher as EmbeddedClaimJudge

__all__ = ["EmbeddedClaimJudge"]
