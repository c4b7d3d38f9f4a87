import json

import pytest

from personajudge import audit
from personajudge.report import show


@pytest.fixture
def files(write):
    human = write("human.csv", "id,label\na,Yes\nb,No\nc,Yes\nd,No\n")
    judge = write("judge.csv", "id,label\na,good\nb,bad\nc,bad\nd,\n")
    return "--human", human, "--judge", judge


def test_json_has_the_promised_keys_and_a_missing_verdict_is_no_failure(invoke, files):
    done = invoke("audit", *files, "--map", "good=yes", "--map", "bad=no", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    figures = result["criteria"]["label"]
    assert (result["format_version"], figures["n"], figures["missing_verdicts"]) == (1, 3, 1)
    assert figures["agreement"] == pytest.approx(2 / 3)
    assert figures["kappa"] == figures["quadratic_kappa"] == pytest.approx(0.4)
    assert figures["kappa_interval"][0] < 0.4 < figures["kappa_interval"][1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ((), "no label in common"),
        (("--map", "good=yes,bad=no"), "cannot read --map"),
        (("--map", "good=yes", "--map", "good=no"), "twice"),
        (("--map", "good="), "empty label"),
    ],
)
def test_bad_input_exits_with_2_and_a_fix(cli, files, options, problem):
    done = cli("audit", *files, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert problem in done.stderr
    assert "Fix:" in done.stderr


@pytest.mark.parametrize(("levels", "heading"), [(3, "in rows"), (12, "commonest disagreements")])
def test_the_report_fits_80_columns_and_keeps_labels_as_text(capsys, monkeypatch, levels, heading):
    monkeypatch.setenv("COLUMNS", "80")
    labels = [f"[red]level\x1b{n}" for n in range(levels)]
    human = [{"id": str(n), "label": labels[n % levels]} for n in range(40)]
    judge = [{"id": str(n), "label": labels[n // 2 % levels]} for n in range(39)]
    show(audit(human, judge), details=True)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert heading in printed
    assert r"[red]level\x1b1" in printed
    assert "1 with no verdict (39)" in printed
    assert "no known order" in printed


def test_a_missed_gate_exits_with_1_after_a_short_report(invoke, files):
    done = invoke("audit", *files, "--map", "good=yes", "--map", "bad=no", "--min-kappa", "0.3")
    assert done.returncode == 1, done.stderr
    assert "Gate missed" in done.stdout
    assert len(done.stdout.splitlines()) < 20
