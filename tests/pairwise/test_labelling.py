import csv
import json

import pytest
from pairwise.scripted_pairs import by_merit, judge, side

from personajudge import InputError, audit, correct, label, pairwise, write_report

A = side(*["good one", "bad", "good, at length", "so"] * 5)
B = side(*["bad", "good", "bad", "so-so"] * 5)


@pytest.fixture
def judged():
    return pairwise(A, B, judge=judge)


@pytest.mark.parametrize(
    ("column", "a", "b", "tie"),
    [
        ("label", "A", "B", "Tie"),
        ("winner", "model_a", "model_b", "tie (bothbad)"),
        ("preference", "Response A", "B is better", "same"),
        ("choice", "1", "2", "draw"),
        ("better", "A>B", "A<B", "A=B"),
        ("verdict", "win", "loss", "no preference"),
    ],
)
def test_people_may_write_a_preference_in_any_usual_way(judged, column, a, b, tie):
    human = [{"id": one["id"], column: x} for one, x in zip(A, [a, b, a, tie] * 5, strict=True)]
    assert audit(human, judged).criteria["better"].kappa == 1
    assert correct(human[:8], judged).criteria["better"].corrected.mean == pytest.approx(0.625)


@pytest.mark.parametrize("numbers", [(0, 1, 2), (-1, 0, 1), (1, -1, "tie")])
def test_numbers_that_may_run_either_way_are_not_guessed(judged, numbers):
    human = [{"id": f"q{at}", "label": one} for at, one in enumerate(numbers, 1)]
    with pytest.raises(InputError, match="--map"):
        audit(human, judged)


def test_an_audit_with_the_replies_shows_both_and_finds_a_liking_for_length(tmp_path):
    wordy = pairwise(A, B, judge=lambda x, _: "first" if len(x.first) > len(x.second) else "second")
    human = [{"id": one["id"], "label": "tie"} for one in A]
    found = audit(human, wordy, items=A, against=B).criteria["better"]
    assert found.length_bias == 1
    assert found.disagreements[0].reply == "A: good one\n\nB: bad"
    with pytest.raises(InputError, match="not the items that were judged"):
        audit(human, wordy, items=B, against=A)
    pairs = [a | {"reply_a": a["reply"], "reply_b": b["reply"]} for a, b in zip(A, B, strict=True)]
    pairs = [{name: cell for name, cell in one.items() if name != "reply"} for one in pairs]
    page = write_report(wordy, tmp_path / "page.html", items=pairs, human=human)
    assert "Can the judge be trusted?" in page.read_text(encoding="utf-8")


def test_one_side_alone_is_not_labelled_against_verdicts_on_pairs(judged, tmp_path):
    with pytest.raises(InputError, match="both files"):
        label(side("x", reference="x"), "answer", verdicts=judged, out=tmp_path / "page.html")


@pytest.mark.browser
def test_the_page_shows_a_pair_blind_and_the_export_undoes_the_order(judged, open_page, tmp_path):
    label(A, against=B, verdicts=judged, out=tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    page.keyboard.type("Ana\n")
    shown = set()
    for _ in A:
        shown.add(pair := tuple(page.locator(".graded").all_inner_texts()))
        page.keyboard.press(str(["first", "second", "tie"].index(by_merit(*pair)) + 1))
    assert {("good one", "bad"), ("bad", "good one")} <= shown
    with page.expect_download() as download:
        page.keyboard.press("e")
    labels = download.value.path()
    rows = [json.loads(line) for line in labels.read_text(encoding="utf-8").splitlines()]
    assert {row["id"]: row["label"] for row in rows} == {
        one.id: one.label for one in judged.verdicts
    }
    assert audit(labels, judged).criteria["better"].kappa == 1


def test_a_sheet_of_pairs_is_blind_and_is_read_back_by_side(judged, tmp_path):
    pairs = [
        {"id": a["id"], "prompt": a["prompt"], "a": a["reply"], "b": b["reply"]}
        for a, b in zip(A, B, strict=True)
    ]
    sheet = tmp_path / "sheet.csv"
    label(iter(pairs), verdicts=judged, out=tmp_path / "page.html", sheet=sheet)
    with sheet.open(encoding="utf-8-sig", newline="") as stream:
        rows = [*csv.DictReader(stream)]
    assert {"good one", "bad"} <= {row["first"] for row in rows if "good one" in row.values()}
    with sheet.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": by_merit(row["first"], row["second"])} for row in rows)
    assert audit(sheet, judged).criteria["better"].kappa == 1
