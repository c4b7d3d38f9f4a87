"""What `simulate` writes goes into every other job as it is."""

import json

import pytest

from personajudge import grade, reconstruct, score
from personajudge.simulate import simulate
from personajudge.suites import habit, halumem, realcompanion


@pytest.mark.models
def test_a_simulation_feeds_the_other_jobs_unchanged(tmp_path):
    lives = tmp_path / "lives"
    made = simulate(lives, people=1, seed=1, days=30, trap_rate=0.12)
    history, items = lives / "history.jsonl", sum(made.items.values())

    reconstruct(history, tmp_path / "runs")
    assert json.loads((tmp_path / "runs" / "run-1" / "p001.json").read_text())["claims"]
    assert score(lives / "gold", tmp_path / "runs").failed == 0

    graded = grade(lives / "items.jsonl", "answer", history=history)
    assert (graded.overall.n, graded.overall.mean) == (items, 1)

    companion = realcompanion.run(lives, "oracle-evidence", search_only=True)
    assert (companion.run.probes, companion.run.failed) == (items, 0)

    replayed = halumem.run(lives / "halumem.jsonl", "bm25", tmp_path / "halumem")
    assert replayed.run.probes and not replayed.run.failed

    chosen = habit.run(lives / "habitbench", "bm25", tmp_path / "habit")
    assert chosen.run.probes == made.habit_probes > 0
    assert not chosen.run.failed
