import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from personajudge.core.stats.agreement import gap_within_groups, spearman
from personajudge.core.stats.intervals import Sample

label = st.integers(0, 4)


@given(st.lists(st.tuples(label, label, st.integers(1, 3)), min_size=3, max_size=30))
def test_spearman_equals_scipys_with_weights_as_copies(items):
    first, second, copies = np.transpose(items)
    assume(len(set(first)) > 1 and len(set(second)) > 1)
    expected = spearmanr(first.repeat(copies), second.repeat(copies)).statistic
    estimate = spearman(first, second, Sample.of(len(items), weights=copies))
    assert estimate.value == pytest.approx(expected, abs=1e-9)
    assert estimate.interval[0] <= estimate.value <= estimate.interval[1]


def test_a_constant_side_has_no_correlation():
    assert spearman(np.array([0, 1, 2]), np.array([1, 1, 1]), Sample.of(3)).value is None


@given(st.lists(st.tuples(label, st.booleans(), st.integers(0, 2)), min_size=4, max_size=30))
def test_the_gap_is_the_least_squares_coefficient(items):
    grades, marked, groups = np.transpose(items)
    gap = gap_within_groups(grades / 4, marked == 1, groups, Sample.of(len(items)))
    if all(len(set(marked[groups == group])) == 1 for group in groups):
        assert gap.value is None
    else:
        fit = np.linalg.lstsq(np.column_stack([marked, np.eye(3)[groups]]), grades / 4)[0]
        assert gap.value == pytest.approx(fit[0], abs=1e-9)
