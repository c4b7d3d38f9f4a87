import subprocess
import sys
from datetime import datetime

import pytest

from personajudge.core.english.quantities import quantities
from personajudge.core.values import answered_values, lacks_date, respelt, values_clash, with_dates

TUESDAY = datetime(2022, 3, 1, 12)


@pytest.mark.parametrize(
    ("text", "amount", "dimension"),
    [
        ("half a million", 500_000, None),
        ("a quarter of a million dollars", 250_000, "dollars"),
        ("two and a half hours", 2.5, "time"),
        ("an hour and a half", 1.5, "time"),
        ("two years and a half", 2.5, "time"),
        ("two and a half million", 2_500_000, None),
        ("half a dozen", 6, None),
        ("half an hour", 30, "time"),
        ("3万", 30_000, None),
        ("3万5", 35_000, None),
        ("1.2亿", 120_000_000, None),
    ],
)
def test_fractions_and_scales(text, amount, dimension):
    assert [one[:2] for one in quantities(text)] == [(amount, dimension)]


@pytest.mark.parametrize(
    ("text", "like", "expected"),
    [
        ("Bed at 23:00.", "bedtime: 11 pm", "Bed at 11 pm."),
        ("Works 09:00-17:00", "9am to 5pm", "Works 9am-5pm"),
        ("我晚上7点半吃饭", "dinner: 19:30", "我19:30吃饭"),
        ("Up at half past six in the morning", "06:30", "Up at 06:30"),
        ("Call 020 7946 0321.", "phone: +44 20 7946 0321", "Call +44 20 7946 0321."),
        ("It is (415) 555-0142", "phone: 4155550142", "It is 4155550142"),
        ("Passport xk2047719", "passport: XK 204 7719", "Passport XK 204 7719"),
        ("Born 1990-03-14", "born 14 March 1990", "Born 14 March 1990"),
        ("Nací el 14 de marzo de 1990", "1990年3月14日", "Nací el 1990年3月14日"),
        ("I earn $85k", "salary: $85,000", "I earn $85,000"),
        ("I have two cats", "Has 2 cats", "I have 2 cats"),
        ("It took an hour and a half", "90 minutes", "It took 90 minutes"),
        ("月薪3万", "salary: 30,000", "月薪30,000"),
        ("Tablets at 9:00", "9 pm", None),
        ("Tablets at 09:00", "9 pm", None),
        ("I ran 1.5 km", "15 km", None),
        ("I am 1.82 m", "180 cm", None),
        ("No one came", "Has 1 cat", None),
        ("Born in March 1990", "14 March 1990", None),
    ],
)
def test_equal_values_take_one_spelling(text, like, expected):
    assert respelt(text, like) == (expected or text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Takes tablets at 9 pm", "tablets: 09:00"),
        ("晚上7点半吃饭", "Dines at 7 pm"),
        ("phone: 020 7946 0321", "Her number is 020 7946 0312"),
        ("passport: XK 204 7719", "passport: XL2047719"),
        ("Born on March 14, 1990", "Nació el 15 de marzo de 1990"),
        ("Moved in 2019", "Moved in May 2020"),
        ("Swims on Mondays", "Swims every Tuesday"),
        ("Has two kids", "Has 3 children"),
        ("有两只猫", "有三只猫"),
        ("age: 34", "Is 43 years old"),
        ("Weighs 70 kg", "Weighs 70 lb"),
        ("Earns $85,000 a year", "Earns $95k per year"),
    ],
)
def test_different_values_clash(one, other):
    assert values_clash(one, other)
    assert values_clash(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Tablets at 9:00", "Tablets at 9 pm"),
        ("Up before 7 am", "Up at 6:30 am"),
        ("Works 9am to 5pm", "At work at 11 am"),
        ("+44 20 7946 0321", "020 7946 0321"),
        ("Born in 1990", "Born on 14 March 1990"),
        ("Born 03/04/1990", "Born on 3 April 1990"),
        ("Studied from 2015 to 2019", "Studied in 2017"),
        ("Studied until 2019", "Studied since 2015"),
        ("Away 3-7 May", "Away on May 5"),
        ("Works Monday to Friday", "Works on Tuesdays"),
        ("Swims on Mondays and Fridays", "Swims on Fridays"),
        ("Runs about 5 km", "Runs 6 km"),
        ("Runs 5-10 km", "Runs 7 km"),
        ("Runs five to ten km", "Runs 7 km"),
        ("Runs 5 km", "Runs 3 miles"),
        ("Has 2 kids", "Has kids aged 5 and 7"),
        ("Has 3 pets", "Has 2 cats and a dog"),
        ("Earns $60,000 a year", "Earns $5,000 a month"),
        ("Is 34 years old", "Has taught for 5 years"),
        ("Is in her 30s", "Is 34"),
        ("Paga 1.200 euros", "Paga 1200 euros"),
        ("Sleeps 7 hours 30 minutes", "Sleeps 7.5 hours"),
        ("Sleeps 7 hours and 30 minutes", "Sleeps 7.5 hours"),
        ("Has 3 cats", "Has 2 black cats and 1 white cat"),
        ("Has lived here since 2019", "Lived here in 2021"),
        ("Moved in winter 2019", "Moved in January 2020"),
        ("Works Mon-Fri and Saturday", "Works Tuesday"),
        ("Likes tea", "Has 2 cats"),
    ],
)
def test_values_that_may_agree_do_not_clash(one, other):
    assert not values_clash(one, other)
    assert not values_clash(other, one)


@pytest.mark.parametrize(
    ("text", "claim", "expected"),
    [
        ("I gave blood yesterday.", "on February 28, 2022", "I gave blood on February 28, 2022."),
        ("I gave blood yesterday.", "in Feb 2022", "I gave blood in Feb 2022."),
        ("I fell yesterday.", "on 2026-09-13", "I fell on February 28, 2022."),
        ("I ran this morning", "on 2022-03-01", "I ran on 2022-03-01"),
        ("Met last Friday", "on 25 February", "Met on 25 February"),
        (
            "Met last Friday",
            "the Friday before 1 March 2022",
            "Met on the Friday before 1 March 2022",
        ),
        ("Met last week", "the week before 1 March 2022", "Met in the week before 1 March 2022"),
        ("Got it three years ago", "in 2019", "Got it in 2019"),
        ("Moved about 3 yrs ago", "moved: 2019", "Moved in 2019"),
        ("Moved a year and a half ago", "in 2020", "Moved in 2020"),
        ("I move next month", "on April 5, 2022", "I move in April 2022"),
        ("Ill since yesterday", "in 2020", "Ill since February 28, 2022"),
        ("I've taught for 3 years", "since 2019", "I've taught since 2019"),
        ("我三年前养了兔子", "2019年养了兔子", "我2019年养了兔子"),
        ("我上个月搬家了", "2021年5月搬家", "我2022年2月搬家了"),
        ("上周五去了", "2022年2月25日", "2022年2月25日去了"),
        ("Doné ayer", "el 28 de febrero de 2022", "Doné el 28 de febrero de 2022"),
        ("Llegué hace tres años", "Llegó en 2019", "Llegué en 2019"),
        ("Corro por la mañana", "en 2022", None),
        ("I taught for 3 years", "since 2019", None),
        ("The last week of term may be my second", "in 2022", None),
        ("I gave blood yesterday.", "Gave blood", None),
        ("I walked yesterday.", "Walks 2000 steps", None),
    ],
)
def test_relative_dates_count_from_the_message(text, claim, expected):
    assert with_dates(text, TUESDAY, claim) == (expected or text)
    assert with_dates(text, None, claim) == text


@pytest.mark.parametrize(
    ("claim", "text", "lacks"),
    [
        ("Fell on September 13, 2026", "I fell yesterday", True),
        ("Moved in 2015", "I moved", True),
        ("Moved on 3 May 2015", "I moved in 2015", True),
        ("Moved in 2019", "I moved three years ago", False),
        ("Moved in 2015", "2015 was when I moved", False),
        ("Moved in February 2022", "I just moved", False),
        ("Moved on 3 May 2021", "I moved on May 3rd", False),
        ("Moved in July 2021", "I moved last summer", False),
        ("Moved in 2021", "I moved last summer", False),
        ("Moved on May 3", "I moved", False),
        ("rent: 2000", "I pay two thousand", False),
    ],
)
def test_a_date_needs_a_source(claim, text, lacks):
    assert lacks_date(claim, text, TUESDAY) is lacks


@pytest.mark.slow
def test_english_needs_no_heavy_import():
    program = (
        "import sys; from personajudge.core.values import *\n"
        "values_clash('On January 3 at 9 pm, 555 0142', '2 jobs since 2019, 555 0143')\n"
        "assert not {'dateparser', 'phonenumbers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("reference", "reply", "text", "other"),
    [
        ("7:30 am", "At half past seven", "At 7:30 am", None),
        ("7:10 pm", "ten past seven", "7:10 pm", None),
        ("7:45 am", "seven forty-five am", "7:45 am", None),
        ("60 minutes", "It takes an hour", "It takes 60 minutes", None),
        ("45 minutes", "three quarters of an hour", "45 minutes", None),
        ("twice a week", "two times per week", "twice per week", None),
        ("90分钟", "要一个半小时", "要90分钟", None),
        ("60公斤", "120斤", "60公斤", None),
        ("07:30", "At 19:30", None, "19:30"),
        ("two hours", "150 minutes", None, "150 minutes"),
        ("$50", "€50", None, "€50"),
        ("twice a week", "twice a month", None, "twice"),
        ("两个小时", "两个半小时", None, "两个半小时"),
        ("2", "Twice, in 2019 and 2021", None, None),
        ("5 km", "about 6 km", None, None),
        ("about 5 km", "roughly 20 km", None, "20 km"),
        ("over 5 km", "20 km", None, None),
        ("two days", "You swim once a week", None, None),
        ("三年", "有一天我上三年级", None, None),
    ],
)
def test_an_answer_is_compared_by_value(reference, reply, text, other):
    found = answered_values("", reference, reply)
    assert (found.text, found.other) == (text or reply, other)


def test_a_value_that_the_question_gives_is_no_rival_answer():
    assert (
        answered_values("What follows the 9 am class?", "2 pm", "After 9 am, at 9 am").other is None
    )
