import pytest

from personajudge import score
from personajudge.testing import assert_score


def test_an_assertion_counts_failures_as_the_result_does():
    def matcher(gold, predicted):
        raise RuntimeError

    gold, run = {"claims": ["Lives in Leeds"]}, {"claims": ["Has a flat in Leeds"]}
    result = score(gold, [run], matcher=matcher)
    with pytest.raises(AssertionError, match=f"\n{result.failed} failed, and 0 may"):
        assert_score(result, 0.5)
