"""The truth of claims, from the figures to all that reads them. Values are worked out by hand."""

import csv
import json
from pathlib import Path

import pytest
from browser import chromium, open_page  # noqa: F401
from score.personas import chat, persona

from personajudge import InputError, audit, compare, label, write_report
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.figures import RATES
from personajudge.report import show
from personajudge.report.sections import ReportInputs, build_sections
from personajudge.testing import assert_score

HISTORY = [
    *chat(
        ("user", "She plays chess. She keeps bees. She rows."),
        ("assistant", "She does yoga?"),
        ("user", "I left York, and I have <b>no</b> children."),
    ),
    *chat(("user", "He bakes. He sings."), person="bo"),
]
NURSE = "Is a nurse and has three children"
GOLD = [persona("Is a nurse", "Plays chess"), persona("Bakes", person="bo")]
ANA = "Plays chess", "Plays chess", "Is shy", "Likes jazz", "Does yoga", "Lives in York", NURSE
FIRST = [persona(*ANA), persona("Bakes", "Flies", person="bo")]
SECOND = [persona("Plays chess", "Keeps bees", NURSE), persona("Bakes", "Sings", person="bo")]
OLD = Path(__file__).parent / "saved" / "without_truths"


@pytest.fixture(autouse=True)
def opinions(matcher):
    matcher.relations["Is a nurse", NURSE] = "same"
    matcher.truths = {
        "Is shy": "inferred",
        "Likes jazz": "unverified",
        "Lives in York": ("stale", "I left York", None),
        NURSE: ("wrong", "I have <b>no</b> children", "has three children"),
    }


@pytest.fixture
def scored(score):
    return lambda *runs, gold=None, **options: score(gold, list(runs), history=HISTORY, **options)


def rebuilt(*files):
    [part] = build_sections(files, ReportInputs(), None)
    return part.result


def miss(*arguments, **options):
    with pytest.raises(AssertionError) as raised:
        assert_score(*arguments, **options)
    return str(raised.value)


def test_shares_leave_out_repeats_and_the_unverified_which_widen_the_bounds(scored):
    first, second = scored(FIRST, SECOND).runs
    assert (first.f1, first.gold, first.predicted) == (None, (), 9)
    assert (first.supported_precision, second.supported_precision) == (3 / 7, 4 / 5)
    assert [getattr(first, key) for key in RATES] == [1 / 7] * 4
    assert first.bounds["supported_precision"] == (3 / 8, 4 / 8)
    assert first.bounds["invented_rate"] == (1 / 8, 2 / 8)
    assert first.bounds["pooled_recall"] == (3 / 5, 4 / 5)
    assert second.bounds == {"pooled_recall": (4 / 6, 4 / 5)}
    assert [one.supported_precision for one in first.by_person.values()] == [2 / 5, 1 / 2]


def test_pooled_recall_counts_a_fact_once_whatever_its_words(scored, matcher):
    assert [one.pooled_recall for one in scored(FIRST, SECOND).runs] == [3 / 5, 4 / 5]
    matcher.paraphrases("Is shy", "Keeps bees")
    assert [one.pooled_recall for one in scored(FIRST, SECOND).runs] == [3 / 4, 1]
    assert scored(FIRST).runs[0].reasons["pooled_recall"] == "it takes two or more runs"


@pytest.mark.parametrize("gold", [None, GOLD])
@pytest.mark.parametrize("failing", [None, "trace", "match"])
def test_the_rows_give_the_same_figures(scored, matcher, gold, failing, tmp_path):
    matcher.failing[failing] = {"Flies", NURSE}
    result = scored(FIRST, SECOND, gold=gold, out=tmp_path / "out.jsonl")
    for run, again in zip(result.runs, rebuilt(tmp_path / "out.jsonl").runs, strict=True):
        # The rows do not tell that gold has nothing superseded, which narrows these bounds.
        unknown = {"citations": True, "bounds": {"precision", "f1"}}
        if failing:
            unknown |= {"claims": {"__all__": {"fact"}}}
        assert again.model_dump(exclude=unknown) == run.model_dump(exclude=unknown)


@pytest.mark.parametrize("gold", [None, GOLD])
@pytest.mark.parametrize("runs", [[FIRST], [FIRST, SECOND]])
def test_a_false_claim_is_printed_with_its_part_and_its_message(
    scored, gold, runs, capsys, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "80")
    result = scored(*runs, gold=gold)
    show(result)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    for words in ("False part: has three children", 'm3, user: "I have', "3 of 7", "0.375 to 0.5"):
        assert words in printed
    assert (printed.count(NURSE), printed.count("Flies")) == (1, 1)
    assert ("gold" in printed.lower()) == ("f1" in repr(result)) == bool(gold)
    assert ("gold" in result.tables) == bool(gold)
    assert "supported_precision" in repr(result)


def test_a_shared_true_part_does_not_make_two_errors_one(scored, matcher):
    other = "Is a nurse and flies"
    matcher.paraphrases(NURSE, other)
    matcher.truths[other] = ("invented", None, "flies")
    assert scored(persona(NURSE), persona(other)).stability[0].recurring_errors == ()


@pytest.mark.parametrize("gold", [None, GOLD])
@pytest.mark.browser
def test_the_page_lists_a_false_part_as_text(scored, gold, open_page, tmp_path):  # noqa: F811
    page = open_page(write_report(scored(FIRST, gold=gold), tmp_path / "r.html", history=HISTORY))
    row = page.locator(".claims tbody tr.bad", has_text=NURSE)
    assert "The wrong part: “has three children”" in row.inner_text()
    assert row.locator("mark").inner_text() == "I have <b>no</b> children"
    assert row.locator("td").count() == (4 if gold else 3)


def test_assertions_bound_rates_from_above_and_do_not_pass_on_the_unverified(scored):
    result = scored(FIRST)
    assert_score(result, 3 / 8)
    assert "it may be 0.375, below 0.4" in miss(result, 0.4)
    assert_score(result, 0.4, max_unverified=0.125)
    assert_score(result, at_most=0.25, figure="invented_rate")
    assert "it may be 0.250, above" in miss(result, at_most=0.2, figure="invented_rate")
    assert "upper bound" in miss(result, at_most=0.25, figure="stale_rate", lower_bound=True)
    assert "may be 0.667" in miss(scored(FIRST, SECOND), 0.7, figure="pooled_recall", run="run-2")
    assert "needs gold" in miss(result, 0, figure="f1")
    wrong = miss(scored(SECOND, gold=GOLD), at_most=0.1, figure="wrong_rate")
    assert "correct but wrong" in wrong
    assert "the part: has three children" in wrong
    assert "no claim could be verified" in miss(scored(persona("Likes jazz")), 0, max_unverified=1)
    for options in ({"at_least": 0.1, "figure": "wrong_rate"}, {"at_most": 0.1}, {}):
        with pytest.raises(InputError):
            assert_score(result, **options)


def test_a_rate_that_rises_misses_the_gate_and_one_that_falls_does_not(scored, tmp_path):
    rows = tmp_path / "first.jsonl"
    scored(FIRST, out=rows)
    result = compare([scored(SECOND), rows], max_drop=0.1)
    [found] = result.comparisons
    assert list(found.criteria) == ["supported_precision", *RATES]
    assert found.criteria["supported_precision"].bounds == pytest.approx((3 / 8 - 0.8, 0.5 - 0.8))
    assert "first, invented_rate: it rises by 0.1429" in result.gate.misses
    assert {one.detail for one in found.changed} == {"Does yoga", "Lives in York", "Flies"}
    assert compare([rows, scored(SECOND)], criteria="invented_rate", max_drop=0).gate.passed
    assert compare([rows, rows], max_drop=0).gate.passed


def test_a_rate_that_clearly_rises_is_worse(score):
    people = [f"p{at}" for at in range(30)]
    history = [one for name in people for one in chat(("user", "He bakes."), person=name)]
    runs = [[persona(value, person=name) for name in people] for value in ("Bakes", "Flies")]
    criteria = compare(score(None, runs, history=history)).comparisons[0].criteria
    invented = criteria["invented_rate"]
    assert (invented.difference, invented.finding) == (1, "worse")


@pytest.mark.parametrize(
    ("run", "why"),
    [
        ([persona("Rows", "Likes jazz"), persona("Bakes", person="bo")], "is unverified"),
        ([persona("Rows")], "may drop by 0.5"),
        ([persona("Rows", "Keeps bees"), persona("Bakes", person="bo")], "may drop by 0.3333"),
        ([persona()], "undefined"),
    ],
)
def test_the_gate_does_not_pass_on_what_is_unverified_absent_or_failed(scored, matcher, run, why):
    matcher.failing["trace"] = {"Keeps bees"}
    baseline = scored([persona("Rows"), persona("Bakes", person="bo")])
    gate = compare([baseline, scored(run)], max_drop=0.1).gate
    assert why in gate.misses[0]


def test_a_run_without_claims_stays_in_the_rows_and_misses_the_gate(score, tmp_path):
    out = tmp_path / "out.jsonl"
    score(None, {"old": [SECOND], "new": [SECOND, [persona()]]}, history=HISTORY, out=out)
    assert [run.predicted for run in rebuilt(out).runs] == [5, 5, 0]
    assert not compare(out, criteria="supported_precision", max_drop=0.1).gate.passed


def test_results_that_are_mostly_unverified_pass_no_gate(scored, matcher):
    matcher.truths["Is calm"] = "unverified"
    result = scored(persona("Rows", "Likes jazz", "Is calm"))
    assert "67% of one side's" in compare([result, result], max_drop=0.5).gate.misses[0]


def test_pooled_recall_is_compared_only_within_one_scoring(scored, tmp_path):
    both = scored(FIRST, SECOND, out=tmp_path / "both.jsonl")
    for source in (both, tmp_path / "both.jsonl"):
        found = compare(source).comparisons[0].criteria["pooled_recall"]
        assert found.difference == pytest.approx(1 / 5)
    apart = compare([both, scored(FIRST, FIRST)])
    assert "pooled_recall" not in apart.comparisons[0].criteria
    assert "different pools" in apart.notes[0]
    with pytest.raises(InputError, match="different pools"):
        compare([both, scored(FIRST, FIRST)], criteria="pooled_recall")


@pytest.mark.parametrize("gold", [None, GOLD, GOLD[:1]])
@pytest.mark.browser
def test_claims_are_labelled_blind_and_audited(scored, gold, tmp_path, monkeypatch, open_page):  # noqa: F811
    # With nothing found, only the judge's own message can reach the rater.
    monkeypatch.setattr("personajudge.core.retrieval.HistoryIndex.__init__", lambda *_: None)
    monkeypatch.setattr("personajudge.core.retrieval.HistoryIndex.search", lambda *_: [])
    out, sheet, page = (tmp_path / name for name in ("out.jsonl", "sheet.csv", "page.html"))
    result = scored(FIRST, gold=gold, out=out)
    with pytest.raises(InputError, match="no evidence"):
        label(result, out=page)
    label(out, out=page, sheet=sheet, history=HISTORY, persona=gold)
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(keepends=True)))
    nurse = next(row for row in rows if row["claim"] == NURSE)
    assert "no</b> children" in nurse["evidence"]
    assert "cited" not in nurse["evidence"]
    assert {row["label"] for row in rows} == {""}
    said = {(one.id, one.criterion): one.label for one in as_verdicts(result)}
    for row in rows:
        row["label"] = said[row["id"], row["criterion"]]
    nurse["label"] = "invented"
    audits = audit(rows, out).criteria
    assert [one.reply for one in audits["truth"].disagreements] == [NURSE]
    assert not gold or audits["outcome"].agreement == 1
    shown = open_page(page)
    shown.fill("#name", "Sam")
    shown.keyboard.press("Enter")
    assert shown.locator("#reply h2").first.text_content() == "Claim"


def test_files_without_truths_still_open_whole(tmp_path):
    saved, rows = OLD.with_suffix(".json"), OLD.with_suffix(".jsonl")
    written = json.loads(saved.read_text(encoding="utf-8"))["runs"]
    for result in (rebuilt(saved), rebuilt(rows), rebuilt(saved, rows)):
        for run, old in zip(result.runs, written, strict=True):
            for key in ("f1", "supported_precision", "coverage"):
                assert getattr(run, key) == old[key]
                assert getattr(run.by_person["ana"], key) == old["by_person"]["ana"][key]
    for file in (saved, rows):
        assert "| supported precision |" in write_report(file, tmp_path / "r.md").read_text()
        assert "Supported precision" in write_report(file, tmp_path / "r.html").read_text("utf-8")
        assert list(compare(file).comparisons[0].criteria) == ["precision", "recall", "f1"]
    assert audit(rows, rows).criteria["outcome"].n == 8
