"""How often the 95% interval of `correct` holds the true mean, by seeded simulation.

People differ in how well they are served, and the judge's errors come in clusters too. Samples
are drawn as `label` draws them. With NQ301 beside the checkout, GPT-4's verdicts are also
corrected with 100 human labels at a time, and compared with the mean of all the labels.
"""

import argparse
from typing import NamedTuple

import numpy as np
from public_data import DATA

from personajudge.core.readers import read_labels
from personajudge.core.stats.prediction_powered import prediction_powered_mean
from personajudge.metaeval.label.sampling import draw


class World(NamedTuple):
    clusters: int
    items_each: int
    labels: int
    mean: float = 0.7
    sensitivity: float = 0.95
    specificity: float = 0.8
    uneven: bool = False


WORLDS = {
    "100 single items": World(100, 1, 50),
    "600 single items": World(600, 1, 100),
    "30 clusters": World(30, 20, 100),
    "30 clusters, uneven": World(30, 20, 100, uneven=True),
    "30 clusters, 30 labels": World(30, 20, 30),
    "30 clusters, mean 0.9": World(30, 20, 100, mean=0.9),
    "30 clusters, useless judge": World(30, 20, 100, sensitivity=0.6, specificity=0.4),
    "30 clusters, 99% right": World(30, 20, 100, sensitivity=0.99, specificity=0.99),
    "100 clusters": World(100, 6, 150),
    "100 clusters, 97% right": World(100, 20, 50, sensitivity=0.96, specificity=0.99),
    "100 clusters, strict judge": World(100, 10, 50, sensitivity=0.92, specificity=0.999),
    "10 clusters": World(10, 40, 100),
    "10 clusters, uneven": World(10, 40, 100, uneven=True),
}
# Of a beta distribution; it gives a correlation of 0.1 within clusters.
CONCENTRATION = 9


def simulate(world, random):
    sizes = np.full(world.clusters, world.items_each)
    if world.uneven:
        sizes = np.ceil(random.exponential(world.items_each, world.clusters)).astype(int)
    clusters = np.repeat(np.arange(world.clusters), sizes)

    def happens(rate):
        rates = random.beta(rate * CONCENTRATION, (1 - rate) * CONCENTRATION, world.clusters)
        return random.random(len(clusters)) < rates[clusters]

    truth = happens(world.mean)
    judged = np.where(truth, happens(world.sensitivity), ~happens(world.specificity))
    return truth.astype(float), judged.astype(float), clusters.tolist()


def corrected(truth, judged, clusters, labels, stratified, seed):
    strata = {str(at): (str(one) if stratified else "",) for at, one in enumerate(judged.tolist())}
    weights = np.zeros(len(truth))
    for item, probability in draw(strata, labels, seed).items():
        weights[int(item)] = 1 / probability
    return prediction_powered_mean(judged, np.where(weights > 0, truth, np.nan), weights, clusters)


def report(name, stratified, results, truth):
    line = f"{name:28}{'stratified' if stratified else 'simple':12}"
    for estimates in ([one.corrected for one in results], [one.labels_only for one in results]):
        low, high = np.array([one.interval for one in estimates]).T
        errors = np.array([one.value for one in estimates]) - truth
        covers = np.mean((low <= truth) & (truth <= high))
        line += f"{covers:9.1%}{np.mean(high - low):7.3f}"
        line += f"{errors.mean():+8.3f}{np.sqrt(np.mean(errors**2)):7.3f}"
    print(line, flush=True)


def nq301(trials):
    votes = {}
    for row in read_labels(DATA / "nq301" / "human_labels.csv"):
        votes.setdefault(row.id, []).append(row.label == "Yes")
    verdicts = read_labels(DATA / "nq301" / "gpt4_labels.csv")
    truth = np.array([(np.sign(np.mean(votes[row.id]) - 0.5) + 1) / 2 for row in verdicts])
    judged = np.array([{"Yes": 1, "No": 0}.get(row.label, np.nan) for row in verdicts])
    questions = [row.tags["question"] for row in verdicts]
    print(
        f"\nNQ301, {len(truth)} answers: people {truth.mean():.3f}, GPT-4 {np.nanmean(judged):.3f}"
    )
    for stratified in (False, True):
        results = [
            corrected(truth, judged, questions, 100, stratified, seed) for seed in range(trials)
        ]
        report("100 labels", stratified, results, truth.mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{'':40}{'corrected':>31}{'labels only':>31}")
    print(f"{'':40}" + f"{'covers':>9}{'width':>7}{'bias':>8}{'RMSE':>7}" * 2)
    random = np.random.default_rng(options.seed)
    for name, world in WORLDS.items():
        for stratified in (False, True):
            seeds = random.integers(2**31, size=options.trials).tolist()
            results = [
                corrected(*simulate(world, random), world.labels, stratified, seed)
                for seed in seeds
            ]
            report(name, stratified, results, world.mean)
    if (DATA / "nq301").is_dir():
        nq301(options.trials)


if __name__ == "__main__":
    main()
