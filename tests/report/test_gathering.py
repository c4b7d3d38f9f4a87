"""What `write_report` makes of results, saved results and verdict files."""

import csv
from types import SimpleNamespace
from typing import get_args

import pytest
from typer.testing import CliRunner

from personajudge import InputError, audit, compare, write_report
from personajudge.cli import app
from personajudge.core.records import Record
from personajudge.core.results import Result
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.figures import run_score
from personajudge.report.kinds import KINDS
from personajudge.report.sections import ReportInputs, build_sections


def descendants(parent):
    return [one for child in parent.__subclasses__() for one in (child, *descendants(child))]


def results_in(*given, human=None):
    return [section.result for section in build_sections(given, ReportInputs(), human)]


def test_every_kind_of_result_is_listed_with_its_own_class():
    listed = {name: kind.model for name, kind in KINDS.items()}
    ours = [one for one in descendants(Record) if one.__module__.startswith("personajudge.")]
    results = [one for one in ours if issubclass(one, Result) or one in listed.values()]
    stated = {
        name: one
        for one in results
        if "kind" in one.model_fields
        for name in get_args(one.model_fields["kind"].annotation)
    }
    assert stated == listed
    assert all(one.__subclasses__() for one in results if "kind" not in one.model_fields)


def test_a_saved_result_is_read_back_as_it_was(graded, scored, labels, save):
    verdicts = save("verdicts.jsonl", graded.verdicts)
    compared = compare({"old": [verdicts], "new": [verdicts]})
    for result in (scored, audit(labels, graded.verdicts), compared):
        assert results_in(save("result.json", result)) == [result]


def test_a_saved_grade_tells_its_failures_without_its_verdicts(graded, save, tmp_path):
    saved = save("grade.json", graded)
    assert "1 failed as timeout." in write_report(saved, tmp_path / "r.md").read_text()
    page = write_report(saved, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "1 judgment failed (1 timeout)" in page
    assert "also give the report the file from" in page


def test_a_verdict_file_gives_the_figures_of_its_grade(graded, save):
    [rebuilt] = results_in(save("verdicts.jsonl", graded.verdicts))
    assert rebuilt.model_dump(exclude={"usage"}) == graded.model_dump(exclude={"usage"})
    assert rebuilt.usage.cost is None


def test_without_the_rubrics_weights_there_is_no_overall_score(graded, save):
    own = [one.model_copy(update={"signature": {}}) for one in graded.verdicts]
    [rebuilt] = results_in(save("verdicts.jsonl", own))
    assert rebuilt.criteria == graded.criteria
    assert rebuilt.overall is None


def test_criteria_judged_on_other_items_are_not_mixed(graded, save):
    tone = graded.verdicts[0].model_copy(update={"criterion": "tone"})
    found = results_in(save("verdicts.jsonl", [*graded.verdicts, tone]))
    assert [(list(one.criteria), one.items) for one in found] == [(["answer"], 4), (["tone"], 1)]


def test_verdicts_of_two_judges_are_not_pooled(graded, save):
    other = graded.verdicts[0].model_copy(update={"id": "q9", "signature": {"id": "other"}})
    sections = build_sections(
        [save("verdicts.jsonl", [*graded.verdicts, other])], ReportInputs(), None
    )
    assert [one.result.items for one in sections] == [4, 1]
    assert "several signatures" in sections[0].warnings[0]


def test_the_decisions_of_a_score_give_its_figures_and_outcomes(scored, save):
    [rebuilt] = results_in(save("decisions.jsonl", as_verdicts(scored)))
    for run, original in zip(rebuilt.runs, scored.runs, strict=True):
        assert run.model_dump(exclude={"citations"}) == original.model_dump(exclude={"citations"})


def test_a_failed_decision_gives_bounds_and_no_figure(scored, save, tmp_path):
    run = scored.runs[1]
    lost = {"outcome": "failed", "failure": "timeout", "gold_id": None, "gold_value": None}
    unknown = {"outcome": "failed", "coverage": None, "claim_id": None, "claim_value": None}
    claims = [run.claims[0], run.claims[1].model_copy(update=lost)]
    gold = [run.gold[0], *(one.model_copy(update=unknown) for one in run.gold[1:])]
    broken = run_score("second", None, claims, gold, 0, True)
    result = scored.model_copy(update={"runs": (scored.runs[0], broken)})
    decisions = save("decisions.jsonl", as_verdicts(result))
    [rebuilt] = results_in(decisions)
    assert (rebuilt.runs[1].f1, rebuilt.runs[1].bounds["f1"]) == (None, (0.4, 0.8))
    page = write_report(decisions, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Worst to best case: 0.400 to 0.800." in page
    assert "not judged in every run: 2." in page


def test_a_verdict_file_joins_its_own_result_among_those_of_one_signature(
    graded, grade_of, items, scored, save
):
    rival = grade_of(items, ["omission"] * 4)
    found = results_in(
        save("b.jsonl", rival.verdicts),
        save("a.json", graded),
        save("b.json", rival),
        save("a.jsonl", graded.verdicts),
        save("score.json", scored),
        save("decisions.jsonl", as_verdicts(scored)),
    )
    assert found == [graded, rival, scored]


def test_human_labels_add_an_audit_with_every_disagreement(grade_of, items):
    many = [items[0].model_copy(update={"id": f"q{at}"}) for at in range(14)]
    human = [
        {"id": one.id, "label": "omission" if at else "correct"} for at, one in enumerate(many)
    ]
    _, audited = results_in(grade_of(many, ["correct"] * 14), human=human)
    assert len(audited.criteria["answer"].disagreements) == 13


def test_human_labels_need_verdicts(graded, labels, save):
    with pytest.raises(InputError, match="no verdicts to set beside"):
        results_in(save("grade.json", graded), human=labels)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "it is empty"),
        ("criterion  mean", "not JSON"),
        ('{"rubric": ', "not valid JSON"),
        ("{}", "not a result"),
        ("[]", "not a result"),
        ('{"id": "q1", "reply": "Hi"}', "not a result"),
        ('{"name": "a rubric", "criteria": []}', "not a result"),
        ('{"format_version": 2}', "format version 2"),
        ('{"kind": "verdict_wall"}', "no result of the kind 'verdict_wall'"),
        ('{"kind": ["grade"]}', "no result of the kind"),
        ('{"kind": "grade", "items": 1, "signature": {}}', "field 'rubric': this result is dam"),
        ('{"rubric": "x", "items": "many", "signature": {}}', "field 'items': this result is dam"),
        ('{"rubric": "x", "items": 1, "signature": {}}', "field 'signature': this result is dam"),
        ('{"id": "1", "criterion": "a", "status": "scored", "label": "yes"}', "but no score"),
    ],
)
def test_a_file_that_is_no_result_is_named_and_nothing_is_written(
    content, problem, write, tmp_path
):
    with pytest.raises(InputError, match=problem) as refusal:
        write_report(write("given.json", content), tmp_path / "report.html")
    assert refusal.value.file.endswith("given.json")
    assert [one.name for one in tmp_path.iterdir()] == ["given.json"]


@pytest.mark.parametrize("given", [{"a": 1}, 3, None, [], SimpleNamespace(kind="grade")])
def test_a_value_that_is_no_result_is_refused(given, tmp_path):
    with pytest.raises(InputError, match="result"):
        write_report(given, tmp_path / "report.html")


def test_it_never_overwrites_an_input(graded, write):
    items = write("items.csv", "id,reply\nq1,Hi\n")
    with pytest.raises(InputError, match="also an input"):
        write_report(graded, items, items=items)
    assert items.read_text() == "id,reply\nq1,Hi\n"


def test_a_bad_history_leaves_the_earlier_report(graded, write, tmp_path):
    earlier = write("report.html", "earlier")
    with pytest.raises(InputError, match=r"absent\.jsonl"):
        write_report(graded, earlier, force=True, history=tmp_path / "absent.jsonl")
    assert earlier.read_text() == "earlier"


def test_the_suffix_chooses_the_format_unless_one_is_named(graded, scored, save, tmp_path):
    markdown = write_report([graded, scored], tmp_path / "a.MD").read_text()
    assert "| answer | 0.667 |" in markdown
    assert "Warning: The second run is short." in markdown
    table = write_report(save("verdicts.jsonl", graded.verdicts), tmp_path / "a.csv")
    assert table.read_bytes() == write_report(graded, tmp_path / "b.txt", format="csv").read_bytes()
    assert len(list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))) == 4
    with pytest.raises(InputError, match="does not tell what to write"):
        write_report(graded, tmp_path / "grade.json")
    with pytest.raises(InputError, match="rows of one result"):
        write_report([graded, scored], tmp_path / "both.csv")


def test_the_command_writes_report_html_with_an_audit(
    graded, labels, save, write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    save("verdicts.jsonl", graded.verdicts)
    write("labels.jsonl", labels)
    write("items.csv", "id,bot_said\nq1,You live in Porto.\n")
    arguments = "verdicts.jsonl --human labels.jsonl --items items.csv --column reply=bot_said"
    done = CliRunner().invoke(app, ["report", *arguments.split()])
    assert done.exit_code == 0, done.output
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "You live in Porto." in page
    assert "Confusion matrix" in page
    assert "The items lack 3 graded replies" in page
    assert str(tmp_path) not in page
