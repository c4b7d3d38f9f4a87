import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personajudge import InputError, label
from personajudge.metaeval.label.sampling import draw, inclusion_probabilities

EXAMPLES = Path(__file__).parents[3] / "examples"


def strata_of(sizes):
    return {f"{name}-{at}": (str(name),) for name, size in enumerate(sizes) for at in range(size)}


@given(st.lists(st.integers(1, 40), min_size=1, max_size=12), st.integers(1, 120), st.integers())
def test_the_size_is_exact_and_no_weight_is_over_twice_the_mean(sizes, n, seed):
    wanted = min(n, sum(sizes))
    chances = inclusion_probabilities(dict(enumerate(sizes)), n)
    assert len(draw(strata_of(sizes), n, seed)) == wanted
    assert sum(chances[name] * size for name, size in enumerate(sizes)) == pytest.approx(wanted)
    assert all(wanted / sum(sizes) / 2 <= chance <= 1 for chance in chances.values())


@pytest.mark.parametrize("n", [2, 12])
def test_items_are_drawn_as_often_as_recorded_even_with_more_strata_than_places(n):
    strata, times, recorded = strata_of([20, 5, 2, 1, 1]), Counter(), {}
    for seed in range(3000):
        drawn = draw(strata, n, seed)
        times.update(drawn.keys())
        recorded |= drawn
    assert {item: times[item] / 3000 for item in strata} == pytest.approx(recorded, abs=0.035)


def test_the_order_tells_nothing_of_the_stratum():
    places = [
        place
        for seed in range(300)
        for place, item in enumerate(draw(strata_of([90, 10]), 21, seed))
        if item.startswith("1-")
    ]
    assert sum(places) / len(places) == pytest.approx(10, abs=0.5)


def test_the_seed_alone_decides_the_sample(items, tmp_path):
    def page(rows, seed):
        label(rows, "answer", out=tmp_path / "page.html", n=10, seed=seed)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    assert page(items, 1) == page(items[::-1], 1) != page(items, 2)


def test_rare_verdicts_and_tags_are_drawn_more_often(items, verdicts, tmp_path):
    result = label(items, "answer", out=tmp_path / "p.html", verdicts=verdicts, by="Topic", n=12)
    common, wrong, rare = result.strata
    assert (wrong.verdicts, rare.tags) == ({"answer": "hallucination"}, {"topic": "rare"})
    assert common.inclusion_probability < 0.3 < wrong.inclusion_probability
    assert (rare.drawn, len(result.inclusion_probabilities)) == (2, 12)


def test_failed_and_missing_verdicts_are_strata_and_scores_are_banded(items, tmp_path):
    scores = [{"id": f"i{at}", "score": at / 40} for at in range(38)]
    verdicts = [*scores, {"id": "i38", "status": "failed"}]
    result = label(items, "answer", out=tmp_path / "p.html", verdicts=verdicts, n=20)
    assert len(result.strata) == 6
    assert {"i38", "i39"} <= result.inclusion_probabilities.keys()
    assert "no verdict" in result.warnings[0]


def test_the_page_is_the_same_whatever_the_judge_said(items, verdicts, tmp_path):
    tagged = [{**item, "judge_said": "zebra"} for item in items]
    label(tagged, "answer", out=tmp_path / "a.html", verdicts=verdicts, n=12)
    # Other words that split the items the same way.
    others = [{**row, "label": row["label"] + "ish", "reason": "Other."} for row in verdicts]
    label(items, "answer", out=tmp_path / "b.html", verdicts=others, n=12)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert page == (tmp_path / "b.html").read_text(encoding="utf-8")
    assert "inclusion_probability" not in page


def test_raters_see_the_cited_and_the_recent_messages_and_none_from_after_the_probe(tmp_path):
    texts = ["I live in Leeds.", "Unrelated.", "A test.", "Where do I live?", "I moved to York."]
    history = [
        {"id": f"m{at}", "role": "user", "text": text, "session": "s1" if at < 2 else "s2"}
        for at, text in enumerate(texts)
    ]
    reply = "<think>secret</think>In Leeds."
    item = {"id": "a", "reply": reply, "evidence": ["m0", "m4"], "probe": "m3"}
    label([item], "grounded", history=history, out=tmp_path / "p.html")
    page = (tmp_path / "p.html").read_text(encoding="utf-8")
    shown = [text for text in (*texts, "secret") if text in page]
    assert shown == ["I live in Leeds.", "A test.", "Where do I live?"]


def test_an_item_that_no_criterion_applies_to_is_not_shown(items, tmp_path):
    criterion = {
        "id": "kind",
        "question": "Is it kind?",
        "scale": "binary",
        "levels": {"no": "Unkind.", "yes": "Kind."},
        "applies_when": {"tags": {"topic": "rare"}},
    }
    result = label(items, {"name": "r", "criteria": [criterion]}, out=tmp_path / "p.html")
    assert result.inclusion_probabilities == {"i38": 1, "i39": 1}
    assert len(result.nothing_to_label) == 38


def test_it_warns_when_the_judge_had_a_history_that_raters_lack(items, verdicts, tmp_path):
    signed = [{**row, "signature": {"with_history": True}} for row in verdicts]
    result = label(items, "grounded", out=tmp_path / "p.html", verdicts=signed)
    assert result.warnings == ("Raters will not see what the judge saw: pass --history.",)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"n": 0}, "cannot draw"),
        ({"by": "colour"}, "no column 'colour'"),
        ({"verdicts": [{"id": "other", "label": "yes"}]}, "no id in common"),
        ({"sheet": "sheet.ods"}, "xlsx or CSV"),
        ({"out": "labels.csv"}, "the page is HTML"),
    ],
)
def test_bad_input_writes_nothing(items, tmp_path, monkeypatch, options, problem):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with pytest.raises(InputError, match=problem):
        label(items, "answer", **{"out": "page.html", **options})
    assert list(Path().iterdir()) == []


def test_the_command_writes_both_files_and_reports_the_strata(invoke, tmp_path):
    arguments = ["label", EXAMPLES / "items.jsonl", "--rubric", "answer", "--out", "page.html"]
    done = invoke(*arguments, "--n", 12, "--by", "person", "--sheet", "sheet.xlsx", "--json")
    assert done.returncode == 0, done.stderr
    assert [one["drawn"] for one in json.loads(done.stdout)["strata"]] == [4, 4, 4]
    assert (tmp_path / "page.html").exists() and (tmp_path / "sheet.xlsx").exists()
    assert "tadeu" in invoke(*arguments, "--by", "person").stdout
