"""Files that commit 1df6cd6 wrote, from the examples, must open in every later release.

Never write the archive again with newer code. A new format gets an archive of its own.
"""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from grade.scripted_judge import item, items, outcomes

import personajudge as pj
from personajudge.cache_admin import import_cache
from personajudge.report.saved import read_saved

ARCHIVE = Path(__file__).with_name("1df6cd6.zip")
# The built-in rubric of that commit, whose question the cached answers are to.
ANSWER_RUBRIC = ARCHIVE.with_name("answer-1df6cd6.yaml")
with ZipFile(ARCHIVE) as archive:
    RESULTS = [name for name in archive.namelist() if name.startswith("results/") and "." in name]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(ARCHIVE, folder)
    return folder


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def without_added_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_added_keys(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list):
        return [without_added_keys(*both) for both in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("name", RESULTS)
def test_a_saved_result_opens_whole_and_makes_a_report(stored, name, tmp_path):
    then = read(stored / name)
    assert without_added_keys(read_saved(stored / name).model_dump(mode="json"), then) == then
    report = pj.write_report(stored / name, tmp_path / "report.md").read_text("utf-8")
    assert len(report.splitlines()) > 3


def test_verdicts_and_labels_give_the_audit_that_they_gave(stored):
    then = read(stored / "results/audit.json")["criteria"]["answer"]
    now = pj.audit(stored / "labels.csv", stored / "verdicts.jsonl").criteria["answer"]
    assert (now.n, now.kappa) == (then["n"], pytest.approx(then["kappa"]))


def test_every_decision_of_a_score_is_read(stored):
    rows = (stored / "decisions.jsonl").read_text(encoding="utf-8").splitlines()
    assert [one.label for one in read_saved(stored / "decisions.jsonl")] == [
        json.loads(row)["label"] for row in rows
    ]


@pytest.mark.parametrize("is_export", [False, True])
def test_cached_answers_replay(stored, tmp_path, is_export):
    cache = tmp_path / "cache"
    if is_export:
        import_cache(stored / "cache.jsonl", cache_dir=cache)
    else:
        shutil.copytree(stored / "cache", cache)
    then = read(stored / "results/grade-llm.json")["signature"]
    options = {"model": then["model"], "base_url": then["endpoint"], "cache_dir": cache}
    now = pj.grade(items("Porto", "Somewhere"), ANSWER_RUBRIC, offline=True, **options)
    assert (outcomes(now), now.signature["prompt"]) == (["correct", "omission"], then["prompt"])


def test_a_rubric_keeps_its_hash(stored):
    result = pj.grade([item()], stored / "rubric.yaml", judge=lambda _item, one: one.labels[-1])
    assert result.signature["rubric_hash"] == "a369017aa389"


def test_every_claim_of_a_reconstructed_persona_is_read(stored):
    file = stored / "runs/run-1/noor.json"
    [run] = pj.score(file, [file], matcher=lambda *_: "unrelated").runs
    values = sorted(one.value for one in (*run.claims, *run.past))
    assert values == sorted(one["value"] for one in read(file)["claims"])


@pytest.mark.models
def test_a_fitted_layer_grades(stored):
    result = pj.grade([item("You live in Porto.")], "answer", layer=stored / "layer.json")
    assert (outcomes(result), list(result.signature["layer"])) == (["correct"], ["answer"])
