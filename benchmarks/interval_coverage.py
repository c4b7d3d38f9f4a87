"""How often each of audit's 95% intervals holds the true value, by seeded simulation.

People differ in how good their replies are, and in how noisy and how lenient the judge is with
them, so their items are not independent. A figure's true value is its value on 200,000 items.
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from math import sqrt

import numpy as np
from threadpoolctl import threadpool_limits

from personajudge.core.stats.intervals import Estimate, Sample
from personajudge.core.stats.leave_one_out import Ratings
from personajudge.metaeval.audit.figures import Judged, human_ceiling, judge_figures
from personajudge.metaeval.scales import Scale
from personajudge.report import Table, show

RATERS = ("a", "b", "c")
TRUTH_ITEMS = 200_000
YES_NO = (-0.3,)
MOSTLY_YES = (-1.3,)
FOUR_GRADES = (-0.9, -0.1, 0.6)
SCALE_NAMES = {YES_NO: "yes/no", MOSTLY_YES: "90% yes", FOUR_GRADES: "1 to 4"}
CHANCES_BY_VERDICT = np.array([0.6, 0.2])


@dataclass(frozen=True)
class Design:
    cuts: tuple[float, ...]
    clusters: int
    mean_size: int = 10
    stratified: bool = False
    trials: int = 1000


DESIGNS = {
    "A": Design(YES_NO, 30),
    "B": Design(FOUR_GRADES, 30),
    "C": Design(YES_NO, 100, mean_size=1),
    "D": Design(YES_NO, 30, mean_size=30, stratified=True),
    "E": Design(YES_NO, 10, trials=500),
    "F": Design(FOUR_GRADES, 10, trials=500),
    "G": Design(MOSTLY_YES, 30, trials=500),
    "H": Design(YES_NO, 30, mean_size=1, trials=500),
}


def simulate(design: Design, random: np.random.Generator) -> dict[str, Estimate]:
    sizes = 1 + random.poisson(design.mean_size - 1, design.clusters)
    person = np.repeat(np.arange(design.clusters), sizes)
    items = len(person)

    def of_person(spread: float) -> np.ndarray:
        return random.normal(0, spread, design.clusters)[person]

    quality = of_person(0.45) + random.normal(0, 0.9, items)
    wordiness = of_person(0.5) + random.normal(0, 0.85, items)
    noise = 0.6 * np.exp(of_person(0.4)) * random.normal(size=items)
    judge = np.digitize(quality + 0.1 + of_person(0.3) + 0.2 * wordiness + noise, design.cuts)
    labels = np.digitize(quality + random.normal(0, 0.45, (len(RATERS), items)), design.cuts)
    lengths = (200 * np.exp(wordiness / 2)).astype(np.intp)

    chances = CHANCES_BY_VERDICT[judge] if design.stratified else np.ones(items)
    drawn = np.arange(items)
    if design.stratified:
        strata = (np.flatnonzero(judge == verdict) for verdict in (0, 1))
        drawn = np.concatenate(
            [random.permutation(one)[: round(chances[one].sum())] for one in strata]
        )
    sample = Sample(person[drawn], 1 / chances[drawn])
    return measure(labels[:, drawn], judge[drawn], lengths[drawn], sample, len(design.cuts) + 1)


def measure(labels, judge, lengths, sample: Sample, levels: int) -> dict[str, Estimate]:
    """Every figure that has an interval, from the functions that `audit` calls."""
    scale = Scale(tuple(map(str, range(1, levels + 1))), "numeric")
    # Of three labels, the middle one is the majority wherever there is a majority.
    low, consensus, high = np.sort(labels, axis=0)
    untied = (low == consensus) | (consensus == high)
    figures = judge_figures(Judged(consensus, judge, lengths, sample)[untied], scale)
    rater, item = np.indices(labels.shape).reshape(2, -1)
    ratings = Ratings(rater, item, labels.ravel(), len(judge), levels)
    weighting = "plain" if levels == 2 else "quadratic"
    ceiling = human_ceiling(ratings, RATERS, judge, sample, scale, weighting=weighting, epsilon=0.1)
    parts = {"": figures, "ceiling: ": ceiling, "raters: ": ceiling.among_raters}
    return {
        prefix + name: part.estimate(name)
        for prefix, part in parts.items()
        for name in type(part).model_fields
        if hasattr(part, f"{name}_reason")
    }


def true_values(cuts: tuple[float, ...]) -> dict[str, float]:
    world = simulate(Design(cuts, TRUTH_ITEMS, mean_size=1), np.random.default_rng(0))
    return {name: estimate.value for name, estimate in world.items()}


def coverage(design: Design, truth: dict[str, float], seed: int) -> dict[str, float]:
    """A trial without an interval counts as a miss."""
    random = np.random.default_rng(seed)
    hits = defaultdict(int)
    for _ in range(design.trials):
        for name, one in simulate(design, random).items():
            hits[name] += bool(one.interval and one.interval[0] <= truth[name] <= one.interval[1])
    return {name: count / design.trials for name, count in hits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    with ProcessPoolExecutor(2, initializer=threadpool_limits, initargs=(1,)) as pool:
        scales = (FOUR_GRADES, YES_NO, MOSTLY_YES)
        truths = dict(zip(scales, pool.map(true_values, scales), strict=True))
        runs = {
            key: pool.submit(coverage, design, truths[design.cuts], seed)
            for key, design in DESIGNS.items()
        }
        columns = {key: run.result() for key, run in runs.items()}
    show(
        Table(
            "Percent of trials in which the 95% interval held the truth",
            ("figure", *columns),
            [
                (name, *(f"{100 * one[name]:.1f}" for one in columns.values()))
                for name in columns["A"]
            ],
        )
    )
    for key, design in DESIGNS.items():
        shares = columns[key].values()
        print(
            f"{key}: {SCALE_NAMES[design.cuts]}, {design.clusters} clusters of {design.mean_size}"
            f"{', sampled by verdict' if design.stratified else ''}: {min(shares):.1%} to "
            f"{max(shares):.1%} ({design.trials:,} trials, "
            f"±{sqrt(0.95 * 0.05 / design.trials):.1%})"
        )


if __name__ == "__main__":
    main()
