"""Joined with `metaeval.stress.source`."""

from personajudge.metaeval.stress.source import names_in as names_in
