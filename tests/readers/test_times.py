"""A spelling of a time gives the right moment, or an error that names the doubt."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from openpyxl import Workbook

from personajudge import InputError, Source
from personajudge.core.readers import read_history, read_items, read_personas

DAYS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y %m %d", "%Y%m%d", "%Y年{m}月{d}日", "%Y. {m}. {d}."),
    *("%d %B %Y", "%B {d}, %Y", "%a, %d %b %Y", "%A {d}th of %B %Y", "%d-%b-%Y", "%Y-%b-%d"),
    *("%d-%b-%y", "{d}. %b %Y", "%b. {d} %Y"),
]
DOUBTFUL_DAYS = [
    *(
        mark.join(parts)
        for mark in "/.- "
        for year in ("%Y", "%y")
        for parts in (("%d", "%m", year), ("%m", "%d", year), ("{d}", "{m}", year))
    ),
    *("%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%y%m%d", "%d%m%Y", "%m%d%Y", "%d %b", "%m/%d"),
]
CLOCKS = ["%H:%M", "%H:%M:%S", "%H.%M", "%H.%M.%S", "%Hh%M", "%I:%M %p", "{i}.%M%p", "%H:%M:%S,000"]
ZONES = {
    **dict.fromkeys(("", "Z", " UTC", " GMT", " +0000"), 0),
    **dict.fromkeys(("+03:00", " +0300", "+03", " GMT+3", " GMT +3", " UTC + 03:00"), 180),
    **dict.fromkeys(("-05:00", " UTC-5", " GMT −5", " -0500 EST", " GMT-0500 (Eastern)"), -300),
    " (UTC+5:30)": 330,
}
DOUBTFUL_ZONES = {" CST": -360, " IST": 330, " Europe/Moscow": 180, " A": 60, " UTC+5.5": 330}
WHOLE = ["%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%d_%H%M", "%a %b %d %H:%M:%S %Y"]
DOUBTFUL_WHOLE = ["%Y%m%d%H", "%y%m%d%H%M%S", "%d%m%Y%H%M", "%H:%M", "%H%M %d.%m.%Y"]


def time_of(*texts, **options):
    rows = [{"role": "user", "text": "a", "time": text} for text in texts]
    return read_history(rows, **options)[0].time


def spelt(rng, days, zones, whole):
    """A text, and the moment that its writer meant."""
    when = datetime(2001, 1, 1) + timedelta(seconds=rng.randrange(29 * 365 * 86400))
    day, clock, zone = rng.choice(days), rng.choice(CLOCKS), rng.choice([*zones])
    pattern, ahead = rng.choice(
        [
            (day, 0),
            (rng.choice(whole), 0),
            (f"{day}{rng.choice([' ', ', ', ' at '])}{clock}{zone}", zones[zone]),
            (f"{day} {clock}{zone}", zones[zone]),
            (f"{clock} on {day}", 0),
        ]
    )
    if "%S" not in pattern:
        when = when.replace(second=0)
    if "%M" not in pattern:
        when = when.replace(minute=0, hour=when.hour * ("%H" in pattern))
    pattern = pattern.format(d=when.day, m=when.month, i=when.hour % 12 or 12)
    return when.strftime(pattern), when - timedelta(minutes=ahead)


@pytest.mark.slow
def test_a_time_is_right_or_refused_and_never_wrong():
    rng, refused = Random(0), 0
    for _ in range(4000):
        text, meant = spelt(
            rng, DAYS + DOUBTFUL_DAYS, ZONES | DOUBTFUL_ZONES, WHOLE + DOUBTFUL_WHOLE
        )
        try:
            assert time_of(text) == meant, text
        except InputError:
            refused += 1
    assert 1000 < refused < 2800


@pytest.mark.slow
def test_a_spelling_that_leaves_no_doubt_is_read():
    rng = Random(1)
    for _ in range(2000):
        text, meant = spelt(rng, DAYS, ZONES, WHOLE)
        # Twelve digits up to 2012 may also open with a short year and a month.
        if not (len(text) == 12 and text.isdigit() and meant.year <= 2012):
            assert time_of(text) == meant, text


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_unix_time_is_read_in_any_unit(unit):
    when = datetime(2025, 3, 14, 9, 30)
    assert time_of(int(when.replace(tzinfo=UTC).timestamp()) * unit) == when


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("2025031409", "may be Unix time, or a date such as 2025-03-14 09:00"),
        ("01 02 2025", "may be dmy or mdy"),
        ("25-03-14", "may be dmy or ymd"),
        ("3/14/55", "1955 or in 2055"),
        ("2025-03-14 09:30 CST", "has 'cst'"),
        ("March 14", "not a date with a year"),
        ("2025-02-30", "no day and time of the calendar"),
    ],
)
def test_an_error_names_the_doubt(text, doubt):
    with pytest.raises(InputError, match=f"row 1, field 'time': .*{doubt}"):
        time_of(text)


def test_other_dates_or_the_option_settle_the_order(write):
    assert time_of("01.02.25 09.30", "14.03.2025") == datetime(2025, 2, 1, 9, 30)
    assert time_of("1/2/25", "3/14/25") == datetime(2025, 1, 2)
    path = write("a.csv", "role,text,time\nuser,a,25-03-14\n")
    assert read_history(Source(path, date_order="ymd"))[0].time == datetime(2025, 3, 14)


def test_the_digits_of_a_date_in_an_export_are_no_unix_time():
    chats = [{"messages": [{"role": "user", "content": "a", "time": 202503140930}]}] * 2
    assert read_history(chats)[0].time == datetime(2025, 3, 14, 9, 30)


@pytest.mark.parametrize(
    ("end", "last", "after"),
    [
        (2026, "2026-12-31T23:59", "2027-01-01"),
        ("2024-02", "2024-02-29T23:59", "2024-03-01"),
        ("December 2025", "2025-12-31T23:59", "2026-01-01"),
        ("2025-03-14", "2025-03-14T23:59", "2025-03-15"),
        ("2025-03-14T00:00", "2025-03-13T23:59", "2025-03-14"),
        ("9999-12-31", "9998-01-01", "9999-12-31"),
    ],
)
def test_a_claim_holds_to_the_end_of_its_last_period(end, last, after):
    (persona,) = read_personas([{"value": "a", "valid_to": end}])
    for claim in (*persona.claims, *read_personas(persona)[0].claims):
        assert not claim.is_superseded(datetime.fromisoformat(last))
        assert claim.is_superseded(datetime.fromisoformat(after))


def test_a_bare_day_stays_one_in_a_sheet_and_when_read_again(tmp_path):
    book = Workbook()
    for row in (["id", "reply", "time"], [1, "a", datetime(2025, 3, 1)]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    (item,) = read_items(read_items(tmp_path / "a.xlsx"))
    assert (item.time, item.whole_day) == (datetime(2025, 3, 1), True)
