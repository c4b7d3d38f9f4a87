from datetime import datetime

import pytest

from personajudge import InputError, Source, inspect
from personajudge.core.readers import read_history


@pytest.fixture
def read(write):
    def of_ana(*lines, **options):
        path = write("chat.txt", "\n".join(lines) + "\n")
        return read_history(Source(path, subject="Ana", **options))

    return of_ana


@pytest.mark.parametrize(
    "stamp",
    [
        "14/03/2025, 21:30 - ",
        "3/14/25, 9:30\u202fPM - ",
        "\ufeff\u200e[14.03.25, 21:30:00] ",
        "\u200f[3/14/25, 9:30:00 PM] ",
        "14-03-2025 21.30 - ",
        "14/3/25, 9:30 p.\u00a0m. - ",
        "14/03/2025 à 21:30 - ",
        "[2025-03-14, 21:30:00] ",
        "2025/3/14 下午9:30 - ",
        "[2025. 3. 14. 오후 9:30:00] ",
        "١٤\u200f/٣\u200f/٢٠٢٥، ٩:٣٠ م - ",
    ],
)
def test_stamps_of_every_locale(read, stamp):
    (message,) = read(f"{stamp}Ana: at 9: see you")
    assert (message.time, message.text) == (datetime(2025, 3, 14, 21, 30), "at 9: see you")


def test_no_break_and_trailing_spaces_change_no_message(read):
    lines = ["14/03/2025, 09:30 - Ana: one", "two"]
    assert read(*(f"{line} ".replace(" ", "\u00a0") for line in lines)) == read(*lines)


def test_twelve_is_the_start_of_its_half(read):
    messages = read("3/14/25, 12:05 AM - Ana: a", "3/14/25, 12:05 PM - Ana: b")
    assert [one.time.hour for one in messages] == [0, 12]


def test_unstamped_lines_and_pasted_stamps_continue_the_message(read):
    lines = ["one", "", "Ben: two", "[14/03/2025, 08:00:00] Cy: pasted"]
    (message,) = read("14/03/2025, 09:30 - Ana: " + "\n".join(lines))
    assert message.text.split("\n") == lines


def test_android_events_and_placeholders_are_counted_and_captions_kept(write):
    said = [
        *("Ana created group", 'Ana changed the subject from "a" to "Trip: Porto"'),
        *("Ana: <Media omitted>", "Ana: <Medien ausgeschlossen>", "Ana: null", "Ana:"),
        *("Ana: You deleted this message", "Ana: IMG-20250314-WA0001.jpg (file attached)\nRex"),
        *("Ana: <3", "Ana: yes <This message was edited>"),
    ]
    result = inspect(write("a.txt", "".join(f"14/03/2025, 09:30 - {one}\n" for one in said)))
    assert (result.people, [one.text for one in result.samples]) == (["Ana"], ["Rex", "<3", "yes"])
    assert result.skipped == {
        "media without a caption": 3,
        "system events": 2,
        "messages without text": 1,
        "deleted messages and missed calls": 1,
    }


def test_an_ios_zip_is_read_without_what_ios_wrote_itself(write, zipped):
    said = [
        *("Trip: \u200eNachrichten sind verschlüsselt.", "Ana: \u200eimage omitted"),
        *("Ana: Rex \u200e<attached: 1.jpg>", "Ana: \u200eVoice call, \u200e2 min"),
        *("~\u202fBen: hi \u200e<This message was edited>", "\u202a+44\u00a07700\u202c: yo"),
    ]
    write("export/1.jpg", "x")
    chat = write("export/_chat.txt", "".join(f"[14/03/25, 09:30:00] {one}\r\n" for one in said))
    messages = read_history(Source(zipped(chat.parent), subject="ana"))
    assert [(one.speaker, one.text) for one in messages] == [
        ("Ana", "Rex"),
        ("Ben", "hi"),
        ("+44 7700", "yo"),
    ]


@pytest.mark.parametrize(
    ("stamps", "first", "cause"),
    [
        (["01/02/25, 09:30", "13/02/25, 09:30"], "2025-02-01", None),
        (["01/02/25, 09:30", "02/13/25, 09:30"], "2025-01-02", None),
        (["02/02/25, 09:30"], "2025-02-02", None),
        (["11/02/25, 09:30", "01/03/25, 09:30"], "2025-02-11", "in sequence"),
        (["02/11/25, 09:30", "03/01/25, 09:30"], "2025-02-11", "in sequence"),
        (["25/03/30, 09:30", "25/04/01, 09:30"], "2025-03-30", "in sequence"),
        ([f"25/03/{day}, 09:30" for day in (14, 15, 16)], "2025-03-14", "changes least"),
        (["01.02.25, 09:30"], "2025-02-01", "dots"),
        (["1/2/25, 9:30 AM", "1/3/25, 9:30 AM"], "2025-01-02", "AM and PM"),
        (["01/02/2025, 9:30 am"], "2025-02-01", "am and pm"),
    ],
)
def test_the_whole_file_tells_the_date_order(read, caplog, stamps, first, cause):
    messages = read(*(f"{stamp} - Ana: hi" for stamp in stamps))
    assert str(messages[0].time.date()) == first
    assert cause in caplog.text if cause else not caplog.text


def test_an_ambiguous_order_is_refused_until_it_is_given(read):
    line = "01/02/2025, 09:30 - Ana: hi"
    with pytest.raises(InputError, match=r"(?s)row 1.*2025-02-01 or 2025-01-02.*--date-order"):
        read(line)
    assert [read(line, date_order=order)[0].time.month for order in ("dmy", "mdy")] == [2, 1]


def test_a_date_that_does_not_fit_names_its_line(read):
    with pytest.raises(InputError, match="row 3: '02/14/2025' is not a date with the day first"):
        read(*(f"{day}/2025, 09:30 - Ana: hi" for day in ("13/02", "14/02", "02/14")))


def test_ids_outlast_a_later_export_that_starts_later_in_another_locale(read):
    before = read(*(f"14/03/2025, 09:30 - Ana: {text}" for text in ("first", "ok", "ok")))
    after = read(*(f"[3/14/25, 9:30:07 AM] Ana: {text}" for text in ("ok", "ok", "new")))
    assert [one.id for one in before[1:]] == [one.id for one in after[:2]]
    assert len({one.id for one in before + after}) == 4


def test_lines_stay_in_file_order(read):
    messages = read("15/03/2025, 09:30 - Ana: a", "14/03/2025, 09:30 - Ana: b")
    assert [(one.text, one.session) for one in messages] == [
        ("a", "2025-03-15"),
        ("b", "2025-03-14"),
    ]
