"""Published worked examples. Each figure is checked to as many decimals as were printed."""

import numpy as np
import pytest

from personajudge.core.stats.agreement import (
    fleiss_kappa,
    gwet_ac1,
    kappa_estimate,
    krippendorff_alpha,
    pairwise_agreement,
)
from personajudge.core.stats.intervals import Sample

OF_VOTES = {"agreement": pairwise_agreement, "fleiss": fleiss_kappa, "ac1": gwet_ac1}

# Fleiss (1971), table 1: six diagnoses of each of 30 patients. Gwet's example is the first 15.
DIAGNOSES = """
    444444 222555 233335 555555 222444 113333 333355 113334 114444 555555 144444 124444 222333
    144444 224445 333335 111455 111112 224444 133555 555555 244444 224555 114444 144445 222224
    111155 224444 133333 555555
""".split()
# Krippendorff (2011), "Computing Krippendorff's alpha-reliability": four coders, with gaps.
FOUR_CODERS = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3".split()
# Wikipedia, "Krippendorff's alpha": three coders, with gaps.
THREE_CODERS = ["", "", *"1 22 11 33 334 444 13 22 11 11 33 33 34".split()]
# Wikipedia, "Fleiss' kappa": how many of 14 raters gave each of five labels.
FOURTEEN_RATERS = [
    [0, 0, 0, 0, 14],
    [0, 2, 6, 4, 2],
    [0, 0, 3, 5, 6],
    [0, 3, 9, 2, 0],
    [2, 2, 8, 1, 1],
    [7, 7, 0, 0, 0],
    [3, 2, 6, 3, 0],
    [2, 5, 3, 2, 2],
    [6, 5, 2, 1, 0],
    [0, 2, 2, 3, 7],
]
# Two raters. The first two are from Gwet (2014), "Handbook of Inter-Rater Reliability", with the
# figures of his irrCAC package. The third has the figures of SAS, as statsmodels quotes them.
ABSTRACTORS = [[13, 0, 0], [0, 20, 7], [0, 4, 56]]
FOUR_DIAGNOSES = [[40, 6, 4, 15], [4, 25, 1, 5], [4, 2, 21, 9], [17, 13, 12, 45]]
EMPTY_COLUMN = [[0, 4, 1], [0, 8, 0], [0, 1, 5]]


def votes_of(items):
    """Each item is a text with one digit for each label that it was given."""
    levels = sorted(set("".join(items)))
    return [[item.count(level) for level in levels] for item in items]


def pairs_of(table):
    return [cell for cell, count in np.ndenumerate(table) for _ in range(count)]


def assert_as_printed(estimate, printed):
    assert f"{estimate.value:.{len(printed) - 2}f}" == printed


@pytest.mark.parametrize(
    ("table", "printed"),
    [
        (ABSTRACTORS, {"plain": "0.7964094", "linear": "0.843", "quadratic": "0.892"}),
        (FOUR_DIAGNOSES, {"plain": "0.432", "linear": "0.407", "quadratic": "0.383"}),
        (EMPTY_COLUMN, {"plain": "0.4842", "linear": "0.4701"}),
    ],
)
def test_cohens_kappa(table, printed):
    first, second = np.transpose(pairs_of(table))
    for weighting, figure in printed.items():
        assert_as_printed(kappa_estimate(first, second, len(table), weighting=weighting), figure)


@pytest.mark.parametrize(
    ("votes", "printed"),
    [
        (votes_of(DIAGNOSES), {"fleiss": "0.4302445"}),
        (
            votes_of(DIAGNOSES[:15]),
            {"fleiss": "0.4139265", "ac1": "0.4448007", "nominal": "0.4204384"},
        ),
        (FOURTEEN_RATERS, {"fleiss": "0.210"}),
        (votes_of(FOUR_CODERS), {"agreement": "0.8181818", "fleiss": "0.76117", "ac1": "0.77544"}),
        (
            votes_of(FOUR_CODERS),
            {"nominal": "0.74342", "ordinal": "0.815", "interval": "0.849", "ratio": "0.797"},
        ),
        (votes_of(THREE_CODERS), {"nominal": "0.691358", "interval": "0.810845"}),
        (
            votes_of([f"{first}{second}" for first, second in pairs_of(ABSTRACTORS)]),
            {
                "agreement": "0.89",
                "fleiss": "0.7962397",
                "ac1": "0.8493305",
                "nominal": "0.7972585",
            },
        ),
    ],
)
def test_the_coefficients_for_any_number_of_raters(votes, printed):
    votes, sample = np.array(votes, float), Sample.of(len(votes))
    values = range(1, votes.shape[1] + 1)
    for name, figure in printed.items():
        if name in OF_VOTES:
            assert_as_printed(OF_VOTES[name](votes, sample), figure)
        else:
            assert_as_printed(krippendorff_alpha(votes, sample, name, values), figure)
