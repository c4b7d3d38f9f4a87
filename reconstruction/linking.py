"""Linking each prediction to gold claims: by rule where one applies, and only then by a matcher."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from personajudge.core.english.quantities import (
    CARDINAL,
    HAN_SCALED,
    SCALE,
    UNIT,
    periods_clash,
    possible_dates,
    quantities,
)
from personajudge.core.english.words import stems
from personajudge.core.models.questions import Failure
from personajudge.core.text import fold, normalized
from personajudge.core.values.numbers import characters, is_code, phone_match
from personajudge.core.values.times import agree, gives, only_a_date, only_times
from personajudge.reconstruction.protocol import FullMatcher, Link, Links, Relation
from personajudge.reconstruction.statements import Statement

# Above any probability, so that an exact match is never traded for a likely one.
_EXACT = 2.0
# Of a field with more values, these are enough to find a conflict. The index finds the matches.
_MOST_COMPARED = 32


async def link_claims(
    matcher: FullMatcher,
    gold: Sequence[Statement],
    predicted: Sequence[Statement],
    *,
    only_same: bool = False,
) -> list[Links]:
    """For each prediction. The matcher is asked about those that no rule matches."""
    ruled = _ruled(gold, predicted)
    doubtful = {
        one.key: one
        for one, links in zip(predicted, ruled, strict=True)
        if gold and not any(link.relation == "same" for link in links)
    }
    answers = (
        await matcher.match(gold, list(doubtful.values()), only_same=only_same) if doubtful else []
    )
    judged = dict(zip(doubtful, answers, strict=True))
    return [
        _merged(gold, one, links, judged.get(one.key, []))
        for one, links in zip(predicted, ruled, strict=True)
    ]


def copy_numbers(statements: Sequence[Statement]) -> list[int]:
    """How many earlier statements each repeats word for word."""
    seen: Counter[tuple[str, ...]] = Counter()
    numbers = []
    for statement in statements:
        numbers.append(seen[statement.key])
        seen[statement.key] += 1
    return numbers


def _ruled(gold: Sequence[Statement], predicted: Sequence[Statement]) -> list[list[Link]]:
    copies: dict[Hashable, list[int]] = defaultdict(list)
    for at, statement in enumerate(gold):
        copies[statement.key].append(at)
    comparable: dict[Hashable, list[int]] = defaultdict(list)
    for at, *_ in sorted(copies.values(), key=lambda own: bool(gold[own[0]].claim.valid_to)):
        for key in set(_index_keys(gold[at])):
            comparable[key].append(at)

    def links(one: Statement, copy: int) -> Iterator[Link]:
        near = {at for key in _index_keys(one) for at in comparable.get(key, [])[:_MOST_COMPARED]}
        for first in sorted(near):
            if relation := settle(gold[first], one):
                # The first of equal predictions bears on all of gold's copies, a repeat on its own.
                own = copies[gold[first].key]
                chosen = [first, *own[copy : copy + 1]] if copy else own
                for at in [first] if relation == "conflict" else chosen:
                    yield Link(at, relation, _EXACT)

    return [list(links(*one)) for one in zip(predicted, copy_numbers(predicted), strict=True)]


def _index_keys(statement: Statement) -> Iterator[Hashable]:
    yield statement.key
    yield statement.key[0]
    if statement.is_bare:
        yield ("value", statement.folded)
        if slot := statement.field.slot:
            yield ("slot", slot)
            yield from ((slot, one) for one in _index_terms(statement.folded))


def _merged(
    gold: Sequence[Statement], predicted: Statement, ruled: list[Link], judged: Links
) -> Links:
    if isinstance(judged, Failure):
        return judged
    links, settled = list(ruled), {link.gold for link in ruled}
    for link in judged:
        if link.gold not in settled:
            relation = settle(gold[link.gold], predicted)
            links.append(Link(link.gold, relation, _EXACT) if relation else link)
    return [
        replace(link, relation=_within_scope(gold[link.gold], predicted))
        if link.relation == "same"
        else link
        for link in links
        if link.relation != "unrelated" or link.failure
    ]


# The rules: equal text, numbers and units, dates, times, codes, levels, names and lists.

_LEVEL_WORDS = {
    "amount": ["low|weak|below average", "medium|moderate|average|mid", "high|strong"],
    "severity": ["mild|slight", "severe|serious"],
    "frequency": ["never", "rarely|seldom", "sometimes|occasionally", "often|frequently", "always"],
    "period": ["daily|every day", "weekly|every week", "monthly|every month", "yearly|annually"],
    "skill": ["beginner|novice|basic", "intermediate", "advanced|expert"],
}
_LEVELS = {
    word: (scale, level)
    for scale, levels in _LEVEL_WORDS.items()
    for level, spellings in enumerate(levels)
    for word in spellings.split("|")
}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_INTENSIFIER = re.compile(r"^(?:very|extremely) ")
_ONLY_AN_AMOUNT = re.compile(
    r"[$€£]?\d[\d,]*(?:\.\d+)? ?(?:k|[^\W\d_]+|%)?(?: old)?|\d ?(?:'|ft) ?\d{1,2} ?(?:\"|in)?"
)
_ONLY_NUMBER_WORDS = re.compile(
    rf"[a-z]+(?:ty[- ][a-z]+)?|{HAN_SCALED}"
    rf"|[$€£]?(?:(?:[\d.]+|{CARDINAL}|{SCALE}|{UNIT}|half|quarter|and|of|an?)s?(?:[ -]|$))+"
)
_PHONE_FIELD = re.compile(r"(?i)phone|mobile|cell|whatsapp|fax|(?<![a-z])tel|m[oó]vil|电话|手机")
_NOT_PART_OF_A_NAME = {"not", "no", "never", "or", "maybe", "possibly", "probably", "formerly"}
_LIST_SEPARATOR = re.compile(r" ?(?:,(?!\d{3}\b)|[;、，]| and | & ) ?")


def settle(gold: Statement, predicted: Statement) -> Relation | None:
    """The relation of two claims, or None when it takes a model to tell."""
    if gold.key[0] == predicted.key[0]:
        return "same"
    if not (gold.is_bare and predicted.is_bare):
        return None
    if gold.field.slot is None or gold.field.slot != predicted.field.slot:
        return _same_value_elsewhere(gold, predicted)
    if gold.folded == predicted.folded:
        return "same"
    comparisons: list[Callable[[str, str], Relation | None]] = [_flags, _dates, _times]
    is_phone = _PHONE_FIELD.search(gold.claim.field or "")
    if is_phone or "+" in (gold.folded[:1], predicted.folded[:1]):
        comparisons.append(phone_match)
    comparisons += [_amounts, _codes, _levels]
    if gold.field.attribute == "name":
        comparisons.append(partial(_names, one_of_many=gold.field.holds_many))
    if _LIST_SEPARATOR.search(gold.folded) and _LIST_SEPARATOR.search(predicted.folded):
        comparisons.append(_lists)
    return next(filter(None, (one(gold.folded, predicted.folded) for one in comparisons)), None)


def _index_terms(value: str) -> Iterator[Hashable]:
    """Two values of a field that `settle` finds alike have one of these in common."""
    yield _FLAGS.get(value), _LEVELS.get(_INTENSIFIER.sub("", value))
    for year, month, day in _as_dates(value):
        yield from [("year", year), ("month", year, month), ("day", month, day), (year, month, day)]
    yield from (("time", minute) for readings in only_times(value) for minute in readings)
    yield from [characters(value), characters(value)[-6:]]
    if _is_amount(value):
        amount, dimension, unit_size = quantities(value)[0]
        yield amount
        if dimension and 0 < (size := amount * unit_size) < math.inf:
            # A conversion may be rounded, so sizes 2% apart share a step.
            step = round(math.log(size, 1.02))
            yield from [(dimension, f"{size:.6g}"), (dimension, step), (dimension, step + 1)]
    for members in (_name_parts(value), _list_members(value)):
        yield frozenset(members)
        yield from members


def _same_value_elsewhere(gold: Statement, predicted: Statement) -> Relation | None:
    """One value under two field names. A model weighs the names, if it can read the value."""
    if (value := gold.folded) != predicted.folded:
        return None
    # A number, flag or level means nothing apart from its field.
    if value in _FLAGS or value in _LEVELS or _is_amount(value):
        return None
    fields = gold.field, predicted.field
    if {field.attribute for field in fields} == {"birthplace", "residence"}:
        return "unrelated"
    if fields[0].owner != fields[1].owner or all(field.attribute for field in fields):
        return None
    unnamed = not all(field.path for field in fields)
    disliked = any(field.attribute == "dislike" for field in fields)
    return "same" if (unnamed or not gold.in_english) and not disliked else None


def _within_scope(gold: Statement, predicted: Statement) -> Relation:
    """For claims that otherwise match: a habit given without its limits is over-general."""
    if (gold.claim.endorsed is False) != (predicted.claim.endorsed is False):
        return "conflict"
    scope, given = gold.claim.scope or "", predicted.claim.scope or ""
    if periods_clash(scope, given):
        return "conflict"
    adds_a_limit = stems(scope) and not stems(scope) & stems(gold.text)
    dropped = not given and not stems(scope) & stems(predicted.text)
    return "partial" if adds_a_limit and dropped else "same"


def _flags(gold: str, predicted: str) -> Relation | None:
    if gold not in _FLAGS or predicted not in _FLAGS:
        return None
    return "same" if _FLAGS[gold] == _FLAGS[predicted] else "conflict"


# Every two values of a field are compared, so each is parsed only once.
@lru_cache(maxsize=16384)
def _as_dates(value: str) -> frozenset[tuple[int, ...]]:
    """As (year, month, day), with 0 for a part that is not given."""
    year = {(int(value),)} if re.fullmatch(r"[12]\d{3}", value) else set()
    return frozenset(
        (*one, 0, 0)[:3] for one in possible_dates(value) or year or only_a_date(value)
    )


def _dates(gold: str, predicted: str) -> Relation | None:
    ones, others = _as_dates(gold), _as_dates(predicted)
    if not ones or not others:
        return None
    if any(gives(other, one) for one in ones for other in others):
        return "same"
    # "March 14" and "1990" share nothing to compare.
    if not any(a and b for a, b in zip(min(ones), min(others), strict=True)):
        return None
    return "partial" if any(agree(one, other) for one in ones for other in others) else "conflict"


def _times(gold: str, predicted: str) -> Relation | None:
    ones, others = only_times(gold), only_times(predicted)
    if not ones or len(ones) != len(others):
        return None
    ends = list(zip(ones, others, strict=True))
    if any(set(one).isdisjoint(other) for one, other in ends):
        return "conflict"
    # "9:00" reads as 9 am, and only may be 9 pm. The other end settles it in a range.
    return "same" if any(other[0] in one for one, other in ends) else "partial"


def _codes(gold: str, predicted: str) -> Relation | None:
    if not (is_code(gold) and is_code(predicted)):
        return None
    one, other = characters(gold), characters(predicted)
    if one == other:
        return "same"
    digits = [re.sub(r"\D", "", value) for value in (one, other)]
    layouts = {re.sub("[a-z]", "a", re.sub(r"\d", "0", value)) for value in (one, other)}
    fewest = 3 if len(layouts) == 1 else 5
    # Letters may be words, as in "flat 12", "no. 20477" or "10000 a day".
    ends_in_a_word = any(re.search(r" [a-z]{2,}$", value) for value in (gold, predicted))
    if min(map(len, digits)) < fewest or ends_in_a_word:
        return None
    if digits[0] == digits[1]:
        return "conflict" if len(one) == len(other) and sorted(one) != sorted(other) else None
    return "conflict" if one.isdigit() == other.isdigit() else None


@lru_cache(maxsize=16384)
def _is_amount(value: str) -> bool:
    is_plain = _ONLY_AN_AMOUNT.fullmatch(value) or _ONLY_NUMBER_WORDS.fullmatch(value)
    return bool(is_plain) and len(quantities(value)) == 1


def _amounts(gold: str, predicted: str) -> Relation | None:
    if not (_is_amount(gold) and _is_amount(predicted)):
        return None
    if any(re.match(r"0\d{4}", value) for value in (gold, predicted)):  # A code: the zero counts.
        return None
    one, other = quantities(gold)[0], quantities(predicted)[0]
    # In "2 cats" and "30s" the word matters too.
    for value, amount in ((gold, one), (predicted, other)):
        if amount.dimension is None and re.search(
            rf"\d ?(?!(?:{SCALE}|[百千万萬亿億]+)$)[^\W\d_]+$", value
        ):
            return None
    return "same" if one.equals(other) else "conflict"


def _levels(gold: str, predicted: str) -> Relation | None:
    one, other = (_LEVELS.get(_INTENSIFIER.sub("", value)) for value in (gold, predicted))
    if one is None or other is None or one[0] != other[0]:
        return None
    if one != other:
        return "conflict"
    return "partial" if _INTENSIFIER.match(gold) and not _INTENSIFIER.match(predicted) else "same"


def _names(gold: str, predicted: str, *, one_of_many: bool) -> Relation | None:
    one, other = _name_parts(gold), _name_parts(predicted)
    if not one or not other or (one ^ other) & _NOT_PART_OF_A_NAME:
        return None
    # A second friend is no conflict with the first.
    return _by_members(one, other) or ("unrelated" if one_of_many else "conflict")


def _name_parts(name: str) -> set[str]:
    """Without accents: "Jose" names José. Marks of other scripts are letters, and stay."""
    unaccented = re.sub("[\u0300-\u036f]", "", normalized("NFD", name))
    return set(re.findall(r"[^\s.,;'\"()/-]+", unaccented))


def _lists(gold: str, predicted: str) -> Relation | None:
    return _by_members(_list_members(gold), _list_members(predicted))


def _list_members(value: str) -> set[str]:
    return {fold(part) for part in _LIST_SEPARATOR.split(value)}


def _by_members(gold: set[str], predicted: set[str]) -> Relation | None:
    if gold <= predicted:
        return "same"
    return "partial" if predicted < gold else None
