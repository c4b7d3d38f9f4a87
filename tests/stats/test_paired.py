"""The interval of a paired difference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from sklearn.metrics import cohen_kappa_score

from personajudge.core.stats.paired import Rated, kappa_difference, mean_difference


def test_symmetric_changes_give_the_paired_t_interval():
    before = np.full(40, 0.5)
    after = before + 0.05 + np.linspace(-0.4, 0.4, 40)
    expected = ttest_rel(after, before).confidence_interval()
    assert mean_difference(before, after).interval[1] >= expected.high
    before, after = np.tile(before, 10), np.tile(after, 10)
    expected = ttest_rel(after, before).confidence_interval()
    assert mean_difference(before, after).interval == pytest.approx(tuple(expected))


def test_no_change_in_a_sample_does_not_prove_that_there_is_none():
    found = mean_difference([1, 0] * 50, [1, 0] * 50)
    assert found.value == 0
    assert found.interval == pytest.approx((-0.038, 0.038), abs=0.001)


def test_changes_that_come_by_person_widen_the_interval():
    before, after = [1] * 400, [0] * 40 + [1] * 360
    by_item = mean_difference(before, after).interval
    by_person = mean_difference(before, after, [at // 10 for at in range(400)]).interval
    assert by_person[0] < by_item[0] < by_item[1] < by_person[1]


def test_one_cluster_gives_a_difference_and_no_interval():
    found = mean_difference([1, 1], [1, 0], ["ana", "ana"])
    assert (found.value, found.interval) == (-0.5, None)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=2, max_size=30))
def test_swapping_the_sides_mirrors_the_interval(pairs):
    before, after = zip(*pairs, strict=True)
    one, other = mean_difference(before, after, comparisons=3), mean_difference(after, before)
    assert one.interval == pytest.approx((-other.interval[1], -other.interval[0]))
    ends = [one.joint_interval[0], one.interval[0], one.value, one.interval[1]]
    assert [-1, *ends, one.joint_interval[1], 1] == sorted([-1, *ends, one.joint_interval[1], 1])


@pytest.mark.parametrize("weighting", ["plain", "linear", "quadratic"])
def test_a_difference_in_kappa_is_that_of_scikit_learn(weighting):
    human, first, second = np.random.default_rng(0).choice([0, 1, 4], (3, 60))
    weights = None if weighting == "plain" else weighting
    kappas = [
        cohen_kappa_score(human, j, labels=range(5), weights=weights) for j in (first, second)
    ]
    found = kappa_difference(
        Rated(human, first, 5), Rated(human, second, 5), [*range(20)] * 3, weighting=weighting
    )
    assert found.value == pytest.approx(kappas[1] - kappas[0])


def test_one_label_throughout_has_no_difference_in_kappa():
    same = Rated([1] * 12, [1] * 12, 2)
    assert kappa_difference(same, same, range(12)).note == "undefined: one label only"


@pytest.mark.slow
def test_the_interval_covers_the_truth_when_people_differ():
    random, person, covered = np.random.default_rng(1), np.repeat(np.arange(30), 10), 0
    for _ in range(600):
        before = random.random(300) < 0.7
        after = random.random(300) < random.uniform(0.2, 1, 30)[person]
        low, high = mean_difference(before, after, person.tolist()).interval
        covered += low <= -0.1 <= high
    assert 0.92 <= covered / 600 <= 0.98
