"""Results, verdicts and items are joined by their hashes, and never by guess."""

from pathlib import Path

import pytest

from personajudge import InputError, audit, grade, label, write_report
from personajudge.report.sections import ReportInputs, build_sections

SAVED = Path(__file__).parent / "saved"
QUESTION = {"prompt": "Where do I live?", "reference": "Porto"}
ITEMS = {
    "old": [{"id": "q1", "reply": "Porto", **QUESTION}, {"id": "q2", "reply": "", **QUESTION}],
    "new": [{"id": "q1", "reply": "", **QUESTION}, {"id": "q2", "reply": "Porto", **QUESTION}],
}
HUMAN = [{"id": "q1", "label": "correct"}, {"id": "q2", "label": "correct"}]


def judge(item, criterion):
    return "correct" if item.reply else "omission"


@pytest.fixture
def releases(save, tmp_path, monkeypatch):
    """Two with the same signature and the same totals."""
    monkeypatch.chdir(tmp_path)
    for name, rows in ITEMS.items():
        save(f"{name}.json", grade(rows, "answer", judge=judge, out=f"{name}.jsonl"))


@pytest.mark.parametrize("files", [("old.jsonl", "new.jsonl"), ("new.jsonl", "old.jsonl")])
def test_releases_with_equal_totals_keep_their_own_verdicts(releases, files):
    Path("old.jsonl").write_text("".join(Path("old.jsonl").read_text().splitlines(True)[::-1]))
    sections = build_sections(["old.json", "new.json", *files], ReportInputs(), None)
    right = {one.name: [row.id for row in one.result.verdicts if row.score] for one in sections}
    assert right == {"old.json": ["q1"], "new.json": ["q2"]}


def test_a_result_does_not_take_the_verdicts_of_another_release(releases):
    result, verdicts = build_sections(["old.json", "new.jsonl"], ReportInputs(), None)
    assert (result.result.verdicts, verdicts.name) == ((), "new.jsonl")


def test_files_of_the_first_format_version_are_joined_only_where_there_is_no_doubt():
    (alone,) = build_sections([SAVED / "old.json", SAVED / "old.jsonl"], ReportInputs(), None)
    assert [one.label for one in alone.result.verdicts] == ["correct", "omission"]
    names = ["old.json", "new.json", "old.jsonl", "new.jsonl"]
    sections = build_sections([SAVED / name for name in names], ReportInputs(), None)
    assert [(one.name, len(one.result.verdicts)) for one in sections] == [
        *zip(names, (0, 0, 2, 2), strict=True)
    ]


def test_the_items_of_another_release_are_refused(releases, save):
    save("audit.json", audit(HUMAN, "new.jsonl"))
    for call in (
        lambda rows: write_report("new.jsonl", "r.html", items=rows),
        lambda rows: write_report("audit.json", "r.html", items=rows),
        lambda rows: audit(HUMAN, "new.jsonl", items=rows),
        lambda rows: label(rows, "answer", verdicts="new.jsonl", out="p.html"),
    ):
        with pytest.raises(InputError, match="not the items that were judged"):
            call(ITEMS["old"])
        call([row | {"reply": f" {row['reply']}\r\n"} for row in ITEMS["new"]])


def test_beside_two_releases_the_items_go_with_the_verdicts_on_them(releases):
    texts = ReportInputs(item_source=[ITEMS["new"][0], ITEMS["new"][1]])
    old, new, *audits = build_sections(["old.jsonl", "new.jsonl"], texts, HUMAN)
    assert (list(texts.items_of(old.result)), list(texts.items_of(new.result))) == (
        [],
        ["q1", "q2"],
    )
    shown = [[row.reply for row in one.result.criteria["answer"].disagreements] for one in audits]
    assert shown == [[None], [""]]


def test_a_result_of_a_users_function_names_it_and_claims_no_cost(releases):
    name = f"{__name__}:judge"
    assert f"({name}, version" in write_report("old.json", "r.md").read_text(encoding="utf-8")
    page = write_report("old.json", "r.html").read_text(encoding="utf-8")
    assert f"<bdi>function {name}</bdi>" in page
    assert "cost $0" not in page
