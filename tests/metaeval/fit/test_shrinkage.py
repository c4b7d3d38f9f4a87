"""How far a fit may leave the shipped weights."""

import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit
from threadpoolctl import threadpool_info, threadpool_limits

from personajudge.core.models.embedded import shipped_layer
from personajudge.metaeval.logistic import (
    WEIGHT_RANGES,
    Examples,
    fit_signed,
    fold_numbers,
    shrunk_fit,
)

NAMES = [name for name, (low, _) in WEIGHT_RANGES.items() if low == 0][:30]
SHIPPED = {"bias": 0.0, NAMES[0]: 2.0}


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
    assert weights[NAMES[1]] > 3 * weights.get(NAMES[0], 0)


def test_no_labels_can_make_a_contradiction_count_for_a_reply():
    values = np.array([[0.0], [1.0]] * 200)
    towards = {"bias": 0.0, "contradicts": -1.0}
    weights = fit_signed(["contradicts"], values, values[:, 0], 0.3, towards=towards)
    assert weights.get("contradicts", 0) <= 0


@pytest.mark.parametrize("layer", ["answer", "grounded"])
def test_the_shipped_weights_have_the_declared_signs(layer):
    weights = shipped_layer(layer).weights["yes"]
    for name in weights.keys() - {"bias"}:
        low, high = WEIGHT_RANGES[name]
        assert low <= weights[name] <= high, name


@pytest.mark.slow
def test_fits_side_by_side_leave_the_thread_limits_as_they_were():
    sets = [examples(0, count, lambda x: expit(x[:, 0])) for count in (20, 300)]
    with threadpool_limits(2), ThreadPoolExecutor() as pool:
        before = threadpool_info()
        list(pool.map(shrunk_fit, sets, [SHIPPED] * 2))
        assert threadpool_info() == before


def test_folds_keep_clusters_whole_and_ignore_the_order_of_rows():
    clusters = [f"p{at % 13}" for at in range(100)]
    folds = defaultdict(set)
    for order in (clusters, clusters[::-1]):
        for cluster, fold in zip(order, fold_numbers(order), strict=True):
            folds[cluster].add(fold)
    assert all(len(own) == 1 for own in folds.values())
    assert len(set.union(*folds.values())) == 5


@pytest.mark.slow
def test_importing_fit_sets_no_environment_variable():
    code = "import os; old = {**os.environ}; from personajudge import fit; assert os.environ == old"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("KMP_")}
    assert subprocess.run([sys.executable, "-c", code], env=clean).returncode == 0
