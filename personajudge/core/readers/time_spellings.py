"""Joined to `times`. This goes once its importers name that module."""

from personajudge.core.readers.times import Written as Written
