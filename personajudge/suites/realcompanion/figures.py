"""Means and the gate's AUROC, with intervals over people."""

from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np

from personajudge.core.stats.intervals import pooled_estimate
from personajudge.core.stats.resampling import Floats, Integers, number_clusters
from personajudge.core.stats.samples import Mask
from personajudge.suites.realcompanion.items import SuiteItem
from personajudge.suites.realcompanion.results import Figure, Gate
from personajudge.suites.systems.means import ONE_PERSON, mean_bounds


def mean_figure(
    scores: Sequence[tuple[Hashable, float]], *, failed: int = 0, missing: int = 0
) -> Figure:
    """Of (person, score) pairs."""
    values = [float(score) for _, score in scores]
    bounds = mean_bounds(values, failed + missing)
    figure = Figure.of(values, [person for person, _ in scores])
    return figure.model_copy(update={"failed": failed, "missing": missing, "bounds": bounds})


def memory_need(items: Sequence[SuiteItem], unscoreable: int) -> Figure:
    """Only the proportional stratum is a fair sample; the others were picked for their labels."""
    sample = [(one.person, one.needs_memory) for one in items if one.stratum == "proportional"]
    figure = mean_figure(sample, failed=unscoreable)
    note = figure.note if sample else "undefined: no item is in the proportional stratum"
    return figure.model_copy(update={"note": note})


def clusters_of(people: Sequence[Hashable]) -> tuple[Integers, bool]:
    """Each item's cluster, and whether these are the items themselves, for want of two people."""
    is_alone = len(set(people)) == 1
    return number_clusters(None if is_alone else people, len(people)), is_alone


def gate_auroc(
    rows: Sequence[tuple[Hashable, float, bool]], source: Literal["gate", "abstained"]
) -> Gate:
    """Of (person, score, needs memory) rows. A tie counts a half."""
    needs = np.array([need for _, _, need in rows], dtype=bool)
    scores = np.array([score for _, score, _ in rows], dtype=np.float64)
    gate = Gate(
        auroc=None, positives=int(needs.sum()), negatives=int((~needs).sum()), source=source
    )
    if not gate.positives or not gate.negatives:
        reason = "undefined: it takes gated items that need memory and ones that do not"
        return gate.model_copy(update={"note": reason})
    if np.ptp(scores) == 0:
        return gate.model_copy(update={"auroc": 0.5, "note": "the gate never varies"})
    clusters, is_alone = clusters_of([person for person, _, _ in rows])
    levels = _levels(scores, needs)
    totals = np.zeros((clusters.max() + 1, 2, levels.max() + 1))
    np.add.at(totals, (clusters, needs.astype(int), levels), 1)
    # The rarer class is what bounds the evidence; a cluster without it must still be drawn.
    rarer = totals[:, int(gate.positives <= gate.negatives)].sum(axis=1)
    estimate = pooled_estimate(totals.reshape(len(totals), -1), _auroc, sizes=rarer + 1e-9)
    note = ONE_PERSON if is_alone else estimate.note
    return gate.model_copy(
        update={"auroc": estimate.value, "interval": estimate.interval, "note": note}
    )


def _levels(scores: Floats, needs: Mask) -> Integers:
    """Ranks, with neighbouring scores of one class merged: the same AUROC from far fewer counts."""
    _, ranks = np.unique(scores, return_inverse=True)
    share = np.bincount(ranks, needs) / np.bincount(ranks)
    merges = (share[1:] == share[:-1]) & np.isin(share[1:], (0, 1))
    return np.asarray(np.append(0, np.cumsum(~merges))[ranks], dtype=np.intp)


def _auroc(sums: Floats) -> Floats:
    negatives, positives = np.split(sums, 2, axis=-1)
    beaten = negatives.cumsum(axis=-1) - negatives / 2
    pairs = positives.sum(axis=-1) * negatives.sum(axis=-1)
    return np.asarray((positives * beaten).sum(axis=-1) / pairs)
