"""What spreadsheets, R and other tools do to a table changes no result."""

from datetime import datetime

import pandas as pd
import pytest

from personajudge import InputError, audit
from personajudge.core.readers import Columns, LenientModel, read_items, read_labels, read_table


@pytest.fixture
def csv(tmp_path):
    def saved(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return tmp_path / "a.csv"

    return saved


@pytest.mark.parametrize(
    "header",
    [
        "question,content,gold",
        "user_input,response,ground_truths",
        "input,actual_output,expected_output",
        "request,outputs,expected_response",
        "prompt,sampled,ideal",
    ],
)
def test_the_column_names_of_other_tools_are_known(csv, header):
    (item,) = read_items(csv(f"{header}\nWhere?,Leeds,Porto"))
    assert (item.prompt, item.reply, item.reference) == ("Where?", "Leeds", ("Porto",))


@pytest.mark.parametrize("written", ["45730.3958333333", "45730,3958333333", "2025年3月14日 09:30"])
def test_serial_and_east_asian_dates_are_read(csv, written):
    assert read_items(csv(f"id;reply;time\n1;a;{written}"))[0].time == datetime(2025, 3, 14, 9, 30)


def test_an_array_that_was_printed_without_commas_keeps_its_members_apart(csv):
    assert read_items(csv("id,reply,reference\n1,a,['x y' 'z']"))[0].reference == ("x y", "z")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("id,said,kind\n1,a,answer\n2,b,chat", "row 1, field 'reply': there is no 'reply' column"),
        ("role,content\nuser,hi\nassistant,hello", "is a history"),
        ("id,reply\n#REF!,a", "row 2, field 'id': #REF! is a spreadsheet's error"),
        ("id,reply\n1,a\n2,b\n1.0,c", "row 2 and row 4 repeat id '1'"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(csv, text, says):
    with pytest.raises(InputError, match=says):
        read_items(csv(text))


def test_a_reply_that_a_spreadsheet_lost_is_pointed_out(csv, caplog):
    read_items(csv("id,reply\n1,a\n2,#NAME?"))
    assert "stands for a text: row 3" in caplog.text


def test_questions_need_no_reply_and_keep_their_rows(csv):
    (item,) = read_items(csv('Title\nid,question,gold\n1,Where?,"[""a"", ""b""]"'), replies=False)
    assert (item.reply, item.reference, item.row) == ("", ("a", "b"), 3)


def test_the_gaps_of_r_are_no_labels_unless_the_scale_has_them(csv, caplog):
    labels = read_labels(csv('id,label,scale\n1,2,\n2,NA,\n3,NA,"[""NA"", ""EU""]"'))
    assert [one.label for one in labels] == ["2", None, "NA"]
    assert "read as no label: row 3\n" in caplog.text


@pytest.mark.parametrize(
    ("text", "says"),
    [('id,label\n1,"0,5"', "'0,5' is read as text"), ("id,score,rater1\n1,2,3", "give --raters")],
)
def test_labels_that_may_mean_something_else_are_pointed_out(csv, caplog, text, says):
    read_labels(csv(text))
    assert says in caplog.text


@pytest.mark.parametrize(
    "words", ["yes yes no no", "TRUE True false FALSE", "1 1,0 0 0.0", "Y y N n", "Yes 1 f FALSE"]
)
def test_an_audit_is_the_same_however_yes_and_the_criterion_are_spelt(csv, words):
    rows = [f"{at},0; Right Person ; {word} " for at, word in enumerate(words.split())]
    judge = [
        {"id": at, "criterion": "right_person", "label": label}
        for at, label in enumerate(["yes", "no", "no", "no"])
    ]
    result = audit(csv("\n".join(["ID;Criterion;Label", *rows])), judge).criteria["right_person"]
    assert (result.n, result.agreement, result.kappa) == (4, 0.75, pytest.approx(0.5))


class Answer(LenientModel):
    probe_id: str
    note: str
    votes: int = 1
    sessions: list[str] = []


def answers(source):
    rows = read_table(source, Columns({"probe_id": ("probe",)}, required=["probe_id"]))
    return [row.parse(Answer, "mend it").model_dump() for row in rows]


def test_a_row_is_the_same_model_from_a_file_a_frame_or_dicts(csv):
    path = csv("Probe;NOTE;Votes;Sessions\na;['kept'];2;['s1', 2]\nb;;;")
    meant = [
        {"probe_id": "a", "note": "['kept']", "votes": 2, "sessions": ["s1", "2"]},
        {"probe_id": "b", "note": "", "votes": 1, "sessions": []},
    ]
    frame = pd.read_csv(path, sep=";", keep_default_na=False)
    assert answers(path) == answers(frame) == answers(meant) == meant


def test_a_row_that_is_no_such_model_names_its_column(csv):
    with pytest.raises(InputError, match=r"(?s)row 2, field 'Votes'.*found 'many'.*mend it"):
        answers(csv("probe,note,Votes\na,b,many"))
