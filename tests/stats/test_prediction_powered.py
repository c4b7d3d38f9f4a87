import numpy as np
import pytest

from personajudge.core.stats.prediction_powered import prediction_powered_mean


def first_labelled(judged, truth, labels, clusters=None):
    weights = (np.arange(len(truth)) < labels).astype(float)
    return prediction_powered_mean(judged, np.where(weights, truth, np.nan), weights, clusters)


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]


@pytest.mark.slow
@pytest.mark.parametrize("unlabelled", [100, 200, 2000])
def test_the_interval_holds_the_noise_of_the_verdicts_as_well_as_of_the_labels(unlabelled):
    random, covered = np.random.default_rng(0), 0
    for _ in range(600):
        truth = random.random(200 + unlabelled) < 0.7
        judged = random.random(len(truth)) < np.where(truth, 0.95, 0.10)
        low, high = first_labelled(judged, truth, 200).corrected.interval
        covered += low <= 0.7 <= high
    assert 0.92 <= covered / 600 <= 0.98


def test_it_is_the_weighted_regression_estimate():
    random = np.random.default_rng(1)
    judged = random.random(300)
    truth = (0.6 * judged + 0.3 * random.random(300))[:50]
    weights = random.uniform(1, 9, 50)
    slope, intercept = np.polyfit(judged[:50], truth, 1, w=np.sqrt(weights))
    found = prediction_powered_mean(judged, [*truth, *[np.nan] * 250], [*weights, *[0] * 250])
    assert found.power == pytest.approx(slope)
    assert found.corrected.value == pytest.approx(intercept + slope * judged.mean())
    assert found.labels_only.value == pytest.approx(np.average(truth, weights=weights))


def test_a_good_judge_narrows_the_interval_and_a_contrary_one_is_ignored():
    truth = (np.random.default_rng(2).random(2000) < 0.6).astype(float)
    good, contrary = first_labelled(truth, truth, 100), first_labelled(1 - truth, truth, 100)
    assert width(good.corrected) < width(good.labels_only) / 2
    assert (contrary.power, contrary.corrected.value) == (0, contrary.labels_only.value)


@pytest.mark.parametrize("passing", [0.8, 1])
def test_no_disagreement_in_twenty_labels_is_no_certainty(passing):
    truth = np.arange(10_000) % 10 < 10 * passing
    low, high = first_labelled(truth, truth, 20).corrected.interval
    # A judge that is wrong on one pass in eight shows no error in 20 about one time in ten.
    assert low < passing * 7 / 8 and high >= passing


def test_copies_within_a_cluster_add_no_certainty():
    truth = np.tile(np.arange(30) % 3 > 0, 20)
    clustered = first_labelled(truth, truth, 300, [at % 30 for at in range(600)])
    assert width(clustered.corrected) > 3 * width(first_labelled(truth, truth, 300).corrected)


def test_items_that_people_exempt_do_not_pull_the_mean_to_their_verdicts():
    judged = np.tile([1, 1, 0, 0, 0], 40)
    truth = np.tile([1, 1, 0, np.nan, np.nan], 40)
    assert first_labelled(judged, truth, 50).corrected.value == pytest.approx(2 / 3)


def test_one_cluster_of_labels_gives_no_interval_and_no_labels_no_mean():
    truth = np.arange(20) % 2
    one = first_labelled(truth, truth, 10, [at // 10 for at in range(20)]).corrected
    assert (one.value, one.interval) == (0.5, None) and "two or more" in one.note
    assert first_labelled(truth, truth, 0).corrected.value is None
