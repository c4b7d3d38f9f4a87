"""Linking each prediction to gold claims: by rule where one applies, and only then by a model."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from personajudge.core.models.questions import Failure
from personajudge.reconstruction.questions import ClaimJudge, Link
from personajudge.reconstruction.statements import Statement
from personajudge.reconstruction.typed import settle, traits, within_scope

# Above any probability, so that an exact match is never traded for a likely one.
EXACT = 2.0
# Of a field with more values, these are enough to find a conflict, and traits find the matches.
_MOST_COMPARED = 32

Links = list[Link] | Failure


async def link_claims(
    judge: ClaimJudge,
    gold: Sequence[Statement],
    predicted: Sequence[Statement],
    *,
    only_same: bool = False,
) -> list[Links]:
    ruled = _ruled(gold, predicted)
    doubtful = {
        one.key: one
        for one, links in zip(predicted, ruled, strict=True)
        if gold and not any(link.relation == "same" for link in links)
    }
    answers = (
        await judge.link(gold, list(doubtful.values()), only_same=only_same) if doubtful else []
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
                    yield Link(at, relation, EXACT)

    return [list(links(*one)) for one in zip(predicted, copy_numbers(predicted), strict=True)]


def _index_keys(statement: Statement) -> Iterator[Hashable]:
    yield statement.key
    yield statement.key[0]
    if statement.is_bare:
        yield ("value", statement.value)
        if slot := statement.field.slot:
            yield ("slot", slot)
            yield from ((slot, one) for one in traits(statement.value))


def _merged(
    gold: Sequence[Statement], predicted: Statement, ruled: list[Link], judged: Links
) -> Links:
    if isinstance(judged, Failure):
        return judged
    links, settled = list(ruled), {link.gold for link in ruled}
    for link in judged:
        if link.gold not in settled:
            relation = settle(gold[link.gold], predicted)
            links.append(Link(link.gold, relation, EXACT) if relation else link)
    return [
        replace(link, relation=within_scope(gold[link.gold], predicted))
        if link.relation == "same"
        else link
        for link in links
        if link.relation != "unrelated"
    ]
