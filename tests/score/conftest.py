from functools import partial

import pytest
from score.personas import persona
from score.table_matcher import TableMatcher

import personajudge


@pytest.fixture
def matcher():
    """Until told otherwise, it finds all claims unrelated."""
    return TableMatcher()


@pytest.fixture
def score(matcher):
    """`score` with that matcher, so that no model runs."""
    return partial(personajudge.score, matcher=matcher)


@pytest.fixture
def scored(score):
    """One person's predicted claims, scored against their gold claims."""

    def run(gold, predicted, **options):
        return score(persona(*gold), [persona(*predicted)], **options).runs[0]

    return run
