"""Joined with `core.stats.agreement`."""

from personajudge.core.stats.agreement import Weighting as Weighting
from personajudge.core.stats.agreement import kappa_estimate as kappa_estimate
