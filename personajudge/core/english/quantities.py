"""Numbers, units and dates, in one spelling."""

import calendar
import math
import re
from bisect import bisect_left
from typing import NamedTuple

from personajudge.core.english.words import tidy, words
from personajudge.core.text import memoized

MONTHS = """january february march april may june july august september october november
    december""".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_PERIODS = {
    "month": MONTHS,
    "weekday": WEEKDAYS,
    "week_part": ["weekday", "weekend"],
    "day_part": ["morning", "afternoon", "evening"],
    "half_day": ["am", "pm"],
    "season": ["spring", "summer", "autumn", "winter"],
}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_NUMBER_WORDS = (
    {word: value for value, word in enumerate(_SMALL)}
    | {word: 20 + 10 * at for at, word in enumerate(_TENS)}
    | {word: 1 + at for at, word in enumerate(_ORDINALS)}
    | {"twice": 2, "twins": 2, "thrice": 3}
)
_SCALES = {"dozen": 12, "hundred": 100, "k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_UNITS = {
    spelling: (dimension, size)
    for dimension, size, spellings in [
        ("length", 0.01, "cm centimetre centimeter"),
        ("length", 1, "m metre meter"),
        ("length", 1000, "km kilometre kilometer"),
        ("length", 0.0254, "inch inche"),
        ("length", 0.3048, "ft foot feet"),
        ("length", 1609.344, "mi mile"),
        ("mass", 1e-6, "mg milligram"),
        ("mass", 0.001, "g gram"),
        ("mass", 1, "kg kilo kilogram"),
        ("mass", 0.45359237, "lb pound"),
        ("mass", 6.35029, "stone"),
        ("volume", 0.001, "ml millilitre milliliter"),
        ("volume", 1, "l litre liter"),
        ("time", 1 / 1440, "min minute"),
        ("time", 1 / 24, "h hr hour"),
        ("time", 1, "day"),
        ("time", 7, "week"),
        ("time", 14, "fortnight"),
        ("time", 365.25 / 12, "month"),
        ("time", 365.25, "yr year"),
        ("time", 3652.5, "decade"),
        ("dollars", 1, "usd dollar"),
        ("euros", 1, "eur euro"),
        ("sterling", 1, "gbp quid"),
    ]
    for spelling in spellings.split()
}
_SYMBOLS = {"$": "usd", "€": "eur", "£": "gbp"}
_HALF_OF_THE_DAY = re.compile(r"(?i)\d ?([ap])\.?m\b")
_CONVERSION_TOLERANCE = 0.015
_HAN_DIGITS = {
    sign: int(at) for sign, at in zip("零〇一二两兩三四五六七八九", "0012223456789", strict=True)
}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}

# Patterns, for those who need to know where in a text an amount stands.
CARDINAL = "|".join([*_TENS, *reversed(_SMALL)])
SCALE = "|".join(_SCALES)
UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
# 千克 and 千米 are units.
HAN_SCALED = r"(?<![\d.])(?:\d+(?:\.\d+)? ?[百千万萬亿億]{1,2}(?![克米卡瓦])){1,4}\d{0,4}"


class Quantity(NamedTuple):
    amount: float
    dimension: str | None = None
    unit_size: float = 1

    def equals(self, other: "Quantity") -> bool:
        """A number without a unit equals the same number with any; conversions may be rounded."""
        if self.dimension is None or other.dimension is None or self[1:] == other[1:]:
            return self.amount == other.amount
        if {self.dimension, other.dimension} == {"mass", "sterling"}:  # Both are "pounds".
            return self.amount == other.amount
        return self.dimension == other.dimension and math.isclose(
            self.amount * self.unit_size,
            other.amount * other.unit_size,
            rel_tol=_CONVERSION_TOLERANCE,
        )


def month_number(name: str) -> int:
    """From 1, for an English name in full or cut short."""
    return 1 + [one[:3] for one in MONTHS].index(name[:3].lower())


def date_exists(year: int, month: int, day: int = 0) -> bool:
    """0 stands for a part that is not given."""
    return month <= 12 and day <= calendar.monthrange(year or 2000, month or 1)[1]


def spell_dates(text: str) -> str:
    """1996-08-02 becomes "August 2, 1996", which the models read far better."""

    def spelt(found: re.Match[str]) -> str:
        day = f" {int(found[3])}," if found[3] else ""
        return f"{MONTHS[int(found[2]) - 1].title()}{day} {found[1]}"

    return re.sub(r"\b(\d{4})[-/](0[1-9]|1[0-2])(?:[-/]([0-3]\d))?(?:T00:00:00)?\b", spelt, text)


@memoized
def quantities(text: str) -> tuple[Quantity, ...]:
    tokens = [*words(_plain_amounts(spell_dates(tidy(text)))), ""]
    found: list[Quantity] = []
    at = 0
    while at < len(tokens):
        amount, end = _read_number(tokens, at)
        if amount is not None:
            unit = _UNITS.get(tokens[end]) or _UNITS.get(tokens[end].removesuffix("s"))
            found.append(Quantity(amount, *unit) if unit else Quantity(amount))
        at = max(end, at + 1)
    return tuple(found)


def unmatched_quantities(text: str, other: str) -> list[Quantity]:
    """Beside a text with no number, "one" is only another way to say "a"."""
    given = _by_unit(other) or ([Quantity(1)],)
    return [one for one in quantities(text) if not any(_is_among(one, own) for own in given)]


@memoized
def _by_unit(text: str) -> tuple[list[Quantity], ...]:
    found: dict[object, list[Quantity]] = {}
    for one in sorted(quantities(text), key=lambda one: one.amount):
        found.setdefault(one[1:], []).append(one)
    return tuple(found.values())


def _is_among(one: Quantity, ordered: list[Quantity]) -> bool:
    """Only the nearest can be equal, to the number as it stands or as converted."""
    for amount in (one.amount, one.amount * one.unit_size / ordered[0].unit_size):
        at = bisect_left(ordered, amount, key=lambda other: other.amount)
        if any(map(one.equals, ordered[max(0, at - 1) : at + 1])):
            return True
    return False


def han_number(text: str) -> float:
    """三十五, 二〇二二, 3万 or 3万5, which is 35,000."""
    parts: list[float] = []
    digits, scale = "", 10.0
    for sign in text.replace(" ", ""):
        if sign not in _HAN_SCALES:
            digits += str(_HAN_DIGITS.get(sign, sign))
            continue
        scale = _HAN_SCALES[sign]
        smaller = sum(part for part in parts if part < scale) + float(digits or 0)
        parts = [*(part for part in parts if part >= scale), (smaller or 1) * scale]
        digits = ""
    return round(sum(parts) + float(digits or 0) * (scale / 10 if len(digits) == 1 else 1), 6)


def is_number_word(word: str) -> bool:
    return word[0].isdigit() or word in _NUMBER_WORDS or word in _SCALES


@memoized
def periods(text: str) -> frozenset[tuple[str, str]]:
    """The months, weekdays, parts of the day and seasons that are named, with their kind."""
    text = re.sub(r"(?<!in )(?<!\d )\bmay\b(?! \d)", "", spell_dates(text))
    short = {name[:3]: name for name in MONTHS} | {"sept": "september", "fall": "autumn"}
    said = {short.get(word, word).removesuffix("s") for word in words(text)}
    said = (said - {"am", "pm"}) | {f"{half.lower()}m" for half in _HALF_OF_THE_DAY.findall(text)}
    if re.search(r"\b(?:1[3-9]|2[0-3]):[0-5]\d\b", text):
        said.add("pm")
    return frozenset((kind, one) for kind, all_ in _PERIODS.items() for one in all_ if one in said)


def periods_clash(text: str, other: str) -> bool:
    here, there = periods(text), periods(other)
    return bool({kind for kind, _ in here - there} & {kind for kind, _ in there - here})


def possible_dates(value: str) -> set[tuple[int, ...]]:
    """Readings of a value that is only a date, as (year, month) or (year, month, day).

    03/04/1990 has two readings; anything that is not a date has none.
    """
    tokens = [word for word in words(value) if word not in ("st", "nd", "rd", "th", "of", "the")]
    digits = [int(word) for word in re.findall(r"\d+", " ".join(tokens)) if len(word) <= 4]
    named = [
        at + 1
        for word in tokens
        for at, month in enumerate(MONTHS)
        if len(word) >= 3 and month.startswith(word)
    ]
    years = [number for number in digits if 1000 <= number <= 2999]
    rest = [number for number in digits if not 1000 <= number <= 2999]
    if len(years) != 1 or len(named) != sum(word.isalpha() for word in tokens):
        return set()
    ambiguous = not named and digits[0] not in years
    readings = [(*named, *rest), *([tuple(reversed(rest))] if ambiguous else [])]
    dates = {(years[0], *one) for one in readings if len(one) in (1, 2) and all(one)}
    return {one for one in dates if date_exists(*one)}


def _plain_fractions(text: str) -> str:
    if not re.search(r"(?i)half|quarter", text):
        return text
    whole = rf"(?:{SCALE}|{UNIT})s?\b"
    for pattern, plain in [
        (rf"\ban? ({whole}) and a half\b", r"1.5 \1"),
        (rf"\b(\d+|{CARDINAL}) ({whole}) and a half\b", r"\1 and a half \2"),
        (r"\bhalf an hour\b", "30 minutes"),
        (rf"(?<!and a )\bhalf (?:of )?an? (?={whole})", "0.5 "),
        (rf"(?<!and[ -]a[ -])\bhalf[ -](?=(?:{SCALE})\b)", "0.5 "),
        (rf"\bthree[ -]quarters of an? (?={whole})", "0.75 "),
        (rf"\b(?:one[ -])?quarter(?: of an? (?={whole})|[ -](?=(?:{SCALE})\b))", "0.25 "),
    ]:
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    return text


def _plain_amounts(text: str) -> str:
    if not text.isascii():
        text = re.sub(HAN_SCALED, lambda found: f"{han_number(found[0]):f}", text)
    text = re.sub(
        r"([$€£]) ?([\d,.]*\d(?: ?(?:k|thousand|million|billion)\b)?)",
        lambda found: f"{found[2]} {_SYMBOLS[found[1]]}",
        text,
    )
    text = re.sub(
        r"\b(\d) ?(?:'|ft\.?|feet|foot) ?(\d{1,2})\b(?:\"| ?(?:inches|in)\b)?",
        lambda found: f"{int(found[1]) * 12 + int(found[2])} inches",
        text,
    )
    # Clock times are compared on the twelve-hour dial, so 19:00 and 7 pm are one.
    text = re.sub(
        r"\b([012]?\d):([0-5]\d)\b",
        lambda found: f"{(int(found[1]) - 1) % 12 + 1} {found[2].replace('00', '')}",
        text,
    )
    text = _plain_fractions(text)
    text = re.sub(r"(?i)\bfor an? (?=(?:hour|day|week|month|year)\b)", "for 1 ", text)
    text = re.sub(r"(?i)\ban? (?=decade|dozen|hundred|thousand|million|fortnight)", "1 ", text)
    text = re.sub(r"(?i)\bonce (?=an? |per |every )", "1 time ", text)
    return re.sub(r"(?i)\b(?:no|the|that|this|which|loved|little) one\b|\bone of\b", "", text)


def _read_number(tokens: list[str], at: int, most_scales: int = 6) -> tuple[float | None, int]:
    first = tokens[at]
    if first[:1].isdecimal():
        amount = float(first)
    elif first in _NUMBER_WORDS:
        amount = _NUMBER_WORDS[first]
    else:
        return None, at
    at += 1
    if first in _TENS and 0 < _NUMBER_WORDS.get(tokens[at], 0) < 10:
        amount += _NUMBER_WORDS[tokens[at]]
        at += 1
    if tokens[at : at + 3] == ["and", "a", "half"]:
        amount += 0.5
        at += 3
    while most_scales and tokens[at] in _SCALES:
        scale = _SCALES[tokens[at]]
        amount = round(amount * scale, 6)
        at += 1
        rest, end = _read_number(tokens, at + (tokens[at] == "and"), most_scales - 1)
        if first in _NUMBER_WORDS and rest is not None and rest < scale:
            return amount + rest, end
    return amount, at
