"""Joined with `metaeval.fit`."""

from personajudge.metaeval.fit import FitResult as FitResult
