"""Scored reconstructions against a baseline's."""

import json

import pytest

from personajudge import InputError, Persona, compare, score

pytestmark = pytest.mark.models

GOLD = {
    "ana": {"city": "Leeds", "job": "nurse"},
    "bo": {"city": "Porto", "job": "baker"},
    "cy": {"city": "Oslo", "job": "pilot"},
}


def personas(people):
    return [
        Persona(person=name, claims=[{"field": key, "value": one} for key, one in facts.items()])
        for name, facts in people.items()
    ]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Score runs, and give the result and both of its files."""
    cache = tmp_path_factory.mktemp("cache")

    def run(*runs, gold=GOLD):
        folder = tmp_path_factory.mktemp("scored")
        rows, saved = folder / "rows.jsonl", folder / "result.json"
        result = score(personas(gold), [*map(personas, runs)], out=rows, cache_dir=cache)
        saved.write_text(json.dumps(result.model_dump(mode="json"), indent=2))
        return result, saved, rows

    return run


WORSE = GOLD | {"ana": {"city": "Cairo", "job": "nurse"}, "bo": {"job": "baker"}}


def test_both_files_of_score_give_the_figures_of_score(scored):
    for before, after in zip(scored(GOLD), scored(WORSE), strict=True):
        (found,) = compare([before, after]).comparisons
        values = {name: one.value for name, one in found.criteria.items()}
        assert values == pytest.approx({"precision": 4 / 5, "recall": 4 / 6, "f1": 8 / 11})
        assert {one.detail for one in found.changed} == {"city: Leeds", "city: Porto"}


def test_runs_are_one_system_beside_another_file_and_systems_when_alone(scored):
    both = scored(GOLD, WORSE)[1]
    pooled = compare([scored(GOLD)[2], both]).comparisons[0]
    assert pooled.criteria["recall"].difference == pytest.approx(-1 / 6)
    assert [one.difference for one in pooled.changed] == [-0.5, -0.5]
    assert compare(both).comparisons[0].criteria["recall"].difference == pytest.approx(-1 / 3)


@pytest.mark.parametrize(
    ("gold", "why"),
    [
        ({name: GOLD[name] for name in ("ana", "bo")}, "missing_in_system"),
        (GOLD | {"cy": {"city": "Oslo"}}, "different_gold"),
    ],
)
def test_a_person_scored_on_other_gold_or_none_is_bounded(scored, gold, why):
    result = compare([scored(GOLD)[0], scored(gold, gold=gold)[0]], max_drop=0.1)
    recall = result.comparisons[0].criteria["recall"]
    assert (recall.n, recall.difference, recall.left_out) == (2, 0, {why: ("cy",)})
    assert recall.bounds == pytest.approx((-1 / 3, 0))
    assert not result.gate.passed


def test_a_failed_claim_is_bounded_and_never_a_miss(scored):
    path = scored(GOLD)[2]
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    rows[0] |= {"status": "failed", "label": None, "score": None}
    (found,) = compare([path, rows]).comparisons
    recall = found.criteria["recall"]
    assert (recall.difference, recall.left_out) == (0, {"failed_in_system": ("ana",)})
    assert recall.bounds == pytest.approx((-1 / 6, 0))
    assert not found.changed


def test_an_empty_run_has_no_precision_and_misses_the_gate(scored):
    result = compare([scored(GOLD)[0], scored({"ana": {}})[0]], max_drop=0.5)
    figures = result.comparisons[0].criteria
    assert (figures["precision"].difference, figures["recall"].difference) == (None, -1)
    assert not result.gate.passed


def test_grades_are_not_compared_with_reconstructions(scored):
    with pytest.raises(InputError, match="some are grades"):
        compare([scored(GOLD)[0], [{"id": "1", "label": "yes"}]])


def test_the_report_names_the_claims_that_were_lost(scored, command):
    code, out, _ = command(f"old={scored(GOLD)[1]}", f"new={scored(WORSE)[1]}")
    assert code == 0
    assert "new against old" in out
    assert "city: Leeds" in out
