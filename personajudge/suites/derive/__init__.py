"""Test items from chat logs that have no gold."""

from personajudge.suites.derive.deriving import DeriveResult, derive

__all__ = ["DeriveResult", "derive"]
