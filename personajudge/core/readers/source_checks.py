"""Joined to `shared_columns`. This goes once its importers name that module."""

from personajudge.core.readers.shared_columns import check_columns as check_columns
