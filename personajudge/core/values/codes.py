"""Phone, account and document numbers, whose grouping and case mean nothing."""

import re
from collections.abc import Iterator
from typing import Literal

from personajudge.core.english.memo import remembered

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


@remembered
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
