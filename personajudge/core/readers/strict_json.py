"""Joined to `documents`. This goes once its importers name that module."""

from personajudge.core.readers.documents import json_values as json_values
