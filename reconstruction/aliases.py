"""Moved."""

from personajudge.reconstruction.statements import person_aliases

__all__ = ["person_aliases"]
