"""Systems' grades against a baseline's."""

import json

import pytest

from personajudge import InputError, compare

SIGNATURE = {"id": "a1", "model": "judge", "rubric_hash": "r1"}


def verdicts(*scores, criterion="answer", signature=SIGNATURE):
    """A score, a status, or None for an item that is absent."""
    return [
        {"id": f"q{at}", "criterion": criterion, "person": f"p{at // 2}", "signature": signature}
        | ({"status": one} if isinstance(one, str) else {"label": f"L{one}", "score": one})
        for at, one in enumerate(scores)
        if one is not None
    ]


def change(*results, **options):
    return compare(list(results), **options).comparisons[0].criteria["answer"]


def test_items_are_paired_by_id_and_people_are_resampled():
    found = change(verdicts(1, 1, 0, 1), verdicts(1, 0, 0, 1)[::-1])
    assert (found.baseline, found.value, found.difference) == (0.75, 0.5, -0.25)
    assert (found.n, found.cluster, found.clusters, found.finding) == (4, "person", 2, "unclear")


def test_failed_and_absent_items_are_counted_and_bounded():
    found = change(
        verdicts(1, 1, 1, None, 0, "not_applicable"), verdicts(1, "failed", None, 1, 0, 1)
    )
    assert (found.n, found.difference) == (2, 0)
    assert found.bounds == pytest.approx((-2 / 5, 1 / 5))
    assert found.left_out == {
        "failed_in_system": ("q1",),
        "missing_in_system": ("q2",),
        "missing_in_baseline": ("q3",),
        "not_applicable_in_baseline": ("q5",),
    }


def test_changes_are_listed_worst_first():
    changed = compare([verdicts(0, 1, 1, 1), verdicts(1, 0.5, 1, 0)]).comparisons[0].changed
    assert [(one.id, one.difference) for one in changed] == [("q3", -1), ("q1", -0.5), ("q0", 1)]


def test_the_runs_of_a_system_are_averaged_and_not_counted_as_items():
    result = compare({"old": verdicts(1, 1), "new": [verdicts(1, 0), verdicts(1, 1)]})
    found = result.comparisons[0].criteria["answer"]
    assert (found.n, found.difference) == (2, -0.25)


def test_more_comparisons_need_more_evidence_for_a_finding():
    before, after = verdicts(*[1] * 100), verdicts(*[0, 1] * 5, *[1] * 90)
    assert change(before, after).finding == "worse"
    among_many = change(before, after, *[before] * 9)
    assert (among_many.interval, among_many.finding) == (change(before, after).interval, "unclear")


@pytest.mark.parametrize(
    ("after", "options", "passed"),
    [
        ((0, *[1] * 9), {}, True),
        ((0, 0, *[1] * 8), {}, False),
        (("failed", "failed", *[1] * 8), {}, False),
        ((None, None, *[1] * 8), {}, False),
        (("not_applicable",) * 10, {}, False),
        (("not_applicable", "not_applicable", *[1] * 8), {}, False),
        (("not_applicable", *[1] * 9), {}, True),
        ((1,) * 10, {"gate_on": "interval"}, False),
    ],
)
def test_the_gate_counts_all_that_is_unknown_against_the_system(after, options, passed):
    gate = compare([verdicts(*[1] * 10), verdicts(*after)], max_drop=0.1, **options).gate
    assert gate.passed is passed


def test_what_applies_on_one_side_only_hides_no_drop():
    silent, good, bad = (verdicts(1, 1, *[one] * 98) for one in ("not_applicable", 1, 0))

    def passes(before, after):
        return compare({"old": before, "new": after}, max_drop=0.05).gate.passed

    assert change(good, silent).bounds == (-0.98, 0)
    assert not passes(good, silent)
    assert not passes(good, [silent, good])
    assert not passes(silent, bad)
    assert passes(silent, good)
    assert passes(bad, silent)
    assert passes([silent, good], [good, silent])


def test_a_criterion_that_a_release_lost_misses_the_gate():
    before = verdicts(1, 1) + verdicts(1, 1, criterion="grounded")
    assert "grounded" in compare([before, verdicts(1, 1)], max_drop=0.1).gate.misses[0]
    assert compare([before, verdicts(1, 1)], max_drop=0.1, criteria="answer").gate.passed


def test_different_signatures_are_refused_by_name_unless_allowed():
    results = [verdicts(1), verdicts(1, signature=SIGNATURE | {"id": "b2", "rubric_hash": "r2"})]
    with pytest.raises(InputError, match='rubric_hash: "r1" in system-1, "r2" in system-2'):
        compare(results)
    allowed = compare(results, allow_different_signatures=True)
    assert allowed.signature_differences == ("rubric_hash",)


def test_a_second_signature_inside_a_file_or_none_at_all_is_a_difference():
    mixed = verdicts(1) + verdicts(None, 1, signature=SIGNATURE | {"model": "other"})
    for other in (mixed, verdicts(1, 1, signature=None)):
        with pytest.raises(InputError, match="signatures differ"):
            compare([verdicts(1, 1), other])


def test_labels_without_scores_need_an_order(write):
    files = [write("a.csv", "id,label\n1,5\n2,3\n"), write("b.csv", "id,label\n1,4\n2,3\n")]
    with pytest.raises(InputError, match=r"a\.csv, row 2, field 'label'"):
        compare(files)
    result = compare(files, scale="1,2,3,4,5")
    assert result.comparisons[0].criteria["label"].difference == -0.125
    assert "no signature" in result.notes[0]


@pytest.mark.parametrize(
    ("results", "options", "problem"),
    [
        ([verdicts(1)], {}, "nothing to compare"),
        ([verdicts(1), verdicts(None, 1)], {}, "no id in common"),
        ([verdicts(1), verdicts(1, criterion="other")], {}, "no criterion in common"),
        ([verdicts(1), verdicts(1)], {"cluster": "topic"}, "no column 'topic'"),
        ([verdicts(1), verdicts(1)], {"max_drop": float("nan")}, "not from 0 to 1"),
        ([verdicts(1), verdicts(1)], {"criteria": "tone"}, "no criterion 'tone'"),
    ],
)
def test_what_cannot_be_paired_is_refused(results, options, problem):
    with pytest.raises(InputError, match=problem):
        compare(results, **options)


def test_a_missed_gate_exits_with_1_and_still_prints_json(command, write):
    files = write("old.jsonl", verdicts(1, 1)), write("new.jsonl", verdicts("failed", "failed"))
    code, out, err = command(*files, "--max-drop", "0.1", "--json")
    found = json.loads(out)["comparisons"][0]["criteria"]["answer"]
    assert (code, found["difference"], found["bounds"]) == (1, None, [-1, 0])
    assert "Gate missed: new, answer" in err
    code, out, _ = command(*files)
    assert code == 0
    assert "2 failed in system" in out


def test_a_gate_is_missed_when_no_criterion_applies():
    gate = compare([verdicts("not_applicable")] * 2, max_drop=1).gate
    assert (gate.passed, gate.misses) == (False, ("nothing was scored on both sides",))


def test_a_criterion_that_only_moves_to_other_items_is_no_drop():
    none = "not_applicable"
    baseline = verdicts(1, 1, 1, none, none)

    def bounds(*scores):
        return change(baseline, verdicts(*scores)).bounds

    assert bounds(1, none, none, 1, 1) == (0, 0)
    assert bounds(1, none, none, 1, none) == pytest.approx((-1 / 3, 0))
    assert bounds(1, none, none, 1, 0) == pytest.approx((-1 / 3, -1 / 3))


def test_a_release_that_starts_to_speak_passes_unless_it_is_at_fault():
    other = verdicts(1, 1, criterion="other")
    silent = other + verdicts("not_applicable", "not_applicable")
    assert compare([silent, other + verdicts(1, 1)], max_drop=0.1).gate.passed
    assert not compare([silent, other + verdicts(1, 0)], max_drop=0.1).gate.passed
