"""Joined to `files`. This goes once its importers name that module."""

from personajudge.core.readers.files import read_bytes as read_bytes
from personajudge.core.readers.files import read_text as read_text
