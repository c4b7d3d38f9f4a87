"""Joined with `metaeval.audit.figures`."""

from personajudge.metaeval.audit.figures import human_ceiling as human_ceiling
