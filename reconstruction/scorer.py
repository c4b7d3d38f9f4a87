"""Scoring one run of one person: pair the claims, then ask what the pairing leaves open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from personajudge.core.english.clauses import claim_parts
from personajudge.core.models.questions import Failure
from personajudge.core.quotes import quote_holds
from personajudge.core.readers.claims import AS_WRITTEN
from personajudge.core.records import Claim, Message
from personajudge.core.signature import short_hash
from personajudge.core.support import TRUE
from personajudge.reconstruction.linking import copy_numbers, link_claims
from personajudge.reconstruction.outcomes import ERRORS, GoldDecision, Pairing
from personajudge.reconstruction.protocol import FullMatcher, Links, failure_in
from personajudge.reconstruction.results import Citation, ScoredClaim, ScoredGold
from personajudge.reconstruction.statements import Statement, person_aliases, state

# New values for the fields of rows, by position.
Changes = dict[int, dict[str, Any]]


@dataclass(frozen=True)
class Side:
    """Statements in a fixed order, so that the order in a file changes nothing."""

    statements: list[Statement]
    positions: list[int]

    @classmethod
    def of(cls, claims: Sequence[Claim], aliases: frozenset[str]) -> "Side":
        stated = [state(claim, aliases) for claim in claims]
        order = sorted(
            range(len(claims)), key=lambda at: (stated[at].key, claims[at].model_dump_json())
        )
        return cls([stated[at] for at in order], order)

    def in_file_order(self) -> list[int]:
        return sorted(range(len(self.positions)), key=self.positions.__getitem__)

    def copies(self) -> list[tuple[Statement, int]]:
        """In file order, each statement with the number of others that it repeats."""
        numbers = copy_numbers(self.statements)
        return [(self.statements[at], numbers[at]) for at in self.in_file_order()]

    def rows(self, person: str | None) -> list[dict[str, Any]]:
        """Ids come from the content, so labels made for one scoring fit the next."""
        seen: Counter[str] = Counter()
        rows = []
        for one in self.statements:
            name = short_hash([person, one.claim.field, one.claim.value])
            seen[name] += 1
            rows.append(
                {
                    "id": name if seen[name] == 1 else f"{name}-{seen[name]}",
                    "person": person,
                    "field": one.claim.field,
                    "value": one.claim.value,
                    "written": one.claim.tags.get(AS_WRITTEN),
                    "layer": one.claim.layer,
                    "group": one.field.group,
                }
            )
        return rows


@dataclass(frozen=True)
class Paired:
    """`spared` are the failed pairs of predictions that surely match another gold claim."""

    gold: Side
    predicted: Side
    links: list[Links]
    pairing: Pairing
    spared: list[str]

    @property
    def failures(self) -> list[str]:
        return [_described(one) for one in self.links if isinstance(one, Failure)]

    @property
    def matched(self) -> list[tuple[int, int]]:
        """The gold and predicted claims that are paired, by their positions as given."""
        return [
            (self.gold.positions[one.gold], at)
            for at, one in zip(self.predicted.positions, self.pairing.decisions, strict=True)
            if one.outcome == "correct" and one.gold is not None
        ]


class Scorer:
    """`spared` collects those of every `Paired`: no claim shows them, yet they count as failed."""

    def __init__(self, matcher: FullMatcher, now: datetime) -> None:
        self.now = now
        self.spared: set[str] = set()
        self._matcher = matcher

    async def pair(
        self,
        person: str | None,
        gold: Sequence[Claim],
        predicted: Sequence[Claim],
        *,
        only_same: bool = False,
    ) -> Paired:
        """With `only_same`, no outcome but `correct` can be relied on."""
        aliases = person_aliases(person, gold, predicted)
        one, other = Side.of(gold, aliases), Side.of(predicted, aliases)
        sides = one.statements, other.statements
        links = await link_claims(self._matcher, *sides, only_same=only_same)
        pairing = Pairing(*sides, links, self.now)
        spared = []
        if any(map(failure_in, links)):
            # A failed pair fails its prediction, unless that is correct whatever the pair is.
            sure = pairing.sure_matches()
            spared = [_described(failure) for at in sure if (failure := failure_in(links[at]))]
            links = [own if at in sure else failure_in(own) or own for at, own in enumerate(links)]
            pairing = Pairing(*sides, links, self.now)
        self.spared.update(spared)
        return Paired(one, other, links, pairing, sorted(spared))

    async def score(
        self,
        person: str | None,
        gold: Sequence[Claim],
        predicted: Sequence[Claim],
        history: Sequence[Message] | None,
    ) -> tuple[list[ScoredClaim], list[ScoredGold]]:
        """Both in the order in which they were given."""
        paired = await self.pair(person, *_without_repeats_of_gold(person, gold, predicted))
        gold_rows, rows = paired.gold.rows(person), paired.predicted.rows(person)
        for row, decision, links in zip(rows, paired.pairing.decisions, paired.links, strict=True):
            row["outcome"] = decision.outcome
            if isinstance(links, Failure):
                row["failure"] = _described(links)
            if decision.gold is not None:
                basis = gold_rows[decision.gold]
                row |= {"gold_id": basis["id"], "gold_value": basis["value"]}
                row |= {"layer": basis["layer"], "group": basis["group"]}
        statements = [
            replace(one, known=tuple(paired.gold.statements[g] for g in paired.pairing.backing(at)))
            for at, one in enumerate(paired.predicted.statements)
        ]
        _apply(rows, await self._repeats(_open_extras(statements, rows)))
        if history is not None:
            _apply(rows, await self._truths(statements, rows, history))
            _apply(rows, await self._citations(statements, rows, history))

        decided = paired.pairing.gold_decisions()
        for at, (outcome, claim_at) in decided.items():
            gold_rows[at]["outcome"] = outcome
            if claim_at is not None:
                basis = rows[claim_at]
                gold_rows[at] |= {"claim_id": basis["id"], "claim_value": basis["value"]}
        _apply(gold_rows, await self._coverage(paired))
        return (
            [ScoredClaim(**rows[at]) for at in paired.predicted.in_file_order()],
            [ScoredGold(**gold_rows[at]) for at in paired.gold.in_file_order() if at in decided],
        )

    async def _repeats(self, extras: dict[int, Statement]) -> Changes:
        """Extras that say what an earlier one says, and no more."""
        if len(extras) < 2:
            return {}
        statements, positions = list(extras.values()), list(extras)
        found = await self._matcher.match(statements, statements, only_same=True)
        same = {
            (at, link.gold)
            for at, links in enumerate(found)
            if not isinstance(links, Failure)
            for link in links
            if link.relation == "same" and link.ended == "neither" and link.whole
        }
        failures: Changes = {
            positions[at]: {"failure": _described(failure)}
            for at, links in enumerate(found)
            if (failure := failure_in(links))
        }
        repeats = {at for at, other in same if other < at and (other, at) in same}
        return failures | {positions[at]: {"outcome": "duplicate"} for at in repeats}

    async def _truths(
        self,
        statements: Sequence[Statement],
        rows: list[dict[str, Any]],
        history: Sequence[Message],
    ) -> Changes:
        """Gold settles what it states or contradicts, and the history decides the rest."""
        changes: Changes = {}
        asked = {}
        for at, (one, row) in enumerate(zip(statements, rows, strict=True)):
            is_repeat = row["outcome"] == "duplicate"
            if row["outcome"] in ("wrong", "stale"):
                changes[at] = {"truth": row["outcome"]}
            elif any(gold.key[0] == one.key[0] for gold in one.known):
                changes[at] = {"truth": "supported"}
            elif "failure" not in row and row["outcome"] != "past" and (one.known or not is_repeat):
                asked[at] = one
        found = await self._matcher.trace(list(asked.values()), history) if asked else []
        for (at, one), support in zip(asked.items(), found, strict=True):
            if isinstance(support, Failure):
                changes[at] = {"failure": _described(support)}
            elif support.truth == "stale" and one.claim.is_superseded(self.now) and not one.known:
                changes[at] = {"outcome": "past", "quote": support.quote}
            else:
                changes[at] = {"truth": support.truth, "quote": support.quote, "part": support.part}
                # A repeat that adds something false is no mere repeat.
                adds_an_error = rows[at]["outcome"] == "duplicate" and support.truth in ERRORS
                if rows[at]["outcome"] == "extra" or adds_an_error:
                    changes[at]["outcome"] = support.truth
        return changes

    async def _citations(
        self,
        statements: Sequence[Statement],
        rows: list[dict[str, Any]],
        history: Sequence[Message],
    ) -> Changes:
        position = {message.id: at for at, message in enumerate(history)}
        verdicts: dict[int, Citation] = {}
        to_check = {}
        for at, one in enumerate(statements):
            cited = {*one.claim.evidence, *(quote.message for quote in one.claim.quotes)}
            if not cited <= position.keys():
                verdicts[at] = "unknown_message"
            elif not all(quote_holds(q, history[position[q.message]]) for q in one.claim.quotes):
                verdicts[at] = "bad_quote"
            elif _traced_to(one, rows[at]) in cited:
                verdicts[at] = "valid"
            elif cited:
                asked = one if rows[at].get("truth") in TRUE else replace(one, known=())
                to_check[at] = (asked, sorted(position[name] for name in cited))
        answers = await self._matcher.confirm(list(to_check.values()), history) if to_check else []
        changes: Changes = {at: {"citation": verdict} for at, verdict in verdicts.items()}
        for at, answer in zip(to_check, answers, strict=True):
            if isinstance(answer, Failure):
                changes[at] = {"citation": "failed", "failure": _described(answer)}
            else:
                changes[at] = {"citation": "valid" if answer else "not_backed"}
        return changes

    async def _coverage(self, paired: Paired) -> Changes:
        pairing, statements = paired.pairing, paired.predicted.statements
        stated = pairing.stating("correct", wholly=True)
        main, partial = pairing.stating("correct"), pairing.stating("partial")
        parts = {at: [*main.get(at, ()), *partial.get(at, ())] for at in (*main, *partial)}
        changes: Changes = {at: {"coverage": 2} for at in pairing.current if at in stated}
        rest = [at for at in pairing.current if at not in stated]
        if paired.failures:
            return changes | {at: {"coverage": None} for at in rest}
        # A prediction that has the fact's time or value wrong covers none of it.
        usable = {
            one.key: one
            for one, decision in zip(statements, pairing.decisions, strict=True)
            if decision.outcome not in ("stale", "past")
            and not (decision.outcome == "wrong" and one.is_bare)
            and not one.claim.is_superseded(self.now)
        }
        asked = [
            (paired.gold.statements[at], [statements[part] for part in parts.get(at, [])])
            for at in rest
        ]
        answers = await self._matcher.cover(asked, list(usable.values())) if asked else []
        decided = pairing.gold_decisions()
        for at, answer in zip(rest, answers, strict=True):
            if isinstance(answer, Failure):
                changes[at] = {"coverage": None, "failure": _described(answer)}
            else:
                changes[at] = {"coverage": min(answer, _most_coverage(paired, at, decided[at]))}
                if answer == 2 and decided[at].outcome == "missed":
                    changes[at]["outcome"] = "partial"
        return changes


def _without_repeats_of_gold(
    person: str | None, gold: Sequence[Claim], predicted: Sequence[Claim]
) -> tuple[list[Claim], list[Claim]]:
    """What gold repeats counts once, and a run may repeat it as often at no cost."""
    aliases = person_aliases(person, gold, predicted)
    own = Side.of(gold, aliases).copies()
    repeats = {(one.key, copy) for one, copy in own if copy and not one.is_of_one_of_several}
    if not repeats:
        return list(gold), list(predicted)
    theirs = Side.of(predicted, aliases).copies()
    return (
        [one.claim for one, copy in own if (one.key, copy) not in repeats],
        [one.claim for one, copy in theirs if (one.key, copy) not in repeats],
    )


def _traced_to(statement: Statement, row: dict[str, Any]) -> str | None:
    """The message that was found to back the whole of a claim."""
    is_one_fact = len(claim_parts(statement.wording, bool(statement.claim.field))) == 1
    quote = row.get("quote")
    return quote.message if quote and row.get("truth") in TRUE and is_one_fact else None


def _most_coverage(paired: Paired, at: int, decision: GoldDecision) -> int:
    """A contradicted sentence may be partly right; a contradicted bare value is not."""
    if decision.outcome != "wrong":
        return 2
    return 0 if paired.gold.statements[at].is_bare else 1


def _open_extras(
    statements: Sequence[Statement], rows: list[dict[str, Any]]
) -> dict[int, Statement]:
    """Not those that may be repeats, for all that a failed judgment tells."""
    return {
        at: one
        for at, one in enumerate(statements)
        if rows[at]["outcome"] == "extra" and "failure" not in rows[at]
    }


def _apply(rows: list[dict[str, Any]], changes: Changes) -> None:
    for at, change in changes.items():
        rows[at] |= change


def _described(failure: Failure) -> str:
    return f"{failure.kind}: {failure.reason}"
