"""The command, and what it prints."""

import json

import pytest
from score.personas import claim, persona

from personajudge.report import show

CITY, GAME = claim("城市", "成都"), "我喜欢下棋"


@pytest.fixture(autouse=True)
def files(write):
    write("gold.json", persona(CITY, GAME))
    write("run.json", persona(CITY, "我养了一只猫"))
    write("empty.json", persona())
    write("broken.json", '{"claims": [')


@pytest.mark.models
def test_json_has_the_promised_keys_and_no_nan(cli, tmp_path):
    runs = "a=run.json", "a=gold.json", "b=empty.json"
    done = cli("score", "--gold", "gold.json", *runs, "--out", "out.jsonl", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout, parse_constant=pytest.fail)
    run, _, empty = result["runs"]
    assert (run["precision"], run["recall"], run["f1"]) == (0.5, 0.5, 0.5)
    assert run["claims"][0].items() >= {"person": "ana", **CITY, "outcome": "correct"}.items()
    assert run["gold"][0].items() >= {"person": "ana", **CITY, "coverage": 2}.items()
    assert (empty["precision"], result["agreement"]) == (None, None)
    assert empty["reasons"]["precision"]
    assert result["agreement_reason"]
    assert result["agreement_within"]["a"]["value"] == 0.5
    assert (result["format_version"], result["signature"]["model"]) == (1, "embedded")
    assert len((tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()) == 10


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (("run.json", "broken.json"), "broken.json"),
        (("absent.json",), "absent.json"),
        (("run.json", "--history", "broken.json"), "broken.json"),
        (("a=run.json", "run.json"), "SYSTEM=PATH"),
        (("a=",), "SYSTEM=PATH"),
    ],
)
@pytest.mark.slow
def test_bad_input_exits_with_2_and_leaves_the_output_as_it_was(
    cli, write, tmp_path, arguments, problem
):
    out = write("out/verdicts.jsonl", "earlier")
    done = cli("score", "--gold", "gold.json", *arguments, "--out", out)
    assert (done.returncode, done.stdout) == (2, "")
    assert problem in done.stderr
    assert "Fix:" in done.stderr
    assert "Traceback" not in done.stderr
    assert [one.read_text() for one in (tmp_path / "out").iterdir()] == ["earlier"]


@pytest.mark.parametrize(("runs", "heading"), [(1, "Errors (1)"), (3, "made in every run (1)")])
def test_the_report_fits_80_columns_and_keeps_claims_as_text(
    score, capsys, monkeypatch, runs, heading
):
    monkeypatch.setenv("COLUMNS", "80")
    gold = [persona(claim("job", "nurse")), persona(CITY, person="bo")]
    run = [persona(claim("job", "[red]pilot\x1b")), gold[1]]
    show(score(gold, [run] * runs))
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert heading in printed
    assert "By person" in printed
    assert r"[red]pilot\x1b" in printed


def test_the_report_shows_failures_and_their_bounds(score, matcher, capsys):
    matcher.failing["match"] = {"Rows"}
    gold = persona("Plays go", "Keeps bees")
    show(score(gold, [persona("Plays go", "Rows"), gold]))
    printed = " ".join(capsys.readouterr().out.split())
    assert "run-1: 1 judgment(s) failed" in printed
    assert "f1 lies in 0.500 to 1.000" in printed
    assert "It lies in 0.500 to 0.750" in printed
