"""Joined with `core.stats.intervals`."""

from personajudge.core.stats.intervals import Mask as Mask
from personajudge.core.stats.intervals import Sample as Sample
