"""Each rater against the other raters, and the judge against the very same others."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr

from personajudge.core.stats.agreement import ONE_LABEL, Kappa
from personajudge.core.stats.intervals import Estimate, Floats, Integers, Mask, Sample

FEWEST_ITEMS = 30

_FALSE_DISCOVERIES = 0.05
_TIE_BREAKERS_EXCESS = 0.5
_BEYOND_CHANCE = 3.3


@dataclass(frozen=True)
class Ratings:
    """Every label that was given: whose, of which item, and its position on the scale."""

    rater: Integers
    item: Integers
    label: Integers
    items: int
    levels: int

    def __getitem__(self, chosen: Mask) -> Self:
        return replace(
            self, rater=self.rater[chosen], item=self.item[chosen], label=self.label[chosen]
        )

    @cached_property
    def votes(self) -> Floats:
        """How often each item got each label [items, levels]."""
        cells = np.bincount(self.item * self.levels + self.label, None, self.items * self.levels)
        return cells.reshape(self.items, self.levels).astype(np.float64)

    @cached_property
    def others(self) -> Floats:
        """For each rating, the votes of the item's other raters [ratings, levels]."""
        return np.asarray(self.votes[self.item] - np.eye(self.levels)[self.label])

    def paired(self) -> Self:
        """The ratings of items that have two or more."""
        return self[self.votes.sum(axis=1)[self.item] > 1]


class Contest(NamedTuple):
    """One rater's part of the alt-test."""

    advantage_probability: float
    p_value: float
    judge_wins: bool


def tie_breakers(ratings: Ratings) -> list[int]:
    """Raters whose items are far more often disputed among the others than the rest are."""
    found = []
    for rater in np.unique(ratings.rater).tolist():
        own = ratings.rater == rater
        others = ratings[~own].votes
        seen = np.isin(np.arange(ratings.items), ratings.item[own])
        comparable, disputed = others.sum(axis=1) > 1, np.count_nonzero(others, axis=1) > 1
        inside, outside = disputed[comparable & seen], disputed[comparable & ~seen]
        if not len(inside) or not len(outside):
            continue
        rate = disputed[comparable].mean()
        noise = sqrt(rate * (1 - rate) * (1 / len(inside) + 1 / len(outside)))
        if inside.mean() - outside.mean() > max(_TIE_BREAKERS_EXCESS, _BEYOND_CHANCE * noise):
            found.append(rater)
    return found


def ceiling(ratings: Ratings, judge: Integers, kappa: Kappa, sample: Sample) -> list[Estimate]:
    """Kappa with the others of the raters and of the judge, and the judge's less the raters'.

    `ratings` are paired. Each item counts once, however many raters it has.
    """
    per_item = np.bincount(ratings.item, minlength=ratings.items)
    if np.count_nonzero(ratings.votes.sum(axis=0)) == 1:
        return [ONE_LABEL] * 3
    both = np.hstack(_against_others(ratings, judge, kappa))
    counts = np.zeros((ratings.items, both.shape[1]))
    np.add.at(counts, ratings.item, both)
    counts, sample = counts[per_item > 0] / per_item[per_item > 0, None], sample[per_item > 0]
    raters, judges = (
        sample.estimate(half, kappa.of_sums, lowest=-1.0, extremes=kappa.extremes)
        for half in np.hsplit(counts, 2)
    )

    # Halved, the difference of two kappas lies in -1..1 like any other figure.
    def half_gap(sums: Floats) -> Floats:
        of_raters, of_judge = np.split(sums, 2, axis=-1)
        return (kappa.of_sums(of_judge) - kappa.of_sums(of_raters)) / 2

    wrong, right = kappa.extremes
    extremes = np.append(right, wrong), np.append(wrong, right)
    half = sample.estimate(counts, half_gap, lowest=-1.0, extremes=extremes)
    interval = half.interval and (2 * half.interval[0], 2 * half.interval[1])
    return [raters, judges, Estimate(half.value and 2 * half.value, interval, half.note)]


def kappas_by_rater(
    ratings: Ratings, judge: Integers, kappa: Kappa, sample: Sample
) -> dict[int, list[float | None]]:
    """Each rater's kappa with the others, and the judge's on that rater's items."""
    sides = np.stack(_against_others(ratings, judge, kappa), axis=1)
    sides *= sample.weights[ratings.item, None, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            rater: [
                None if np.isnan(value) else float(value)
                for value in kappa.of_sums(sides[ratings.rater == rater].sum(axis=0))
            ]
            for rater in np.unique(ratings.rater).tolist()
        }


def alt_test(
    ratings: Ratings,
    judge: Integers,
    sample: Sample,
    *,
    epsilon: float,
    values: Floats | None = None,
) -> dict[int, Contest]:
    """The alternative annotator test (Calderon et al. 2025) for each rater with enough items.

    On each item, the judge and the rater are scored by accuracy against the other raters, or by
    squared error if the labels have `values`. The judge wins if the rater is shown to be ahead
    on less than `epsilon` more of the items than the judge is.
    """
    costs = 1 - np.eye(ratings.levels) if values is None else (values[:, None] - values) ** 2
    lead = ((costs[judge[ratings.item]] - costs[ratings.label]) * ratings.others).sum(axis=1)
    lead = np.sign(lead.round(9))
    tested = {}
    for rater in np.unique(ratings.rater).tolist():
        own = ratings.rater == rater
        seen = sample[ratings.item[own]]
        if len(seen) >= FEWEST_ITEMS and seen.cluster_count > 1:
            advantage = float(np.average(lead[own] <= 0, weights=seen.weights))
            tested[rater] = advantage, _p_mean_below(lead[own], epsilon, seen)
    if not tested:
        return {}
    from scipy.stats import false_discovery_control  # Slow to import, and seldom needed.

    adjusted = np.atleast_1d(false_discovery_control([p for _, p in tested.values()], method="by"))
    return {
        rater: Contest(*outcome, bool(corrected <= _FALSE_DISCOVERIES))
        for (rater, outcome), corrected in zip(tested.items(), adjusted, strict=True)
    }


def _against_others(ratings: Ratings, judge: Integers, kappa: Kappa) -> list[Floats]:
    others = ratings.others / ratings.others.sum(axis=1, keepdims=True)
    one_hot = np.eye(ratings.levels)
    return [kappa.counts(one_hot[side], others) for side in (ratings.label, judge[ratings.item])]


def _p_mean_below(values: Floats, bound: float, sample: Sample) -> float:
    """A one-sided t-test with a clustered error: the plain one, if items are independent."""
    shares = sample.weights / sample.weights.sum()
    mean, clusters = float(shares @ values), sample.cluster_count
    residuals = np.bincount(sample.clusters, shares * (values - mean))
    error = sqrt((residuals**2).sum() * clusters / (clusters - 1))
    return float(stdtr(clusters - 1, (mean - bound) / error) if error else mean >= bound)
