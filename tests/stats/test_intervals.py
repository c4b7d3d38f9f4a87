import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from personajudge.core.stats.intervals import Figure, mean_estimate, pooled_estimate


def ratio(sums):
    return sums[..., 0] / sums[..., 1]


def width(estimate):
    low, high = estimate.interval
    return high - low


def assert_same(one, other):
    """To the last bit, but for the bounds, which are summed in the order given."""
    assert replace(one, bounds=None) == replace(other, bounds=None)
    assert one.bounds == pytest.approx(other.bounds)


def test_no_scores_have_no_mean():
    estimate = mean_estimate([])
    assert (estimate.value, estimate.interval) == (None, None)
    assert "undefined" in estimate.note


def test_failures_stay_out_of_a_mean_and_widen_its_bounds():
    estimate = mean_estimate([1, 0, 1], failed=1)
    assert (estimate.value, estimate.n, estimate.coverage) == (2 / 3, 3, 0.75)
    assert estimate.bounds == (0.5, 0.75)
    assert mean_estimate([], failed=2).bounds == (0, 1)


def test_the_scores_of_a_lone_cluster_are_resampled_only_with_a_note_that_says_so():
    estimate = mean_estimate([1, 1, 0, 1], ["ana"] * 4, if_one_cluster="only Ana")
    assert (estimate.interval, estimate.note) == (mean_estimate([1, 1, 0, 1]).interval, "only Ana")


def test_a_figure_publishes_the_keys_that_it_lists_and_makes_up_no_others():
    class Share(Figure):
        share: float | None
        n: int
        reason: str | None
        interval_note: str | None

    rough, empty = mean_estimate([1, 0], failed=3), mean_estimate([], if_empty="no cats")
    assert dict(Share.of(rough)) == {
        "share": 0.5,
        "n": 2,
        "reason": None,
        "interval_note": rough.note,
    }
    assert dict(Share.of(empty)) == {
        "share": None,
        "n": 0,
        "reason": "no cats",
        "interval_note": None,
    }
    read_back = Share.of(rough).estimate
    assert (read_back.value, read_back.note, read_back.failed) == (0.5, rough.note, None)


def test_a_zero_denominator_is_undefined():
    estimate = pooled_estimate([[0, 0, 4], [0, 0, 2]], ratio)
    assert estimate.value is None
    assert "denominator" in estimate.note


def test_one_cluster_has_a_value_but_no_interval():
    estimate = mean_estimate([1, 1, 0, 1], ["ana"] * 4)
    assert (estimate.value, estimate.interval) == (0.75, None)
    assert "two or more clusters" in estimate.note


@pytest.mark.parametrize(
    ("sizes", "caution"),
    [
        ([10] * 3, "only 3 clusters: the interval is rough"),
        ([10] * 30, None),
        ([500, 500] + [2] * 40, "a few clusters hold most of the items: the interval is rough"),
    ],
)
def test_few_clusters_give_an_interval_with_a_caution(sizes, caution):
    estimate = pooled_estimate([[size // 2, size] for size in sizes], ratio)
    assert estimate.interval[0] < 0.5 < estimate.interval[1]
    assert estimate.note == caution


def test_twelve_right_of_twelve_is_not_certainty():
    t = stats.t.ppf(0.975, 11)
    assert mean_estimate([1] * 12).interval == pytest.approx((12 / (12 + t**2), 1))
    assert mean_estimate([0] * 12).interval == pytest.approx((0, t**2 / (12 + t**2)))


def test_one_more_error_never_raises_the_lower_end():
    people = [person for person in "abc" for _ in range(20)]
    lows = [mean_estimate([0] * bad + [1] * (60 - bad), people).interval[0] for bad in range(5)]
    assert lows == sorted(lows, reverse=True)


def test_many_independent_items_give_wilsons_interval():
    wilson = stats.binomtest(400, 500).proportion_ci(method="wilson")
    assert mean_estimate([1] * 400 + [0] * 100).interval == pytest.approx(wilson, abs=0.002)


def test_repeating_a_persons_score_adds_no_certainty():
    scores = [1] * 28 + [0] * 12
    repeated = mean_estimate(scores * 25, list(range(40)) * 25)
    assert repeated.interval == pytest.approx(mean_estimate(scores).interval)


def test_counts_that_the_figure_does_not_read_add_no_certainty():
    with_gold = pooled_estimate([[1, 1, 100], [1, 1, 100], [1, 1, 100], [0, 0, 100]], ratio)
    assert replace(with_gold, n=3, failed=0, bounds=(1, 1)) == mean_estimate([1, 1, 1])


@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 5)), min_size=1, max_size=40), st.randoms()
)
def test_row_order_and_cluster_names_change_nothing(rows, random):
    shuffled = [(score, f"person {9 - person}") for score, person in random.sample(rows, len(rows))]
    estimate = mean_estimate(*zip(*rows, strict=True))
    assert_same(mean_estimate(*zip(*shuffled, strict=True)), estimate)
    if estimate.interval:
        low, high = estimate.interval
        assert 0 <= low <= estimate.value <= high <= 1
        assert low < high


def test_clusters_must_be_as_many_as_scores():
    with pytest.raises(ValueError, match="3 items"):
        mean_estimate([1, 0, 1], ["ana", "ben"])


@pytest.mark.slow
def test_a_hundred_thousand_scores_fit_in_little_memory():
    scores = np.random.default_rng(0).random(100_000)
    tracemalloc.start()
    estimate = mean_estimate(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64e6
    assert width(estimate) == pytest.approx(2 * 1.96 * stats.sem(scores), rel=0.1)
    assert_same(mean_estimate(scores[::-1]), estimate)


@pytest.mark.slow
@pytest.mark.parametrize("people", [10, 30])
def test_intervals_cover_the_rate_when_people_differ(people):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(400):
        right = random.binomial(10, random.beta(2.8, 1.2, people))
        low, high = pooled_estimate(np.column_stack([right, [10] * people]), ratio).interval
        covered.append(low <= 0.7 <= high)
    assert 0.92 <= np.mean(covered) <= 0.98
