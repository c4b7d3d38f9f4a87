from datetime import datetime

import pytest

from personajudge import InputError
from personajudge.core.readers import read_items
from personajudge.core.records import Item


def item(**cells):
    return read_items([{"id": "a", "reply": "b", **cells}])[0]


def test_usual_names_are_read_and_missing_ids_are_made_aloud(caplog):
    rows = [{"Question": "q", "references": [34, "x"], "answer": "a", "human": "Yes"}]
    assert read_items(rows) == [
        Item(
            id="item-1", prompt="q", reference=("34", "x"), reply="a", tags={"human": "Yes"}, row=1
        )
    ]
    assert "no id column" in caplog.text


def test_an_empty_reply_is_valid_and_a_missing_one_is_not(write):
    assert read_items(write("a.csv", "id,reply\n1,\n"))[0].reply == ""
    with pytest.raises(InputError, match="reply is missing"):
        item(reply=None)


def test_an_answer_beside_a_reply_is_not_guessed_to_be_the_reference(caplog):
    assert item(answer="c") == Item(id="a", reply="b", tags={"answer": "c"}, row=1)
    assert "--column reference=answer" in caplog.text


@pytest.mark.parametrize(
    ("cell", "reference"),
    [
        ('["a", 2]', ("a", "2")),
        ("['a', 'b']", ("a", "b")),
        ("[laughs] a, b", ("[laughs] a, b",)),
        ("", ()),
    ],
)
def test_lists_in_cells(write, cell, reference):
    assert read_items(write("a.tsv", f"id\treply\tgold\n1\tx\t{cell}\n"))[0].reference == reference


def test_a_broken_list_in_a_cell_is_not_taken_as_text(write):
    with pytest.raises(InputError, match="row 2, field 'gold'"):
        read_items(write("a.tsv", 'id\treply\tgold\n1\tx\t["a", "b"\n'))


def test_context_turns_keep_their_role():
    turns = [{"role": "user", "text": "a"}, {"role": "assistant", "content": "b"}, "c"]
    assert item(context=turns).context == ("user: a", "assistant: b", "c")
    with pytest.raises(InputError, match="field 'context'"):
        item(context=[{"role": "user"}])


def test_message_ids_are_spelled_as_in_a_history():
    read = item(evidence=[1.0, "2.0", "007"], probe=3.0)
    assert (read.evidence, read.probe) == (("1", "2", "007"), "3")


def test_tags_may_be_names_and_lose_nothing_to_a_column():
    assert item(tags=["x", "y"]).tags == {"x": True, "y": True}
    assert item(tags={"k": 1}, k=2).tags == {"k": 2, "tags.k": 1}


def test_needs_memory_is_yes_or_no():
    flags = [item(needs_memory=value).needs_memory for value in ("Yes", 1.0, "FALSE", 0, "")]
    assert flags == [True, True, False, False, None]
    with pytest.raises(InputError, match="field 'needs_memory'"):
        item(needs_memory="maybe")


def test_a_repeated_id_names_both_rows(write):
    with pytest.raises(InputError, match="row 2 and row 4"):
        read_items(write("a.csv", "id,reply\n1,a\n2,b\n1.0,c\n"))


def test_records_come_back_unchanged():
    record = Item(
        id="a", reply="", reference=("[1]",), needs_memory=False, time=datetime(2025, 1, 2)
    )
    assert read_items([record]) == [record.model_copy(update={"row": 1})]


def test_ids_typed_into_one_cell_are_a_list_and_text_is_not(write):
    path = write("items.csv", 'id,reply,evidence\na,x,m1; m3\nb,x,"I have 2, she has 3"\n')
    assert [item.evidence for item in read_items(path)] == [("m1", "m3"), ("I have 2, she has 3",)]
