import csv
import sys

import pandas as pd
import pytest
from api.samples import GOLD, RUN, SIGNATURE, graded, labels, verdict

from personajudge import InputError, SetupError, audit, compare, correct, score, stress
from personajudge.report.csv_export import write_csv
from personajudge.suites import habit

MIXED = ("correct", "omission", None, "correct")
HUMAN = labels("correct", "correct", "correct", "hallucination")


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_grade_is_its_verdicts_first_and_a_failed_row_has_no_score():
    result = graded(*MIXED)
    frame = result.to_frame()
    assert result.tables == ("verdicts", "criteria", "people", "tags", "items")
    assert frame.id.tolist() == ["q1", "q2", "q3", "q4"]
    assert frame.score.isna().tolist() == frame.label.isna().tolist() == [False, False, True, False]
    assert frame.score.mean() == result.criteria["answer"].mean == 2 / 3
    assert frame.attrs["signature"] == SIGNATURE


def test_an_interval_is_two_columns_and_a_tally_one_for_each_label():
    result = graded(*MIXED)
    answer, overall = result.to_rows("criteria")
    assert (answer["interval_low"], answer["interval_high"]) == result.criteria["answer"].interval
    assert (answer["bounds_low"], answer["bounds_high"]) == (0.5, 0.75)
    assert (answer["labels.correct"], overall["criterion"]) == (2, "(overall)")


def test_scores_stay_numbers_when_every_judgment_failed():
    frame = graded(None, None).to_frame()
    assert frame.score.dtype == float
    assert frame.score.isna().all()


def test_no_tag_takes_the_place_of_a_column_or_of_another_tag():
    tags = {"score": 9, "tags.score": 8, "Label": "x", "topic": "pets", "format_version": 7}
    first, second = graded(verdict("q1", "correct", tags=tags), "omission").to_rows()
    assert (first["score"], first["label"], first["topic"]) == (1, "correct", "pets")
    assert (first["tags.score"], first["tags.tags.score"], first["tags.Label"]) == (8, 9, "x")
    assert (first["tags.format_version"], second["topic"]) == (7, None)


def test_a_score_has_claims_gold_runs_and_people(matcher):
    result = score(GOLD, [RUN, GOLD])
    assert result.tables[:4] == ("claims", "gold", "runs", "people")
    claims, runs = result.to_frame(), result.to_frame("runs").set_index("run")
    assert claims[claims.run == "run-1"].outcome.tolist() == ["correct", "correct", "extra"]
    assert result.to_frame("gold").coverage.tolist() == [2, 2, 0, 0, 2, 2, 2, 2]
    assert runs.recall.to_dict() == {"run-1": 0.5, "run-2": 1}
    assert runs["outcomes.extra"].tolist() == [1, 0]
    assert runs.f1_interval_low.isna().all()
    two = score([GOLD, {**GOLD, "person": "bo"}], [[RUN, {**GOLD, "person": "bo"}]])
    assert two.to_rows("runs")[0]["f1_interval_low"] == two.runs[0].intervals["f1"][0]
    assert result.to_frame("people").person.tolist() == ["ana", "ana"]
    assert result.to_frame("stability").recovered_in.sum() == 6


def test_without_gold_a_score_is_its_agreement(matcher):
    [pair] = score(None, [RUN, GOLD]).to_rows()
    assert (pair["run"], pair["other_run"]) == ("run-1", "run-2")
    assert pair["value"] == pytest.approx(4 / 7)


def test_an_audit_has_criteria_disagreements_and_confusion_counts():
    result = audit(HUMAN, graded(*MIXED))
    assert result.to_frame().loc[0, ["criterion", "n", "failed"]].tolist() == ["answer", 3, 1]
    assert result.to_frame("disagreements").id.tolist() == ["q4", "q2"]
    counts = result.to_frame("confusion").set_index(["human", "judge"])["count"]
    assert counts[counts > 0].to_dict() == {
        ("hallucination", "correct"): 1,
        ("correct", "omission"): 1,
        ("correct", "correct"): 1,
    }


def test_an_empty_table_still_has_its_columns():
    agreed = audit(labels("correct", "omission"), graded("correct", "omission"))
    frame = agreed.to_frame("disagreements")
    assert frame.empty
    assert {"criterion", "id", "human", "judge"} <= set(frame.columns)


def test_other_results_lead_with_their_own_figures():
    before, after = graded("correct", "correct"), graded("correct", "omission")
    compared = compare({"old": before, "new": after})
    assert compared.to_frame().loc[0, ["system", "difference"]].tolist() == ["new", -0.5]
    assert compared.to_frame("changed").id.tolist() == ["q2"]
    ranked = compare({"old": before, "new": after}, human=labels("correct", "omission"))
    assert ranked.to_frame().judge.tolist() == ["new", "old"]
    corrected = correct(HUMAN, graded(*MIXED))
    assert corrected.to_rows()[0]["judge_mean"] == corrected.criteria["answer"].judge.mean
    item = {"id": "q", "prompt": "Where do I live?", "reference": "Porto"}
    rates = stress([item], judge=lambda _item: True).to_frame("rates").set_index("figure")
    assert rates.rate.to_dict() == {"leniency": 1, "harshness": 0}


def test_a_suite_has_a_row_a_probe(request):
    data = request.config.rootpath / "examples/suites/habit"
    result = habit.score(data, data / "predictions.jsonl")
    figures = result.to_frame("figures").set_index("figure")
    assert len(result.to_frame()) == result.n == 3
    assert figures["mean"]["accuracy"] == pytest.approx(2 / 3)


def test_a_wrong_table_name_lists_the_right_ones():
    with pytest.raises(InputError, match="verdicts, criteria, people, tags"):
        graded("correct").to_frame("rows")


def test_without_pandas_only_frames_are_refused(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pandas", None)
    result = graded("correct")
    with pytest.raises(SetupError, match=r'pip install "\.\[pandas\]"'):
        result.to_frame()
    write_csv(result, tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv")[0]["label"] == result.to_rows()[0]["label"] == "correct"


def test_a_large_result_shows_briefly_and_users_text_stays_text(matcher):
    name = "<script>\x1b[2J"
    result = score(GOLD, [RUN])
    runs = tuple(result.runs[0].model_copy(update={"name": name}) for _ in range(500))
    result = result.model_copy(update={"runs": runs})
    text, html = repr(result), result._repr_html_()
    assert str(result) == text
    assert len(text) < len(html) < 6000
    assert "0.571" in text
    assert "and 480 more" in html
    assert "\x1b" not in text + html
    assert "<script>" not in html


def test_a_csv_runs_no_formula_and_keeps_numbers(tmp_path):
    tags = {"=name": "@SUM(A1)", "drift": -1e-7, "long": "é" * 40_000}
    row = verdict("q1", "correct", reason='=HYPERLINK("x")\nmore', tags=tags)
    write_csv(graded(row, None), out := tmp_path / "out.csv")
    first, failed = cells(out)
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")
    assert (first["reason"], first["'=name"]) == ('\'=HYPERLINK("x")\nmore', "'@SUM(A1)")
    assert (float(first["drift"]), len(first["long"])) == (-1e-7, 32_767)
    assert (failed["score"], failed["label"], failed["format_version"]) == ("", "", "1")


def test_a_csv_that_fails_midway_leaves_the_old_file(tmp_path, monkeypatch):
    (out := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("personajudge.report.csv_export._cell", lambda _value: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_csv(graded("correct"), out, force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("form", ["result", "frame", "rows", "csv"])
def test_a_grade_in_any_form_feeds_audit_correct_and_compare(form, tmp_path):
    ids = ["-a1", "=2", "007", "q4"]
    result = graded(
        *(
            verdict(id, label, person=f"@p{at % 2}", confidence=at / 4, tags={"Label": "x"})
            for at, (id, label) in enumerate(zip(ids, MIXED, strict=True))
        )
    )
    human = pd.DataFrame({"id": ids, "label": [row["label"] for row in HUMAN]})
    write_csv(result, out := tmp_path / "out.csv")
    given = {"result": result, "frame": result.to_frame(), "rows": result.to_rows(), "csv": out}
    assert audit(human, given[form]) == audit(human, result.verdicts)
    assert correct(human, given[form]) == correct(human, result.verdicts)
    [change] = compare([result, given[form]]).to_rows()
    assert (change["difference"], change["n"]) == (0, 3)


def test_a_score_can_be_audited_but_an_audit_cannot(matcher):
    result = score(GOLD, [RUN])
    human = [
        {"id": f"run-1:{row['id']}", "criterion": "outcome", "label": row["outcome"]}
        for row in result.to_rows()
    ]
    audited = audit(human, result)
    assert (audited.criteria["outcome"].n, audited.criteria["outcome"].kappa) == (3, 1)
    with pytest.raises(InputError, match="AuditResult holds no verdicts"):
        audit(human, audited)


def test_gold_and_runs_may_be_frames(matcher):
    gold, run = (pd.DataFrame({"person": "ana", "value": one["claims"]}) for one in (GOLD, RUN))
    for runs, recalls in [
        (run, [0.5]),
        ([run, gold], [0.5, 1]),
        ({"a": run, "b": [gold]}, [0.5, 1]),
    ]:
        assert [one.recall for one in score(gold, runs).runs] == recalls
