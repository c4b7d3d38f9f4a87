"""Judges against the same human labels."""

import json

import pytest

from personajudge import InputError, audit, compare

TRUTH = ["yes", "no"] * 30


def labels(said, **more):
    return [{"id": f"q{at:02}", "label": one, **more} for at, one in enumerate(said)]


def wrong_on(count):
    return [{"yes": "no", "no": "yes"}[one] for one in TRUTH[:count]] + TRUTH[count:]


def test_judges_are_ranked_whatever_their_signatures():
    judges = {
        name: labels(wrong_on(count), signature={"model": name})
        for name, count in {"poor": 24, "good": 4, "close": 6}.items()
    }
    ranking = compare(judges, human=labels(TRUTH)).rankings["label"]
    assert [one.judge for one in ranking.judges] == ["good", "close", "poor"]
    findings = {(one.judge, one.against): one.finding for one in ranking.pairs}
    assert (findings["close", "good"], findings["poor", "good"]) == ("unclear", "worse")


def test_skipping_hard_items_wins_nothing():
    judges = {"all": labels(wrong_on(10)), "easy": labels(TRUTH)[10:]}
    ranking = compare(judges, human=labels(TRUTH)).rankings["label"]
    assert (ranking.n, ranking.labelled, ranking.pairs[0].difference) == (50, 60, 0)
    assert [one.rank for one in ranking.judges] == [1, 1]
    assert len(ranking.judges[1].left_out["missing_from_judge"]) == 10
    assert ranking.judges[1].agreement_bounds == pytest.approx((50 / 60, 1))


def test_a_stratified_sample_is_weighted_as_in_an_audit():
    human = labels(TRUTH[:10], inclusion_probability=1)
    human += labels(TRUTH, inclusion_probability=0.1)[10:]
    judges = {"rare": labels(wrong_on(10)), "common": labels(TRUTH[:56] + ["no", "yes"] * 2)}
    ranking = compare(judges, human=human).rankings["label"]
    audits = [audit(human, one).criteria["label"] for one in judges.values()]
    assert ranking.weighted and [one.judge for one in ranking.judges] == ["rare", "common"]
    for ours, theirs in zip(ranking.judges, audits, strict=True):
        assert ours.kappa_interval == pytest.approx(theirs.kappa_interval)
        assert (ours.agreement, *ours.agreement_bounds) == pytest.approx([theirs.agreement] * 3)
    assert ranking.pairs[0].difference == pytest.approx(audits[1].kappa - audits[0].kappa)


def test_judges_may_say_yes_in_different_words_and_name_no_criterion():
    answers = ["correct" if one == "yes" else "omission" for one in TRUTH]
    judges = {"a": labels(answers, criterion="answer"), "b": labels([x == "yes" for x in TRUTH])}
    ranking = compare(judges, human=labels(TRUTH)).rankings["answer"]
    assert [one.kappa for one in ranking.judges] == [1, 1]


def test_judges_with_no_common_item_have_no_rank(command, write):
    halves = write("a.jsonl", labels(TRUTH)[:30]), write("b.jsonl", labels(TRUTH)[30:])
    code, out, _ = command(*halves, "--human", write("people.jsonl", labels(TRUTH)))
    assert code == 0
    assert "0 of 60 items" in out


def test_a_gate_is_not_silently_ignored():
    with pytest.raises(InputError, match="ranks judges"):
        compare([labels(TRUTH)] * 2, human=labels(TRUTH), max_drop=0.1)


def test_recorded_judges_get_the_kappas_that_audit_gives(shared_data):
    people, judges = (
        json.loads((shared_data / "alttest" / "mtbench" / f"{who}_annotations.json").read_text())
        for who in ("human", "llm")
    )
    human = [
        {"id": id, "rater": rater, "label": label}
        for rater, own in people.items()
        for id, label in own.items()
    ]
    rows = {
        name: [{"id": i, "label": one} for i, one in own.items()] for name, own in judges.items()
    }
    ranking = compare(rows, human=human).rankings["label"]
    assert len(ranking.pairs) == 15
    for one in ranking.judges[::5]:
        assert one.kappa == pytest.approx(audit(human, rows[one.judge]).criteria["label"].kappa)
