"""How often the 95% intervals of `compare` and `fit` cover the true difference, by simulation.

People differ in their number of items, in how hard they are, and in how much the change helps
them. The true difference is that of 200,000 simulated people.

usage: python benchmarks/difference_coverage.py [--trials N]
"""

import argparse

import numpy as np
from scipy.special import expit

from personajudge.core.stats.paired import (
    Rated,
    kappa_difference,
    mean_difference,
    paired_difference,
)
from personajudge.report import Table, show

CLUSTERS = (10, 30, 100)
POPULATION = 200_000


def people(random, count, items, spread=0.5):
    """Each item's person. `spread` is that of the logarithm of a person's number of items."""
    sizes = 1 + random.poisson((items - 1) * random.lognormal(-(spread**2) / 2, spread, count))
    return np.repeat(np.arange(count), sizes)


def two_systems(random, person, ease, gain, redrawn):
    """Right or wrong, before and after. All but `redrawn` of the items keep their luck."""
    count = person.max() + 1
    own_ease, own_gain = random.normal(ease, 0.8, count), random.normal(gain, 0.4, count)
    luck = random.random(len(person))
    new_luck = np.where(random.random(len(person)) < redrawn, random.random(len(person)), luck)
    return luck < expit(own_ease[person]), new_luck < expit((own_ease + own_gain)[person])


def grades(ease, gain, redrawn, items=10, spread=0.5):
    def trial(random, count):
        person = people(random, count, items, spread)
        return mean_difference(*two_systems(random, person, ease, gain, redrawn), person.tolist())

    return trial


def three_levels(random, count):
    person = people(random, count, 10)
    halves = [two_systems(random, person, 0.5, 0.2, 0.3) for _ in range(2)]
    return mean_difference(*np.mean(halves, axis=0), person.tolist())


def reconstructions(statistic, denominators):
    def trial(random, count):
        person = people(random, count, 20)
        gold, wordiness = np.bincount(person), random.gamma(3, 0.1, count)
        sides = []
        for found, extras in zip(two_systems(random, person, 0.3, 0.3, 0.4), (1, 1.6), strict=True):
            correct = np.bincount(person, found)
            predicted = correct + random.poisson(gold * wordiness * extras)
            sides.append(np.column_stack([correct, predicted, gold]))
        sizes = np.array(sides)[..., denominators].mean(axis=(0, 2))
        return paired_difference(*sides, statistic, sizes)

    return trial


def judges(shares, weighting="plain"):
    def trial(random, count):
        person, levels = people(random, count, 10), len(shares)
        human = random.choice(levels, len(person), p=shares)
        mistaken = (human + random.integers(1, levels, len(person))) % levels
        first, second = (
            Rated(human, np.where(is_right, human, mistaken), levels)
            for is_right in two_systems(random, person, 1.8, 0.4, 0.5)
        )
        return kappa_difference(first, second, person.tolist(), weighting=weighting)

    return trial


SCENARIOS = {
    "mean, no true change": grades(0.8, 0, 0.5),
    "mean, a clear drop": grades(0.8, -0.6, 0.5),
    "mean, near the ceiling": grades(3, -0.5, 0.3),
    "mean, few items change": grades(1, -0.15, 0.03),
    "mean, very unequal people": grades(0.8, -0.3, 0.5, spread=1),
    "mean, one item a person": grades(0.5, -0.4, 0.7, items=1),
    "mean, three levels": three_levels,
    "precision": reconstructions(lambda sums: sums[..., 0] / sums[..., 1], [1]),
    "recall": reconstructions(lambda sums: sums[..., 0] / sums[..., 2], [2]),
    "F1": reconstructions(lambda sums: 2 * sums[..., 0] / sums[..., 1:].sum(axis=-1), [1, 2]),
    "kappa, even labels": judges((0.5, 0.5)),
    "kappa, 15% of one label": judges((0.15, 0.85)),
    "quadratic kappa, five levels": judges((0.1, 0.2, 0.4, 0.2, 0.1), "quadratic"),
}


def coverage(trial, seed, trials):
    """A trial that gives no interval counts as a miss."""
    random = np.random.default_rng(seed)
    truth = trial(random, POPULATION).value
    for count in CLUSTERS:
        intervals = (trial(random, count).interval for _ in range(trials))
        yield np.mean([bool(ends) and ends[0] <= truth <= ends[1] for ends in intervals])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    show(
        Table(
            f"Coverage of the 95% interval, in {trials:,} trials each",
            ["difference in", *(f"{count} clusters" for count in CLUSTERS)],
            [
                [name, *(f"{share:.1%}" for share in coverage(trial, seed, trials))]
                for seed, (name, trial) in enumerate(SCENARIOS.items())
            ],
        )
    )


if __name__ == "__main__":
    main()
