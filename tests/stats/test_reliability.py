import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from personajudge.core.stats.agreement import (
    fleiss_kappa,
    gwet_ac1,
    krippendorff_alpha,
    pairwise_agreement,
)
from personajudge.core.stats.intervals import Sample

LEVELS = ("nominal", "ordinal", "interval", "ratio")
item_labels = st.lists(st.lists(st.integers(0, 3), max_size=4), min_size=2, max_size=12)


def votes_of(items, levels=4):
    return np.array([[labels.count(level) for level in range(levels)] for labels in items], float)


@given(item_labels, st.sampled_from(LEVELS))
def test_alpha_equals_its_definition_over_all_pairs(items, level):
    paired = [labels for labels in items if len(labels) > 1]
    pooled = [label for labels in paired for label in labels]
    assume(len(set(pooled)) > 1)

    def cost(a, b):
        between = sum(min(a, b) <= label <= max(a, b) for label in pooled)
        return {
            "nominal": a != b,
            "ordinal": between - (pooled.count(a) + pooled.count(b)) / 2,
            "interval": a - b,
            "ratio": (a - b) / (a + b or 1),
        }[level] ** 2

    def discord(labels):
        return sum(cost(a, b) for a in labels for b in labels) / (len(labels) - 1)

    alpha = krippendorff_alpha(votes_of(items), Sample.of(len(items)), level)
    assert alpha.value == pytest.approx(1 - sum(map(discord, paired)) / discord(pooled))


@given(item_labels, st.sampled_from([pairwise_agreement, fleiss_kappa, gwet_ac1]))
def test_a_weight_counts_as_that_many_copies(items, coefficient):
    votes, copies = votes_of(items), 1 + np.arange(len(items)) % 3
    weighted = coefficient(votes, Sample.of(len(items), weights=copies))
    copied = coefficient(votes.repeat(copies, axis=0), Sample.of(copies.sum()))
    assert weighted.value == pytest.approx(copied.value)


def test_a_rare_label_sinks_kappa_but_not_ac1():
    votes = votes_of([[1, 1]] * 18 + [[0, 1]] * 2, 2)
    assert fleiss_kappa(votes, Sample.of(20)).value == pytest.approx(1 - 0.1 / 0.095)
    assert gwet_ac1(votes, Sample.of(20)).value == pytest.approx(1 - 0.1 / 0.905)


@pytest.mark.parametrize("coefficient", [fleiss_kappa, krippendorff_alpha])
def test_one_label_or_no_pair_is_undefined_and_says_which(coefficient):
    same = coefficient(votes_of([[1, 1]] * 12), Sample.of(12))
    assert (same.value, same.note) == (None, "undefined: one label only")
    lone = coefficient(votes_of([[0], [1], []]), Sample.of(3))
    assert (lone.value, lone.note) == (None, "undefined: no item has two labels")
