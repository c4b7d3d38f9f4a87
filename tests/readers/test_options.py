"""A Source says what a file's content cannot, and a setting that fits nothing is an error."""

import json
import os
from datetime import datetime

import pytest
from openpyxl import Workbook

from personajudge import InputError, Source
from personajudge.core.readers import load_document, read_history, read_items, read_labels
from personajudge.core.readers.notices import collecting
from personajudge.core.readers.shared_columns import check_columns
from personajudge.core.readers.tables import table_format

ODD = "Export of 3 May\nKey;Bot Said;answer\n1;Leeds;Porto\n"
CHAT = "role,said\nuser,hello\n"


@pytest.fixture
def save(tmp_path):
    def saved(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(tmp_path / name, **options)

    return saved


@pytest.mark.parametrize(
    "columns",
    [
        {"id": "Key", "reply": "Bot Said", "reference": "answer"},
        {"ID": "key", "Reply": "bot_said", "reference": "ANSWER"},
        {"Key": "id", "Bot Said": "reply", "answer": "reference"},
    ],
)
def test_a_mapping_works_in_any_case_and_either_way_round(save, columns):
    (item,) = read_items(save("a.csv", ODD, columns=columns))
    assert (item.id, item.reply, item.reference, item.tags) == ("1", "Leeds", ("Porto",), {})


def test_a_mapping_beats_the_fields_own_name(save):
    (item,) = read_items(save("a.csv", "id,reply,new\n1,old,fresh", columns={"reply": "new"}))
    assert (item.reply, item.tags) == ("fresh", {"reply": "old"})


def test_a_mapping_reaches_into_nested_objects(save):
    rows = [{"id": 1, "out": {"choices": [{"Text": "a"}, {"Text": "b"}]}}]
    source = save("a.json", json.dumps({"runs": rows}), columns={"reply": "out.choices.-1.text"})
    assert read_items(source)[0].reply == "b"


@pytest.mark.parametrize(
    ("columns", "says"),
    [
        ({"reply": "bot"}, "no column 'bot'. The columns are 'Key', 'Bot Said', 'answer'"),
        ({"replay": "Bot Said"}, "no field 'replay'.*The fields are id, reply, prompt"),
        ({"reply": "Key", "Bot Said": "reply"}, "both 'Key' and 'Bot Said'"),
    ],
)
def test_a_mapping_that_does_not_fit_is_an_error(save, columns, says):
    with pytest.raises(InputError, match=says):
        read_items(save("a.csv", ODD, columns=columns))


def test_each_input_takes_its_part_of_a_shared_mapping(save):
    columns = {"reply": "Bot Said", "said": "text"}
    items, chat = save("a.csv", ODD, columns=columns), save("b.csv", CHAT, columns=columns)
    check_columns([items, chat])
    assert (read_items(items)[0].reply, read_history(chat)[0].text) == ("Leeds", "hello")


def test_a_pair_that_no_input_can_use_lists_every_inputs_columns(save):
    columns = {"reply": "bot"}
    with pytest.raises(InputError, match=r"'Bot Said', 'answer', 'role', 'said'.*reference, reply"):
        check_columns([save("a.csv", ODD, columns=columns), save("b.csv", CHAT, columns=columns)])


def test_a_pair_for_a_field_of_another_kind_of_table_is_an_error(save):
    items = save("a.csv", ODD, columns={"label": "Bot Said"})
    check_columns([items])
    with pytest.raises(InputError, match="no field 'label'"):
        read_items(items)


def test_a_pair_stays_with_the_source_that_carries_it(save):
    table = "id,ann,bo\n1,yes,no\n"
    both = [save(f"{name}.csv", table, columns={"label": name}) for name in ("ann", "bo")]
    check_columns(both)
    assert [read_labels(source)[0].label for source in both] == ["yes", "no"]


def test_checking_a_mapping_leaves_warnings_to_the_reader(save):
    source = save("a.csv", "id,said\n1,a\n", columns={"reply": "said"}, sheet="1")
    with collecting() as notices:
        check_columns([source])
    assert notices.warnings == []


def test_a_column_that_first_appears_far_down_is_found(save):
    rows = [{"id": 1, "reply": "x" * 2**20}, {"id": 2, "reply": "y", "key": "z"}]
    source = save("a.jsonl", "\n".join(map(json.dumps, rows)), columns={"reference": "key"})
    check_columns([source])
    assert read_items(source)[1].reference == ("z",)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")  # noqa: PTH112
def test_a_pipe_survives_being_checked_and_detected():
    outlet, inlet = os.pipe()
    os.write(inlet, ODD.encode())
    os.close(inlet)
    source = Source(f"/dev/fd/{outlet}", columns={"reply": "Bot Said"})
    check_columns([source])
    assert (table_format(source), read_items(source)[0].reply) == ("csv", "Leeds")
    os.close(outlet)


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", (2003, 2, 1)), ("mdy", (2003, 1, 2)), ("ymd", (2001, 2, 3))]
)
def test_the_date_order_settles_an_ambiguous_date(save, order, day):
    source = save("a.csv", "id,reply,time\n1,a,01/02/03\n", date_order=order)
    assert read_items(source)[0].time == datetime(*day)


def test_a_named_encoding_is_used_without_a_warning(save, caplog):
    source = save("a.csv", "id,label\n1,是\n".encode("gbk"), encoding="gbk")
    assert (read_labels(source)[0].label, caplog.text) == ("是", "")


@pytest.mark.parametrize(
    ("content", "options", "says"),
    [
        ("id,words\n1,a", {}, "--column reply=COLUMN"),
        ("id,answer,generated_answer\n1,a,b", {}, "--column reply=COLUMN"),
        ("id,reply,time\n1,a,01/02/2025", {}, "--date-order"),
        ("id,reply,time\n1,a,14/02/2025", {"date_order": "mdy"}, "not a date in the order mdy"),
        ("id,reply\n1,a", {"date_order": "day"}, "dmy, mdy or ymd"),
        (b"id,reply\n1,\xe9", {"encoding": "utf-8"}, "row 2: this is not UTF-8"),
        ("id,reply\n1,a", {"encoding": "rot13"}, "not a text encoding"),
        ("id,reply\n1,a", {"format": "parquet"}, "csv, tsv, jsonl, json, yaml, xlsx"),
    ],
)
def test_an_error_names_the_setting_that_mends_it(save, content, options, says):
    with pytest.raises(InputError, match=says):
        read_items(save("a.csv", content, **options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("csv", "id;reply\n1;a"),
        ("tsv", "id\treply\n1\ta"),
        ("jsonl", '{"id": 1, "reply": "a"}\n{"id": 2, "reply": "a"}'),
        ("json", '[{"id": 1, "reply": "a"}]'),
    ],
)
def test_the_format_is_told_by_content_and_a_named_one_beats_the_suffix(save, name, content):
    assert table_format(save("a.txt", content.encode("utf-16"))) == name
    assert read_items(save("a.yaml", content, format=name))[0].reply == "a"


def test_a_document_is_read_in_the_named_format(save):
    assert load_document(save("a.json", "a: 1", format="yaml")) == {"a": 1}


def test_a_sheet_is_chosen_by_name_or_place(tmp_path):
    book, path = Workbook(), tmp_path / "a.xlsx"
    for title in ("Run A", "Run B"):
        sheet = book.create_sheet(title)
        sheet.append(["id", "reply"])
        sheet.append([1, title])
    book.save(path)
    assert [read_items(Source(path, sheet=s))[0].reply for s in ("run b", "2")] == [
        "Run B",
        "Run A",
    ]
    with pytest.raises(InputError, match="--sheet"):
        read_items(path)
    with pytest.raises(InputError, match="found 'Sheet', 'Run A', 'Run B'"):
        read_items(Source(path, sheet="Run C"))
