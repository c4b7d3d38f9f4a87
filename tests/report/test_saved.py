"""Results that take no model, from their saved JSON. The suites' tests have the others."""

from pathlib import Path

import pytest
from saved_results import report_from_json

from personajudge import (
    InputError,
    audit,
    correct,
    inspect,
    label,
    reconstruct,
    stress,
    write_report,
)
from personajudge.cache_admin import prune_cache, show_cache
from personajudge.simulate import simulate
from personajudge.suites import habit, halumem, locomo, realcompanion

EXAMPLES = Path(__file__).parents[2] / "examples"
HISTORY, SUITES = EXAMPLES / "history.jsonl", EXAMPLES / "suites"
ITEM = {"id": "q", "prompt": "Where do I live?", "reference": "Porto"}

MAKERS = {
    "Read as history": lambda _: inspect(HISTORY),
    "Leniency 1.000": lambda _: stress([ITEM], judge=lambda _item: True),
    "External command": lambda out: reconstruct(HISTORY, out, agent_command="echo '[]'"),
    "Python function": lambda out: reconstruct(HISTORY, out, agent=lambda _messages: ["A vet"]),
    "habit probes": lambda out: simulate(out, people=1, days=30),
    "Work of bm25": lambda out: habit.run(SUITES / "habit", "bm25", out),
    "Wrote the results": lambda out: halumem.run(SUITES / "halumem/dataset.jsonl", "bm25", out),
    "Retrieval of messages": lambda out: locomo.run(
        SUITES / "locomo/data.json", "bm25", out=out, search_only=True
    ),
    "Memory-need rate: 0.167": lambda _: realcompanion.demands(
        SUITES / "realcompanion", history=HISTORY
    ),
    "1 with a ranked list": lambda _: realcompanion.score([ITEM], [{"id": "q", "retrieved": []}]),
}


@pytest.mark.models
@pytest.mark.slow
@pytest.mark.parametrize("words", MAKERS)
def test_a_result_is_reported_from_its_saved_json(words, tmp_path):
    assert words in report_from_json(MAKERS[words](tmp_path / "out"), tmp_path)


def test_the_caches_results_are_told_apart_in_their_saved_json(tmp_path):
    where = {"cache_dir": tmp_path / "cache"}
    for words, result in (
        ("In the cache: 0", show_cache(**where)),
        ("Would remove: 0", prune_cache(older_than=1, **where)),
    ):
        assert words in report_from_json(result, tmp_path, has_table=False)


def test_results_that_share_keys_are_told_apart_in_their_saved_json(
    graded, scored, items, labels, tmp_path
):
    sample = label(items, "answer", verdicts=graded.verdicts, out=tmp_path / "page.html")
    for words, result in (
        ("Against gold", scored),
        ("4 replies on the rubric", graded),
        ("Judge against people", audit(labels, graded)),
        ("4 of 4 items", sample),
    ):
        assert words in report_from_json(result, tmp_path)


@pytest.mark.models
def test_the_bounds_of_a_fault_run_from_its_best_case_to_its_worst(tmp_path):
    data = SUITES / "realcompanion"
    result = realcompanion.score(data, data / "submission.jsonl", history=HISTORY)
    page = write_report(result, tmp_path / "r.html").read_text(encoding="utf-8")
    low, high = result.tracks["chat"].pooled.misfire.bounds
    assert f"Best to worst case: {low:.3f} to {high:.3f}." in page


def test_a_correction_is_reported_from_its_saved_json(graded, labels, tmp_path):
    assert "| judge alone | 0.667 |" in report_from_json(correct(labels, graded), tmp_path)


def test_a_saved_result_without_its_rows_gives_no_empty_csv(graded, save, tmp_path):
    saved, out = save("grade.json", graded), tmp_path / "rows.csv"
    with pytest.raises(InputError, match="does not hold its verdicts"):
        write_report(saved, out)
    assert not out.exists()
    write_report([saved, save("verdicts.jsonl", graded.verdicts)], out)
    assert len(out.read_text(encoding="utf-8").splitlines()) == 5
