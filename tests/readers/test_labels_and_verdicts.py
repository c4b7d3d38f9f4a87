import pytest

from personajudge import InputError
from personajudge.core.readers import read_labels, read_verdicts
from personajudge.core.records import Quote, Verdict

QUOTE = Quote(message="m1", speaker="user", text="hi", start=0, end=2)
VERDICTS = [
    Verdict(
        id="a",
        criterion="c",
        status="scored",
        label="yes",
        score=1.0,
        quotes=(QUOTE,),
        reason="said so",
        scale=("no", "yes"),
        tags={"topic": "home"},
        signature={"model": "m"},
    ),
    Verdict(id="b", criterion="c", status="failed", failure="timeout"),
    Verdict(id="b", criterion="d", status="not_applicable"),
]
WRITTEN = [verdict.model_dump(mode="json") for verdict in VERDICTS]


def test_verdicts_round_trip(write):
    assert read_verdicts(write("v.jsonl", WRITTEN)) == VERDICTS


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"status": "failed"}, "has no label or score"),
        ({"status": "fine"}, "field 'status'"),
        ({"score": 2}, "field 'score'"),
        ({"quotes": [{"message": "m1"}]}, r"field 'quotes\[0\].speaker'"),
        ({"id": "b"}, "row 1 and row 2"),
    ],
)
def test_a_bad_verdict_is_refused(change, says):
    with pytest.raises(InputError, match=says):
        read_verdicts([VERDICTS[1], {**WRITTEN[0], **change}])


def test_verdicts_are_labels(write):
    labels = read_labels(write("v.jsonl", WRITTEN))
    assert labels == read_labels(VERDICTS)
    assert [(one.label, one.status) for one in labels] == [
        ("yes", "scored"),
        (None, "failed"),
        (None, "not_applicable"),
    ]
    assert labels[0].scale == ("no", "yes")
    kept = {key: WRITTEN[0][key] for key in ("score", "reason", "quotes", "signature")}
    assert labels[0].tags.items() >= {**kept, "topic": "home"}.items()


def test_a_failed_row_has_no_label_whatever_it_says():
    assert read_labels([{"id": 1, "label": "0", "status": "failed"}])[0].label is None
    assert read_labels([{"id": 1, "status": "failed"}])[0].status == "failed"


def test_labels_are_text():
    values = [1, 1.0, " 1.0 ", "0.50", True, " Yes", "", None]
    labels = read_labels([{"id": n, "label": value} for n, value in enumerate(values)])
    assert [one.label for one in labels] == ["1", "1", "1", "0.5", "true", "Yes", None, None]


def test_a_number_has_one_spelling():
    labels = read_labels([{"id": 1, "label": "5.0E-01"}, {"id": 2, "label": "２"}])
    assert [one.label for one in labels] == ["0.5", "2"]


def test_names_that_differ_only_in_case_stay_apart_with_a_warning(caplog):
    labels = read_labels([{"id": 1, "label": 1, "rater": name} for name in ("Zoe\u0308", "zoë")])
    assert [one.rater for one in labels] == ["Zoë", "zoë"]
    assert "different values of rater" in caplog.text


def test_blank_labels_and_row_numbers_survive_a_second_reading(write):
    labels = read_labels(write("a.csv", "ID;Annotator;Rating\n\n1;ann;0,5\n1;bo;\n"))
    assert [(one.row, one.rater, one.label) for one in labels] == [
        (3, "ann", "0.5"),
        (4, "bo", None),
    ]
    assert read_labels(labels) == labels


def test_a_labelling_tools_own_status_and_scale_are_tags():
    (label,) = read_labels([{"id": 1, "score": 4, "status": "done", "scale": "1-5"}])
    assert (label.label, label.tags) == ("4", {"status": "done", "scale": "1-5"})


def test_a_table_without_labels_is_refused(write):
    with pytest.raises(InputError, match="no 'label' column; found 'id', 'ann', 'bo'"):
        read_labels(write("a.csv", "id,ann,bo\n1,yes,no\n"))


def test_a_repeated_label_names_both_rows(write):
    with pytest.raises(InputError, match="row 2 and row 4"):
        read_labels(write("a.csv", "id,rater,label\n1,ann,a\n1,bo,a\n1,ann,b\n"))


def test_public_labels_lose_no_row(shared_data):
    labels = read_labels(shared_data / "nq301" / "gpt4_labels.csv")
    assert (len(labels), sum(one.label is None for one in labels)) == (1490, 3)


@pytest.mark.parametrize("read", [read_labels, read_verdicts])
def test_spellings_of_a_criterion_are_one_unless_an_item_has_both(read):
    def criteria(*pairs):
        rows = [{"id": id, "criterion": name, "status": "failed"} for id, name in pairs]
        return [one.criterion for one in read(rows)]

    assert criteria((1, "ANSWER"), (2, "answer"), (3, "answer."), (4, "answer")) == ["answer"] * 4
    assert criteria((1, "a_b"), (1, "ab"), (2, "ab")) == ["a_b", "ab", "ab"]


def test_a_header_in_capitals_keeps_what_a_verdict_is_of():
    (row,) = read_labels([{"ID": 1, "LABEL": "no", "SIGNATURE": {"id": "s"}, "Item Hash": "h1"}])
    assert row.tags == {"signature": {"id": "s"}, "item_hash": "h1"}
