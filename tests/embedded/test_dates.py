import pytest

from personajudge.core.english.dates import compare_dates, date_ranges, without_dates


@pytest.mark.parametrize(
    ("wanted", "given", "expected"),
    [
        ("7 May 2023", "2023-05-07", "same"),
        ("7 May 2023", "on May 7th, 2023", "same"),
        ("3 May", "3 May 2021", "same"),
        ("2022", "in March 2022", "same"),
        ("the 1980s", "1984", "same"),
        ("The Friday before 15 July 2023", "14 July 2023", "same"),
        ("the weekend before 17 July 2023", "July 15-16, 2023", "same"),
        ("The week before 9 June 2023", "between May 29 and June 4, 2023", "same"),
        ("The week before 9 June 2023", "last week, she said on 9 June 2023", "same"),
        ("18 March 2005", "from 18 March 2005 to 1 September 2008", "same"),
        ("7 May 2023", "May 2023", "vaguer"),
        ("7 May 2023", "early May 2023", "vaguer"),
        ("June 2023", "summer 2023", "vaguer"),
        ("1984", "the 20th century", "vaguer"),
        ("7 May 2023", "8 May 2023", "near"),
        ("7 May 2023", "7 May 2022", "other"),
        ("The week before 9 June 2023", "The week before 16 June 2023", "other"),
        ("The week before 27 June 2023", "The week before 20 June 2023", "other"),
        ("7 May 2023", "you may march on", None),
        ("a greyhound", "7 May 2023", None),
    ],
)
def test_times_are_compared_on_the_calendar(wanted, given, expected):
    assert compare_dates(wanted, given) == expected


@pytest.mark.parametrize("text", ["31 February 2023", "0 May", "the 0th century", "Jan said so"])
def test_what_is_no_real_date_never_raises(text):
    assert all(one.first <= one.last for one in date_ranges(text))
    assert compare_dates("7 May 2023", text) != "same"


def test_a_date_is_removed_with_its_offset():
    assert without_dates("a picnic the week before 9 June 2023").split() == ["a", "picnic", "the"]
