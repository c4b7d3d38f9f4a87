"""Calendar dates and weekdays, where they stand in a text."""

import calendar
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from personajudge.core.english.memo import remembered
from personajudge.core.english.quantities import MONTHS, UNIT, WEEKDAYS, han_number
from personajudge.core.values.clock import HAN_COUNT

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
            found = [(*one.span(), read) for one in form.finditer(text) if (read := _read(one))]
            yield from found
            text = blanked(text, found)


def blanked(text: str, found: Sequence[tuple[int, int, object]]) -> str:
    """With the spans struck out and all offsets kept, so that nothing is read twice."""
    pieces, at = [], 0
    for start, end, _ in sorted(found, key=lambda one: one[0]):
        pieces += [text[at:start], "\0" * (end - start)]
        at = end
    return "".join([*pieces, text[at:]])


def only_a_date(value: str) -> tuple[Day, ...]:
    value = re.sub("^(?:el|the|on) ", "", value)
    return next((read for start, end, read in dates(value) if end - start == len(value)), ())


def weekday(name: str) -> int:
    return _WEEKDAYS.get(name.casefold(), 0)


def weekdays(text: str) -> Iterator[tuple[int, int, int]]:
    return ((*one.span(), weekday(one[1] or one[2])) for one in _WEEKDAY.finditer(text))


def _read(found: re.Match[str]) -> tuple[Day, ...]:
    parts = found.groupdict()
    # "These 2 may help"
    if parts.get("m") == "may" and not parts.get("y") and found[0] != found.string:
        return ()
    year, day, either = (int(han_number(parts.get(name) or "0")) for name in ("y", "d", "either"))
    month = _month(parts["m"].lower()) if parts.get("m") else 0
    if not month and (parts.get("m") or not year):
        return ()
    readings = [(month, either), (either, month)] if either else [(month, day)]
    return tuple(
        (year, month, day)
        for month, day in dict.fromkeys(readings)
        if month <= 12 and day <= calendar.monthrange(year or 2000, month or 1)[1]
    )


@remembered
def _month(word: str) -> int:
    if re.fullmatch(rf"\d+|{HAN_COUNT}", word):
        return int(han_number(word))
    if re.fullmatch(_MONTH, word):
        return 1 + [name[:3] for name in MONTHS].index(word[:3])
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
