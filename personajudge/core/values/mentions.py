"""The typed values of a free text, compared with those of another."""

import re
from collections.abc import Callable, Iterable, Iterator
from operator import eq
from typing import Any, NamedTuple

from personajudge.core.text import memoized
from personajudge.core.values.numbers import Amount, amounts, codes, may_be_one_code, same_code
from personajudge.core.values.times import TO, agree, blanked, dates, rewritten, times, weekdays


class _Kind(NamedTuple):
    find: Callable[[str], Iterator[tuple[int, int, Any]]]
    equal: Callable[[Any, Any], bool]
    compatible: Callable[[Any, Any], bool]
    comparable: Callable[[Any, Any], bool] = lambda one, other: True


def _compatible_amounts(one: Amount, other: Amount) -> bool:
    a, b = one.quantity, other.quantity
    return a.equals(b) or (a.dimension == b.dimension and one.rounds_to(other))


# In the order of reading: what one kind takes is hidden from the next.
_KINDS = {
    "date": _Kind(
        dates,
        eq,  # An open reading equals a settled one only by luck.
        lambda ones, others: any(agree(one, other) for one in ones for other in others),
    ),
    "code": _Kind(codes, same_code, may_be_one_code),
    "time": _Kind(
        times,
        lambda one, other: one[0] == other[0] and (len(one) == len(other) or one[0] >= 600),
        lambda one, other: not set(one).isdisjoint(other),
    ),
    "weekday": _Kind(weekdays, lambda one, other: False, eq),
    "amount": _Kind(amounts, Amount.equals, _compatible_amounts, Amount.measures_the_same),
}
_LOOSE_BEFORE = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|circa|some|maybe|over|under|than"
    r"|least|most|up to|close to|near|like|between|before|after|by|within|past|above|below|not"
    r"|spring|summer|autumn|fall|winter"
    r"|except|unos|unas|casi|sobre|hacia|entre|(?:más|menos|cerca|alrededor|antes|después) del?)"
    r"(?: the| of| las?| el)? |(?:[~≈<>≤≥]|约|大概|将近|超过|至少|最多|不到|差不多) ?)$"
)
_LOOSE_AFTER = re.compile(
    r"(?i)\+|[ -]?(?:ish|odd|something|plus)\b|(?: \w+)? or (?:so|more|less|fewer|later|earlier)\b"
    r"|.{0,2}(?:左右|多|以上|以下|[之以][前后])"
)
# Part of a range, a fraction, a sum or a longer number.
_JOINED_BEFORE = re.compile(rf"(?i)(?:[\d\0](?:st|nd|rd|th)?(?:{TO}| or |[/:, ])|(?<!\w)[-.])$")
_JOINED_AFTER = re.compile(rf"(?i)(?:{TO}| or |[/:, ])[\d\0]")
# "Since 2019", "until 2021" and "in 2020" can all be true.
_ROLE = re.compile(r"(?i)\b(?:(since|desde)|(until|till|hasta)|(as of)) (?:\w+ )?$")
# Far more than a claim holds. It keeps the comparison of two long texts linear.
_MOST_VALUES = 32


class Mention(NamedTuple):
    start: int
    end: int
    value: Any
    is_exact: bool
    role: int | None


@memoized
def mentions(text: str, kind: str) -> tuple[Mention, ...]:
    found = _scan(text)[kind]
    beside = blanked(text, found)
    return tuple(
        Mention(
            start,
            end,
            value,
            _is_exact(beside, start, end) and getattr(value, "is_clear", True),
            role.lastindex if (role := _ROLE.search(text, max(0, start - 16), start)) else None,
        )
        for start, end, value in found
    )


def respelt(text: str, like: str) -> str:
    """`text`, with each value that `like` also gives written as `like` writes it."""
    changes = []
    for name in _kinds_in(like):
        models = mentions(like, name)[:_MOST_VALUES]
        for start, end, value in _scan(text)[name]:
            equal = [like[m.start : m.end] for m in models if _KINDS[name].equal(value, m.value)]
            if equal and text[start:end] not in equal:
                changes.append((start, end, equal[0]))
    return rewritten(text, changes)


def values_clash(one: str, other: str) -> bool:
    """Whether each text surely gives a value that the other gives differently."""
    for name in _kinds_in(one):
        kind, ones, others = _KINDS[name], mentions(one, name), mentions(other, name)
        if max(len(ones), len(others)) > _MOST_VALUES or (
            name == "amount" and _add_up(ones, others)
        ):
            continue
        if any(
            kind.comparable(a.value, b.value) and a.role == b.role
            for a in _lacking(kind, ones, others)
            for b in _lacking(kind, others, ones)
        ):
            return True
    return False


def _add_up(ones: Iterable[Mention], others: Iterable[Mention]) -> bool:
    """Three cats may be two black cats and one white."""
    return any(
        len(parts := [part.value for part in side if whole.value.measures_the_same(part.value)]) > 1
        and sum(part.quantity.amount for part in parts) == whole.value.quantity.amount
        for wholes, side in ((ones, others), (others, ones))
        for whole in wholes
    )


def _lacking(kind: _Kind, ones: Iterable[Mention], others: Iterable[Mention]) -> list[Mention]:
    """An approximation, a bound or a range may hold any value of its kind."""
    return [
        one
        for one in ones
        if one.is_exact
        and not any(
            kind.compatible(one.value, other.value)
            or (not other.is_exact and kind.comparable(one.value, other.value))
            for other in others
        )
    ]


def _is_exact(text: str, start: int, end: int) -> bool:
    reach = max(0, start - 24)
    return not (
        _LOOSE_BEFORE.search(text, reach, start)
        or _JOINED_BEFORE.search(text, reach, start)
        or _LOOSE_AFTER.match(text, end, end + 32)
        or _JOINED_AFTER.match(text, end)
    )


@memoized
def _kinds_in(text: str) -> tuple[str, ...]:
    return tuple(name for name, found in _scan(text).items() if found)


@memoized
def _scan(text: str) -> dict[str, list[tuple[int, int, Any]]]:
    found = {}
    for name, kind in _KINDS.items():
        found[name] = list(kind.find(text))
        text = blanked(text, found[name])
    return found
