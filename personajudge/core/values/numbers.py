"""Amounts and identifying numbers, where they stand in a text."""

import math
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from personajudge.core.english.quantities import (
    CARDINAL,
    HAN_SCALED,
    SCALE,
    UNIT,
    Quantity,
    han_number,
    quantities,
)
from personajudge.core.english.words import FUNCTION_WORDS, stem
from personajudge.core.text import memoized

# Amounts, with what they count.

_AND_A_HALF = r"(?:[ -]and[ -]a[ -]half)?"
_HAN_UNITS = {
    name: quantities(size)[0]
    for size, names in {
        "1 minute": "分钟 分鐘",
        "1 hour": "小时 小時 钟头 鐘頭",
        "1 day": "天",
        "1 week": "周 週 星期 礼拜",
        "1 month": "月",
        "1 year": "年",
        "1 cm": "厘米 公分",
        "1 km": "公里 千米",
        "1 m": "米",
        "1 kg": "公斤 千克",
        "500 g": "斤",
        "1 g": "克",
    }.items()
    for name in names.split()
}
_HAN_NUMBER = (
    r"\d{1,9}(?:\.\d{1,9})?|[一二两兩三四五六七八九十][零一二两三四五六七八九十百千万]{0,8}?"
)
# Not the 一 of 有一天 (one day) or 一周两次 (twice a week), nor 三年级, 一米八 or 周一.
_HAN_MEASURE = (
    rf"(?<![第周期几每这那哪上下前后\d.零一二两三四五六七八九十百千万])(?!(?<=有)一天)"
    rf"(?P<count>{_HAN_NUMBER}|(?=半))(?: ?[个個])?(?P<half>半[个個]?)? ?"
    rf"(?P<unit>{'|'.join(_HAN_UNITS)})(?<![^个個半]月)(?P<half_more>半)?"
    r"(?![级級代]|[^\W\d]{0,2}[一两二三四五六七八九\d]+[次回遍顿])(?!(?<=米)[五六七八九\d])"
)
# Elsewhere "a day" is a rate or an idiom.
_BEFORE_A_SPAN = "|".join(
    f"(?<=\\b{word} )"
    for word in "for take takes took lasts lasted spent spends about around exactly".split()
)
_AMOUNT = re.compile(
    rf"(?<![a-z\d])(?:{_HAN_MEASURE}|(?P<scaled>{HAN_SCALED})"
    rf"|(?P<often>once|twice|(?:\d\d?|{CARDINAL}) times?)(?= (?:an?|per|each|every) (?:{UNIT})\b)"
    rf"|(?:^|(?<=: )|{_BEFORE_A_SPAN})an? (?P<span>minute|hour|day|week|fortnight|month|year)\b"
    r"(?![ -](?:and a half|off|out|trip|old)|['’-])"
    r"|(?<![第周期几一])(?P<han>[二两兩三四五六七八九十][零一二三四五六七八九十百千万]{0,8})"
    r"(?=[个個只隻岁歲年次位名条本辆天元块塊口])"
    r"|\d ?(?:'|’|ft|feet|foot) ?\d\d?(?:\"|”| inches)?(?!\d)"
    rf"|(?:[$€£] ?)?(?:(?P<digits>\d+(?:[.,]\d+)*)"
    rf"|(?:half|(?:a |three[ -])?quarters? of) an?(?= (?:{SCALE}|{UNIT})\b)"
    rf"|(?:{CARDINAL})(?:[ -](?:{CARDINAL}))?\b"
    rf"|an?(?= (?:(?:{SCALE})|(?:{UNIT}) and a half)\b)){_AND_A_HALF}"
    rf"(?P<scale> ?(?:{SCALE})\b(?:(?: and)? (?:{CARDINAL})(?:[ -](?:{CARDINAL}))?\b)?){{0,3}}"
    rf"(?:[ -]?(?:{UNIT})s?\b(?![ -]old){_AND_A_HALF})?(?![a-z\d]))",
    re.IGNORECASE,
)
_CLEAR_DIGITS = re.compile(r"(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d\d?)?|0\.\d+")
_AGE = re.compile(r"(?i)[ -](?:years?|yrs?)[ -]old|[岁歲]")
_NEXT_WORDS = re.compile(r" ?([%\u3400-\u9fff]{1,2})|((?:[ -][^\W\d_]+){1,3})")
_RATE = re.compile(
    r"(?i)(?: [a-z]+){0,2}?(?:(?: an? | per | each | every | al | por | ?/ ?)"
    r"(h|d|w|mo|y|s|me|añ)[^\W\d]*| (?=hourly|daily|weekly|monthly|yearly)(h|d|w|mo|y)| (ago))"
)


class Amount(NamedTuple):
    """`step` is one unit of the last digit written. `per` is the period of a rate, or "ago"."""

    quantity: Quantity
    step: float
    counts: frozenset[str]
    per: str
    is_clear: bool

    def rounds_to(self, other: "Amount") -> bool:
        """5 km may be 3 miles, and 1.2 million may be 1,234,000."""
        a, b = self.quantity, other.quantity
        is_rounded = a.unit_size != b.unit_size or max(self.step, other.step) > 1
        slack = max(self.step * a.unit_size, other.step * b.unit_size) / 2 if is_rounded else 0
        gap = abs(a.amount * a.unit_size - b.amount * b.unit_size)
        # 150 minutes are no more two hours than they are three.
        return gap <= slack and not (slack and a.dimension == "time" and math.isclose(gap, slack))

    def equals(self, other: "Amount") -> bool:
        a, b = self.quantity, other.quantity
        if a.dimension != b.dimension:
            return bool(a.dimension and b.dimension) and a.equals(b)
        return a.equals(b) and self.rounds_to(other)

    def is_rival_of(self, other: "Amount") -> bool:
        """Whether they could be two answers to one question, if only in unit or rate."""
        a, b = self.quantity, other.quantity
        if a.amount == b.amount and ((a.dimension and b.dimension) or (self.per and other.per)):
            return True
        if a.dimension != b.dimension or (self.per and other.per and self.per != other.per):
            return False
        # A Chinese count opens with its measure word.
        ours, theirs = (
            {word[0] if word >= "\u3400" else word for word in one.counts} for one in (self, other)
        )
        return bool(a.dimension or (self.per and other.per) or ours & theirs)

    def measures_the_same(self, other: "Amount") -> bool:
        a, b = self.quantity, other.quantity
        if a.dimension != b.dimension or self.per != other.per:
            return False
        if a.dimension:
            # Minutes and years, or centimetres and miles, are seldom said of one thing.
            return 1 / 1001 < a.unit_size / b.unit_size < 1001
        return self.counts == other.counts or bool(self.counts & other.counts)


def amounts(text: str) -> Iterator[tuple[int, int, Amount]]:
    """Hours and minutes, or the like, make one amount."""
    found: list[tuple[int, int, Amount]] = []
    for start, end, amount in _simple_amounts(text):
        if found and text[found[-1][1] : start] in ("", "零", " ", " and "):
            large, small = found[-1][2].quantity, amount.quantity
            if large.dimension == small.dimension and large.unit_size > small.unit_size:
                total = round(large.amount * large.unit_size / small.unit_size + small.amount, 6)
                start = found.pop()[0]
                amount = amount._replace(quantity=small._replace(amount=total))
        found.append((start, end, amount))
    return iter(found)


def _simple_amounts(text: str) -> Iterator[tuple[int, int, Amount]]:
    for found in _AMOUNT.finditer(text):
        read = _quantities_of(found)
        counts = _counted(text, found.end())
        before = text[max(0, found.start() - 8) : found.start()]
        is_pronoun = found[0].lower() == "one" and (
            not counts or re.search(r"(?i)\b(?:no|the|that|this|which|any|every) $", before)
        )
        if len(read) != 1 or is_pronoun:
            continue
        digits = found["digits"] or (found["count"] if "." in (found["count"] or "") else "")
        step = 10.0 ** -len(digits.partition(".")[2])
        # 1.000 and 3,5 depend on the country.
        is_clear = not digits or _CLEAR_DIGITS.fullmatch(digits) is not None
        if found["scale"] and digits and is_clear:
            step *= read[0].amount / (float(digits.replace(",", "")) or 1)
        rate = _RATE.match(text, found.end(), found.end() + 60)
        per = (rate[1] or rate[2] or rate[3]).lower() if rate else ""
        yield *found.span(), Amount(read[0], step, counts, per, is_clear)


def _quantities_of(found: re.Match[str]) -> tuple[Quantity, ...]:
    if found["unit"]:
        unit = _HAN_UNITS[found["unit"]]
        count = han_number(found["count"]) + 0.5 * bool(found["half"] or found["half_more"])
        return (Quantity(count, unit.dimension, unit.amount * unit.unit_size),)
    if han := found["han"] or found["scaled"]:
        return (Quantity(han_number(han)),)
    if found["often"]:
        return quantities(f"{found[0]} a time")
    return quantities(f"1 {found['span']}" if found["span"] else found[0])


def _counted(text: str, at: int) -> frozenset[str]:
    found = None if _AGE.match(text, at) else _NEXT_WORDS.match(text, at, at + 60)
    if not found:
        return frozenset()
    following = [found[1]] if found[1] else found[2].lower().replace("-", " ").split()
    return frozenset(map(stem, takewhile(lambda word: word not in FUNCTION_WORDS, following)))


# Phone, account and document numbers, whose grouping and case mean nothing.

_GROUP = r"(?:[A-Za-z]{0,4}\d[A-Za-z\d]*|[A-Z]{2,4}(?![A-Za-z]))"
_RUN = re.compile(
    rf"(?<![A-Za-z\d$€£])(?<!\d[,.])\+?(?:\((?=\+?\d{{1,4}}\))\+?)?{_GROUP}"
    rf"(?:(?:[ ./-]|\) ?-?| ?\((?=\d{{1,4}}\))){_GROUP})*"
)
_SHAPE = re.compile(r"(?i)(?!.*[a-z]{5})[+(#]*[a-z\d][a-z\d ()./-]*")
_A_NUMBER_OR_DATE = re.compile(
    r"(?is)[a-z ]*\d+\.\d+[a-z /]*|.*\.\d(?!\d).*|\d{1,3} ?[ /-] ?\d{1,3}[a-z /]*"
    r"|(?:[0-2]?\d|3[01])([./-])(?:[0-2]?\d|3[01])\1(?:19|20)?\d\d"
    r"|(?:19|20)\d\d([./-])[01]?\d(?:\2[0-3]?\d)?"
    r"|(?:19|20)\d\d ?[/-] ?(?:19|20)?\d\d|[1-9]\d*(?:00|k)? ?- ?[1-9]\d*(?:00|k)"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[ .]?\d{3})*[ .]?000(?: [A-Z]+)?")
_PHONE = re.compile(r"\(?\+?[\d ()./-]{7,24}")
_FEWEST_DIGITS = 7


def characters(code: str) -> str:
    return re.sub(r"[\W_]", "", code).lower()


@memoized
def is_code(value: str) -> bool:
    """Not "1.5", "1-2" or a date, where the marks between the digits matter."""
    if len(value) > 64 or not _SHAPE.fullmatch(value) or _A_NUMBER_OR_DATE.fullmatch(value):
        return False
    digits = sum(map(str.isdigit, value))
    has_letters = digits < len(characters(value))
    return digits >= 5 or (digits >= 2 and has_letters and not re.search(r"\d[ ./-]+\d\D", value))


def codes(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _RUN.finditer(text):
        code = found[0]
        is_long = sum(map(str.isdigit, code)) >= _FEWEST_DIGITS - 2 * code[0].isalpha()
        if is_long and is_code(code) and not _THOUSANDS.fullmatch(code):
            yield *found.span(), code


def phone_match(wanted: str, given: str) -> Literal["same", "partial", "conflict"] | None:
    """`partial` lacks the area code. None unless both look like phone numbers."""
    if not all(_PHONE.fullmatch(one) and is_code(one) for one in (wanted, given)):
        return None
    one, other = characters(wanted), characters(given)
    if one == other:
        return "same"
    if one[-6:] != other[-6:]:
        return "conflict"
    from phonenumbers import MatchType, is_number_match

    short, long = sorted((wanted, given), key=lambda number: len(characters(number)))
    # A country code is often written after 00, or with nothing before it.
    forms = [long] if "+" in long else [long, "+" + characters(long).removeprefix("00")]
    found = {is_number_match(form, short) for form in forms}
    if found & {MatchType.EXACT_MATCH, MatchType.NSN_MATCH}:
        return "same"
    if MatchType.SHORT_NSN_MATCH in found:
        return "same" if long == given else "partial"
    return "conflict"


def same_code(one: str, other: str) -> bool:
    if characters(one) == characters(other):
        return True
    return "+" in one + other and phone_match(one, other) == phone_match(other, one) == "same"


def may_be_one_code(one: str, other: str) -> bool:
    """Either may have a prefix that the other lacks, or have run into the next number."""
    short, long = sorted((re.sub(r"\D", "", code).lstrip("0") for code in (one, other)), key=len)
    if short == long:
        one, other = characters(one), characters(other)
        return one == other or len(one) != len(other)
    return short in long or phone_match(one, other) in ("same", "partial")
