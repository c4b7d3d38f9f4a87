"""Joined to `documents`. This goes once its importers name that module."""

from personajudge.core.readers.documents import parse_yaml as parse_yaml
