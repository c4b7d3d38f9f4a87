"""The typed values of a free text, compared with those of another."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import eq
from typing import Any, NamedTuple

from personajudge.core.text import memoized
from personajudge.core.values.numbers import Amount, amounts, codes, may_be_one_code, same_code
from personajudge.core.values.times import (
    TO,
    agree,
    blanked,
    dates,
    gives,
    rewritten,
    times,
    weekdays,
)


class _Kind(NamedTuple):
    find: Callable[[str], Iterator[tuple[int, int, Any]]]
    equal: Callable[[Any, Any], bool]
    compatible: Callable[[Any, Any], bool]
    comparable: Callable[[Any, Any], bool] = lambda one, other: True


def _compatible_amounts(one: Amount, other: Amount) -> bool:
    a, b = one.quantity, other.quantity
    return a.equals(b) or (a.dimension == b.dimension and one.rounds_to(other))


def _at_one_rate(one: Amount, other: Amount) -> bool:
    return len({one.per, other.per} - {"", "ago"}) < 2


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
# For a reply's value, and then the reference's.
_ANSWER_KINDS = {
    **_KINDS,
    "date": _KINDS["date"]._replace(
        equal=lambda given, wanted: any(gives(a, b) for a in given for b in wanted)
    ),
    "time": _KINDS["time"]._replace(equal=_KINDS["time"].compatible),
    "weekday": _KINDS["weekday"]._replace(equal=eq),
    "amount": _Kind(
        amounts,
        lambda one, other: one.equals(other) and _at_one_rate(one, other),
        lambda one, other: _compatible_amounts(one, other) and _at_one_rate(one, other),
        Amount.is_rival_of,
    ),
}
_LOOSE_BEFORE = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|circa|some|maybe|over|under|than"
    r"|least|most|up to|close to|near|like|between|before|after|by|within|past|above|below|not"
    r"|spring|summer|autumn|fall|winter"
    r"|except|unos|unas|casi|sobre|hacia|entre|(?:más|menos|cerca|alrededor|antes|después) del?)"
    r"(?: the| of| las?| el)? |(?:[~≈<>≤≥]|约|大概|将近|超过|至少|最多|不到|差不多) ?)$"
)
_ABOUT = re.compile(r"(?i)(?:\b(?:about|around|roughly|approx\w*\.?) |(?:~|大?约|大概) ?)$")
_ROOM = 1.5
_LOOSE_AFTER = re.compile(
    r"(?i)\+|[ -]?(?:ish|odd|something|plus)\b|(?: \w+)? or (?:so|more|less|fewer|later|earlier)\b"
    r"|.{0,2}(?:左右|多|以上|以下|[之以][前后])|的?[前后]一?[周天]"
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


class AnsweredValues(NamedTuple):
    """`text` spells values as the reference does. `other` stands in place of a missing one."""

    text: str
    found: int
    missing: int
    other: str | None


def answered_values(question: str, reference: str, reply: str) -> AnsweredValues:
    """Both texts answer one question, so 7:30 may stand for 19:30, and "4 kids" is not "3"."""
    changes: dict[int, tuple[int, int, str]] = {}
    found, missing, other = 0, 0, None
    for name in _kinds_in(reference):
        kind, given = _ANSWER_KINDS[name], mentions(reply, name)[: 8 * _MOST_VALUES]
        wanted, asked = (mentions(one, name)[:_MOST_VALUES] for one in (reference, question))
        for one in wanted:
            equal = [m for m in given if kind.equal(m.value, one.value)]
            found, missing = found + bool(equal), missing + (not equal)
            spelling = reference[one.start : one.end]
            # A date may hold more than the reference does.
            if name != "date" and spelling not in reply:
                changes |= {m.start: (m.start, m.end, spelling) for m in equal}
        if name == "amount" and _add_up(wanted, given[:_MOST_VALUES]):
            continue
        lacking = _lacking(kind, wanted, given)
        for one in _lacking(kind, given, [*wanted, *(m for m in asked if m.is_exact)]):
            if any(kind.comparable(m.value, one.value) and m.role == one.role for m in lacking):
                other = other or reply[one.start : one.end]
        if name == "amount" and (far := _far_off(reference, wanted, reply, given)):
            other = other or reply[far.start : far.end]
    return AnsweredValues(rewritten(reply, changes.values()), found, missing, other)


def _far_off(
    reference: str, wanted: Sequence[Mention], reply: str, given: Sequence[Mention]
) -> Mention | None:
    """ "About" leaves room, but not for half as much again. Each text must have only one amount."""
    if len(wanted) != 1 or len(given) != 1 or not wanted[0].value.is_rival_of(given[0].value):
        return None
    sizes = []
    for text, (one,) in ((reference, wanted), (reply, given)):
        before = _ABOUT.sub("", text[max(0, one.start - 24) : one.start])
        rest = text[one.start : one.end + 32]
        if not (
            one.value.is_clear
            and _is_exact(before + rest, len(before), len(before) + one.end - one.start)
        ):
            return None
        sizes.append(one.value.quantity.amount * one.value.quantity.unit_size)
    return given[0] if max(sizes) > _ROOM * min(sizes) else None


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
