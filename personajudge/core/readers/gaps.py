"""Joined to `rows`. This goes once its importers name that module."""

from personajudge.core.readers.rows import is_gap as is_gap
