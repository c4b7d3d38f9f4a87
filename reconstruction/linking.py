"""Linking each prediction to gold claims: by rule where one applies, and only then by a model."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from personajudge.core.models.questions import Failure
from personajudge.reconstruction.questions import ClaimJudge, Link
from personajudge.reconstruction.statements import Statement
from personajudge.reconstruction.typed import settle, within_scope

# Above any probability, so that an exact match is never traded for a likely one.
EXACT = 2.0

Links = list[Link] | Failure


async def link_claims(
    judge: ClaimJudge,
    gold: Sequence[Statement],
    predicted: Sequence[Statement],
    *,
    only_same: bool = False,
) -> list[Links]:
    comparable: dict[Hashable, list[int]] = defaultdict(list)
    for at, statement in enumerate(gold):
        for key in _index_keys(statement):
            comparable[key].append(at)
    ruled = [
        [
            Link(at, relation, EXACT)
            for at in sorted({at for key in _index_keys(one) for at in comparable.get(key, ())})
            if (relation := settle(gold[at], one))
        ]
        for one in predicted
    ]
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


def _index_keys(statement: Statement) -> Iterator[Hashable]:
    yield statement.key[0]
    if statement.is_bare:
        yield ("value", statement.value)
        if statement.field.slot:
            yield ("slot", statement.field.slot)


def _merged(
    gold: Sequence[Statement], predicted: Statement, ruled: list[Link], judged: Links
) -> Links:
    if isinstance(judged, Failure):
        return judged
    settled = {link.gold for link in ruled}
    links = ruled + [link for link in judged if link.gold not in settled]
    return [
        replace(link, relation=within_scope(gold[link.gold], predicted))
        if link.relation == "same"
        else link
        for link in links
        if link.relation != "unrelated"
    ]
