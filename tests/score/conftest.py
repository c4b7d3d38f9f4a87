import pytest
from score.personas import persona
from score.table_judge import TableJudge

from personajudge.reconstruction.scoring import score


@pytest.fixture
def judge(monkeypatch):
    """Takes the embedded engine's place. Until told otherwise, it finds all claims unrelated."""
    table = TableJudge()
    monkeypatch.setattr("personajudge.reconstruction.scoring.Remembering", lambda *_: table)
    return table


@pytest.fixture
def scored(judge):
    """One person's predicted claims, scored against their gold claims."""

    def run(gold, predicted, **options):
        return score(persona(*gold), [persona(*predicted)], **options).runs[0]

    return run
