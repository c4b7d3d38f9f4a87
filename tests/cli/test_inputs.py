import json
import re
from pathlib import Path

import pytest

from personajudge import Source

GRADE = "grade items --rubric answer --history chat"


def agreement(ended):
    assert ended.code == 0, ended.err
    return json.loads(ended.out)["criteria"]["label"]["agreement"]


def test_a_chat_format_goes_to_the_history_and_a_dump_format_to_the_runs_but_not_gold(passed):
    found = passed(
        "score a=a1 a=a2 --gold gold --history chat --format mem0 --format WhatsApp --subject Ana"
    )
    assert found["runs"] == {"a": [Source("a1", format="mem0"), Source("a2", format="mem0")]}
    assert found["gold"] == Source(Path("gold"))
    assert found["history"] == Source(Path("chat"), format="whatsapp", subject="Ana")


def test_a_table_format_goes_to_the_main_input_and_a_date_order_to_all(passed):
    found = passed(f"{GRADE} --format csv --date-order dmy")
    assert found["items"] == Source(Path("items"), format="csv", date_order="dmy")
    assert found["history"] == Source(Path("chat"), date_order="dmy")


def test_a_flag_that_names_its_input_wins_wherever_it_stands(passed):
    found = passed(f"{GRADE} --date-order history=mdy --date-order dmy --format history=csv")
    assert found["history"] == Source(Path("chat"), format="csv", date_order="mdy")
    assert found["items"] == Source(Path("items"), date_order="dmy")


def test_an_encoding_spares_json_and_a_sheet_finds_the_workbook(passed, run):
    command = "grade i.jsonl --rubric answer --persona p.xlsx --encoding gbk"
    found = passed(f"{command} --history h.csv --sheet a=b")
    read = [(found[one].encoding, found[one].sheet) for one in ("items", "history", "persona")]
    assert read == [(None, None), ("gbk", None), (None, "a=b")]
    assert "--encoding INPUT=gbk" in run(*command.split(), "--history", "h.json").err


def test_an_encoding_for_one_table_never_garbles_another(passed, run):
    Path("i.csv").write_text("reply\nŁódź", encoding="utf-8")
    Path("h.csv").write_text("text\nŁódź", encoding="cp1250")
    command = "grade i.csv --rubric answer --history h.csv --encoding"
    assert "i.csv: --encoding cp1250 could garble" in run(*command.split(), "cp1250").err
    for flags in ("history=cp1250", "cp1250 --encoding items=utf-8"):
        found = passed(f"{command} {flags}")
        assert found["items"].encoding in (None, "utf-8")
        assert found["history"].encoding == "cp1250"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--format icq", "cannot be 'icq'.*whatsapp"),
        ("--format whatsapp", "none was given.*--history"),
        ("--format mem0", "--format persona=mem0"),
        ("--format csv --format jsonl", "both 'csv' and 'jsonl' for items"),
        ("--format history=csv", "'history', which was not given"),
        ("--subject Ana", "--subject is for a history"),
        ("--date-order us", "dmy, mdy, ymd"),
        ("--column reply", "FIELD=COLUMN"),
        ("--column itms.reply=a", "name one of items, persona"),
        ("--column reply=a --column reply=b", "both 'a' and 'b'"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused_with_the_way_out(run, flags, message):
    ended = run("grade", "i", "--rubric", "answer", "--persona", "p", *flags.split())
    assert ended.code == 2
    assert re.search(message, ended.err, re.DOTALL)


def test_each_input_can_have_its_own_column_for_one_field(audit, write):
    both = "id,mine,theirs\n1,yes,yes\n2,yes,no\n3,no,no\n4,no,no\n"
    write("human.csv", both), write("judge.csv", both)
    columns = ("--column", "human.label=mine", "--column", "judge.label=theirs")
    assert agreement(audit(*columns, "--json")) == 0.75


def test_a_mapping_applies_where_it_fits_and_is_refused_if_it_fits_nowhere(audit, write):
    write("judge.csv", "id,opinion\n1,yes\n2,no\n3,no\n4,yes\n")
    assert agreement(audit("--column", "label=opinion", "--json")) == 0.5
    refused = audit("--column", "label=opinon")
    assert (refused.code, refused.out) == (2, "")
    assert "opinon" in refused.err


def test_named_systems_keep_their_reading_flags(run):
    for name, label in (("old.txt", "错"), ("new.txt", "对")):
        Path(name).write_text(f"id;看法\n1;对\n2;{label}\n", encoding="gbk")
    flags = ("--encoding", "gbk", "--column", "label=看法", "--format", "csv", "--scale", "错,对")
    ended = run("compare", "old=old.txt", "new=new.txt", *flags, "--json")
    assert ended.code == 0, ended.err
    assert json.loads(ended.out)["comparisons"][0]["criteria"]["label"]["difference"] == 0.5


@pytest.mark.models
def test_the_subject_of_a_chat_is_the_one_reconstructed(run, write):
    write(
        "chat.txt",
        "01/02/2025, 09:30 - Ana: I live in Porto.\n01/02/2025, 09:31 - Bo: I live in Leeds.\n",
    )
    flags = ("--format", "whatsapp", "--subject", "Bo", "--date-order", "dmy")
    ended = run("reconstruct", "chat.txt", "--out", "runs", *flags)
    assert ended.code == 0, ended.err
    (persona,) = (one.read_text() for one in Path("runs/run-1").glob("[!.]*.json"))
    assert "Leeds" in persona
    assert "Porto" not in persona


def test_a_folder_of_suite_items_keeps_its_reading_flags(run, write):
    examples = Path(__file__).parents[2] / "examples"
    items = (examples / "suites/realcompanion/items.jsonl").read_text()
    write("data/items.jsonl", items.replace('"evidence"', '"pile"'))
    command = ("suite", "realcompanion", "demands", "--history", examples / "history.jsonl")
    mapped = run(*command, "data", "--column", "evidence=pile", "--json")
    assert mapped.code == 0, mapped.err
    assert mapped.out == run(*command, examples / "suites/realcompanion", "--json").out


def test_label_keeps_sheet_for_the_file_that_it_writes(run):
    help_text = run("label", "--help").out
    assert "--sheet FILE" in help_text
    assert "--input-sheet [INPUT=]NAME" in help_text
