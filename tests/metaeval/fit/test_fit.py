"""Fitting to a team that is stricter than the shipped layer: it wants the answer alone."""

import json
from pathlib import Path

import pytest
from typer.main import get_command

from personajudge import InputError, compare, fit, grade, stress
from personajudge.cli import app
from personajudge.core.models.embedded import shipped_layer
from personajudge.metaeval import fit as fitting
from personajudge.metaeval.logistic import WEIGHT_RANGES

pytestmark = pytest.mark.models

CITIES = "Leeds Porto Oslo Cairo Lima Quito Perth Turin Delhi Accra".split()
REPLIES = {
    "bare": "In {city}.",
    "short": "You live in {city}.",
    "chatty": "Well, as far as our earlier chats go, your home these days is over in {city}.",
    "wrong": "You live in Madrid.",
}
ITEMS = [
    {
        "id": f"{city}-{kind}",
        "person": f"resident of {city}",
        "prompt": "Where do I live?",
        "reference": city,
        "evidence": [f"I live in {city}."],
        "reply": reply.format(city=city),
    }
    for city in CITIES
    for kind, reply in REPLIES.items()
]


def accepting(*kinds):
    return [{"id": one["id"], "label": one["id"].endswith(kinds)} for one in ITEMS]


STRICT = accepting("bare", "short")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return {"cache_dir": tmp_path_factory.mktemp("cache")}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, cache):
    path = tmp_path_factory.mktemp("fitted") / "layer.json"
    return fit(ITEMS, "answer", STRICT, out=path, **cache), path


def test_a_fit_that_helps_says_so_and_grade_then_agrees_with_the_labels(fitted, cache):
    result, path = fitted
    found = result.criteria["answer"]
    assert (found.finding, found.cluster, found.clusters) == ("helped", "person", 10)
    assert found.difference == pytest.approx(found.kappa_after - found.kappa_before)
    assert found.interval[0] < found.difference < found.interval[1]
    graded = grade(ITEMS, "answer", layer=path, **cache)
    assert [one.score == 1 for one in graded.verdicts] == [one["label"] for one in STRICT]


def test_a_fit_with_nothing_to_gain_says_that_it_did_not_help(cache):
    found = fit(ITEMS, "answer", accepting("bare", "short", "chatty"), **cache).criteria["answer"]
    assert (found.kappa_before, found.finding) == (1, "did_not_help")
    assert "few" in found.notes[0]


def test_a_layer_of_format_1_gives_what_it_gave_when_it_was_saved(cache):
    saved = Path(__file__).parent / "saved" / "layer.json"
    found = grade(ITEMS[:3], "answer,grounded", layer=saved, **cache).verdicts
    assert [one.label for one in found] == ["correct", "yes"] * 2 + ["hallucination", "no"]
    confidences = [0.995, 0.993, 0.978, 0.993, 0.877, 0.991]
    assert [one.confidence for one in found] == pytest.approx(confidences, abs=0.005)


def test_no_item_is_judged_by_a_layer_that_saw_its_person(cache, monkeypatch):
    seen, judged = [], []
    shrunk_fit, rows = fitting.shrunk_fit, fitting._Check.rows

    def watched_fit(examples, shipped):
        seen.append({person for _, person in examples.clusters})
        return shrunk_fit(examples, shipped)

    def watched_rows(check, cases, layers):
        if layers:
            judged.extend(case.item.person in seen[-1] for case in cases)
        return rows(check, cases, layers)

    monkeypatch.setattr(fitting, "shrunk_fit", watched_fit)
    monkeypatch.setattr(fitting._Check, "rows", watched_rows)
    fit(ITEMS, "answer", STRICT, **cache)
    assert judged == [False] * len(ITEMS)


def test_the_file_holds_none_of_the_users_words(fitted):
    text = fitted[1].read_text()
    assert json.loads(text)["format_version"] == 1
    assert not any(word in text for word in (*CITIES, "resident", "live"))


def test_the_signature_names_the_layer_so_that_compare_refuses(fitted, cache):
    result, path = fitted
    shipped, own = (grade(ITEMS[:4], "answer", layer=one, **cache) for one in (None, path))
    assert own.signature["layer"] == result.layer
    assert stress(ITEMS[:1], layer=path, sample=2, **cache).signature["layer"] == result.layer
    with pytest.raises(InputError, match="layer: absent"):
        compare([shipped, own])


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"format_version": 1', '"format_version": 2', "format 1"),
        ("deberta-v3-small", "deberta-v3-large", "models.entailment_model"),
        ('"cosine"', '"sine"', "does not measure 'sine'"),
        ('"answer"', '"match"', "no layer 'match'"),
        ('"bias":', '"bias": NaN, "was":', "weights.bias"),
    ],
)
def test_a_file_that_does_not_fit_this_version_is_refused(fitted, cache, write, old, new, problem):
    edited = write("layer.json", fitted[1].read_text().replace(old, new))
    with pytest.raises(InputError, match=problem):
        grade(ITEMS[:1], "answer", layer=edited, **cache)


def test_a_layer_outlives_the_shipped_one_and_needs_no_newer_feature(fitted, cache, write):
    saved = json.loads(fitted[1].read_text())
    saved["layers"]["answer"] |= {"shrunk_towards": "older", "weights": {"bias": -1, "recall": 3}}
    found = grade(ITEMS[2:4], "answer", layer=write("older.json", json.dumps(saved)), **cache)
    assert [one.confidence for one in found.verdicts] == pytest.approx([0.881, 0.731], abs=0.001)


def test_a_layer_that_nothing_would_use_is_refused(fitted, cache):
    with pytest.raises(InputError, match="no criterion of 'grounded' uses"):
        grade(ITEMS[:1], "grounded", layer=fitted[1], **cache)
    with pytest.raises(InputError, match="only an LLM judges"):
        grade(ITEMS[:1], "answer", layer=fitted[1], model="openai/judge", offline=True, **cache)


@pytest.mark.parametrize(
    ("rubric", "labels", "problem"),
    [
        ("answer", STRICT[:12], "too few labels"),
        ("answer", accepting(*REPLIES), "one-sided"),
        ("answer", [{"id": "other", "label": "yes"}], "no item has both"),
        ("answer", [{"id": "Leeds-bare", "label": "fine"}], "'fine' is not among"),
        ("answer,grounded", STRICT, "no label is for"),
        ("habit", STRICT, "no criterion with a layer"),
    ],
)
def test_labels_that_cannot_be_fitted_leave_no_file(cache, tmp_path, rubric, labels, problem):
    with pytest.raises(InputError, match=problem):
        fit(ITEMS, rubric, labels, out=tmp_path / "out" / "layer.json", **cache)
    assert not list(tmp_path.glob("out/*"))


def test_the_command_fits_each_labelled_criterion_into_one_file(cache, write, tmp_path, capsys):
    labels = [{**row, "criterion": name} for name in ("answer", "grounded") for row in STRICT]
    items, out = write("items.jsonl", ITEMS), tmp_path / "layer.json"
    shared = [items, "--rubric", "answer,grounded", "--cache-dir", cache["cache_dir"]]
    for arguments in (
        ["fit", *shared, "--human", write("labels.jsonl", labels), "--out", out],
        ["grade", *shared, "--layer", out],
    ):
        assert not get_command(app).main([*map(str, arguments)], standalone_mode=False)
    assert "Kappa with the labels for 'grounded'" in capsys.readouterr().out
    layers = json.loads(out.read_text())["layers"]
    assert list(layers) == ["answer", "grounded"]
    named = {name for one in layers.values() for name in one["weights"]}
    shipped = {name for one in layers for name in shipped_layer(one).weights["yes"]}
    assert shipped <= named <= {"bias", *WEIGHT_RANGES}
