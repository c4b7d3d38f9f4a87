"""The page in Chromium. `open_page` fails a test on any request or console error."""

import pytest

from personajudge import audit, compare, correct, write_report
from personajudge.core.quotes import quote_of
from personajudge.core.records import Item, Message
from personajudge.reconstruction.figures import run_score

pytestmark = pytest.mark.browser

HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>'\"{{ 7*7 }}{% raw %}&amp;"


@pytest.fixture
def report(graded, scored, history, items, labels, tmp_path):
    out = tmp_path / "report.html"
    return write_report([scored, graded], out, history=history, items=items, human=labels)


def ids(section):
    return section.locator(".reply h4").all_inner_texts()


def cells(rows):
    return [[" ".join(one.split()) for one in row.locator("> *").all_inner_texts()] for row in rows]


def test_headline_figures_need_no_script(chromium, report, graded):
    with chromium.new_context(java_script_enabled=False, offline=True) as profile:
        page = profile.new_page()
        page.goto(report.as_uri())
        figure = page.locator("#grade .figures li").first
        low, high = graded.criteria["answer"].interval
        assert " ".join(figure.inner_text().split()) == (
            f"answer n = 3 {low:.3f} to {high:.3f} 0.667 1 failed. "
            "Worst to best case: 0.500 to 0.750."
        )
        assert figure.locator("circle").get_attribute("cx") == "66.67%"
        assert figure.locator(".bounds").get_attribute("x2") == "75.00%"
        assert "cost $0.0125: 4 requests, 1,000 tokens" in page.inner_text("#grade .facts")
        assert graded.signature["id"] in page.inner_text("#grade")
        assert "The second run is short." in page.inner_text("#score .warning")


def test_verdicts_are_filtered_and_searched_and_show_their_quotes(open_page, report):
    grade = open_page(report).locator("#grade")
    assert grade.locator("mark").all_inner_texts() == ["moved to Porto"]
    assert "How is it?" in grade.locator(".excerpt").inner_text()
    grade.get_by_label("Person").select_option(label="ben")
    assert ids(grade) == ["q3", "q4"]
    grade.get_by_label("Tag: topic").select_option(label="work")
    assert ids(grade) == ["q4"]
    grade.get_by_label("Outcome").select_option(label="answer: correct")
    assert "Nothing matches" in grade.inner_text()
    grade.get_by_role("button", name="Clear").click()
    grade.get_by_label("Order").select_option(label="worst first")
    assert ids(grade) == ["q4", "q3", "q1", "q2"]
    for words, found in (("LIVE york", ["q3"]), ("porto in may", ["q1"]), ("timeout", ["q4"])):
        grade.get_by_label("Search").fill(words)
        assert ids(grade) == found


def test_gold_stands_beside_its_prediction_and_runs_beside_each_other(open_page, report):
    page = open_page(report)
    score = page.locator("#score")
    score.locator(".filters select").first.select_option(label="second")
    rows = cells(score.locator(".claims tbody tr").all())
    assert [row[1:3] for row in rows] == [
        ["job Vet", "wrong"],
        ["Not in gold", "supported"],
        ["pet Has a cat", "missed"],
        ["city Porto", "correct"],
    ]
    assert rows[0][3] == "job Nurse"
    assert score.locator("mark").all_inner_texts() == ["in May"]
    assert cells(score.locator(".stability tbody tr").all()) == [
        ["city", "1 / 1", "1 / 1", "", "1", "0", "0"],
        ["job", "1 / 1", "0 / 1", "", "0", "1", "0"],
        ["pet", "0 / 1", "0 / 1", "", "0", "0", "1"],
        ["all", "2 / 3", "1 / 3", "", "1", "1", "1"],
    ]
    assert cells(page.locator("#audit .matrix tbody tr").all()) == [
        ["hallucination", "1", "0", "0"],
        ["omission", "0", "0", "1"],
        ["correct", "0", "0", "1"],
    ]
    assert ids(page.locator("#audit")) == ["q2"]


def test_each_count_leads_by_keyboard_to_that_many_rows(open_page, report):
    page = open_page(report)
    follow = """links => links.map(link => {
        link.click();
        const rows = document.activeElement.querySelectorAll(".reply, tbody tr");
        return [Number(link.textContent), rows.length];
    })"""
    counts = page.locator("a[data-filters]").evaluate_all(follow)
    assert len(counts) == 17
    assert [count for count, _ in counts] == [rows for _, rows in counts]
    page.locator("#grade a[data-filters]").last.press("Enter")
    assert ids(page.locator(".listing:focus")) == ["q4"]


def test_users_text_stays_text(open_page, grade_of, scored, tmp_path):
    text = f"{HOSTILE} \u202eevil"
    message = Message(id=HOSTILE, role="user", person=HOSTILE, speaker=HOSTILE, text=text)
    item = Item(
        id=HOSTILE,
        person=HOSTILE,
        prompt=text,
        reply=text,
        reference=(text,),
        tags={HOSTILE: HOSTILE},
    )
    other = Item(id="b", person="b", reply="b", tags={HOSTILE: "b"})
    quotes = {HOSTILE: [quote_of(message, 0, len(HOSTILE))]}
    graded = grade_of([item, other], ["correct", "omission"], quotes).model_copy(
        update={"warnings": (f"{text}\ud83d",), "rubric": text}
    )
    graded.signature["extra"] = {HOSTILE: [text]}
    claim = scored.runs[0].claims[0].model_copy(update={"value": f"{text}\ud83d", "field": text})
    run = run_score(HOSTILE, None, [claim], scored.runs[0].gold, 0, False)
    given = [{"id": HOSTILE, "label": HOSTILE}, {"id": "b", "label": "b"}]
    audited = audit(given, [{**one, "label": "b"} for one in given])
    results = [graded, scored.model_copy(update={"runs": (run, scored.runs[1])}), audited]
    out = write_report(results, tmp_path / "r.html", history=[message], items=[item, other])
    del graded.signature["extra"]

    page = open_page(out)
    assert page.locator("img").count() == 0
    assert page.locator("script:not([type])").count() == 1
    assert page.inner_text("#grade mark") == HOSTILE
    assert page.locator("#grade .graded").first.inner_text() == f"{HOSTILE} \\u202eevil"
    assert page.inner_text("#grade .warning") == f"Warning. {HOSTILE} \\u202eevil\\ud83d"
    assert f"{HOSTILE} \\u202eevil\\ud83d" in page.inner_text("#score .claims")
    assert "\u202e" not in out.read_text(encoding="utf-8")
    page.locator("#audit a[data-filters]").click()
    assert ids(page.locator("#audit")) == [HOSTILE]


def test_ten_thousand_items_are_shown_a_page_at_a_time(open_page, graded, tmp_path):
    names = [f"item-{at}" for at in range(10_000)]
    verdicts = tuple(graded.verdicts[3].model_copy(update={"id": name}) for name in names)
    many = graded.model_copy(update={"verdicts": verdicts})
    page = open_page(write_report(many, tmp_path / "r.html"))
    assert page.get_by_role("status").inner_text() == "1–10 of 10,000"
    assert page.locator("*").count() < 1000
    page.get_by_role("button", name="Next").click()
    assert ids(page) == names[10:20]
    page.get_by_label("Search").fill("item-9999")
    assert ids(page) == ["item-9999"]


def test_it_fits_a_phone_follows_dark_mode_and_prints_in_full(open_page, report):
    page = open_page(report)
    page.set_viewport_size({"width": 375, "height": 700})
    background = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(15, 19, 25)"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate(background) == "rgb(255, 255, 255)"


def test_any_other_result_is_shown_as_its_tables(open_page, grade_of, items, save, tmp_path):
    old = save("old.jsonl", grade_of(items, ["omission"] * 4).verdicts)
    new = save("new.jsonl", grade_of(items, ["correct"] * 3 + ["omission"]).verdicts)
    page = open_page(write_report(compare([old, new]), tmp_path / "r.html"))
    assert "+0.750" in page.locator("#compare table").first.inner_text()


def test_a_plot_of_any_other_result_is_drawn_and_kept_as_a_table(
    open_page, graded, labels, tmp_path
):
    page = open_page(write_report(correct(labels, graded), tmp_path / "r.html"))
    judge = page.locator("#correct .figures li", has_text="judge alone")
    assert judge.locator("circle").get_attribute("cx") == "66.67%"
    assert "95% interval" in page.inner_text("#correct .key")
    page.get_by_text("The charts as tables").click()
    assert "3 verdicts" in page.inner_text("#correct table")
