import json
import os
import shutil
from pathlib import Path

import pytest

import personajudge
from personajudge.report import writing

EXAMPLES = Path(__file__).parents[2] / "examples"
ALL = ("--html", "o/r.html", "--markdown", "o/r.md", "--csv", "o/r.csv")


def test_the_files_are_written_though_a_gate_is_missed_and_stdout_stays_json(audit):
    ended = audit(*ALL, "--min-kappa", "0.9", "--json")
    assert ended.code == 1
    assert json.loads(ended.out)["passed"] is False
    assert "| agreement | 0.750 |" in Path("o/r.md").read_text()
    assert "0.750" in Path("o/r.html").read_text()
    assert Path("o/r.csv").read_text().count("\n") > 1
    assert "Wrote o/r.html." in ended.err


def test_an_earlier_report_is_replaced_in_the_flags_format_whatever_its_name(audit, write):
    write("summary", "")
    assert audit("--markdown", "summary", "--details").code == 0
    assert audit("--markdown", "summary").code == 0
    assert "| agreement | 0.750 |" in Path("summary").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--csv gold.csv", "also an input"),
        ("--csv link.csv", "also an input"),
        ("--html chat.jsonl", "also an input"),
        ("--csv runs/one/table.csv", "read as personas"),
        ("--html ./out/v.jsonl", "--out also writes here"),
        ("--html out", "--out also writes here"),
        ("--html r --markdown r", "--markdown also writes here"),
        ("--html folder", "not a regular file"),
        ("--html folder/x/r.html", "cannot write here"),
        ("--markdown -", "stdout"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(run, write, monkeypatch, flags, cause):
    monkeypatch.setitem(vars(personajudge), "score", pytest.fail)
    gold = write("gold.csv", "value\nLikes tea\n")
    write("runs/one/ana.json", ["Likes tea"]), write("chat.jsonl", []), write("folder/x", "")
    Path("link.csv").symlink_to(gold)
    before = sorted(Path().rglob("*"))
    command = "score a=runs --gold gold.csv --history chat.jsonl --out out/v.jsonl"
    ended = run(*command.split(), *flags.split())
    assert (ended.code, ended.out) == (2, "")
    assert cause in ended.err
    assert sorted(Path().rglob("*")) == before


def test_a_rubric_file_is_an_input_too(run, write):
    write("own.yaml", "name: own")
    assert "also an input" in run("grade", "i", "--rubric", "own.yaml", "--html", "own.yaml").err


def test_a_report_may_stand_in_a_suites_folder_but_not_in_place_of_its_files(run):
    data = EXAMPLES / "suites/habit"
    command = ("suite", "habit", "score", data, data / "predictions.jsonl", "--out", "out")
    assert "could replace" in run(*command, "--csv", "out/metrics.json").err
    assert run(*command, "--markdown", "out/report.md").code == 0
    assert "| accuracy | 0.667 |" in Path("out/report.md").read_text()


def test_no_report_goes_among_the_runs_that_score_will_read(run):
    ended = run("reconstruct", "chat.jsonl", "--out", "runs", "--html", "runs/report.html")
    assert "read as personas" in ended.err


def test_the_report_gets_the_items_even_from_a_pipe_and_warns_of_them_once(run, write):
    rows = "reply,prompt,reference\nPorto,Where?,Porto\n"
    reader, writer = os.pipe()
    os.write(writer, rows.encode()), os.close(writer)
    write("labels.csv", "id,label\nitem-1,yes\n")
    with pytest.MonkeyPatch.context() as patch:
        seen = []
        patch.setattr(writing, "write_to", lambda *given: seen.extend(given[3].items.values()))
        flags = ("--human", "labels.csv", "--judge", "labels.csv", "--html", "r.html")
        ended = run("audit", *flags, "--items", f"/dev/fd/{reader}")
    os.close(reader)
    assert [one.reply for one in seen] == ["Porto"]
    assert ended.err.count("Warning") == 1


def test_questions_without_replies_do_not_cost_stress_its_report(run, write):
    write("q.jsonl", [{"id": "q", "prompt": "Where do I live?", "reference": "Porto"}])
    ended = run("stress", "q.jsonl", "--probes", "p.jsonl", *ALL)
    assert ended.code == 0, ended.err


def test_a_suite_does_not_write_into_its_data_folder_or_over_its_inputs(run, write):
    shutil.copytree(EXAMPLES / "suites/habit/food", "habit")
    run("simulate", "--people", "1", "--days", "60", "--out", "simlife")
    for suite, written in (("habit", "predictions.jsonl"), ("simlife", "result.json")):
        config = write(f"out/{written}", "{}")
        for flags in (("--out", suite), ("--out", "out", "--system-config", config)):
            ended = run("suite", suite, "run", suite, "--system", "bm25", *flags)
            assert ended.code == 2
            assert "also an input" in ended.err
