"""Joined with `metaeval.scales`."""

from personajudge.metaeval.scales import Scale as Scale
