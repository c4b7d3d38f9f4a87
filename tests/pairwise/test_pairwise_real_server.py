"""Against llama.cpp, as a test of the protocol: its tiny model's answers mean nothing."""

import os

import pytest
from pairwise.scripted_pairs import side

from personajudge import pairwise

URL = os.environ.get("PERSONAJUDGE_TEST_LLM_URL")

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(not URL, reason="PERSONAJUDGE_TEST_LLM_URL is not set"),
]


def test_both_orders_are_answered_and_a_second_run_sends_nothing():
    a, b = side("You live in Porto."), side("No idea.")
    first, second = (pairwise(a, b, model="openai/smol", base_url=URL) for _ in range(2))
    assert [vote.status for vote in first.verdicts[0].votes] == ["scored", "scored"]
    assert (first.usage.requests >= 2, second.usage.requests) == (True, 0)
    assert second.verdicts == first.verdicts
