"""Users' own matchers. What they raise, or return wrongly, is a failed judgment."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any, TypeVar, get_args

from personajudge.core import plugins
from personajudge.core.errors import InputError
from personajudge.core.masking import masked
from personajudge.core.models.questions import Failure
from personajudge.core.readers.notices import shown
from personajudge.core.records import Claim, Message
from personajudge.core.running import map_counted
from personajudge.core.signature import Signature
from personajudge.core.support import Support
from personajudge.core.text import fold
from personajudge.reconstruction.linking import link_claims, settle
from personajudge.reconstruction.protocol import Ended, FullMatcher, Link, Links, Matcher, Relation
from personajudge.reconstruction.statements import Statement

T = TypeVar("T")

# A plain or async function from a gold claim and a prediction to their relation.
MatchFunction = Callable[[Claim, Claim], object]

_RELATIONS: dict[str, Relation] = {name: name for name in get_args(Relation)}


def custom_matcher(given: Matcher | MatchFunction | str, concurrency: int) -> "CustomMatcher":
    """What `score` takes as `matcher`. One that cannot work is refused before any claim is read."""
    code = plugins.load(given) if isinstance(given, str) else given
    if plugins.has_method(code, "match"):
        return _CheckedMatcher(code, concurrency)
    if not callable(code):
        raise InputError(
            f"{shown(given)} is not a matcher",
            fix="give a function (gold, predicted), an object with match(gold, predicted), "
            "or module:name",
        )
    return _FunctionMatcher(code, concurrency)


class CustomMatcher(FullMatcher):
    """Users' code only matches. Coverage comes from its links, and `tracer` reads a history."""

    def __init__(self, signature: Signature, concurrency: int) -> None:
        self.tracer: FullMatcher | None = None
        self._signature = signature
        self._concurrency = concurrency
        self._calls = asyncio.Semaphore(concurrency)

    def describe(self) -> Signature:
        return self._signature | ({"tracing": self.tracer.describe()} if self.tracer else {})

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        """A prediction that a rule matched to one gold claim may state another too, so all are
        compared. Links cannot tell whether several parts add up to the whole."""
        levels = [int(bool(parts)) for _, parts in gold]
        failures: dict[int, Failure] = {}
        for links in await link_claims(self, [one for one, _ in gold], predicted):
            if isinstance(links, Failure):
                failures = dict.fromkeys(range(len(gold)), links) | failures
                continue
            for link in links:
                if link.failure:
                    failures.setdefault(link.gold, link.failure)
                elif link.relation != "conflict" and link.ended == "neither":
                    level = 2 if link.relation == "same" and link.whole else 1
                    levels[link.gold] = max(levels[link.gold], level)
        return [2 if level == 2 else failures.get(at, level) for at, level in enumerate(levels)]

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> Sequence[Support | Failure]:
        assert self.tracer
        return await self.tracer.trace(statements, history)

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> Sequence[bool | Failure]:
        assert self.tracer
        return await self.tracer.confirm(cited, history)


class _FunctionMatcher(CustomMatcher):
    """Asks a function about each pair of claims that no rule decides, once."""

    def __init__(self, function: MatchFunction, concurrency: int) -> None:
        plugins.require_function(function, "gold", "predicted")
        super().__init__(plugins.describe(function), concurrency)
        self._function = function
        # By the prediction's JSON and then the gold claim's. A future is an answer on its way.
        self._answers: dict[str, dict[str, Relation | Failure | asyncio.Future[Relation | Failure]]]
        self._answers = defaultdict(dict)

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[Links]:
        gold_keys = [one.claim.model_dump_json() for one in gold]
        known = [self._answers[one.claim.model_dump_json()] for one in predicted]

        async def relation_of(pair: tuple[int, int]) -> Relation | Failure:
            at, gold_at = pair
            if ruled := settle(gold[gold_at], predicted[at]):
                return ruled
            answers, key = known[at], gold_keys[gold_at]
            if key not in answers:
                asking = self._ask(gold[gold_at].claim, predicted[at].claim)
                answers[key] = asyncio.create_task(asking)
            answer = answers[key]
            answers[key] = found = await answer if isinstance(answer, asyncio.Future) else answer
            return found

        pairs = list(product(range(len(predicted)), range(len(gold))))
        relations = await map_counted("Matching", relation_of, pairs, self._concurrency)
        links: list[list[Link]] = [[] for _ in predicted]
        for (at, gold_at), relation in zip(pairs, relations, strict=True):
            if isinstance(relation, Failure):
                links[at].append(Link(gold_at, "unrelated", failure=relation))
            elif relation != "unrelated":
                links[at].append(Link(gold_at, relation))
        return [*links]

    async def _ask(self, gold: Claim, predicted: Claim) -> Relation | Failure:
        async with self._calls:
            said = await plugins.call(self._function, gold, predicted)
        answer = plugins.checked(said, _relation, plugins.name_of(self._function))
        if not isinstance(answer, Failure):
            return answer
        pair = masked(f"{shown(gold.value)} and {shown(predicted.value)}")
        return replace(answer, reason=f"{answer.reason} (for {pair})")


class _CheckedMatcher(CustomMatcher):
    """Stands before a user's `Matcher`, and holds it to the protocol."""

    def __init__(self, matcher: object, concurrency: int) -> None:
        started, signature = plugins.start(matcher, "match", "gold", "predicted")
        super().__init__(signature, concurrency)
        self._match = started.match

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[Links]:
        async with self._calls:
            # Copies, as it may sort or empty what it is given.
            said = await plugins.call(self._match, list(gold), list(predicted))
        name = plugins.name_of(self._match)
        answers = plugins.checked(said, partial(_answers, len(predicted)), name)
        if isinstance(answers, Failure):
            return [answers] * len(predicted)
        return [plugins.checked(one, partial(_links, len(gold)), name) for one in answers]


def _relation(said: object) -> Relation:
    name = said.value if isinstance(said, Enum) else said
    if not (isinstance(name, str) and fold(name) in _RELATIONS):
        raise ValueError(f"{shown(said)}, not one of {', '.join(_RELATIONS)}")
    return _RELATIONS[fold(name)]


def _answers(count: int, said: object) -> Sequence[object]:
    if not (isinstance(said, list | tuple) and len(said) == count):
        raise ValueError(f"{shown(said)}, not a list with an answer for each of {count} claim(s)")
    return said


def _links(gold_claims: int, said: object) -> list[Link]:
    if not (isinstance(said, list | tuple) and all(isinstance(one, Link) for one in said)):
        raise ValueError(f"{shown(said)} for a prediction, not a list of Link")
    links = [_link(gold_claims, one) for one in said]
    if len({link.gold for link in links}) < len(links):
        raise ValueError("two links from one prediction to the same gold claim")
    return links


def _link(gold_claims: int, said: Any) -> Link:
    if not (isinstance(said.gold, Integral) and 0 <= int(said.gold) < gold_claims):
        raise ValueError(f"a link to {shown(said.gold)}, not a position below {gold_claims}")
    if isinstance(said.failure, Failure):
        return Link(int(said.gold), "unrelated", failure=plugins.masked_failure(said.failure))
    if said.failure is not None:
        raise ValueError(f"the failure {shown(said.failure)}, not a Failure")
    strength = plugins.share(said.strength, "strength")
    ended, whole = _one_of(get_args(Ended), said.ended), _one_of((False, True), said.whole)
    return Link(int(said.gold), _relation(said.relation), strength, ended, whole)


def _one_of(allowed: Sequence[T], said: object) -> T:
    if said not in allowed:
        raise ValueError(f"{shown(said)}, not one of {', '.join(map(str, allowed))}")
    return allowed[allowed.index(said)]
