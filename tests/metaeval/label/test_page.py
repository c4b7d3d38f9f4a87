import json

import pytest

from personajudge import audit, correct, label
from personajudge.rubrics import load_rubric

pytestmark = pytest.mark.browser


@pytest.fixture
def start(open_page, items, tmp_path):
    def start_as(rater, rows=items, rubric="answer", name="page.html", **options):
        result = label(rows, rubric, out=tmp_path / name, **{"n": 4, **options})
        page = open_page(tmp_path / name)
        page.keyboard.type(f"{rater}\n")
        return page, result

    return start_as


def exported(page):
    with page.expect_download() as download:
        page.keyboard.press("e")
    return download.value.path()


def answers(page):
    rows = map(json.loads, exported(page).read_text(encoding="utf-8").splitlines())
    return [(row["criterion"], row.get("status") or row["label"]) for row in rows]


def test_labels_given_by_key_are_read_by_audit_and_correct(start, verdicts):
    page, result = start("Inés Sun", verdicts=verdicts, n=12)
    for item in result.inclusion_probabilities:
        assert page.inner_text(".graded") == f"Reply {item[1:]}."
        page.keyboard.press("1" if int(item[1:]) < 4 else "3")
    assert "Export" in page.inner_text("#notice")
    labels = exported(page)
    rows = [json.loads(line) for line in labels.read_text(encoding="utf-8").splitlines()]
    assert {
        row["id"]: row["inclusion_probability"] for row in rows
    } == result.inclusion_probabilities
    assert {(row["rater"], row["format_version"]) for row in rows} == {("Inés Sun", 1)}
    assert audit(labels, verdicts).criteria["answer"].kappa == 1
    assert correct(labels, verdicts).criteria["answer"].corrected.mean == pytest.approx(0.9)


def test_progress_survives_a_reload_and_is_kept_apart_by_rater_and_sample(start):
    page, _ = start("Ana")
    page.keyboard.type("31")
    page.reload()
    assert (page.inner_text("#position"), page.inner_text("#tally")) == (
        "Item 3 of 4",
        "2 labelled",
    )
    for rater, tally in (("Ben", "0 labelled"), ("Ana", "2 labelled")):
        page.click("#rater")
        page.keyboard.type(f"{rater}\n")
        assert page.inner_text("#tally") == tally
    other, _ = start("Ana", seed=1)
    assert (other.inner_text("#rater"), other.inner_text("#tally")) == ("Rater: Ana", "0 labelled")


def test_skip_not_applicable_and_second_thoughts(start):
    page, _ = start("Ana", rubric="answer,grounded", n=3)
    page.keyboard.type("3n" + "s" + "2")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Backspace")
    assert page.inner_text("#tally") == "1 labelled, 1 skipped"
    page.keyboard.press("u")
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="omission").click()
    skipped = [("answer", None), ("grounded", None)]
    assert answers(page) == [("answer", "omission"), ("grounded", "not_applicable"), *skipped]


def test_digit_labels_are_their_own_keys_and_a_held_key_counts_once(start):
    asked = [
        one for one in load_rubric("companion").criteria if one.id in ("content_match", "grounded")
    ]
    when = asked[1].applies_when.model_copy(update={"otherwise": "yes"})
    asked[1] = asked[1].model_copy(update={"applies_when": when})
    page, _ = start("Ana", rubric={"name": "two", "criteria": asked})
    page.keyboard.down("2")
    page.keyboard.down("2")
    page.keyboard.up("2")
    page.keyboard.press("Control+1")
    page.keyboard.press("n")
    assert answers(page) == [("content_match", "2"), ("grounded", "yes")]


def test_markup_in_users_text_is_shown_as_text(start):
    text = "</script><script>document.title='x'</script><img src=x.png><!-- {{ 1+1 }} 成都"
    row = {"id": text, "reply": text, "prompt": text, "reference": text, "evidence": [text]}
    page, _ = start("<b>Ana</b>", rows=[row], rubric="answer,grounded")
    assert page.locator(".passage").all_inner_texts() == [text] * 4
    assert page.inner_text("#rater") == "Rater: <b>Ana</b>"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")
    page.keyboard.press("1")
    assert json.loads(exported(page).read_text(encoding="utf-8"))["id"] == text


def test_without_storage_it_warns_and_still_exports(start):
    page, _ = start("Ana")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    page.keyboard.type("32")
    assert "not saving" in page.inner_text("#notice")
    assert answers(page) == [("answer", "correct"), ("answer", "omission")]


def test_the_panes_fit_a_laptop_side_by_side_and_follow_dark_mode(start, items):
    page, _ = start("Ana", rows=[{**items[0], "reply": "w" * 9000}], rubric="grounded")
    boxes = [page.locator(f"#{pane}").bounding_box() for pane in ("evidence", "reply", "rubric")]
    assert len({box["y"] for box in boxes}) == 1
    assert all(box["width"] > 400 and box["y"] + box["height"] < 700 for box in boxes)
    red = "() => +getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    light = page.evaluate(red)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(red) < 50 < 200 < light


@pytest.mark.models
def test_a_rater_of_a_log_sees_the_card_the_columns_and_the_turns_that_a_judge_does(start):
    said = ["You are Mia, a cook.", "I am vegan.", "Noted.", "Dinner?", "Tofu."]
    roles = ["system", "user", "assistant", "user", "assistant"]
    log = [
        {"person": "ana", "role": role, "text": text, "mood": "glum"}
        for role, text in zip(roles, said, strict=True)
    ]
    levels = {"scale": "binary", "levels": {"no": "No.", "yes": "Yes."}}
    criteria = [
        {"id": "apt", "question": "Does it suit {{mood}}?", "uses": ["character"], **levels},
        {"id": "steady", "question": "Is it steady?", "per": "conversation", **levels},
    ]
    page, result = start("Ana", rows=log, rubric={"name": "own", "criteria": criteria})
    seen = {}
    for _ in range(result.drawn):
        seen[tuple(page.locator(".graded p").all_inner_texts())] = page.inner_text("main")
        page.keyboard.press("2")
    assert seen.keys() == {("Noted.",), ("Tofu.",), ("Noted.", "Tofu.")}
    assert all(words in seen["Tofu.",] for words in (*said, "glum", "Does it suit [mood]?"))
    assert "Dinner?" not in seen["Noted.",]
    assert "Dinner?" in seen["Noted.", "Tofu."]


@pytest.mark.models
def test_long_evidence_leads_with_the_nearest_and_a_long_context_hides_no_reply(start):
    texts = [f"The weather on day {at} was mild." for at in range(30)]
    texts.insert(25, "My greyhound is called Biscuit.")
    history = [{"role": "user", "text": text} for text in texts]
    item = {"id": "a", "reply": "Your greyhound is Biscuit.", "context": texts[:20]}
    page, _ = start("Ana", rows=[item], rubric="grounded", history=history)
    shown = page.locator("#evidence p").all_inner_texts()
    assert shown[-len(texts) :] == texts
    assert "My greyhound is called Biscuit." in shown[:8]
    assert page.locator(".graded").bounding_box()["y"] < page.viewport_size["height"] - 100
