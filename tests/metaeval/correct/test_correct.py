import json

import pytest

from personajudge import InputError, correct
from personajudge.report import show


def rows(labels, **cells):
    return [{"id": f"i{at}", "label": label, **cells} for at, label in enumerate(labels)]


def only(human, judge, **options):
    (found,) = correct(human, judge, **options).criteria.values()
    return found


@pytest.fixture
def lenient():
    """The judge passes 80 of 100; people pass 3 in 4 of those, and none of the rest."""
    judge = rows(["no"] * 20 + ["yes"] * 80)
    human = rows(["no"] * 25 + ["yes"] * 15)
    for at, row in enumerate(human):
        row["inclusion_probability"] = 1 if at < 20 else 0.25
    return human, judge


def test_a_lenient_judge_is_corrected_and_the_weights_are_honoured(lenient):
    found = only(*lenient)
    means = [one.mean for one in (found.judge, found.corrected, found.labels_only)]
    assert means == pytest.approx([0.8, 0.6, 0.6])
    assert found.weighted and found.notes == ()


def test_labels_may_have_a_column_for_each_criterion_as_in_an_audit():
    judge = rows(["yes"] * 4, criterion="grounded") + rows(["no"] * 4, criterion="current")
    human = [{"id": f"i{at}", "grounded": "yes", "current": "no"} for at in range(3)]
    found = correct(human, judge).criteria
    assert {name: one.labels_only.mean for name, one in found.items()} == {
        "grounded": 1,
        "current": 0,
    }


def test_a_lopsided_sample_without_weights_is_pointed_out(lenient):
    human = [{"id": row["id"], "label": row["label"]} for row in lenient[0]]
    found = only(human, lenient[1])
    assert found.labels_only.mean == pytest.approx(15 / 40)
    assert "hardly a random sample" in found.notes[0]


def test_the_order_of_rows_changes_nothing(lenient):
    assert only(*lenient) == only(lenient[0][::-1], lenient[1][::-1])


def test_a_failed_verdict_is_no_score_but_its_item_still_counts(capsys):
    judge = [*rows(["yes", "yes", "no"]), {"id": "i3", "status": "failed"}]
    human = [*rows(["yes", "yes", "no", "no"]), {"id": "lost", "label": "yes"}]
    result = correct(human, judge)
    found = result.criteria["label"]
    assert (found.judge.mean, found.judge.n) == (pytest.approx(2 / 3), 3)
    assert (found.judge_bounds, found.corrected.mean) == ((0.5, 0.75), pytest.approx(0.5))
    assert found.ids == {"failed": ("i3",), "missing_from_judge": ("lost",)}
    show(result)
    shown = capsys.readouterr().out
    assert "1 (i3)" in shown and "1 (lost)" in shown


def test_with_every_verdict_failed_the_labels_stand_alone():
    found = only(rows(["yes", "no"]), rows([None, None], status="failed"))
    assert (found.judge.mean, found.corrected.mean, found.failed) == (None, 0.5, 2)


def test_the_majority_decides_and_a_tie_is_split_not_dropped():
    human = [*rows(["yes", "yes"], rater="a"), *rows(["no", "no"], rater="b")]
    found = only([*human, *rows(["yes"], rater="c")], rows(["yes", "yes"]))
    assert (found.labels_only.mean, found.ties) == (0.75, 1)


@pytest.mark.parametrize(
    ("human", "judge", "options", "means"),
    [
        (["omission", "correct"], ["correct", "hallucination"], {}, (0.5, 0.5)),
        (["true", "true"], ["correct", "omission"], {}, (1, 0.5)),
        (["yes", "no"], [0.9, 0.3], {}, (0.5, 0.6)),
        ([1, 2], [2, 5], {}, (0.125, 0.625)),
        ([2, 2], [3, 3], {"scale": "1,2,3,4,5"}, (0.25, 0.5)),
        (["mid", "low"], ["top", "mid"], {"scale": "low,mid,top"}, (0.25, 0.75)),
        (["yes", "no"], ["ok", "ok"], {"label_map": {"ok": "yes"}}, (0.5, 1)),
    ],
)
def test_labels_of_any_judge_become_scores(human, judge, options, means):
    found = only(rows(human), rows(judge), **options)
    assert (found.labels_only.mean, found.judge.mean) == pytest.approx(means)


def test_uneven_scores_come_from_the_verdicts_or_the_rubric_and_are_never_guessed():
    scores = {"bad": 0, "fair": 0.8, "good": 0.9}
    judge = [
        {"id": f"i{at}", "label": label, "score": score, "scale": list(scores)}
        for at, (label, score) in enumerate(scores.items())
    ]
    assert only(rows(["fair"]), judge).labels_only.mean == 0.8
    with pytest.raises(InputError, match=r"'fair' stands for(.|\n)*--rubric"):
        correct(rows(["fair"]), judge[::2])
    levels = {label: {"description": "So.", "score": score} for label, score in scores.items()}
    criterion = {"id": "tone", "question": "?", "scale": "ordinal", "levels": levels}
    rubric = {"name": "r", "criteria": [criterion]}
    assert only(rows(["fair"]), judge[::2], rubric=rubric).labels_only.mean == 0.8


def test_weighted_verdicts_keep_their_scores_but_a_confidence_is_no_score():
    judge = [{"id": f"i{at}", "label": "yes", "score": one} for at, one in enumerate([0.6, 0.8])]
    assert only(rows(["yes", "no"]), judge).judge.mean == 1
    signed = [{**row, "signature": {"id": "abc"}} for row in judge]
    assert only(rows(["yes", "no"]), signed).judge.mean == pytest.approx(0.7)


def test_a_renamed_label_takes_the_score_of_its_new_name():
    judge = rows(["omission", "hallucination"], score=0, signature={"id": "abc"})
    found = only(rows(["correct", "correct"]), judge, label_map={"omission": "correct"})
    assert (found.judge.mean, found.labels_only.mean) == (0.5, 1)


@pytest.mark.parametrize("chance", [0, 1.5, "often", "nan", None])
def test_a_bad_inclusion_probability_names_its_row(lenient, chance):
    lenient[0][2]["inclusion_probability"] = chance
    with pytest.raises(InputError, match="row 3, field 'inclusion_probability'"):
        correct(*lenient)


def test_clusters_must_be_known_for_unlabelled_items_too(write):
    judge = write("judge.jsonl", rows(["yes", "no", "yes"]))
    with pytest.raises(InputError, match=r"judge.jsonl(.|\n)*every verdict its team"):
        correct(rows(["yes", "no"], team="a"), judge, cluster="team")


@pytest.mark.slow
def test_the_command_prints_json_and_exits_with_2_on_bad_input(cli, write, lenient):
    human, judge = write("h.jsonl", lenient[0]), write("j.jsonl", lenient[1])
    done = cli("correct", "--human", human, "--judge", judge, "--json")
    low, high = json.loads(done.stdout)["criteria"]["label"]["corrected"]["interval"]
    assert (done.returncode, low < 0.6 < high) == (0, True)
    refused = cli("correct", "--human", write("o.csv", "id,label\nx,yes\n"), "--judge", judge)
    assert (refused.returncode, "no id in common" in refused.stderr) == (2, True)
