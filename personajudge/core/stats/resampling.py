"""Joined with `core.stats.intervals`."""

from personajudge.core.stats.intervals import Floats as Floats
from personajudge.core.stats.intervals import Integers as Integers
from personajudge.core.stats.intervals import number_clusters as number_clusters
