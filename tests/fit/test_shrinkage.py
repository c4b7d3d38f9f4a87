"""How far a fit may leave the shipped weights."""

from collections import defaultdict

import numpy as np
from scipy.special import expit

from personajudge.metaeval.fit.logistic import fit_signed
from personajudge.metaeval.fit.shrinkage import Examples, fold_numbers, shrunk_fit

NAMES = [f"found_{at}" for at in range(30)]
SHIPPED = {"bias": 0.0, "found_0": 2.0}


def examples(seed, count, chance):
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, len(NAMES)))
    return Examples(NAMES, values, random.random(count) < chance(values), [*range(count)])


def test_a_hundred_labels_that_teach_nothing_change_few_verdicts():
    unseen = np.random.default_rng(99).normal(size=(2000, len(NAMES)))
    for seed in range(5):
        weights, _ = shrunk_fit(examples(seed, 100, lambda x: expit(2 * x[:, 0])), SHIPPED)
        logits = unseen @ [weights.get(name, 0) for name in NAMES] + weights["bias"]
        assert np.mean((logits > 0) == (unseen[:, 0] > 0)) > 0.9


def test_enough_labels_teach_a_feature_that_the_shipped_layer_ignores():
    weights, _ = shrunk_fit(examples(0, 500, lambda x: expit(3 * x[:, 1])), SHIPPED)
    assert weights["found_1"] > 3 * weights.get("found_0", 0)


def test_no_labels_can_make_a_contradiction_count_for_a_reply():
    values = np.array([[0.0], [1.0]] * 200)
    towards = {"bias": 0.0, "contradicts": -1.0}
    weights = fit_signed(["contradicts"], values, values[:, 0], 0.3, towards=towards)
    assert weights.get("contradicts", 0) <= 0


def test_folds_keep_clusters_whole_and_ignore_the_order_of_rows():
    clusters = [f"p{at % 13}" for at in range(100)]
    folds = defaultdict(set)
    for order in (clusters, clusters[::-1]):
        for cluster, fold in zip(order, fold_numbers(order), strict=True):
            folds[cluster].add(fold)
    assert all(len(own) == 1 for own in folds.values())
    assert len(set.union(*folds.values())) == 5
