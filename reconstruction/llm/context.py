"""Moved."""

from personajudge.reconstruction.matchers.llm import size

__all__ = ["size"]
