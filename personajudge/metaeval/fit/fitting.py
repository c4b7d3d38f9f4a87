"""Joined with `metaeval.fit`."""

from personajudge.metaeval.fit import fit as fit
