import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from personajudge.core.stats.agreement import confusion_counts, kappa_estimate

LEVELS = 5
label = st.integers(0, LEVELS - 1)
rated_items = st.lists(st.tuples(label, label, st.integers(0, 6)), min_size=1, max_size=50)
weightings = st.sampled_from(["plain", "linear", "quadratic"])


@given(rated_items, weightings)
def test_kappa_and_confusion_equal_scikit_learns(items, weighting):
    first, second, _ = zip(*items, strict=True)
    assume(len({*first, *second}) > 1)
    scale = list(range(LEVELS))
    expected = cohen_kappa_score(
        first, second, labels=scale, weights=None if weighting == "plain" else weighting
    )
    estimate = kappa_estimate(first, second, LEVELS, weighting=weighting)
    assert estimate.value == pytest.approx(expected, abs=1e-12)
    assert np.array_equal(
        confusion_counts(first, second, LEVELS), confusion_matrix(first, second, labels=scale)
    )


@given(rated_items, weightings, st.randoms())
def test_the_interval_holds_kappa_whatever_the_row_order(items, weighting, random):
    def estimate(rows):
        first, second, clusters = zip(*rows, strict=True)
        return kappa_estimate(first, second, LEVELS, weighting=weighting, clusters=clusters)

    kappa = estimate(items)
    assert estimate(random.sample(items, len(items))) == kappa
    if kappa.interval:
        low, high = kappa.interval
        assert -1 <= low <= kappa.value <= high <= 1
        assert low < high


def test_one_label_throughout_is_undefined():
    kappa = kappa_estimate([1] * 12, [1] * 12, 2)
    assert (kappa.value, kappa.interval, kappa.note) == (None, None, "undefined: one label only")


def test_no_items_is_undefined():
    assert kappa_estimate([], [], 2).note == "undefined: no item has both labels"


def test_draws_with_one_label_are_counted():
    labels = [0] + [1] * 11
    kappa = kappa_estimate(labels, labels, 2)
    assert kappa.value == 1
    assert kappa.undefined_draws / 2000 == pytest.approx((11 / 12) ** 12, abs=0.03)
    assert kappa.interval[0] < 0.5


def test_a_judge_that_always_passes_has_kappa_zero_but_not_for_certain():
    kappa = kappa_estimate([0] * 3 + [1] * 27, [1] * 30, 2)
    assert kappa.value == pytest.approx(0)
    assert kappa.interval[0] < -0.05 < 0.05 < kappa.interval[1]


def test_a_label_off_the_scale_is_never_dropped():
    with pytest.raises(ValueError, match="invalid entry"):
        kappa_estimate([0, 1, -1], [0, 1, 1], 2)


@pytest.mark.slow
@pytest.mark.parametrize("people", [10, 30])
def test_intervals_cover_kappa_when_the_judge_suits_some_people_better(people):
    random = np.random.default_rng(0)
    clusters = np.repeat(np.arange(people), 10)
    covered = []
    for _ in range(400):
        # A judge that copies 60% of labels and draws the rest by chance has kappa 0.6.
        copies = random.random(len(clusters)) < random.beta(2.4, 1.6, people)[clusters]
        human, guess = random.choice(3, (2, len(clusters)), p=[0.2, 0.3, 0.5])
        judge = np.where(copies, human, guess)
        low, high = kappa_estimate(human, judge, 3, clusters=clusters.tolist()).interval
        covered.append(low <= 0.6 <= high)
    assert 0.92 <= np.mean(covered) <= 0.98


@given(rated_items, weightings)
def test_kappa_with_sampling_weights_equals_scikit_learns(items, weighting):
    first, second, sevenths = zip(*items, strict=True)
    assume(len({*first, *second}) > 1)
    weights = 7 / (1 + np.array(sevenths))
    expected = cohen_kappa_score(
        first,
        second,
        labels=range(LEVELS),
        weights=None if weighting == "plain" else weighting,
        sample_weight=weights,
    )
    estimate = kappa_estimate(first, second, LEVELS, weighting=weighting, weights=weights)
    assert estimate.value == pytest.approx(expected, abs=1e-12)


def test_large_weights_add_no_certainty():
    labels = [0, 1, 1, 0, 1] * 8, [0, 1, 0, 0, 1] * 8
    assert kappa_estimate(*labels, 2, weights=[50] * 40) == kappa_estimate(*labels, 2)
