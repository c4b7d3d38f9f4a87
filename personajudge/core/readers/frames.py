"""Joined to `objects`. This goes once its importers name that module."""

from personajudge.core.readers.objects import is_frame as is_frame
