"""Times of day, calendar dates and weekdays, where they stand in a text, in several languages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from personajudge.core.english.quantities import (
    CARDINAL,
    MONTHS,
    UNIT,
    WEEKDAYS,
    date_exists,
    han_number,
    month_number,
    quantities,
)
from personajudge.core.text import memoized

# Times of day, as minutes after midnight.

# The face value first, then the other half of the day when the text leaves that open.
Readings = tuple[int, ...]

HAN_COUNT = "[零〇一二两兩三四五六七八九十]{1,3}"
TO = r" ?(?:[-–—~～到至]|to|till?|until|through|thru|a las?|a|al|à|hasta las?|bis) ?"
_NOON = 12 * 60
_HALF = (
    r"[ap]\.? ?m(?:(?<=[. ]m)\.(?!$))?(?![a-z])|in the (?:morning|afternoon|evening)|at night"
    r"|de la (?:mañana|madrugada|tarde|noche)|noon|midnight"
)
_HAN_HALF = "凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|半夜|今晚|每晚|[早晚]"
_MINUTES = "(?:twenty|thirty|forty|fifty)(?:[ -]five)?|fifteen|ten"
_PAST = {"half": 30, "quarter": 15, "five": 5, "ten": 10, "twenty": 20, "twenty-five": 25}
_TIME = re.compile(
    rf"(?:(?P<han_half>{_HAN_HALF}) ?)?(?:"
    rf"(?<![\d第])(?P<han>\d\d?|{HAN_COUNT}) ?[点點時时](?!间)"
    rf"(?:(?P<han_part>半|一刻|三刻)|(?P<han_minute>\d\d?|{HAN_COUNT})分?|[钟整])?"
    r"|(?<![a-z\d$€£])(?<!\d[:.,])"
    rf"(?:(?P<part>(?:a )?quarter to|(?:a )?(?:{'|'.join(_PAST)}) past) )?"
    rf"(?P<hour>\d\d?|{CARDINAL})"
    rf"(?:(?P<mark>[:：.h]| (?={_MINUTES}))(?P<minute>[0-5]\d|{_MINUTES})(?::00)?"
    r"| y (?P<y>media|cuarto))?(?![:.]?\d)"
    rf"(?P<dial> ?o['’]?clock| uhr\b|h\b)?(?: ?(?P<half>{_HALF}))?(?![a-z])"
    r"|\b(?P<named>noon|midday|mediod[ií]a|midnight|medianoche)\b)",
    re.IGNORECASE,
)
_TO_A_TIME = re.compile(rf"(?i){TO}\d\d?(?:[:.]\d\d)? ?(?:{_HALF})")
_TO = re.compile(TO, re.IGNORECASE)
_ONLY_TIMES = re.compile(rf"(?:at |from |(?:de |a )las? |de |从)?\0(?:{TO}\0)?")
_PARTS = {f"{name} past": minutes for name, minutes in _PAST.items()}
_PARTS |= {"quarter to": -15, "media": 30, "cuarto": 15, "半": 30, "一刻": 15, "三刻": 45}


def times(text: str) -> Iterator[tuple[int, int, Readings]]:
    last_end = -1
    for found in _TIME.finditer(text):
        if found["named"]:
            yield *found.span(), (0 if re.search("(?i)night|noche", found[0]) else _NOON,)
            continue
        follows_a_time = last_end >= 0 and _TO.fullmatch(text, last_end, found.start())
        in_range = bool(follows_a_time or _TO_A_TIME.match(text, found.end()))
        last_end = -1
        if readings := _read_time(found, in_range=in_range):
            last_end = found.end()
            yield *found.span(), readings


@memoized
def only_times(value: str) -> tuple[Readings, ...]:
    """The time, or the two ends of the range, that a value consists of."""
    found = list(times(value))
    value = rewritten(value, [(start, end, "\0") for start, end, _ in found])
    return tuple(readings for *_, readings in found) if _ONLY_TIMES.fullmatch(value) else ()


def _number(text: str | None) -> int:
    if text and text.isascii() and text[0].isalpha():
        return int(sum(one.amount for one in quantities(text)))
    return int(han_number(text or "0"))


def _read_time(found: re.Match[str], *, in_range: bool) -> Readings:
    written = found["hour"] or found["han"]
    half = (found["half"] or found["han_half"] or "").lower()
    part = (found["part"] or found["y"] or found["han_part"] or "").lower().removeprefix("a ")
    dial, mark = (found["dial"] or "").lower(), found["mark"] or ""
    is_marked = found["half"] or found["part"] or mark in (":", "：", "h") or dial not in ("", "h")
    # 一点 is also "a little", and 8h a duration.
    is_han = found["han"] and found[0] != "一点"
    if not (is_marked or is_han or in_range or dial):
        return ()
    hour, minute = _number(written), _number(found["minute"] or found["han_minute"])
    is_duration = dial == "h" and not (12 < hour < 24 or in_range or written[0] == "0")
    if hour > 24 or minute > 59 or is_duration:
        return ()
    if hour > 12 or hour == 0:
        hours = [hour]
    elif half:
        hours = [hour % 12 + 12 * _is_after_noon(half, hour % 12)]
    else:
        hours = [hour] if written[0] == "0" or "h" in (mark, dial) else [hour, hour + 12]
    return tuple((60 * one + minute + _PARTS.get(part, 0)) % (2 * _NOON) for one in hours)


def _is_after_noon(half: str, hour: int) -> bool:
    if re.search("night|noche|晚|夜", half):
        return hour > 4
    if half == "中午":
        return hour < 10
    return re.search("^p|noon|evening|tarde|下午", half) is not None


# Dates and weekdays.

# Year, month and day, with 0 for a part that is not given.
Day = tuple[int, ...]

_WEEKDAYS = {
    name: at
    for names in (
        WEEKDAYS,
        "lunes martes miércoles jueves viernes sábado domingo".split(),
        "一二三四五六日",
    )
    for at, name in enumerate(names)
} | {"天": 6, "miercoles": 2, "sabado": 5}
WEEKDAY = "|".join(name for name in _WEEKDAYS if len(name) > 1)
_WEEKDAYS |= {name[:3]: at for at, name in enumerate(WEEKDAYS)}
_SHORT = "|".join(name[:3] for name in WEEKDAYS)
# "Sat" and "sun" are days only in a range.
_WEEKDAY = re.compile(
    rf"(?i)\b({WEEKDAY}|(?:{_SHORT})(?=[-–](?:{_SHORT})\b)|(?<=[neduit][-–])(?:{_SHORT}))s?\b"
    r"|(?:星期|礼拜|[周週])([一二三四五六日天])(?![次天个])"
)
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:sept|{'|'.join(name[:3] for name in MONTHS)})\b\.??)"
_DAY = r"[0-3]?\d(?!\d|[:.,]\d\d?\b)"
_YEAR = r"(?:19|20)\d\d(?![\ds%]|[.,]\d)"
_WORD = r"[^\W\d_]{3,10}"
_NOT_AN_AMOUNT = rf"(?! ?(?:(?:{UNIT}|time|step|word|calorie)s?|[ap]\.?m)\b)"
_AFTER_A_CUE = "|".join(
    f"(?<=\\b{cue}[ -])"
    for cue in """in since from until till by before after around during early mid late year year:
    spring summer autumn fall winter of born en desde del""".split()
)
# Each form has the signs without which it is not worth a search.
_FORMS = [
    (re.compile(sign, re.IGNORECASE), [re.compile(form, re.IGNORECASE) for form in forms])
    for sign, *forms in [
        (
            r"\d[-/.]\d",
            r"(?<![\d.+/-])(?P<y>(?:19|20)\d\d)([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)(?![-/.]?\d)",
            r"(?<![\d.+/-])(?P<either>\d\d?)([-/.])(?P<m>\d\d?)\2(?P<y>(?:19|20)\d\d)(?![-/.]?\d)",
            r"(?<![\d.+/-])(?P<y>(?:19|20)\d\d)[-/](?P<m>[01]\d)(?![-/.]?\d)",
            r"(?<![\d.+/-])(?P<m>[01]?\d)/(?P<y>(?:19|20)\d\d)(?![-/.]?\d)",
        ),
        (
            "[年月]",
            r"(?<!\d)(?:(?P<y>(?:19|20)\d\d|[一二][九〇零][〇零一二三四五六七八九]{2}) ?年 ?)?"
            rf"(?:(?P<m>\d\d?|{HAN_COUNT}) ?月份?"
            rf"(?: ?(?P<d>\d\d?|{HAN_COUNT}) ?[日号號])?|(?<=年))",
        ),
        (
            rf"\b{_MONTH}",
            rf"\b(?P<d>{_DAY})(?:st|nd|rd|th)?[ -](?:of )?(?P<m>{_MONTH})\b"
            rf"(?:\.?,?[ -](?P<y>{_YEAR})|(?! \d))",
            rf"\b(?P<m>{_MONTH}) (?:the )?(?P<d>{_DAY})(?:st|nd|rd|th)?\b{_NOT_AN_AMOUNT}"
            rf"(?:(?:, ?| | of )(?P<y>{_YEAR}))?",
            rf"\b(?P<m>{_MONTH}),? (?:of )?(?P<y>{_YEAR})",
            rf"\b(?=[a-z])(?:{_AFTER_A_CUE}|^(?=\w+$))(?P<m>{'|'.join(MONTHS)})\b(?!['’])",
        ),
        (
            r"\d de |(?:19|20)\d\d",
            rf"\b(?P<d>{_DAY})(?:\.| de)? (?P<m>{_WORD})(?<! and)(?<! the)(?<!ince)(?<!from)"
            rf"(?: del?)? (?P<y>{_YEAR})",
            rf"\b(?P<d>{_DAY}) de (?P<m>{_WORD})\b",
            rf"\b(?P<m>{_WORD}) del? (?P<y>{_YEAR})",
            rf"\b(?=[12])(?:{_AFTER_A_CUE})(?P<y>{_YEAR})\b{_NOT_AN_AMOUNT}",
        ),
    ]
]
_LANGUAGES = ["es", "pt", "fr", "de", "it"]


def gives(given: Sequence[int], wanted: Sequence[int]) -> bool:
    return all(part in (0, other) for part, other in zip(wanted, given, strict=True))


def agree(one: Day, other: Day) -> bool:
    return all(a == b or not (a and b) for a, b in zip(one, other, strict=True))


def dates(text: str) -> Iterator[tuple[int, int, tuple[Day, ...]]]:
    """03/04/1990 has two readings."""
    for sign, forms in _FORMS:
        for form in forms if sign.search(text) else ():
            found = [
                (*one.span(), read) for one in form.finditer(text) if (read := _read_date(one))
            ]
            yield from found
            text = blanked(text, found)


def blanked(text: str, found: Sequence[tuple[int, int, object]]) -> str:
    """With the spans struck out and all offsets kept, so that nothing is read twice."""
    return rewritten(text, [(start, end, "\0" * (end - start)) for start, end, _ in found])


def rewritten(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    pieces, at = [], 0
    for start, end, new in sorted(changes):
        pieces += [text[at:start], new]
        at = end
    return "".join([*pieces, text[at:]])


def only_a_date(value: str) -> tuple[Day, ...]:
    value = re.sub("^(?:el|the|on) ", "", value)
    return next((read for start, end, read in dates(value) if end - start == len(value)), ())


def weekday(name: str) -> int:
    return _WEEKDAYS.get(name.casefold(), 0)


def weekdays(text: str) -> Iterator[tuple[int, int, int]]:
    return ((*one.span(), weekday(one[1] or one[2])) for one in _WEEKDAY.finditer(text))


def _read_date(found: re.Match[str]) -> tuple[Day, ...]:
    parts = found.groupdict()
    # "These 2 may help"
    if parts.get("m") == "may" and not parts.get("y") and found[0] != found.string:
        return ()
    year, day, either = (int(han_number(parts.get(name) or "0")) for name in ("y", "d", "either"))
    month = _month(parts["m"].lower()) if parts.get("m") else 0
    if not month and (parts.get("m") or not year):
        return ()
    readings = [(month, either), (either, month)] if either else [(month, day)]
    return tuple((year, *one) for one in dict.fromkeys(readings) if date_exists(year, *one))


@memoized
def _month(word: str) -> int:
    if re.fullmatch(rf"\d+|{HAN_COUNT}", word):
        return int(han_number(word))
    if re.fullmatch(_MONTH, word):
        return month_number(word)
    # Month names of these languages begin much alike; this spares most texts the slow import.
    if not re.match(
        "ene|gen|j[aäu]|f[eé][bv]|m[aä][riyg]|a[bpv]r|giu|lug|a[guo]|se[pt]|o[cktu]|nov|d[eéi][czs]",
        word,
    ):
        return 0
    import dateparser

    found = dateparser.parse(
        f"15 {word} 2001",
        languages=_LANGUAGES,
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "RELATIVE_BASE": datetime(2001, 1, 1),
        },
    )
    return found.month if found and found.day == 15 else 0
