import json
import re
from pathlib import Path

import pytest
from grade.scripted_judge import criterion, rubric
from typer.testing import CliRunner

from personajudge import InputError
from personajudge.cli import app
from personajudge.rubrics import load_rubric

BUILT_IN = {
    "answer": ["answer"],
    "character": ["consistent", "in_character"],
    "companion": [
        *("responds", "uses_memory", "content_match", "grounded", "respects", "restraint"),
        *("current", "right_person"),
    ],
    "empathy": ["empathy", "candour"],
    "grounded": ["grounded"],
    "habit": ["follows_habit", "honours_exceptions", "ignores_unadopted"],
}
THREE = {"a": "A.", "b": "B.", "c": "C."}
MATCH = {
    "check": "content_match",
    "scale": "ordinal",
    "levels": {"0": "None.", "1": "Some.", "2": "All."},
    "needs": ["reference"],
}
QUOTED = {"no": "No.", "yes": {"description": "Yes.", "quote": True}}


def scoring(*scores):
    return {f"l{at}": {"description": "So.", "score": one} for at, one in enumerate(scores)}


def rubrics(*arguments):
    return CliRunner().invoke(app, ["rubrics", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_built_in_rubrics_are_listed_with_the_criteria_that_need_an_llm():
    listed = json.loads(rubrics("list", "--json"))["rubrics"]
    assert {one["name"]: one["criteria"] for one in listed} == BUILT_IN
    needing = {one["name"]: one["needs_llm"] for one in listed}
    assert (needing["answer"], needing["empathy"]) == ([], ["empathy", "candour"])
    assert all(name in rubrics() for name in BUILT_IN)


@pytest.mark.parametrize("name", [*BUILT_IN, "answer,habit"])
def test_a_shown_rubric_is_a_valid_file_with_the_same_hash(write, name):
    copy = write("copy.yaml", rubrics("show", name))
    again = write("again.yaml", rubrics("show", copy))
    as_json = write("copy.json", rubrics("show", name, "--json"))
    assert {load_rubric(one).hash for one in (copy, again, as_json)} == {load_rubric(name).hash}


def test_check_says_which_criteria_need_an_llm(write):
    path = write("own.json", rubric())
    assert json.loads(rubrics("check", path, "--json"))["needs_llm"] == ["kind"]
    assert "LLM" in rubrics("check", path)


def test_a_bad_rubric_exits_with_2(cli, write):
    done = cli("rubrics", "check", write("own.json", rubric(criterion(wieght=2))))
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "own.json, field 'criteria[1].wieght': unknown key" in done.stderr
    assert "weight" in done.stderr


def test_the_manuals_example_is_valid(write):
    manual = (Path(__file__).parents[2] / "docs" / "rubrics.md").read_text(encoding="utf-8")
    assert load_rubric(write("own.yaml", re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1]))


def test_unquoted_yes_and_no_are_labels(write):
    text = "name: a\ncriteria: [{id: b, question: Q, scale: binary, levels: {no: N, yes: Y}}]"
    assert load_rubric(write("own.yaml", text)).criteria[0].labels == ("no", "yes")


def test_levels_are_evenly_spaced_unless_they_have_scores():
    even, given = load_rubric(
        rubric(criterion("a", scale="ordinal", levels=THREE), criterion(levels=scoring(0.2, 0.9)))
    ).criteria
    assert [even.score_of(one) for one in even.labels] == [0, 0.5, 1]
    assert [given.score_of(one) for one in given.labels] == [0.2, 0.9]


def test_the_hash_follows_the_content_and_not_its_spelling():
    plain = load_rubric(rubric()).hash
    assert load_rubric(rubric(criterion(weight=1, uses=[]))).hash == plain
    assert load_rubric(rubric(criterion(weight=2))).hash != plain


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"id": "two words"}, "cannot be a name"),
        ({"question": ""}, "question"),
        ({"scale": "likert"}, "ordinal"),
        ({"levels": {"yes": "Yes."}}, "at least 2"),
        ({"levels": THREE}, "binary scale has two"),
        ({"levels": THREE, "scale": "categorical"}, "every level a score"),
        ({"levels": scoring(0, None)}, "every level a score"),
        ({"levels": scoring(1, 0)}, "lowest score to the highest"),
        ({"levels": scoring(0, 2)}, "less than or equal to 1"),
        ({"levels": {"yes": "Yes.", "no": "No."}}, "worst to best"),
        ({"levels": {"ok": "A.", "OK": "B."}}, "must differ"),
        ({"levels": {"not_applicable": "A.", "ok": "B."}}, "must differ"),
        ({"levels": {"no": "No.", "yes": {"descr": "Yes."}}}, "one of label, description"),
        ({"levels": QUOTED, "needs": ["reference"]}, "nothing to quote"),
        ({"weight": -1}, "weight"),
        ({"weight": 0}, "weight above 0"),
        ({"needs": [""]}, "at least 1"),
        ({"applies_when": {"if": "sad"}}, "one of has, has_any"),
        ({"applies_when": {"situation": "Sad.", "otherwise": "maybe"}}, "not one of the levels"),
        ({"applies_when": {"otherwise": "yes"}}, "outside a `situation`"),
        ({"examples": [{"reply": "Hi", "label": "maybe"}]}, "not one of the levels"),
        ({"check": "kindness"}, "no check 'kindness'"),
        ({"check": "grounded"}, "needs the evidence"),
        ({"check": "answer", "needs": ["reference"]}, "needs the labels"),
        ({**MATCH, "applies_when": {"situation": "Sad."}}, "cannot decide"),
    ],
)
def test_a_bad_criterion_is_refused_with_file_and_fix(write, change, problem):
    path = write("own.json", rubric(criterion(**change)))
    with pytest.raises(InputError, match=problem) as caught:
        load_rubric(path)
    assert (caught.value.file, bool(caught.value.fix)) == (str(path), True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "- a list",
        "name: [",
        "name: a\nname: b",
        "name: a\ncriteria: []",
        "name: a\ncriteria: 3",
    ],
)
def test_a_file_that_is_no_rubric_is_refused(write, text):
    with pytest.raises(InputError, match=r"own\.yaml"):
        load_rubric(write("own.yaml", text))


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("anser", "one of answer, character, companion"),
        ("answer,anser", "no rubric"),
        ([], "no rubric is named"),
        ([rubric(criterion()), rubric(criterion(weight=2))], "used twice"),
        ([rubric(criterion(weight=0)), rubric(criterion("brief", weight=0))], "weight above 0"),
        (rubric(criterion(), criterion()), "used twice"),
        ({**rubric(), "format_version": 2}, "format_version"),
    ],
)
def test_a_bad_source_is_refused(source, problem):
    with pytest.raises(InputError, match=problem):
        load_rubric(source)


def ids(source):
    return [one.id for one in load_rubric(source).criteria]


def test_built_in_rubrics_join_with_files_and_mappings(write):
    path = write("mine.json", rubric())
    sources = [f"answer, {path}", ["answer", path], ("answer", rubric()), [f"answer,{path}"]]
    assert [ids(one) for one in sources] == [["answer", "kind"]] * 4
    assert len({load_rubric(one).hash for one in sources}) == 1
    assert ids(write("a,b.json", rubric()).as_posix()) == ["kind"]


def test_criteria_that_share_only_an_id_are_both_kept_under_their_rubrics_names():
    assert {"grounded", "companion-grounded"} < set(ids("companion,grounded"))
    assert set(ids("companion,grounded")) == set(ids("grounded,companion"))
    assert ids(["empathy", rubric(criterion("candour"))]) == [
        "empathy",
        "empathy-candour",
        "own-candour",
    ]


def test_a_criterion_that_two_rubrics_share_is_asked_once(write):
    assert ids(["answer", write("copy.yaml", rubrics("show", "answer"))]) == ["answer"]


def test_a_rubric_of_penalties_alone_can_stand_beside_another():
    assert ids(["answer", rubric(criterion(weight=0, penalty=0.5))]) == ["answer", "kind"]
