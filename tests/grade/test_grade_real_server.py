"""Against llama.cpp: `bash .ci/with-llama-server pytest tests/grade/test_grade_real_server.py`."""

import json
import os

import pytest
from grade.scripted_judge import items

from personajudge.core.readers import read_verdicts

URL = os.environ.get("PERSONAJUDGE_TEST_LLM_URL")

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(not URL, reason="PERSONAJUDGE_TEST_LLM_URL is not set"),
]


def test_the_command_scores_rows_and_a_second_run_sends_nothing(cli, write, tmp_path):
    path = write("items.jsonl", items("You live in Porto.", "You live in Leeds."))
    flags = ("--rubric", "answer", "--model", "openai/smol", "--base-url", URL, "--json")
    first, second = (cli("grade", path, *flags, "--out", f"{run}.jsonl") for run in "ab")

    assert (first.returncode, second.returncode) == (0, 0), first.stdout + first.stderr
    verdicts = read_verdicts(tmp_path / "a.jsonl")
    assert [one.status for one in verdicts] == ["scored", "scored"]
    assert json.loads(first.stdout)["usage"]["requests"] >= 2
    assert json.loads(second.stdout)["usage"]["requests"] == 0
    assert read_verdicts(tmp_path / "b.jsonl") == verdicts
