"""Results that take no model, from their saved JSON. The suites' tests have the others."""

from pathlib import Path

import pytest
from saved_results import report_from_json

from personajudge import InputError, correct, inspect, reconstruct, stress, write_report
from personajudge.simulate import simulate
from personajudge.suites import habit, halumem, locomo, realcompanion

EXAMPLES = Path(__file__).parents[2] / "examples"
HISTORY, SUITES = EXAMPLES / "history.jsonl", EXAMPLES / "suites"
ITEM = {"id": "q", "prompt": "Where do I live?", "reference": "Porto"}

MAKERS = {
    "Read as history": lambda _: inspect(HISTORY),
    "Leniency 1.000": lambda _: stress([ITEM], judge=lambda _item: True),
    "External command": lambda out: reconstruct(HISTORY, out, agent_command="echo '[]'"),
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


@pytest.mark.parametrize("words", MAKERS)
def test_a_result_is_reported_from_its_saved_json(words, tmp_path):
    assert words in report_from_json(MAKERS[words](tmp_path / "out"), tmp_path)


def test_a_correction_is_reported_from_its_saved_json(graded, labels, tmp_path):
    assert "| judge alone | 0.667 |" in report_from_json(correct(labels, graded), tmp_path)


def test_a_saved_result_without_its_rows_gives_no_empty_csv(graded, save, tmp_path):
    saved, out = save("grade.json", graded), tmp_path / "rows.csv"
    with pytest.raises(InputError, match="does not hold its verdicts"):
        write_report(saved, out)
    assert not out.exists()
    write_report([saved, save("verdicts.jsonl", graded.verdicts)], out)
    assert len(out.read_text(encoding="utf-8").splitlines()) == 5
