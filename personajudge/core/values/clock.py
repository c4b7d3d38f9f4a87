"""Times of day, as minutes after midnight."""

import re
from collections.abc import Iterator

from personajudge.core.english.memo import remembered
from personajudge.core.english.quantities import CARDINAL, han_number, quantities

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
_TIME = re.compile(
    rf"(?:(?P<han_half>{_HAN_HALF}) ?)?(?:"
    rf"(?<![\d第])(?P<han>\d\d?|{HAN_COUNT}) ?[点點時时](?!间)"
    rf"(?:(?P<han_part>半|一刻|三刻)|(?P<han_minute>\d\d?|{HAN_COUNT})分?|[钟整])?"
    r"|(?<![a-z\d$€£])(?<!\d[:.,])(?:(?P<part>half past|(?:a )?quarter (?:past|to)) )?"
    rf"(?P<hour>\d\d?|{CARDINAL})"
    r"(?:(?P<mark>[:：.h]| (?=thirty|fifteen))(?P<minute>[0-5]\d|thirty|fifteen)(?::00)?"
    r"| y (?P<y>media|cuarto))?(?![:.]?\d)"
    rf"(?P<dial> ?o['’]?clock| uhr\b|h\b)?(?: ?(?P<half>{_HALF}))?(?![a-z])"
    r"|\b(?P<named>noon|midday|mediod[ií]a|midnight|medianoche)\b)",
    re.IGNORECASE,
)
_TO_A_TIME = re.compile(rf"(?i){TO}\d\d?(?:[:.]\d\d)? ?(?:{_HALF})")
_TO = re.compile(TO, re.IGNORECASE)
_ONLY_TIMES = re.compile(rf"(?:at |from |(?:de |a )las? |de |从)?\0(?:{TO}\0)?")
_PARTS = {"half past": 30, "quarter past": 15, "quarter to": -15, "media": 30, "cuarto": 15}
_PARTS |= {"半": 30, "一刻": 15, "三刻": 45}


def times(text: str) -> Iterator[tuple[int, int, Readings]]:
    last_end = -1
    for found in _TIME.finditer(text):
        if found["named"]:
            yield *found.span(), (0 if re.search("(?i)night|noche", found[0]) else _NOON,)
            continue
        follows_a_time = last_end >= 0 and _TO.fullmatch(text, last_end, found.start())
        in_range = bool(follows_a_time or _TO_A_TIME.match(text, found.end()))
        last_end = -1
        if readings := _read(found, in_range=in_range):
            last_end = found.end()
            yield *found.span(), readings


@remembered
def only_times(value: str) -> tuple[Readings, ...]:
    """The time, or the two ends of the range, that a value consists of."""
    found = list(times(value))
    if len(found) > 2:
        return ()
    for start, end, _ in reversed(found):
        value = f"{value[:start]}\0{value[end:]}"
    return tuple(readings for *_, readings in found) if _ONLY_TIMES.fullmatch(value) else ()


def _number(text: str | None) -> int:
    if text and text.isascii() and text.isalpha():
        return int(sum(one.amount for one in quantities(text)))
    return int(han_number(text or "0"))


def _read(found: re.Match[str], *, in_range: bool) -> Readings:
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
