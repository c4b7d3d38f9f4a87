"""The demo runs once; the commands that it prints then replay from its cache."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from importlib.resources import files

import pytest
from typer.testing import CliRunner

from personajudge import demo
from personajudge.cli import app


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def printed(folder):
    done = subprocess.run(
        [sys.executable, "-m", "personajudge", "demo", "--out", "out", "--cache-dir", "cache"],
        capture_output=True,
        text=True,
        cwd=folder,
        env={**os.environ, "COLUMNS": "80"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_its_figures_are_those_of_the_commands_that_it_prints(folder, printed, tmp_path):
    commands = [
        line.split()[1:] for line in printed.splitlines() if line.startswith("personajudge")
    ]
    assert [one[0] for one in commands] == ["score", "grade", "audit"]

    cache = {"PERSONAJUDGE_CACHE": str(folder / "cache")}
    with chdir(shutil.copytree(str(files("personajudge.examples")), tmp_path / "examples")):
        for command in commands:
            by_hand = CliRunner().invoke(app, [*command, "--json"], env=cache)
            kept = (folder / "out" / f"{command[0]}.json").read_text(encoding="utf-8")
            assert json.loads(by_hand.stdout) == json.loads(kept)
    verdicts = [one / "verdicts.jsonl" for one in (folder / "out", tmp_path / "examples")]
    assert verdicts[0].read_bytes() == verdicts[1].read_bytes()


def test_it_ends_by_saying_where_its_report_is(folder, printed):
    report = folder / "out" / "report.html"
    assert printed.splitlines()[-1] == report.as_uri()
    page = report.read_text(encoding="utf-8")
    score = json.loads((folder / "out" / "score.json").read_text(encoding="utf-8"))
    assert f"<b>{score['runs'][0]['f1']:.3f}</b>" in page
    assert "You live in Glasgow now." in page
    assert "model-labelled" in page
    assert str(files("personajudge.examples")) not in page


def test_without_out_it_leaves_the_working_folder_alone(folder, printed, tmp_path):
    with chdir(tmp_path):
        result = demo(cache_dir=folder / "cache")
    assert list(tmp_path.iterdir()) == []
    kept = folder / "cache" / "personajudge-demo.html"
    assert result.report == str(kept)
    assert kept.read_bytes() == (folder / "out" / "report.html").read_bytes()


def test_it_says_that_its_labels_are_model_labelled_before_it_shows_a_kappa(printed):
    assert printed.index("model-labelled") < printed.index("kappa")
    assert "does not measure agreement with people" in " ".join(printed.split())
