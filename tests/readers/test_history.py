from datetime import datetime

import pytest

from personajudge import InputError
from personajudge.core.readers import read_history
from personajudge.core.records import Message


def said(**cells):
    return {"role": "user", "text": "hi", **cells}


def times(*values):
    return [message.time for message in read_history([said(time=value) for value in values])]


def test_usual_roles_are_understood_and_system_rows_skipped_aloud(caplog):
    roles = ["system", "Human", "AI", "tool", "bot"]
    messages = read_history([{"role": role, "content": role} for role in roles])
    assert [(m.id, m.role, m.text) for m in messages] == [
        ("m2", "user", "Human"),
        ("m3", "assistant", "AI"),
        ("m5", "assistant", "bot"),
    ]
    assert "skipped 2 system or tool message(s): row 1, 4" in caplog.text


def test_speaker_gives_the_role_only_when_nothing_else_does():
    assert read_history([{"speaker": "bot", "text": "a"}])[0].role == "assistant"
    assert read_history([said(speaker="bot")])[0].role == "user"
    with pytest.raises(InputError, match="field 'speaker': 'Ana' is not a role"):
        read_history([{"speaker": "Ana", "text": "a"}])


def test_ids_are_unique_within_a_person():
    rows = [said(id=1, person="a"), said(id=1, person="b")]
    assert len(read_history(rows)) == 2
    with pytest.raises(InputError, match="row 1 and row 3 repeat id '1'"):
        read_history([*rows, said(id="1.0", person="a")])


def test_ids_that_only_look_alike_stay_apart():
    ids = ["007", "7", "1.10", "1.1", "12345678901234567891"]
    assert [m.id for m in read_history([said(id=one) for one in ids])] == ids


def test_one_missing_id_is_an_error():
    with pytest.raises(InputError, match="row 2, field 'id'"):
        read_history([said(id=1), said()])


def test_a_history_of_system_rows_is_an_error():
    with pytest.raises(InputError, match="every row is a system"):
        read_history([said(role="system")])


def test_records_come_back_unchanged():
    message = Message(id="a", role="user", text=" x\n", time=datetime(2025, 1, 2), tags={"k": [1]})
    assert read_history(iter([message])) == [message]


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-03-14T09:30:00",
        "2025-03-14T10:30:00+01:00",
        "2025/03/14 09:30",
        "14.03.2025 09:30",
        "3/14/25 9:30 AM",
        "Mar 14, 2025, 09:30:00",
        "9:30 am on 14 March, 2025",
        "14 Mar 2025 12:30 GMT+3",
        "Fri, 14 Mar 2025 09:30:00 GMT",
        1741944600,
        1741944600000,
        "1741944600.0",
    ],
)
def test_times_are_naive_utc_in_any_spelling(spelling):
    assert times(spelling) == [datetime(2025, 3, 14, 9, 30)]


def test_the_column_tells_day_from_month():
    assert times("01/02/2025", "13/02/2025")[0] == datetime(2025, 2, 1)
    assert times("01/02/2025", "02/13/2025")[0] == datetime(2025, 1, 2)


@pytest.mark.parametrize("column", [["01/02/2025"], ["13/02/2025", "02/13/2025"]])
def test_ambiguous_dates_are_refused(column):
    with pytest.raises(InputError, match="ambiguous"):
        times(*column)


@pytest.mark.parametrize(
    "value", ["soon", "9:30", "14 March", 3, "2025-02-30", "2025-1-2 9:30 CST"]
)
def test_no_part_of_a_time_is_made_up(value):
    with pytest.raises(InputError, match="field 'time'"):
        times(value)
