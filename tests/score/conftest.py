import pytest
from score.personas import persona
from score.table_matcher import replace_embedded_matcher

import personajudge


@pytest.fixture
def matcher(monkeypatch):
    """In the embedded engine's place. Until told otherwise, it finds all claims unrelated."""
    return replace_embedded_matcher(monkeypatch)


@pytest.fixture
def score(matcher):
    """`score` with that matcher, so that no model runs."""
    return personajudge.score


@pytest.fixture
def scored(score):
    """One person's predicted claims, scored against their gold claims."""

    def run(gold, predicted, **options):
        return score(persona(*gold), [persona(*predicted)], **options).runs[0]

    return run
